; A tied input is its output's register, so asm that writes the output has moved
; the address. Here it lands on the start of the tile.
; REQUIRES: numpy
; DEFINE: %{drain} = %tilefit-opt -passes='tilefit-drain<budget=32>' -S
; RUN: %{llc} %s -o %t.ptx
; RUN: %{drain} %s -o %t.ll
; RUN: FileCheck %s --check-prefix=KEPT < %t.ll
; RUN: %{llc} %t.ll -o %t.new.ptx
; RUN: %emulate compare %t.ptx %t.new.ptx

; With a register of its own the address stays after the tile.
; RUN: sed 's/=r,0,r/=\&r,r,r/; s/u32 $0, $0/u32 $0, $1/' %s | %{drain} | FileCheck %s --check-prefix=CROSSED

; KEPT-NOT: store <
; KEPT:     st.shared
; CROSSED:  store <
; CROSSED:  st.shared

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8192 x i8] undef, align 16

define ptx_kernel void @k() "nvvm.reqntid"="32" {
  %at = inttoptr i32 0 to ptr addrspace(6)
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = getelementptr [256 x i8], ptr addrspace(3) @tile, i32 %thread
  %start = ptrtoint ptr addrspace(3) %row to i32
  %end = add i32 %start, 128
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %first = extractelement <64 x i32> %raw, i32 0
  %last = extractelement <64 x i32> %raw, i32 63
  %both = xor i32 %first, %last
  %moved = call i32 asm sideeffect "sub.u32 $0, $0, 128; st.shared.u32 [$1], $2;", "=r,0,r"(i32 %end, i32 %both)
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(3) %row
  ret void
}
