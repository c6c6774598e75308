; A variable whose vector is split is described by fragments.
; RUN: %tilefit-opt -passes='debugify,tilefit-drain<budget=48;chunk=32>' -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc -mcpu=sm_100a -mattr=+ptx88 %t.ll -o - | FileCheck %s --check-prefix=PTX

target triple = "nvptx64-nvidia-cuda"

; CHECK: [[LOW:%.+]] = call <32 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x32
; CHECK: [[HIGH:%.+]] = call <32 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x32
; CHECK: #dbg_value(<32 x i32> [[LOW]], [[RAW:![0-9]+]], !DIExpression(DW_OP_LLVM_fragment, 0, 1024)
; CHECK: #dbg_value(<32 x i32> [[HIGH]], [[RAW]], !DIExpression(DW_OP_LLVM_fragment, 1024, 1024)
; CHECK: #dbg_value(<8 x half> %narrow.0, [[NARROW:![0-9]+]], !DIExpression(DW_OP_LLVM_fragment, 0, 128)
; CHECK: #dbg_value(<8 x half> %narrow.7, [[NARROW]], !DIExpression(DW_OP_LLVM_fragment, 896, 128)
; PTX-COUNT-2: tcgen05.ld.sync.aligned.32x32b.x32
define ptx_kernel void @k(ptr addrspace(6) %at, ptr addrspace(1) %out) {
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %wide = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %wide to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out, align 16
  ret void
}
