; ptxas expands an exact division into branches, and fuses nothing across those.
; A new order must not take one from between a product and its sum.
; DEFINE: %{between} =
; DEFINE: %{run} = sed 's/BETWEEN/%{between}/' %s \
; DEFINE:   | %tilefit-opt -passes='tilefit-drain<budget=56>' -disable-output \
; DEFINE:     -pass-remarks=tilefit -pass-remarks-missed=tilefit 2>&1 | FileCheck %s

; REDEFINE: %{between} = fdiv float %%scale, %%second
; RUN: %{run} --check-prefix=KEPT
; REDEFINE: %{between} = call float @llvm.sqrt.f32(float %%second)
; RUN: %{run} --check-prefix=KEPT
; REDEFINE: %{between} = call float @llvm.nvvm.rcp.rn.f(float %%second)
; RUN: %{run} --check-prefix=KEPT
; REDEFINE: %{between} = call float asm "sqrt.rn.f32 $0, $1;", "=f,f"(float %%second)
; RUN: %{run} --check-prefix=KEPT
; REDEFINE: %{between} = call afn float @llvm.sqrt.f32(float %%second)
; RUN: %{run} --check-prefix=MOVED

; KEPT: would change which multiplies and adds
; MOVED: drain of 64 registers is now

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, ptr addrspace(6) %at, float %scale) {
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %first = extractelement <64 x float> %acc, i32 0
  %second = extractelement <64 x float> %acc, i32 1
  %quotient = fdiv afn float %first, %scale
  %other = BETWEEN
  %sum = fadd contract float %quotient, %other
  %half = fptrunc float %sum to half
  store volatile half %half, ptr addrspace(1) %out
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}
