; DEFINE: %{remarks} = -pass-remarks-missed=tilefit -pass-remarks-analysis=tilefit -disable-output %s 2>&1
; RUN: %tilefit-opt -passes=tilefit-check %{remarks} | FileCheck %s --implicit-check-not=remark
; RUN: %tilefit-opt -passes='tilefit-check<dynamic-smem=0>' %{remarks} | count 0

; The largest block of sm_107 needs the oversized mode.
; RUN: %tilefit-opt -passes='tilefit-check<arch=sm_107;dynamic-smem=334848>' %{remarks} \
; RUN:   | FileCheck %s --check-prefix=OVERSIZED
; RUN: %tilefit-opt -passes='tilefit-check<arch=sm_107;dynamic-smem=334849>' %{remarks} \
; RUN:   | FileCheck %s --check-prefix=TOO-LARGE
; OVERSIZED: more than the 232448 that it gets outside the oversized mode
; TOO-LARGE: 1 more than the 334848 that sm_107 allows

target triple = "nvptx64-nvidia-cuda"

@pool = external addrspace(3) global [0 x i8], align 16

; CHECK: remark: {{.*}} in near: it is unknown whether the kernel fits
define ptx_kernel void @near() #0 {
  store i32 0, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @pool, i32 101372)
  ret void
}

define internal void @write(i32 %i) #0 {
  %far = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @pool to ptr), i32 101376
  %at = getelementptr i32, ptr %far, i32 %i
  store i32 0, ptr %at
  ret void
}

; CHECK: remark: {{.*}} in far: a block needs at least 101380 bytes {{.*}} 4 more than the 101376
define ptx_kernel void @far(i32 %i) #0 {
  call void @write(i32 %i)
  ret void
}

; CHECK: remark: {{.*}} in backwards: it is unknown whether the kernel fits
define ptx_kernel void @backwards(i32 %i) #0 {
  %offset = sub i32 200000, %i
  %at = getelementptr i8, ptr addrspace(3) @pool, i32 %offset
  store i8 0, ptr addrspace(3) %at
  ret void
}

; CHECK: remark: {{.*}} in by_name: a block needs at least 101380 bytes
define ptx_kernel void @by_name() #0 {
  call void asm sideeffect "st.shared.u32 [pool+101376], 0;", ""()
  ret void
}

define ptx_kernel void @none() #0 {
  ret void
}

attributes #0 = { "target-cpu"="sm_120" }
