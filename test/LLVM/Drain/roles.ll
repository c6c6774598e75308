; Loads pass a barrier only if all threads provably meet at that very call.
; RUN: %{variants} < %s > %t.ll
; DEFINE: %{opt} = %tilefit-opt -passes='tilefit-drain<budget=64>' -disable-output \
; DEFINE:   -pass-remarks=tilefit -pass-remarks-missed=tilefit
; RUN: %{opt} %t.ll 2>&1 | FileCheck %s
; RUN: sed 's/ptx_kernel//' %t.ll | %{opt} 2>&1 | FileCheck %s --check-prefix=CALLED --implicit-check-not=streamed
; CALLED: drain of 128

; VARIANT uniform_loop: br label %loop | %n
; CHECK: now streamed
; VARIANT detour: br i1 %low, label %side, label %head ~ side: store i32 0, ptr addrspace(3) %out ~ br label %head ~ head: br label %loop | %n
; CHECK-NEXT: now streamed
; VARIANT by_exit: br i1 %low, label %done, label %head ~ head: br label %loop | %n
; CHECK-NEXT: converted and held
; VARIANT by_trips: br label %loop | %tid
; CHECK-NEXT: converted and held
; VARIANT by_merge: br i1 %low, label %side, label %head ~ side: br label %head ~ head: %m = phi i32 [1, %side], [2, %entry] ~ br label %loop | %m
; CHECK-NEXT: converted and held
; VARIANT one_ahead: br i1 %low, label %side, label %head ~ side: call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0) ~ br label %head ~ head: br label %loop | %n
; CHECK-NEXT: converted and held
; VARIANT after_call: call void @unseen() ~ br label %loop | %n
; CHECK-NEXT: converted and held

target triple = "nvptx64-nvidia-cuda"
declare void @unseen()

; KERNEL
define ptx_kernel void @NAME(ptr addrspace(3) %out, ptr addrspace(6) %at, i32 %n) {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %low = icmp ult i32 %tid, 64
  <<1>>
loop:
  br label %drain
drain:
  %trip = phi i32 [0, %loop], [%next, %drain]
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <128 x i32> %raw to <128 x float>
  %narrow = fptrunc <128 x float> %acc to <128 x bfloat>
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store <128 x bfloat> %narrow, ptr addrspace(3) %out
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i32 %trip, 1
  %more = icmp ult i32 %next, <<2>>
  br i1 %more, label %drain, label %done
done:
  ret void
}
