; ptxas fuses a product and a sum that are inline asm as it does any other, so
; what divides them has to stay between.
; DEFINE: %{edit} =
; DEFINE: %{run} = sed '%{edit}' %s \
; DEFINE:   | %tilefit-opt -passes='tilefit-drain<budget=56>' -disable-output \
; DEFINE:     -pass-remarks=tilefit -pass-remarks-missed=tilefit 2>&1 | FileCheck %s

; RUN: %{run} --check-prefix=KEPT
; REDEFINE: %{edit} = s/rn.f32x2/rn.f64/
; RUN: %{run} --check-prefix=MOVED

; A search of 64 bits is a branch to ptxas, and one of 32 bits is not.
; REDEFINE: %{edit} = s/flo.u.i64(i64 %%pair/flo.u.i32(i32 %%first/
; RUN: %{run} --check-prefix=MOVED

; KEPT: would change which multiplies and adds
; MOVED: drain of 64 registers is now

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, ptr addrspace(6) %at, i64 %pair) {
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %first = extractelement <64 x i32> %raw, i32 0
  %product = call i64 asm "{ .reg .b64 both; mov.b64 both, {$1, $1}; mul.rn.f32x2 $0, both, $2; }", "=l,r,l"(i32 %first, i64 %pair)
  %top = call i32 @llvm.nvvm.flo.u.i64(i64 %pair, i1 false)
  %term = zext i32 %top to i64
  %sum = call i64 asm "add.rn.f32x2 $0, $1, $2;", "=l,l,l"(i64 %product, i64 %term)
  store volatile i64 %sum, ptr addrspace(1) %out
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out
  ret void
}
