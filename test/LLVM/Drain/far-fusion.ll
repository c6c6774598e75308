; What llc leaves to ptxas, or may rearrange, keeps the order that it had.
; RUN: %{variants} < %s | %tilefit-opt -passes='tilefit-drain<budget=56>' -pass-remarks-missed=tilefit -S 2> %t.err \
; RUN:   | FileCheck %s --implicit-check-not='call void @llvm.nvvm.pm.event'
; RUN: FileCheck %s --check-prefix=REMARK < %t.err

; An alloca ends a run.
; VARIANT near: | %p = fmul float %a, %b ~ %s = fadd float %p, %last
; CHECK-LABEL: @near(
; CHECK-COUNT-4: call void @llvm.nvvm.pm.event
; VARIANT no_product: %p = fadd float %a, %b ~ %slot = alloca i32 | %s = call float asm "add.f32 $0, $1, $2;", "=f,f,f"(float %p, float %last)
; CHECK-LABEL: @no_product(
; CHECK-COUNT-4: call void @llvm.nvvm.pm.event
; VARIANT into_asm: %p = fmul float %a, %b ~ %slot = alloca i32 | %s = call float asm "add.f32 $0, $1, $2;", "=f,f,f"(float %p, float %last)
; VARIANT by_select: %p = fmul float %a, %b ~ %slot = alloca i32 | %q = select i1 true, float %p, float %a ~ %s = fadd float %q, %last
; VARIANT by_stack: %p = fmul float %a, %b ~ %slot = alloca float ~ store float %p, ptr %slot ~ %more = alloca i32 | %q = load float, ptr %slot ~ %s = fadd float %q, %last
; VARIANT reassoc: | %s = fadd reassoc float %a, %last
; VARIANT arcp: | %s = fdiv arcp float %last, %a
; REMARK-COUNT-2: reassoc or arcp

target triple = "nvptx64-nvidia-cuda"

; KERNEL
define ptx_kernel void @NAME(ptr addrspace(1) %out, ptr addrspace(3) %side, ptr addrspace(6) %at, float %a, float %b) {
  <<1>>
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %last = extractelement <64 x float> %acc, i32 63
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  %end = alloca i32
  <<2>>
  store float %s, ptr addrspace(3) %side
  ret void
}
