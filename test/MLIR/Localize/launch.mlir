// A kernel that is not outlined yet loses its syscalls, and keeps its results.
// REQUIRES: numpy, ptxas
// RUN: %{to-ptx} sm_120a %s kernel-bare-ptr-calling-convention > %t.before.ptx
// RUN: %{fit-to-ptx} sm_120a %s kernel-bare-ptr-calling-convention > %t.ptx
// RUN: FileCheck %s --implicit-check-not=.shared::cluster.global < %t.ptx
// RUN: ptxas -arch=sm_120a %t.before.ptx -o %t.cubin && grep -q __cuda_syscall %t.cubin
// RUN: ptxas -arch=sm_120a %t.ptx -o %t.cubin && not grep -q __cuda_syscall %t.cubin
// RUN: %emulate compare --box 128 %t.before.ptx %t.ptx
// CHECK-COUNT-2: .shared::cta.global

!bars = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!tile = memref<32xf32, 3>
!map = !nvgpu.tensormap.descriptor<tensor = !tile, swizzle = none, l2promo = none, oob = zero, interleave = none>

memref.global "private" @a : !tile {alignment = 128}
memref.global "private" @b : !tile {alignment = 128}

func.func @host(%raw: !llvm.ptr, %out: memref<128xf32>) {
  %map = builtin.unrealized_conversion_cast %raw : !llvm.ptr to !map
  %one = arith.constant 1 : index
  %threads = arith.constant 128 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
      threads(%tid, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %a = memref.get_global @a : !tile
    %b = memref.get_global @b : !tile
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %c256 = arith.constant 256 : index
    %false = arith.constant false
    %first = arith.cmpi eq, %tid, %c0 : index
    %bar = nvgpu.mbarrier.create -> !bars
    scf.if %first {
      nvgpu.mbarrier.init %bar[%c0], %c1 : !bars
      nvgpu.mbarrier.arrive.expect_tx %bar[%c0], %c256 : !bars
      nvgpu.tma.async.load %map[%c0], %bar[%c0] to %a : !map, !bars -> !tile
    }
    nvgpu.tma.async.load %map[%c32], %bar[%c0] to %b, predicate = %first : !map, !bars -> !tile
    gpu.barrier
    nvgpu.mbarrier.try_wait.parity %bar[%c0], %false, %c256 : !bars
    %lane = arith.remui %tid, %c32 : index
    %x = memref.load %a[%lane] : !tile
    %y = memref.load %b[%lane] : !tile
    %sum = arith.addf %x, %y : f32
    memref.store %sum, %out[%tid] : memref<128xf32>
    gpu.terminator
  }
  return
}
