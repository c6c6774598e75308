; Inline asm with names of its own is understood, unless they reach outside it.

; DEFINE: %{asm} =
; DEFINE: %{run} = sed 's/TEXT/%{asm}/' %s \
; DEFINE:   | %tilefit-opt -passes='tilefit-drain<budget=48>' -S | FileCheck %s

; REDEFINE: %{asm} = { .reg .pred p; setp.ne.u32 p, $1, 0; @p st.shared.u32 [$1], 0; mov.u32 $0, 1; }
; RUN: %{run} --check-prefix=CROSSED
; REDEFINE: %{asm} = { again: ld.volatile.shared.u32 $0, [$1]; .reg .pred p; setp.eq.u32 p, $0, 0; @p bra again; }
; RUN: %{run} --check-prefix=CROSSED

; A register or a label for other asm to use, a changed input, and nonsense.
; REDEFINE: %{asm} = .reg .b32 kept; mov.u32 kept, $1;
; RUN: %{run} --check-prefix=ALONE
; REDEFINE: %{asm} = again:
; RUN: %{run} --check-prefix=ALONE
; REDEFINE: %{asm} = add.u32 $1, $1, 4; ld.shared.u32 $0, [$1];
; RUN: %{run} --check-prefix=ALONE
; REDEFINE: %{asm} = again: @_ bra again;
; RUN: %{run} --check-prefix=ALONE

; CROSSED: @llvm.nvvm.pm.event.mask
; ALONE:   call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, ptr addrspace(6) %at, i32 %n) {
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %odd = call i32 asm sideeffect "TEXT", "=r,r"(i32 %n)
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}
