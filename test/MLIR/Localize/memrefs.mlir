// Proofs pass through workgroup memrefs, their views, control flow and calls.
// RUN: tilefit-mlir-opt --tilefit-localize='%{sm_120a}' %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tilefit-mlir-opt --tilefit='%{sm_120a}' %t.mlir | diff %t.mlir -
// RUN: %{fit-to-ptx} sm_120a %s no-llvm-passes | FileCheck %s --check-prefix=PTX
// RUN: tilefit-mlir-opt --tilefit='%{sm_120a}' %s %{remarks} | FileCheck %s --check-prefix=REMARK
// RUN: tilefit-mlir-opt --tilefit='%{sm_120a} strict' %s %{remarks} | FileCheck %s --check-prefix=STRICT

!bars = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>, num_barriers = 4>
!tile = memref<8x32xf32, strided<[32, 1], offset: ?>, 3>
!map = !nvgpu.tensormap.descriptor<tensor = memref<8x32xf32, 3>, swizzle = none, l2promo = none, oob = zero, interleave = none>
!pool = memref<?xi8, #gpu.address_space<workgroup>>
!view = memref<8x32xf32, #gpu.address_space<workgroup>>

gpu.module @m {
  memref.global "private" @ring : memref<32x32xf32, 3> {alignment = 128}

  // CHECK-LABEL: @ring_buffer(
  // CHECK: isCTAOnly = true
  // PTX-LABEL: .entry ring_buffer(
  // PTX: .shared::cta.global
  // STRICT: copy-unproved {{.*}}Function=ring_buffer {{.*}} no proved range
  gpu.func @ring_buffer(%raw: !llvm.ptr, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %map = builtin.unrealized_conversion_cast %raw : !llvm.ptr to !map
    %ring = memref.get_global @ring : memref<32x32xf32, 3>
    %bars = nvgpu.mbarrier.create -> !bars
    scf.for %i = %c0 to %n step %c1 {
      %row = affine.apply affine_map<(d0) -> (d0 * 8)>(%i)
      %tile = memref.subview %ring[%row, 0] [8, 32] [1, 1] : memref<32x32xf32, 3> to !tile
      // REMARK: memrefs.mlir:[[@LINE+1]]:7: remark: [Passed] copy-localized
      nvgpu.tma.async.load %map[%c0, %i], %bars[%i] to %tile : !map, !bars -> !tile
    }
    gpu.return
  }

  // CHECK-LABEL: @dynamic(
  // CHECK: llvm.inline_asm {{.*}} "@$5 cp.async.bulk.tensor.2d.shared::cta.global
  // PTX-LABEL: .entry dynamic(
  // PTX: @%p{{.*}}.shared::cta.global
  // STRICT: copy-localized {{.*}}Function=dynamic
  gpu.func @dynamic(%raw: !llvm.ptr, %go: i1, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c1024 = arith.constant 1024 : index
    %map = builtin.unrealized_conversion_cast %raw : !llvm.ptr to !map
    %pool = gpu.dynamic_shared_memory : !pool
    %a = memref.view %pool[%c0][] : !pool to !view
    %b = memref.view %pool[%c1024][] : !pool to !view
    %bars = nvgpu.mbarrier.create -> !bars
    %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a, %y = %b) -> (!view, !view) {
      scf.yield %y, %x : !view, !view
    }
    nvgpu.tma.async.load %map[%c0, %c0], %bars[%c1] to %last#0, predicate = %go : !map, !bars -> !view
    gpu.return
  }

  func.func private @second(%tile: !tile) -> (index, !tile) {
    %c1 = arith.constant 1 : index
    return %c1, %tile : index, !tile
  }

  // CHECK-LABEL: @called(
  // CHECK: isCTAOnly = true
  // CHECK: nvgpu.tma.async.load
  // PTX-LABEL: .entry called(
  // PTX: .shared::cta.global
  // PTX: .shared::cluster.global
  gpu.func @called(%raw: !llvm.ptr) kernel {
    %map = builtin.unrealized_conversion_cast %raw : !llvm.ptr to !map
    %ring = memref.get_global @ring : memref<32x32xf32, 3>
    %bars = nvgpu.mbarrier.create -> !bars
    %c256 = arith.constant 256 : index
    %own = memref.reinterpret_cast %ring to offset: [%c256], sizes: [8, 32], strides: [32, 1] : memref<32x32xf32, 3> to !tile
    %i, %near = func.call @second(%own) : (!tile) -> (index, !tile)
    nvgpu.tma.async.load %map[%i, %i], %bars[%i] to %near : !map, !bars -> !tile

    // An offset can carry an address into another CTA.
    %rank = gpu.cluster_block_id x
    %offset = affine.apply affine_map<(d0) -> (d0 * 4194304)>(%rank)
    %other = memref.reinterpret_cast %ring to offset: [%offset], sizes: [8, 32], strides: [32, 1] : memref<32x32xf32, 3> to !tile
    %j, %far = func.call @second(%other) : (!tile) -> (index, !tile)
    // REMARK: memrefs.mlir:[[@LINE+1]]:5: remark: [Missed] {{.*}} its destination has an offset
    nvgpu.tma.async.load %map[%j, %j], %bars[%j] to %far : !map, !bars -> !tile
    gpu.return
  }

  // CHECK-LABEL: @multicast(
  // CHECK: nvgpu.tma.async.load
  // PTX-LABEL: .entry multicast(
  // PTX: .shared::cluster.global{{.*}}multicast
  gpu.func @multicast(%raw: !llvm.ptr, %mask: i16) workgroup(%tile: !view) kernel {
    %c0 = arith.constant 0 : index
    %map = builtin.unrealized_conversion_cast %raw : !llvm.ptr to !map
    %bars = nvgpu.mbarrier.create -> !bars
    // REMARK: memrefs.mlir:[[@LINE+1]]:5: remark: [Missed] copy-multicast
    nvgpu.tma.async.load %map[%c0, %c0], %bars[%c0] to %tile multicast_mask = %mask : !map, !bars -> !view
    // CHECK: isCTAOnly = true
    // PTX: .shared::cta.global
    nvgpu.tma.async.load %map[%c0, %c0], %bars[%c0] to %tile : !map, !bars -> !view
    gpu.return
  }
}
