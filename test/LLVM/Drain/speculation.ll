; What rises above a guard must be defined for the values that the guard rules
; out. Each tile fits only if its arithmetic rises.

; RUN: %tilefit-opt -passes='tilefit-drain<budget=56>' %s -S | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

declare void @report()

; CHECK-LABEL: @attribute(
; CHECK:       call i32 @llvm.ctpop.i32(i32 %next)
; CHECK:       trap;
define ptx_kernel void @attribute(ptr addrspace(1) %out, ptr addrspace(6) %at, i1 %bad) {
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %first = extractelement <64 x i32> %raw, i32 0
  %second = extractelement <64 x i32> %raw, i32 1
  call void @llvm.nvvm.tcgen05.fence.before.thread.sync()
  call void asm sideeffect "@$0 trap;", "b"(i1 %bad)
  %next = add nsw i32 %first, %second
  %bits = call noundef i32 @llvm.ctpop.i32(i32 noundef %next)
  %byte = trunc i32 %bits to i8
  store i8 %byte, ptr addrspace(1) %out
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @noisy_guard(
; CHECK-NOT:   br i1 %small
; CHECK:       fptrunc
; CHECK-NOT:   br i1 %small
; CHECK:       br i1 %bad
define ptx_kernel void @noisy_guard(ptr addrspace(1) %out, ptr addrspace(6) %at, i1 %bad) {
entry:
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %first = extractelement <64 x i32> %raw, i32 0
  br i1 %bad, label %fail, label %checked
fail:
  call void @report()
  call void @llvm.trap()
  unreachable
checked:
  %next = add nsw i32 %first, 1
  %small = icmp slt i32 %next, 9
  br i1 %small, label %scale, label %join
scale:
  %scaled = mul i32 %next, 3
  br label %join
join:
  %chosen = phi i32 [ %scaled, %scale ], [ 0, %checked ]
  store i32 %chosen, ptr addrspace(1) %out
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @call_that_may_exit(
; CHECK:       fptrunc
; CHECK:       call void @report
; CHECK:       br i1 %small
define ptx_kernel void @call_that_may_exit(ptr addrspace(1) %out, ptr addrspace(6) %at) {
entry:
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %first = extractelement <64 x i32> %raw, i32 0
  call void @report()
  %next = add nsw i32 %first, 1
  %small = icmp slt i32 %next, 9
  br i1 %small, label %scale, label %join
scale:
  %scaled = mul i32 %next, 3
  br label %join
join:
  %chosen = phi i32 [ %scaled, %scale ], [ 0, %entry ]
  store i32 %chosen, ptr addrspace(1) %out
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @call_that_returns(
; CHECK:       br i1 %small
; CHECK:       call void @report
define ptx_kernel void @call_that_returns(ptr addrspace(1) %out, ptr addrspace(6) %at) {
entry:
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %first = extractelement <64 x i32> %raw, i32 0
  call void @report() willreturn
  %next = add nsw i32 %first, 1
  %small = icmp slt i32 %next, 9
  br i1 %small, label %scale, label %join
scale:
  %scaled = mul i32 %next, 3
  br label %join
join:
  %chosen = phi i32 [ %scaled, %scale ], [ 0, %entry ]
  store i32 %chosen, ptr addrspace(1) %out
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}
