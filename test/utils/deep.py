"""Prints a module in which something is COUNT deep: deep.py SHAPE COUNT."""

import sys

N = int(sys.argv[2])
STEPS = range(N)
COPY = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
LOAD = "tcgen05.ld.sync.aligned.32x32b.x64.b32"
IR_COPY = """  %far = addrspacecast ptr {} to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %far,
    ptr addrspace(3) @tile, ptr addrspace(1) null, i32 16, i16 0, i64 0, i1 0, i1 0)"""
MLIR_COPY = """  %full = llvm.mlir.addressof @tile : !own
  %from = llvm.mlir.zero : !llvm.ptr<1>
  %size = llvm.mlir.constant(16 : i32) : i32
  nvvm.cp.async.bulk.shared.cluster.global {}, %from, %full, %size : !any, !llvm.ptr<1>"""
IR_TILE = "ptr addrspacecast (ptr addrspace(3) @tile to ptr)"


def lines(items):
    return "\n".join(items)


def copy(address):
    return f"{COPY} [{address}], [%from], 16, [tile];"


def ptx(body, functions=""):
    return f""".version 8.8
.target sm_100a
.address_size 64
.shared .align 16 .b8 tile[512];
{functions}
.entry k() .maxnreg 48 {{
.reg .b32 %r<{N + 1}>, %f<64>; .reg .b64 %from; .reg .pred %p; .reg .b16 %h;
mov.b32 %r0, tile;
{body}
}}"""


def llvm(body, functions=""):
    return f"""target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [512 x i8] undef, align 16
{functions}
define ptx_kernel void @k(i1 %c, ptr addrspace(1) %out) #0 {{
  %p0 = getelementptr i8, {IR_TILE}, i32 0
{body}
  ret void
}}
attributes #0 = {{ "target-cpu"="sm_100a" "target-features"="+ptx88" "nvvm.maxnreg"="48" }}"""


def mlir(body, functions=""):
    return f"""!own = !llvm.ptr<3>
!any = !llvm.ptr<7>
gpu.module @m [#nvvm.target<chip = "sm_100a", features = "+ptx88">] {{
llvm.mlir.global internal @tile() {{addr_space = 3 : i32}} : !llvm.array<512 x i8>
{functions}
llvm.func @k(%c: i1, %tmem: !llvm.ptr<6>) attributes {{nvvm.kernel, nvvm.maxnreg = 48 : i32}} {{
  %tile = llvm.mlir.addressof @tile : !own
  %p0 = llvm.addrspacecast %tile : !own to !any
{body}
  llvm.return
}} }}"""


def ptx_values():
    return ptx(lines(f"add.u32 %r{i + 1}, %r{i}, 0;" for i in STEPS) + copy(f"%r{N}"))


def ptx_blocks():
    return ptx(
        lines(f"@%p bra L{i}; add.u32 %r0, %r0, 0; L{i}:" for i in STEPS) + copy("%r0")
    )


def ptx_calls():
    bodies = [".reg .b64 %from; " + copy("%a"), *(f"call f{i}, (%a);" for i in STEPS)]
    functions = lines(
        f".func f{i}(.reg .b32 %a) {{ {body} }}" for i, body in enumerate(bodies)
    )
    return ptx(f"call f{N}, (%r0);", functions)


def ptx_drain():
    tile = ", ".join(f"%f{i}" for i in range(64))
    return ptx(
        lines(f"xor.b32 %r{i + 1}, %r{i}, 4;" for i in STEPS)
        + f"{LOAD} {{{tile}}}, [%r0]; tcgen05.wait::ld.sync.aligned;\n"
        + "neg.f32 %f63, %f63;\n" * N
        + lines(
            f"cvt.rn.f16.f32 %h, %f{i}; st.shared.b16 [%r{N}+{2 * i}], %h;"
            for i in range(64)
        )
    )


def ptx_drains():
    """Enough functions, and enough text, for every thread of `tilefit opt`."""
    head, kernel = ptx_drain().split(".entry k")
    return head + lines(f".entry k{i}{kernel}" for i in range(4))


def ptx_operands():
    return ptx(f"op tile{'[tile]' * N}, {'-' * N}1{'+%r1' * N};\n" + copy("%r0"))


def ptx_scopes():
    return ptx("{" * N + copy("%r0") + "}" * N)


def ptx_brackets():
    return ptx(f"mov.b32 %r1, {'(' * N}%r0{')' * N};\n" + copy("%r0"))


def llvm_values():
    steps = lines(f"  %p{i + 1} = getelementptr i8, ptr %p{i}, i32 0" for i in STEPS)
    return llvm(f"{steps}\n{IR_COPY.format(f'%p{N}')}")


def llvm_blocks():
    steps = lines(
        f"B{i}:\n  br i1 %c, label %T{i}, label %J{i}\nT{i}:\n  br label %J{i}\nJ{i}:\n"
        f"  %p{i + 1} = phi ptr [%p{i}, %B{i}], [%p0, %T{i}]\n  br label %B{i + 1}"
        for i in STEPS
    )
    return llvm(f"  br label %B0\n{steps}\nB{N}:\n{IR_COPY.format(f'%p{N}')}")


def llvm_calls():
    bodies = [IR_COPY.format("%a"), *(f"  call void @f{i}(ptr %a)" for i in STEPS)]
    functions = lines(
        f"define internal void @f{i}(ptr %a) #0 {{\n{body}\n  ret void\n}}"
        for i, body in enumerate(bodies)
    )
    return llvm(f"  call void @f{N}(ptr %p0)", functions)


def llvm_drain():
    steps = lines(
        f"  %v{i + 1} = fneg float %v{i}\n  %p{i + 1} = getelementptr i8, ptr %p{i}, i32 2"
        for i in STEPS
    )
    return llvm(f"""
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) null, i1 0)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %wide = bitcast <64 x i32> %raw to <64 x float>
  %v0 = extractelement <64 x float> %wide, i32 63
{steps}
  %all = insertelement <64 x float> %wide, float %v{N}, i32 63
  %narrow = fptrunc <64 x float> %all to <64 x half>
  store <64 x half> %narrow, ptr %p{N}""")


def mlir_values():
    steps = lines(
        f"  %p{i + 1} = llvm.getelementptr %p{i}[0] : (!any) -> !any, i8" for i in STEPS
    )
    return mlir(f"{steps}\n{MLIR_COPY.format(f'%p{N}')}")


def mlir_blocks():
    steps = lines(
        f"  llvm.cond_br %c, ^B{i}(%p{i} : !any), ^B{i}(%p0 : !any)\n^B{i}(%p{i + 1}: !any):"
        for i in STEPS
    )
    return mlir(f"{steps}\n{MLIR_COPY.format(f'%p{N}')}")


def mlir_calls():
    bodies = [
        MLIR_COPY.format("%a"),
        *(f"  llvm.call @f{i}(%a) : (!any) -> ()" for i in STEPS),
    ]
    functions = lines(
        f"llvm.func internal @f{i}(%a: !any) {{\n{body}\n  llvm.return\n}}"
        for i, body in enumerate(bodies)
    )
    return mlir(f"  llvm.call @f{N}(%p0) : (!any) -> ()", functions)


def mlir_drain():
    steps = lines(
        f"  %v{i + 1} = llvm.fneg %v{i} : vector<64xf32>\n"
        f"  %q{i + 1} = llvm.getelementptr %q{i}[2] : (!own) -> !own, i8"
        for i in STEPS
    )
    return mlir(f"""
  %q0 = llvm.mlir.addressof @tile : !own
  %raw = nvvm.tcgen05.ld %tmem {{shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>}} : vector<64xi32>
  nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
  %v0 = llvm.bitcast %raw : vector<64xi32> to vector<64xf32>
{steps}
  %narrow = llvm.fptrunc %v{N} : vector<64xf32> to vector<64xf16>
  llvm.store %narrow, %q{N} : vector<64xf16>, !own""")


print(globals()[sys.argv[1]]())
