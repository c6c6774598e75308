; RUN: %tilefit-opt -passes='print<tilefit-locality>' -mtriple=nvptx64 -disable-output %s 2>&1 | FileCheck %s

@tiles = internal addrspace(3) global [16384 x i8] undef, align 1024
@ready = internal addrspace(3) global i64 undef, align 8
@source = addrspace(1) global [64 x i8] zeroinitializer, align 16

declare void @unseen(ptr)

; CHECK-LABEL: Locality in 'sources':
; CHECK-NEXT: %generic: unknown (is a kernel parameter)
; CHECK-NEXT: %typed: local
; CHECK-NEXT: %cast: unknown
; CHECK-NEXT: %own: local
; CHECK-NEXT: %aligned: local
; CHECK-NEXT: %masked: peer (may have its CTA rank
; CHECK-NEXT: %loaded: local
define ptx_kernel void @sources(ptr %generic, ptr addrspace(3) %typed, i64 %n) {
  %cast = addrspacecast ptr %generic to ptr addrspace(3)
  %own = getelementptr [64 x i8], ptr addrspacecast (ptr addrspace(3) @tiles to ptr), i64 %n
  %aligned = call ptr @llvm.ptrmask(ptr %own, i64 -128)
  %masked = call ptr @llvm.ptrmask(ptr %own, i64 -16777224)
  %loaded = load ptr addrspace(3), ptr %generic
  ret void
}

; A pointer's type counts for nothing once a peer's address may be in memory.
; CHECK-LABEL: Locality in 'belied':
; CHECK: %back: unknown
define ptx_kernel void @belied(ptr %box) {
  %far = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) @tiles, i32 1)
  store ptr addrspace(7) %far, ptr %box
  %back = load ptr addrspace(3), ptr %box
  ret void
}

; CHECK-LABEL: Locality in 'mailed':
; CHECK: %theirs: unknown
define ptx_kernel void @mailed(ptr addrspace(1) %outbox, ptr addrspace(1) %inbox) {
  store ptr addrspace(3) @tiles, ptr addrspace(1) %outbox
  %theirs = load ptr addrspace(3), ptr addrspace(1) %inbox
  ret void
}

; CHECK-LABEL: Locality in 'fetched':
; CHECK: %theirs: unknown
define ptx_kernel void @fetched() {
  %far = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @tiles to ptr), i32 1)
  %theirs = load ptr addrspace(3), ptr %far
  ret void
}

define internal void @assign(ptr %this, ptr %value) {
  %this.addr = alloca ptr
  store ptr %this, ptr %this.addr
  br label %body
body:
  %self = load ptr, ptr %this.addr
  store ptr %value, ptr %self
  ret void
}

; CHECK-LABEL: Locality in 'stack':
; CHECK: %first: local
; CHECK: %second: peer
; CHECK: %escaped: unknown (is read from a stack slot whose address escapes)
define ptx_kernel void @stack() {
  %pair = alloca [2 x ptr]
  %copy = alloca [2 x ptr]
  %slot = alloca ptr
  %far = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @tiles to ptr), i32 1)
  %pair.1 = getelementptr ptr, ptr %pair, i64 1
  call void @assign(ptr %pair, ptr addrspacecast (ptr addrspace(3) @tiles to ptr))
  call void @assign(ptr %pair.1, ptr %far)
  call void @llvm.memcpy(ptr %copy, ptr %pair, i64 16, i1 false)
  %first = load ptr, ptr %copy
  %copy.1 = getelementptr ptr, ptr %copy, i64 1
  %second = load ptr, ptr %copy.1
  store ptr addrspacecast (ptr addrspace(3) @tiles to ptr), ptr %slot
  call void @unseen(ptr %slot)
  %escaped = load ptr, ptr %slot
  ret void
}
