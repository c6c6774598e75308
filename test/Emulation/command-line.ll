; LLVM IR reaches the emulator through llc, at any optimisation level.
;
; REQUIRES: numpy
; RUN: llc -mcpu=sm_90 -O0 %s -o %t.O0.ptx
; RUN: llc -mcpu=sm_90 -O2 %s -o %t.O2.ptx
; RUN: %emulate compare %t.O0.ptx %t.O2.ptx --race-free | FileCheck %s --check-prefix=SAME
; SAME: identical under 4 schedules
;
; RUN: %emulate run %t.O2.ptx --arg 1=10 --print arg0 --type u32 --count 4 | FileCheck %s
; CHECK: arg0: 10 11 14 19{{$}}
;
; RUN: sed 's/%%tid.x/%%laneid/' %t.O2.ptx > %t.wrong.ptx
; RUN: not %emulate compare %t.O0.ptx %t.wrong.ptx 2>&1 | FileCheck %s --check-prefix=DIFFER
; DIFFER: error: results differ under schedule 0: {{[0-9]+}} bytes of arg0 differ, first at +128
;
; RUN: not %emulate run %t.O2.ptx --arg 7=1 2>&1 | FileCheck %s --check-prefix=BAD
; BAD: error: {{.*}}squares has no parameter '7'
target triple = "nvptx64-nvidia-cuda"

define internal i32 @square(ptr %slot) noinline {
  %x = load i32, ptr %slot
  %y = mul i32 %x, %x
  ret i32 %y
}

define ptx_kernel void @squares(ptr %out, i32 %n) {
  %slot = alloca i32
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %t, ptr %slot
  %square = call i32 @square(ptr %slot)
  %sum = add i32 %square, %n
  %place = getelementptr i32, ptr %out, i32 %t
  store i32 %sum, ptr %place
  ret void
}
