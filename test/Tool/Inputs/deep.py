"""Prints a module in which something is COUNT deep: deep.py SHAPE COUNT."""

import sys

N = int(sys.argv[2])
STEPS = range(N)
COPY = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
LOAD = "tcgen05.ld.sync.aligned.32x32b.x64.b32"
IR_COPY = """  %far = addrspacecast ptr {} to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %far,
    ptr addrspace(3) @tile, ptr addrspace(1) null, i32 16, i16 0, i64 0, i1 0, i1 0)"""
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


print(globals()[sys.argv[1]]())
