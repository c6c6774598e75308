; Wide vector consumers are cut up along with their load.
; REQUIRES: ptxas, numpy

; RUN: %tilefit-opt -passes='tilefit-drain<chunk=16>' %s -S -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %{llc} %s -o %t.ptx
; RUN: %{llc} %t.ll -o %t.new.ptx
; RUN: not %{ptxas} %t.ptx 2>&1 | FileCheck %s --check-prefix=REJECTED
; RUN: %{ptxas} %t.new.ptx 2>&1 | FileCheck %s --check-prefix=FITS
; RUN: %emulate compare %t.ptx %t.new.ptx --kernel epilogue
; RUN: %emulate compare %t.ptx %t.new.ptx --kernel whole_user

; A second run changes nothing.
; RUN: %tilefit-opt -passes=tilefit-drain < %t.ll -S -o %t.twice.ll
; RUN: opt < %t.ll -S | diff - %t.twice.ll

; With room enough, nothing is cut up.
; RUN: llvm-extract -func=whole_user %s -o %t.bc
; RUN: %tilefit-opt -passes='tilefit-drain<budget=255>' %t.bc -S -o %t.same.ll
; RUN: opt %t.bc -S | diff - %t.same.ll

; REJECTED: Insufficient registers
; FITS-COUNT-2: {{ }}0 bytes spill stores

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @epilogue(
; CHECK:       call <16 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x16(ptr addrspace(6) %at,
; CHECK:       call void @llvm.nvvm.tcgen05.wait.ld()
; CHECK:       fmul contract <8 x float>
; CHECK:       call nsz <8 x float> @llvm.minnum.v8f32(
; CHECK:       call void @llvm.nvvm.pm.event.mask(i16 0)
; CHECK:       call <16 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x16(
; CHECK:       store <8 x bfloat>
; CHECK-NOT:   <64 x float>
; CHECK:       ret void
define ptx_kernel void @epilogue(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %biases, float %scale) "nvvm.maxnreg"="80" {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %lane = and i32 %tid, -32
  %address = shl i32 %lane, 16
  %at = inttoptr i32 %address to ptr addrspace(6)
  %next = getelementptr i8, ptr addrspace(6) %at, i32 64
  %to = getelementptr [2 x <64 x bfloat>], ptr addrspace(1) %out, i32 %tid
  %to.next = getelementptr <64 x bfloat>, ptr addrspace(1) %to, i32 1
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  %packed = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %next, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %bias.narrow = load <64 x half>, ptr addrspace(1) %biases, align 16
  %bias = fpext <64 x half> %bias.narrow to <64 x float>
  %first = insertelement <64 x float> poison, float %scale, i32 0
  %scales = shufflevector <64 x float> %first, <64 x float> poison, <64 x i32> zeroinitializer
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %scaled = fmul contract <64 x float> %acc, %scales
  %biased = fadd contract <64 x float> %scaled, %bias
  %positive = fcmp ogt <64 x float> %biased, zeroinitializer
  %negated = fneg <64 x float> %acc
  %chosen = select <64 x i1> %positive, <64 x float> %biased, <64 x float> %negated
  %clamped = call nsz <64 x float> @llvm.minnum.v64f32(<64 x float> %chosen, <64 x float> splat (float 6.0))
  %swapped = shufflevector <64 x float> %clamped, <64 x float> poison, <64 x i32> <i32 1, i32 0, i32 3, i32 2, i32 5, i32 4, i32 7, i32 6, i32 9, i32 8, i32 11, i32 10, i32 13, i32 12, i32 15, i32 14, i32 17, i32 16, i32 19, i32 18, i32 21, i32 20, i32 23, i32 22, i32 25, i32 24, i32 27, i32 26, i32 29, i32 28, i32 31, i32 30, i32 33, i32 32, i32 35, i32 34, i32 37, i32 36, i32 39, i32 38, i32 41, i32 40, i32 43, i32 42, i32 45, i32 44, i32 47, i32 46, i32 49, i32 48, i32 51, i32 50, i32 53, i32 52, i32 55, i32 54, i32 57, i32 56, i32 59, i32 58, i32 61, i32 60, i32 63, i32 62>
  %narrow = fptrunc <64 x float> %swapped to <64 x bfloat>
  store <64 x bfloat> %narrow, ptr addrspace(1) %to, align 16
  %other = bitcast <64 x i32> %packed to <64 x float>
  %one = extractelement <64 x float> %other, i32 41
  %patched = insertelement <64 x float> %other, float %one, i32 43
  %other.narrow = fptrunc <64 x float> %patched to <64 x bfloat>
  store <64 x bfloat> %other.narrow, ptr addrspace(1) %to.next, align 16
  ret void
}

; A user that needs the whole vector, here a phi, gets it put together again.
; CHECK-LABEL: @whole_user(
; CHECK-COUNT-8: @llvm.nvvm.tcgen05.ld.32x32b.x16(
; CHECK:       phi <128 x bfloat>
define ptx_kernel void @whole_user(ptr addrspace(1) %out, i32 %count) "nvvm.maxnreg"="120" {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %lane = and i32 %tid, -32
  %address = shl i32 %lane, 16
  %at = inttoptr i32 %address to ptr addrspace(6)
  %empty = icmp eq i32 %count, 0
  br i1 %empty, label %store, label %drain

drain:
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <128 x i32> %raw to <128 x float>
  %narrow = fptrunc <128 x float> %acc to <128 x bfloat>
  br label %store

store:
  %tile = phi <128 x bfloat> [ zeroinitializer, %entry ], [ %narrow, %drain ]
  %to = getelementptr <128 x bfloat>, ptr addrspace(1) %out, i32 %tid
  store <128 x bfloat> %tile, ptr addrspace(1) %to, align 16
  ret void
}
