; llc drops the launch bounds of a device function, so any CTA may run it. These
; two stores are disjoint only in one of 32 threads.
; DEFINE: %{drain} = %tilefit-opt -passes='tilefit-drain<budget=32>' -S
; RUN: %{drain} %s | FileCheck %s --check-prefix=KERNEL
; RUN: sed 's/ptx_kernel//' %s | %{drain} | FileCheck %s --check-prefix=DEVICE
; RUN: sed 's/ptx_kernel//; s/reqntid/maxntid/' %s | %{drain} | FileCheck %s --check-prefix=DEVICE

; KERNEL:     store {{.*}} %first
; KERNEL-NOT: barrier
; KERNEL:     store {{.*}} %second
; DEVICE:     store {{.*}} %first
; DEVICE:     barrier
; DEVICE:     store {{.*}} %second

target triple = "nvptx64-nvidia-cuda"

@tile = external addrspace(3) global [0 x i8], align 128

define ptx_kernel void @k(ptr addrspace(6) %at) "nvvm.reqntid"="32" {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = getelementptr <64 x half>, ptr addrspace(3) @tile, i32 %thread
  %second = getelementptr <64 x half>, ptr addrspace(3) %first, i32 32
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %half = fptrunc <64 x float> %acc to <64 x half>
  %brain = fptrunc <64 x float> %acc to <64 x bfloat>
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store <64 x half> %half, ptr addrspace(3) %first
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store <64 x bfloat> %brain, ptr addrspace(3) %second
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}
