; RUN: %tilefit-opt -passes=tilefit-localize -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 -S %s | FileCheck %s

@tiles = internal addrspace(3) global [16384 x i8] undef, align 1024
@ready = internal addrspace(3) global i64 undef, align 8
@source = addrspace(1) global [64 x i8] zeroinitializer, align 16

; CHECK-LABEL: @statements(
define ptx_kernel void @statements() {
  ; CHECK: bulk.shared::cta.global{{.*}} mapa{{.*}} cp.async.bulk.shared::cluster.global
  call void asm sideeffect "{ .reg .b32 t; add.u32 t, $0, 64; cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [t], [$2], 16, [$1]; mapa.shared::cluster.u32 t, t, 1; cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [t], [$2], 16, [$1]; }", "r,r,l"(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr addrspace(1) @source)
  ret void
}

; CHECK-LABEL: @results(
define ptx_kernel void @results() {
  %near = call i32 asm "{ .reg .u64 t; cvta.to.shared.u64 t, $1; cvt.u32.u64 $0, t; }", "=r,l"(ptr addrspacecast (ptr addrspace(3) @tiles to ptr))
  ; CHECK: bulk.shared::cta.global
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0+$3], [$2], 16, [$1];", "r,r,l,n"(i32 %near, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 128)
  ; CHECK: bulk.shared::cluster.global
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0+$3], [$2], 16, [$1];", "r,r,l,n"(i32 %near, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16777216)
  %far = call i32 asm "xor.b32 $0, $0, 0x1000000;", "=r,0"(i32 %near)
  ; CHECK: bulk.shared::cluster.global
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$2], 16, [$1];", "r,r,l"(i32 %far, ptr addrspace(3) @ready, ptr addrspace(1) @source)
  %named = call i32 asm "mov.u32 $0, tiles;", "=r"()
  ; CHECK: bulk.shared::cta.global
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$2], 16, [$1];", "r,r,l"(i32 %named, ptr addrspace(3) @ready, ptr addrspace(1) @source)
  ret void
}

; CHECK-LABEL: @split_scope(
; CHECK-NOT: shared::cta
define ptx_kernel void @split_scope() {
  call void asm sideeffect "{ .reg .b32 t; mapa.shared::cluster.u32 t, $0, 1;", "r"(ptr addrspace(3) @tiles)
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [t], [$1], 16, [$0];", "r,l"(ptr addrspace(3) @ready, ptr addrspace(1) @source)
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [t], [$1], 16, [$0]; }", "r,l"(ptr addrspace(3) @ready, ptr addrspace(1) @source)
  ret void
}
