; A drain's remark says what is live, in its text and as named arguments.
; RUN: %tilefit-opt -passes=tilefit-drain -disable-output %s -pass-remarks=tilefit \
; RUN:   -pass-remarks-analysis=tilefit -pass-remarks-output=%t.yaml 2>&1 | FileCheck %s
; RUN: grep -v String: %t.yaml | FileCheck %s --check-prefix=YAML --match-full-lines

; CHECK: is now {{.*}} (budget 64; live as written 128 = loaded 128 + results 0 + other 0; reordered 32 = loaded 32 + results 0 + other 0)
; CHECK: fits{{.*}} (budget 255; live as written 128 = loaded 128 + results 0 + other 0)

; YAML:      Function: spills
; YAML-NEXT: Args:
; YAML-NEXT: - Budget: '64'
; YAML-NEXT: - Live: '128'
; YAML-NEXT: - Loaded: '128'
; YAML-NEXT: - Results: '0'
; YAML-NEXT: - Other: '0'
; YAML-NEXT: - NewLive: '32'
; YAML-NEXT: - NewLoaded: '32'
; YAML-NEXT: - NewResults: '0'
; YAML-NEXT: - NewOther: '0'
; YAML:      Function: fits
; YAML:      - Other: '0'
; YAML-NEXT: ...

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @spills(ptr addrspace(1) %out) "nvvm.maxnreg"="64" {
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) null, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  store <128 x i32> %raw, ptr addrspace(1) %out
  ret void
}

define ptx_kernel void @fits(ptr addrspace(1) %out) {
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) null, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  store <128 x i32> %raw, ptr addrspace(1) %out
  ret void
}
