; A load may follow its stores past a barrier of the whole CTA, as long as
; another one lies between it and the release.

; RUN: %tilefit-opt -passes='tilefit-drain<budget=64>' %s -S | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @two_barriers(
; CHECK:       barrier.cta.sync
; CHECK:       tcgen05.ld
; CHECK:       store
; CHECK:       tcgen05.ld
; CHECK:       barrier.cta.sync
; CHECK-NEXT:  tcgen05.dealloc
define ptx_kernel void @two_barriers(ptr addrspace(3) %out, ptr addrspace(6) %at) {
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <128 x i32> %raw to <128 x float>
  %narrow = fptrunc <128 x float> %acc to <128 x bfloat>
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store <128 x bfloat> %narrow, ptr addrspace(3) %out
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %at, i32 128)
  ret void
}

; CHECK-LABEL: @one_barrier(
; CHECK:       tcgen05.ld
; CHECK:       barrier.cta.sync
; CHECK-NOT:   tcgen05.ld
; CHECK:       tcgen05.dealloc
define ptx_kernel void @one_barrier(ptr addrspace(3) %out, ptr addrspace(6) %at) {
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <128 x i32> %raw to <128 x float>
  %narrow = fptrunc <128 x float> %acc to <128 x bfloat>
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store <128 x bfloat> %narrow, ptr addrspace(3) %out
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %at, i32 128)
  ret void
}
