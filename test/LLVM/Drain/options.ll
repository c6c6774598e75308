; RUN: %tilefit-opt -passes=tilefit-drain -pass-remarks-analysis=tilefit %s -S 2>&1 \
; RUN:   | FileCheck %s --check-prefix=FITS
; FITS: remark:
; FITS: ld.32x32b.x128(

; RUN: %tilefit-opt -passes='tilefit-drain<budget=64;chunk=8>' -pass-remarks=tilefit %s -S 2>&1 \
; RUN:   | FileCheck %s --check-prefix=FENCED
; RUN: %tilefit-opt -passes='function(tilefit-drain<budget=64;chunk=8>)' -pass-remarks=tilefit %s -S 2>&1 \
; RUN:   | FileCheck %s --check-prefix=FENCED
; FENCED: remark:
; FENCED: ld.32x32b.x8(
; FENCED: pm.event.mask(i16 0)

; RUN: %tilefit-opt -passes='tilefit<budget=64;chunk=16;no-fence>' %s -S \
; RUN:   | FileCheck %s --check-prefix=UNFENCED --implicit-check-not=pm.event
; UNFENCED-COUNT-8: ld.32x32b.x16(

; A budget below the least that tilefit opt takes gives the narrowest order.
; RUN: %tilefit-opt -passes='tilefit-drain<budget=1>' -pass-remarks=tilefit %s -S 2>&1 \
; RUN:   | FileCheck %s --check-prefix=FENCED

; A module for another target is left alone.
; RUN: %tilefit-opt -passes='tilefit-drain<budget=64>' -mtriple=x86_64 %s -S \
; RUN:   | FileCheck %s --check-prefix=HOST
; HOST: ld.32x32b.x128(

; RUN: not %tilefit-opt -passes='tilefit-drain<budget=many>' %s -S 2>&1 | FileCheck %s --check-prefix=BUDGET
; BUDGET: tilefit-drain: budget must be a number of registers from 1 to 255, not 'many'
; RUN: not %tilefit-opt -passes='tilefit<chunk=12>' %s -S 2>&1 | FileCheck %s --check-prefix=CHUNK
; CHUNK: tilefit: chunk must be 8, 16, 32, 64 or 128, not '12'
; RUN: not %tilefit-opt -passes='tilefit-drain<fast>' %s -S 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; UNKNOWN: tilefit-drain: unknown parameter 'fast'

define ptx_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(6) %at) {
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <128 x i32> %raw to <128 x float>
  %narrow = fptrunc <128 x float> %acc to <128 x bfloat>
  store <128 x bfloat> %narrow, ptr addrspace(1) %out
  ret void
}
