// Each form of a copy on pointers, rewritten and refused.
// RUN: tilefit-mlir-opt --tilefit %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tilefit-mlir-opt --tilefit %t.mlir | diff %t.mlir -
// RUN: tilefit-mlir-opt --tilefit %s %{remarks} | FileCheck %s --check-prefix=REMARK
// RUN: %{fit-to-ptx} attached %s no-llvm-passes | FileCheck %s --check-prefix=PTX

// Every target has to have the CTA form.
// RUN: tilefit-mlir-opt --tilefit='chip=sm_90a features=+ptx85' %s %{remarks} \
// RUN:   | FileCheck %s --check-prefix=OLD --implicit-check-not=copy-localized
// OLD: copy-ptx-version

!own = !llvm.ptr<3>
!any = !llvm.ptr<7>
gpu.module @m [#nvvm.target<chip = "sm_100a", features = "+ptx88">] {
  llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 128} : !llvm.array<4096 x i8>

  // CHECK-LABEL: @forms(
  // PTX-LABEL: .entry forms(
  llvm.func @forms(%map: !llvm.ptr, %from: !llvm.ptr<1>, %n: i32, %hint: i64, %k: i16, %go: i1) attributes {nvvm.kernel} {
    %tile = llvm.mlir.addressof @tile : !own
    %bar = llvm.getelementptr %tile[2048] : (!own) -> !own, i8
    %to = llvm.addrspacecast %tile : !own to !any
    // CHECK: nvvm.cp.async.bulk.shared.cluster.global {{.*}} : !llvm.ptr<3>, <1>
    // PTX: cp.async.bulk.shared::cta.global{{.*}}cache_hint
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %bar, %n l2_cache_hint = %hint : !any, !llvm.ptr<1>
    // CHECK: {isCTAOnly = true, mode = #nvvm.tma_load_mode<im2col>}
    // PTX: cp.async.bulk.tensor.3d.shared::cta.global.im2col
    nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %bar, box[%n, %n, %n] im2col[%k] {mode = #nvvm.tma_load_mode<im2col>, group = #nvvm.cta_group<cta_1>} : !any, !llvm.ptr
    // CHECK: llvm.inline_asm {{.*}} "@$5 cp.async.bulk.tensor.1d.shared::cta.global
    // PTX: @%p{{.*}} cp.async.bulk.tensor.1d.shared::cta.global{{.*}}cache_hint
    nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %bar, box[%n] l2_cache_hint = %hint predicate = %go : !any, !llvm.ptr
    // CHECK: nvvm.inline_ptx "cp.async.bulk.shared::cta.global{{.*}} [$0], [$1], 16, [$2];"
    // PTX: @%p{{.*}} cp.async.bulk.shared::cta.global
    nvvm.inline_ptx "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [{$r0}], [{$r1}], 16, [{$r2}];" ro(%tile, %from, %bar : !own, !llvm.ptr<1>, !own), predicate = %go
    llvm.return
  }

  // CHECK-LABEL: @refused(
  // CHECK-NOT: {{isCTAOnly|shared::cta|ptr<3>, <1>}}
  // PTX-LABEL: .entry refused(
  // PTX-COUNT-6: .shared::cluster.global
  llvm.func @refused(%map: !llvm.ptr, %from: !llvm.ptr<1>, %n: i32, %k: i16, %go: i1) attributes {nvvm.kernel} {
    %tile = llvm.mlir.addressof @tile : !own
    %to = llvm.addrspacecast %tile : !own to !any
    %peer = nvvm.mapa %tile, %n : !own -> !any
    llvm.cond_br %go, ^join(%to : !any), ^join2
  ^join2:
    llvm.br ^join(%peer : !any)
  ^join(%either: !any):
    // REMARK: nvvm.mlir:[[@LINE+1]]:5: remark: [Missed] copy-peer {{.*}} may come from mapa (at {{.*}}nvvm.mlir:[[@LINE-5]]:13
    nvvm.cp.async.bulk.shared.cluster.global %either, %from, %tile, %n : !any, !llvm.ptr<1>
    // REMARK: copy-multicast
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %tile, %n multicast_mask = %k : !any, !llvm.ptr<1>
    // REMARK: copy-cta-pair
    nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %tile, box[%n] {group = #nvvm.cta_group<cta_2>} : !any, !llvm.ptr
    // REMARK: copy-unproved {{.*}} is a kernel parameter
    %given = llvm.addrspacecast %map : !llvm.ptr to !any
    nvvm.cp.async.bulk.tensor.shared.cluster.global %given, %map, %tile, box[%n] predicate = %go : !any, !llvm.ptr
    // REMARK: copy-peer {{.*}} its mbarrier may come from mapa
    %far = nvvm.inline_ptx "mapa.shared::cluster.u32 {$w0}, {$r0}, 1;" ro(%tile : !own) -> i32
    %bar = llvm.inttoptr %far : i32 to !own
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %bar, %n : !any, !llvm.ptr<1>
    // An `rw` operand has another value after the asm.
    // REMARK: [Missed] copy-
    %address = llvm.ptrtoint %tile : !own to i32
    nvvm.inline_ptx "mapa.shared::cluster.u32 {$rw0}, {$rw0}, 1;" rw(%address : i32)
    %changed = llvm.inttoptr %address : i32 to !any
    nvvm.cp.async.bulk.shared.cluster.global %changed, %from, %tile, %n : !any, !llvm.ptr<1>
    llvm.return
  }

  // CHECK-LABEL: @alone(
  // CHECK: isCTAOnly = true
  // PTX-LABEL: .entry alone(
  // PTX: .shared::cta.global
  llvm.func @alone(%map: !llvm.ptr, %bar: !own, %n: i32) attributes {nvvm.kernel, nvvm.cluster_dim = array<i32: 1, 1, 1>} {
    %given = llvm.addrspacecast %map : !llvm.ptr to !any
    nvvm.cp.async.bulk.tensor.shared.cluster.global %given, %map, %bar, box[%n] : !any, !llvm.ptr
    llvm.return
  }
}
