; On sm_120a a copy in its cluster form costs a kernel its setmaxnreg.
; REQUIRES: ptxas, cuobjdump, nvdisasm
; RUN: llc -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 %s -o %t.before.ptx
; RUN: ptxas -v -arch=sm_120a %t.before.ptx -o %t.before.cubin 2>&1 | grep C7506
; RUN: grep -q __cuda_syscall_cp_async %t.before.cubin

; RUN: %tilefit-opt -passes=tilefit -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 %s | llc -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 -o %t.ptx
; RUN: ptxas -v -arch=sm_120a %t.ptx -o %t.cubin 2>&1 | FileCheck %s --implicit-check-not=C7506
; RUN: not grep -q __cuda_syscall %t.cubin
; RUN: cuobjdump -sass %t.cubin | FileCheck %s --check-prefix=SASS
; CHECK: , 0 bytes spill stores
; SASS-DAG: USETMAXREG.DEALLOC
; SASS-DAG: USETMAXREG.TRY_ALLOC

@tiles = internal addrspace(3) global [16384 x i8] undef, align 1024
@ready = internal addrspace(3) global i64 undef, align 8
@source = addrspace(1) global [64 x i8] zeroinitializer, align 16

define ptx_kernel void @k(ptr %out) "nvvm.maxnreg"="168" "nvvm.reqntid"="384" {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %feeds = icmp ult i32 %tid, 128
  br i1 %feeds, label %producer, label %consumer
producer:
  call void @llvm.nvvm.setmaxnreg.dec.sync.aligned.u32(i32 40)
  %stage = getelementptr [16 x i8], ptr addrspacecast (ptr addrspace(3) @tiles to ptr), i32 %tid
  %to0 = addrspacecast ptr %stage to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to0, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
consumer:
  call void @llvm.nvvm.setmaxnreg.inc.sync.aligned.u32(i32 232)
  %value = load volatile i32, ptr addrspace(3) @tiles
  store i32 %value, ptr %out
  ret void
}
