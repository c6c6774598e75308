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

; In these four, another CTA can read this one's own address.
; CHECK-LABEL: Locality in 'mailed_by_rank':
; CHECK: %at: unknown
define ptx_kernel void @mailed_by_rank(ptr %boxes) {
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  %box = getelementptr ptr addrspace(3), ptr %boxes, i32 %rank
  store ptr addrspace(3) @tiles, ptr %box
  %at = load volatile ptr addrspace(3), ptr %boxes
  ret void
}

; CHECK-LABEL: Locality in 'mailed_or_null':
; CHECK: %at: unknown
define ptx_kernel void @mailed_or_null(ptr %outbox, ptr %inbox, i1 %ready) {
  %offer = select i1 %ready, ptr addrspace(3) @tiles, ptr addrspace(3) null
  store ptr addrspace(3) %offer, ptr %outbox
  %at = load volatile ptr addrspace(3), ptr %inbox
  ret void
}

; CHECK-LABEL: Locality in 'relayed':
; CHECK: %at: unknown
define ptx_kernel void @relayed(ptr addrspace(3) %slot) {
  store ptr addrspace(3) @tiles, ptr addrspace(3) @tiles
  %there = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @tiles, i32 1)
  %theirs = load volatile ptr addrspace(3), ptr addrspace(7) %there
  store ptr addrspace(3) %theirs, ptr addrspace(3) %slot
  %at = load volatile ptr addrspace(3), ptr addrspace(3) %slot
  ret void
}

; CHECK-LABEL: Locality in 'relayed_by_copy':
; CHECK: %at: unknown
define ptx_kernel void @relayed_by_copy(ptr addrspace(3) %slot) {
  store ptr addrspace(3) @tiles, ptr addrspace(3) @tiles
  %there = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @tiles, i32 1)
  call void @llvm.memcpy(ptr addrspace(3) %slot, ptr addrspace(7) %there, i64 8, i1 false)
  %at = load volatile ptr addrspace(3), ptr addrspace(3) %slot
  ret void
}

; No CTA reads another's memory here.
; CHECK-LABEL: Locality in 'kept_at_home':
; CHECK: %own: local
define ptx_kernel void @kept_at_home(ptr addrspace(3) %slot) {
  store ptr addrspace(3) @tiles, ptr addrspace(3) %slot
  %own = load volatile ptr addrspace(3), ptr addrspace(3) %slot
  ret void
}

; Where a peer is in reach, a type is no proof, but a cast to generic is.
; CHECK-LABEL: Locality in 'data_from_peer':
; CHECK: %own: unknown (is typed as shared
; CHECK: %cast: local
define ptx_kernel void @data_from_peer(ptr addrspace(3) %slot) {
  %there = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @tiles, i32 1)
  call void @llvm.memcpy(ptr addrspace(3) @tiles, ptr addrspace(7) %there, i64 8, i1 false)
  %own = load volatile ptr addrspace(3), ptr addrspace(3) %slot
  %cast = addrspacecast ptr addrspace(3) %own to ptr
  ret void
}

; CHECK-LABEL: Locality in 'register_of_other_asm':
; CHECK: %at: peer
; CHECK: %own: local
define ptx_kernel void @register_of_other_asm(i32 %n) {
  call void asm sideeffect ".reg .b32 delta; shl.b32 delta, $0, 24;", "r"(i32 %n)
  %delta = call i32 asm sideeffect "mov.b32 $0, delta;", "=r"()
  %at = getelementptr i8, ptr addrspace(3) @tiles, i32 %delta
  %warps = call i32 asm "mov.u32 $0, %nwarpid;", "=r"()
  %own = getelementptr [128 x i8], ptr addrspace(3) @tiles, i32 %warps
  ret void
}

; A count is small whatever it counts, until it is scaled.
; CHECK-LABEL: Locality in 'bit_count':
; CHECK: %own: local
; CHECK: %at: peer
define ptx_kernel void @bit_count(i32 %n) {
  %bits = shl i32 -1, %n
  %count = call i32 @llvm.ctpop.i32(i32 %bits)
  %own = getelementptr [512 x i8], ptr addrspace(3) @tiles, i32 %count
  %delta = shl i32 %count, 24
  %at = getelementptr i8, ptr addrspace(3) @tiles, i32 %delta
  ret void
}

; A kernel that reads its rank needs a range for each offset.
; CHECK-LABEL: Locality in 'rank_in_a_sum':
; CHECK: %slice: unknown
; CHECK: %stage: local
; CHECK: %at: unknown
define ptx_kernel void @rank_in_a_sum(i32 %n, i32 %stages) {
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  %tile = add i32 %n, %rank
  %bytes = shl i32 %tile, 12
  %offset = or disjoint i32 %bytes, 1024
  %slice = getelementptr i8, ptr addrspace(3) @tiles, i32 %offset
  %square = mul i32 %tile, %tile
  %third = srem i32 %square, 3
  %stage = getelementptr [4096 x i8], ptr addrspace(3) @tiles, i32 %third
  %any = srem i32 %square, %stages
  %at = getelementptr [4096 x i8], ptr addrspace(3) @tiles, i32 %any
  ret void
}
