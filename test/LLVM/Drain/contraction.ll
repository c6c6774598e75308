; llc fuses a product into a sum only within a block. Chunks move across a
; guard here, and every result has to keep its rounding.
; REQUIRES: numpy

; RUN: %tilefit-opt -passes='tilefit-drain<budget=56>' -pass-remarks-missed=tilefit %s -S -o %t.ll 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REMARK
; RUN: %{llc} %s -o %t.ptx
; RUN: %{llc} %t.ll -o %t.new.ptx
; RUN: FileCheck %s < %t.new.ptx
; RUN: %emulate compare %t.ptx %t.new.ptx --kernel side_product
; RUN: %emulate compare %t.ptx %t.new.ptx --kernel together

target triple = "nvptx64-nvidia-cuda"

; ptxas may or may not fuse across the guard, so the product has to stay.
; REMARK: may change which products are fused
; CHECK-LABEL: .entry apart(
; CHECK:       tcgen05.ld.sync.aligned.32x32b.x64.b32
; CHECK-NOT:   fma
define ptx_kernel void @apart(ptr addrspace(1) %out, i32 %size) {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %lane = and i32 %tid, -32
  %address = shl i32 %lane, 16
  %at = inttoptr i32 %address to ptr addrspace(6)
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %product = fmul contract <64 x float> %acc, splat (float 0x3FF3333340000000)
  %empty = icmp eq i32 %size, 0
  br i1 %empty, label %fail, label %store

fail:
  call void @llvm.trap()
  unreachable

store:
  %sum = fadd contract <64 x float> %product, %acc
  %to = getelementptr <64 x float>, ptr addrspace(1) %out, i32 %tid
  store <64 x float> %sum, ptr addrspace(1) %to, align 16
  ret void
}

; A product from before the drain stays there, and no fence comes before its sums.
; CHECK-LABEL: .entry side_product(
; CHECK-NOT:   {{fma|pmevent}}
; CHECK:       {{add(.rn)?.f32}}
; CHECK-NOT:   fma
define ptx_kernel void @side_product(ptr addrspace(1) %out, float %scale, i32 %size) {
entry:
  %product = fmul contract float %scale, %scale
  %empty = icmp eq i32 %size, 0
  br i1 %empty, label %fail, label %drain

fail:
  call void @llvm.trap()
  unreachable

drain:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %lane = and i32 %tid, -32
  %address = shl i32 %lane, 16
  %at = inttoptr i32 %address to ptr addrspace(6)
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %first = insertelement <64 x float> poison, float %product, i32 0
  %products = shufflevector <64 x float> %first, <64 x float> poison, <64 x i32> zeroinitializer
  %sum = fadd contract <64 x float> %acc, %products
  %to = getelementptr <64 x float>, ptr addrspace(1) %out, i32 %tid
  store <64 x float> %sum, ptr addrspace(1) %to, align 16
  ret void
}

; The product is needed early, so it stays above the guard while the sums sink.
; CHECK-LABEL: .entry together(
; CHECK-NOT:   {{add(.rn)?.f32}}
; CHECK:       pmevent.mask
; CHECK-NOT:   {{add(.rn)?.f32}}
define ptx_kernel void @together(ptr addrspace(1) %out, float %scale) {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %lane = and i32 %tid, -32
  %address = shl i32 %lane, 16
  %at = inttoptr i32 %address to ptr addrspace(6)
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %first = insertelement <64 x float> poison, float %scale, i32 0
  %scales = shufflevector <64 x float> %first, <64 x float> poison, <64 x i32> zeroinitializer
  %product = fmul contract <64 x float> %scales, %scales
  %sum = fadd contract <64 x float> %acc, %product
  %square = extractelement <64 x float> %product, i32 63
  %zero = fcmp oeq float %square, 0.0
  br i1 %zero, label %fail, label %store

fail:
  call void @llvm.trap()
  unreachable

store:
  %to = getelementptr <64 x float>, ptr addrspace(1) %out, i32 %tid
  store <64 x float> %sum, ptr addrspace(1) %to, align 16
  ret void
}

; REMARK: may change which products are fused
; CHECK-LABEL: .entry two_products(
; CHECK:       tcgen05.ld.sync.aligned.32x32b.x64.b32
define ptx_kernel void @two_products(ptr addrspace(1) %out, ptr addrspace(6) %at, i1 %empty) {
entry:
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %square = fmul contract <64 x float> %acc, %acc
  %cube = fmul contract <64 x float> %square, %acc
  %sum = fadd contract <64 x float> %square, %cube
  br i1 %empty, label %fail, label %store

fail:
  call void @llvm.trap()
  unreachable

store:
  store <64 x float> %sum, ptr addrspace(1) %out, align 16
  ret void
}
