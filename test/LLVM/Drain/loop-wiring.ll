; A wide shuffle in a loop has a user after it, which rises above that loop.

; RUN: %tilefit-opt -passes='tilefit-drain<budget=48>' %s -S | FileCheck %s

; CHECK: fptrunc
; CHECK: loop:
; CHECK: atomicrmw

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, ptr addrspace(6) %at, ptr addrspace(3) %flag, <64 x float> %bias) {
entry:
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  br label %loop
loop:
  %first = insertelement <64 x float> %bias, float 1.0, i32 0
  %seen = atomicrmw xchg ptr addrspace(3) %flag, i32 1 monotonic
  %taken = icmp ne i32 %seen, 0
  br i1 %taken, label %loop, label %done
done:
  %scale = extractelement <64 x float> %first, i32 5
  %one = insertelement <64 x float> poison, float %scale, i32 0
  %all = shufflevector <64 x float> %one, <64 x float> poison, <64 x i32> zeroinitializer
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %scaled = fmul <64 x float> %acc, %all
  %narrow = fptrunc <64 x float> %scaled to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}
