; An approximate division ends in a product, which ptxas fuses into a sum that
; it finds in the same block. A new order must not bring the two together.
; REQUIRES: ptxas, cuobjdump

; DEFINE: %{divide} =
; DEFINE: %{between} =
; DEFINE: %{run} = sed -e 's/DIVIDE/%{divide}/' -e 's/BETWEEN/%{between}/' %s \
; DEFINE:   | %tilefit-opt -passes='tilefit-drain<budget=56>' | %{llc} -o %t.ptx \
; DEFINE:   && ptxas -arch=sm_100a %t.ptx -o %t.cubin && cuobjdump -sass %t.cubin | FileCheck %s

; REDEFINE: %{divide} = fdiv afn float %%first, %%scale
; RUN: %{run} --check-prefix=FUSED --implicit-check-not=FADD
; REDEFINE: %{between} = call void asm sideeffect "@$0 trap;", "b"(i1 %%bad)
; RUN: %{run} --check-prefix=APART --implicit-check-not=FFMA
; REDEFINE: %{divide} = call float @llvm.nvvm.div.full(float %%first, float %%scale)
; RUN: %{run} --check-prefix=APART --implicit-check-not=FFMA

; FUSED-DAG: FFMA
; FUSED-DAG: PMTRIG
; APART:     FADD

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %address, float %scale, i1 %bad) {
  %at = inttoptr i32 %address to ptr addrspace(6)
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %first = extractelement <64 x float> %acc, i32 0
  %second = extractelement <64 x float> %acc, i32 1
  %quotient = DIVIDE
  BETWEEN
  %sum = fadd contract float %quotient, %second
  call void @llvm.nvvm.tcgen05.fence.before.thread.sync()
  %half = fptrunc float %sum to half
  store volatile half %half, ptr addrspace(1) %out
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}
