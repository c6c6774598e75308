; No load sinks past a plain store that another warp may be waiting for.
; RUN: %{variants} < %s > %t.ll
; RUN: %tilefit-opt -passes='tilefit-drain<budget=64>' -disable-output \
; RUN:   -pass-remarks=tilefit -pass-remarks-missed=tilefit %t.ll 2>&1 | FileCheck %s

; VARIANT fence_alone: call void asm sideeffect "membar.cta;", ""()
; CHECK: now streamed
; VARIANT fence_and_flag: call void asm sideeffect "membar.cta; st.shared.b32 [$0], 1;", "r"(i32 %flag)
; CHECK-NEXT: converted and held

target triple = "nvptx64-nvidia-cuda"

; KERNEL
define ptx_kernel void @NAME(ptr addrspace(1) %out, ptr addrspace(6) %at, i32 %flag) {
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <128 x i32> %raw to <128 x float>
  %narrow = fptrunc <128 x float> %acc to <128 x bfloat>
  <<1>>
  store <128 x bfloat> %narrow, ptr addrspace(1) %out
  ret void
}
