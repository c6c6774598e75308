; RUN: %tilefit-opt -passes=tilefit-check -pass-remarks-missed=tilefit -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=remark
; RUN: %tilefit-opt -passes=tilefit -pass-remarks-missed=tilefit -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=PIPELINE --implicit-check-not="in copies"
; RUN: %tilefit-opt -passes='tilefit-check<arch=sm_86;dynamic-smem=101377>' \
; RUN:   -pass-remarks-missed=tilefit -disable-output %s 2>&1 | FileCheck %s --check-prefix=OPTIONS
; RUN: not %tilefit-opt -passes='tilefit-check<arch=hopper>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=BAD

; PIPELINE: in unbounded: ptxas drops setmaxnreg (C7508)
; OPTIONS: in sound: sm_86 lacks setmaxnreg
; OPTIONS: in sound: a block needs at least 101377 bytes {{.*}} 1 more than the 101376
; BAD: tilefit-check: 'hopper' is no value for 'arch'

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [64 x i8] undef, align 16
@large = internal addrspace(3) global [101377 x i8] undef

declare i32 @vprintf(ptr, ptr)
declare float @__nv_expf(float)

define ptx_kernel void @sound() #0 {
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  call i32 @vprintf(ptr null, ptr null)
  call float @__nv_expf(float 1.0)
  ret void
}

; CHECK: remark: {{.*}} in unbounded: ptxas drops setmaxnreg (C7508)
define ptx_kernel void @unbounded() "target-cpu"="sm_90a" "nvvm.maxntid"="384" {
  call void asm sideeffect "setmaxnreg.dec.sync.aligned.u32 $0;", "n"(i32 40)
  ret void
}

define internal void @dispatch(ptr %f) {
  call void %f()
  ret void
}

; CHECK: remark: {{.*}} in indirect: ptxas drops setmaxnreg (C7506): this call is indirect
define ptx_kernel void @indirect(ptr %f) #0 {
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  call void @dispatch(ptr %f)
  ret void
}

; CHECK: remark: {{.*}} in copies: ptxas drops setmaxnreg (C7506): a bulk copy
; CHECK: remark: {{.*}} in copies: this bulk copy has the cluster form, which is a syscall on sm_120a
define ptx_kernel void @copies(ptr addrspace(1) %from) #0 {
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  %to = addrspacecast ptr addrspace(3) @tile to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to,
    ptr addrspace(3) @tile, ptr addrspace(1) %from, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
}

; CHECK: remark: {{.*}} in greedy: the warpgroups ask for 40 + 240 + 240 registers
define ptx_kernel void @greedy() #0 {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %group = lshr i32 %thread, 7
  %uniform = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %group, i32 0, i32 31)
  %first = icmp eq i32 %uniform, 0
  br i1 %first, label %produce, label %consume
produce:
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  ret void
consume:
  call void @llvm.nvvm.setmaxnreg.inc.sync.aligned.u32(i32 240)
  ret void
}

; With one consumer, the same counts fit.
define ptx_kernel void @modest() #0 {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %group = lshr i32 %thread, 7
  switch i32 %group, label %produce [i32 2, label %consume]
produce:
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  ret void
consume:
  call void @llvm.nvvm.setmaxnreg.inc.sync.aligned.u32(i32 240)
  ret void
}

; CHECK: remark: {{.*}} in misplaced: sm_120a lacks wgmma, which needs sm_90a
; CHECK: remark: {{.*}} in misplaced: a block needs at least 101377 bytes
define ptx_kernel void @misplaced() #0 {
  call void @llvm.nvvm.wgmma.fence.sync.aligned()
  store i8 0, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @large, i32 8)
  ret void
}

; CHECK: remark: {{.*}} in prints: ptxas makes each wgmma wait for the last (C7510): the kernel calls 'vprintf'
define ptx_kernel void @prints(i64 %tile) "target-cpu"="sm_90a" {
  call {float, float, float, float} asm sideeffect "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {$0, $1, $2, $3}, $4, $4, 0, 1, 1, 0, 0;", "=f,=f,=f,=f,l"(i64 %tile)
  call i32 @vprintf(ptr null, ptr null)
  ret void
}

attributes #0 = { "target-cpu"="sm_120a" "nvvm.maxntid"="384" "nvvm.minctasm"="1" }
