; Each %at may be in another CTA, in a way that is easy to overlook.
; RUN: %tilefit-opt -passes='print<tilefit-locality>' -mtriple=nvptx64 -disable-output %s 2>&1 | FileCheck %s

@tiles = internal addrspace(3) global [16384 x i8] undef, align 1024
@far = private constant [2 x i32] [i32 0, i32 16777216], align 4
@near = private constant [2 x i32] [i32 0, i32 4096], align 4

; CHECK-LABEL: Locality in 'switch_table':
; CHECK: %at: peer
; CHECK: %own: local
define ptx_kernel void @switch_table(i64 %n) {
  %far.n = getelementptr i32, ptr @far, i64 %n
  %delta = load i32, ptr %far.n, align 4
  %at = getelementptr i8, ptr addrspace(3) @tiles, i32 %delta
  %near.n = getelementptr i32, ptr @near, i64 %n
  %offset = load i32, ptr %near.n, align 4
  %own = getelementptr i8, ptr addrspace(3) @tiles, i32 %offset
  ret void
}

; CHECK-LABEL: Locality in 'through_float':
; CHECK: %at: peer
define ptx_kernel void @through_float(float %n) {
  %scaled = fmul float %n, 16777216.0
  %delta = fptoui float %scaled to i32
  %at = getelementptr i8, ptr addrspace(3) @tiles, i32 %delta
  ret void
}

; CHECK-LABEL: Locality in 'dot_product':
; CHECK: %at: peer
define ptx_kernel void @dot_product(i32 %n) {
  %byte = and i32 %n, 128
  %product = call i32 @llvm.nvvm.idp2a.u.u(i32 32768, i32 %byte, i1 false, i32 0)
  %delta = shl i32 %product, 2
  %at = getelementptr i8, ptr addrspace(3) @tiles, i32 %delta
  ret void
}

; CHECK-LABEL: Locality in 'copied_from_peer':
; CHECK: %at: unknown
define ptx_kernel void @copied_from_peer() {
  %slot = alloca ptr addrspace(3)
  %theirs = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @tiles, i32 1)
  call void @llvm.memcpy(ptr %slot, ptr addrspace(7) %theirs, i64 8, i1 false)
  %at = load ptr addrspace(3), ptr %slot
  ret void
}

; In these four, another CTA's own address can arrive in this one's memory.
; CHECK-LABEL: Locality in 'copied_to_peer':
; CHECK: %at: unknown
define ptx_kernel void @copied_to_peer() {
  %slot = alloca ptr addrspace(3)
  store ptr addrspace(3) @tiles, ptr %slot
  %theirs = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @tiles, i32 1)
  call void @llvm.memcpy(ptr addrspace(7) %theirs, ptr %slot, i64 8, i1 false)
  %at = load ptr addrspace(3), ptr addrspace(3) @tiles
  ret void
}

; CHECK-LABEL: Locality in 'exchanged':
; CHECK: %at: unknown
define ptx_kernel void @exchanged(ptr %box) {
  %at = atomicrmw xchg ptr %box, ptr addrspace(3) @tiles monotonic
  ret void
}

; CHECK-LABEL: Locality in 'exchanged_by_intrinsic':
; CHECK: %at: unknown
define ptx_kernel void @exchanged_by_intrinsic(ptr %box) {
  call i64 @llvm.nvvm.atomic.exch.gen.i.sys(ptr %box, i64 ptrtoint (ptr addrspace(3) @tiles to i64))
  %at = load volatile ptr addrspace(3), ptr %box
  ret void
}

; CHECK-LABEL: Locality in 'sent':
; CHECK: %at: unknown
define ptx_kernel void @sent() {
  %theirs = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @tiles, i32 1)
  call void asm sideeffect "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [$0], $1, [$0+8];", "l,l"(ptr addrspace(7) %theirs, ptr addrspace(3) @tiles)
  %at = load ptr addrspace(3), ptr addrspace(3) @tiles
  ret void
}

; CHECK-LABEL: Locality in 'mapa_in_a_fragment':
; CHECK: %at: unknown
define ptx_kernel void @mapa_in_a_fragment() {
  call void asm sideeffect "{ .reg .b64 r; mapa.shared::cluster.u64 r, $0, 1; st.shared.u64 [$0], r;", "l,~{memory}"(ptr addrspace(3) @tiles)
  call void asm sideeffect "}", ""()
  %at = load ptr addrspace(3), ptr addrspace(3) @tiles
  ret void
}

; CHECK-LABEL: Locality in 'asm_that_jumps_out':
; CHECK: %at: unknown
define ptx_kernel void @asm_that_jumps_out(ptr %other) {
  %slot = alloca ptr
  store ptr addrspacecast (ptr addrspace(3) @tiles to ptr), ptr %slot
  call void asm sideeffect "st.u64 [$0], $1; bra onwards;", "l,l,~{memory}"(ptr %slot, ptr %other)
  call void asm sideeffect "onwards:", ""()
  %at = load ptr, ptr %slot
  ret void
}

; CHECK-LABEL: Locality in 'wrapped_slot':
; CHECK: %at: unknown
define ptx_kernel void @wrapped_slot(ptr %other) {
  %slot = alloca ptr
  store ptr addrspacecast (ptr addrspace(3) @tiles to ptr), ptr %slot
  %away = getelementptr i8, ptr %slot, i64 -9223372036854775808
  %back = getelementptr i8, ptr %away, i64 -9223372036854775808
  store ptr %other, ptr %back
  %at = load ptr, ptr %slot
  ret void
}

; CHECK-LABEL: Locality in 'called_by_pointer':
; CHECK: %at: unknown
define internal void @called_by_pointer(i32 %delta) {
  %at = getelementptr i8, ptr addrspace(3) @tiles, i32 %delta
  ret void
}

define ptx_kernel void @calls_by_pointer(i32 %n, i1 %which, ptr %other) {
  %callee = select i1 %which, ptr @called_by_pointer, ptr %other
  %delta = shl i32 %n, 24
  call void %callee(i32 %delta)
  ret void
}
