; A product of float vectors that llc does not fuse becomes mul.rn.f32x2, which
; ptxas fuses with a sum in its block. A new order must not bring the two together.
; REQUIRES: ptxas, cuobjdump

; DEFINE: %{edit} =
; DEFINE: %{drain} = sed '%{edit}' %s | %tilefit-opt -passes='tilefit-drain<budget=48>' -S
; DEFINE: %{sass} = %{drain} | %{llc} -o %t.ptx \
; DEFINE:   && ptxas -arch=sm_100a %t.ptx -o %t.cubin && cuobjdump -sass %t.cubin

; RUN: %{sass} | FileCheck %s --check-prefix=APART --implicit-check-not=FFMA2
; REDEFINE: %{edit} = s/= fmul/= fmul contract/
; RUN: %{sass} | FileCheck %s --check-prefix=APART --implicit-check-not=FFMA2

; With no guard between them they stay fused.
; REDEFINE: %{edit} = /trap;/d
; RUN: %{sass} | FileCheck %s --check-prefix=FUSED --implicit-check-not=FADD2

; llc fuses across this guard where it may, and sm_90 has no packed arithmetic.
; REDEFINE: %{edit} = s/= f\(mul\|add\)/& contract/
; RUN: %{sass} | FileCheck %s --check-prefix=FUSED --implicit-check-not=FADD2
; REDEFINE: %{edit} = s/sm_100a/sm_90a/
; RUN: %{drain} | FileCheck %s --check-prefix=MOVED

; APART-COUNT-32: FADD2
; FUSED-DAG: FFMA2
; FUSED-DAG: PMTRIG
; MOVED: call void @llvm.nvvm.pm.event.mask

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %address, i1 %bad) "target-cpu"="sm_100a" {
  %at = inttoptr i32 %address to ptr addrspace(6)
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %product = fmul <64 x float> %acc, %acc
  call void asm sideeffect "@$0 trap;", "b"(i1 %bad)
  %sum = fadd <64 x float> %product, splat (float 1.0)
  %narrow = fptrunc <64 x float> %sum to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}
