"""Cubins, objects, libraries, sources and Triton's cache, against what their PTX gives."""

# REQUIRES: nvcc, ptxas, cuobjdump
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import json
import os
import shutil
from pathlib import Path

from files import assemble, command, entries, shell
from kernels import (
    COMMIT,
    COPY,
    FENCE,
    WAIT,
    codes,
    kernel,
    load,
    module,
    split,
    store,
    wgmma,
)

FIGURES = ["registers", "spill_bytes", "stack_bytes", "static_smem", "threads"]
FIGURES += ["blocks_per_sm", "fits", "keeps_setmaxnreg", "syscalls"]


def figures(found):
    return {k["name"]: [k[key] for key in FIGURES] for k in found}


# A cubin gives the figures that ptxas prints.
wide = "".join(f"ld.volatile.global.f64 w{i}, [d0+{8 * i}];\n" for i in range(20))
wide += "".join(f"st.volatile.global.f64 [d0+{8 * i}], w{i};\n" for i in range(20))
ARRAY = """.local .align 4 .b8 a[64]; cvt.u64.u32 d1, r0; mov.u64 d2, a; add.u64 d2, d2, d1;
st.local.u32 [d2], r0; ld.local.u32 r1, [a+8]; st.global.u32 [d0], r1;"""
SHARED = ".shared .align 4 .b8 s[30000]; st.volatile.shared.u32 [s], r0; bar.sync 3;"
common = [
    kernel(".reg .f64 w<20>;\n" + wide, ".reqntid 128 .maxnreg 32", "spills"),
    kernel(ARRAY, name="array"),
    kernel(SHARED, ".reqntid 32", "shared"),
]
for target, extra in [("sm_75", []), ("sm_90a", [split()]), ("sm_120a", [COPY])]:
    parts = common + [kernel(body, name="own") for body in extra]
    assemble("k", module(*parts, target=target))
    expected = entries("k.ptx", "--dynamic-smem=0")
    found = {k["name"]: k for k in entries("k.cubin", "--dynamic-smem=0")}
    assert figures(found.values()) == figures(expected), (target, found, expected)
    assert all(k["sass_only"] and k["arch"] == target for k in found.values())
    assert codes(found["spills"]) == ["sass-spill"]
    assert codes(found["array"]) == ["sass-stack"]
assert codes(found["own"]) == ["syscall"]

# It does not guess the dynamic size, and it judges a stated one.
assert entries("k.cubin", "--kernel=shared", "--check", status=2)[0]["fits"] is None
[entry] = entries(
    "k.cubin", "--kernel=shared", "--dynamic-smem=99000", "--check", status=1
)
assert "smem-exceeded" in codes(entry)

chain = load(8) + FENCE + wgmma() + wgmma(first=4) + COMMIT + WAIT + store(8)
called = chain + "ld.global.u64 d1, [d0]; t: .callprototype _ (); call d1, (), t;"
assemble("w", module(kernel(chain, name="piped"), kernel(called, name="serial")))
for path in "w.ptx", "w.cubin":
    assert [k["name"] for k in entries(path) if "wgmma-serialized" in codes(k)] == [
        "serial"
    ]

# Two sources of one name, which cuobjdump alone would extract over each other.
for folder in "a", "b":
    Path(folder).mkdir()
    Path(folder, "k.cu").write_text(
        f"namespace {folder} {{ template <int N> __global__ void scale(float *p) {{ *p *= N; }}\n"
        "template __global__ void scale<SIZE>(float *); }\n"
    )
NVCC = "nvcc -c -lineinfo -Xcompiler -fPIC -Xfatbin -compress-all -DSIZE=3 -gencode arch=compute_80,code=sm_80"
shell(f"{NVCC} -gencode arch=compute_90,code=compute_90 a/k.cu -o a.o")
shell(
    f"{NVCC} b/k.cu -o b.o && llvm-ar rc k.a a.o b.o && nvcc -shared -cudart none a.o b.o -o k.so"
)
A, B = "void a::scale<3>(float*)", "void b::scale<3>(float*)"


def versions(*args, status=0):
    found = entries(*args, status=status)
    return sorted(
        (k["demangled_name"], k["assembled_for"], k["sass_only"]) for k in found
    )


everything = [(A, "sm_80", True), (A, "sm_90", False), (B, "sm_80", True)]
assert versions("k.so") == versions("k.a") == versions("a.o", "b.o") == everything
assert {k["input"] for k in entries("k.a")} == {"k.a(a.o)", "k.a(b.o)"}
assert versions("k.so", "--sass") == [everything[0], everything[2]]

# A GPU gets what the driver would load.
assert versions("k.so", "--arch=sm_86") == [everything[0], everything[2]]
assert entries("b.o", "--arch=sm_120", "--check", status=1)[0]["fits"] is False
assert entries("a.o", "--arch=sm_120", "--sass")[0]["fits"] is None
a, b = entries("k.so", "--arch=sm_120", "--check", status=1)
assert a["fits"] and not a["sass_only"] and codes(b) == ["no-code"], (a, b)

shell("cuobjdump -ptx k.a > dump.txt")
[entry] = entries("dump.txt")
line = Path("dump.txt").read_text().splitlines()[entry["findings"][0]["line"] - 1]
assert entry["demangled_name"] == A and ".entry" in line, line

# A source gets nvcc's flags, and is left as it was.
[entry] = entries("a/k.cu", "--arch=sm_90", "--", "-DSIZE=5", "-c", "-o", "a/k.o")
assert (
    entry["demangled_name"] == "void a::scale<5>(float*)" and entry["input"] == "a/k.cu"
)
assert entry["assembled_for"] == "sm_90a" and not entry["sass_only"]
assert os.listdir("a") == ["k.cu"]
assert "SIZE" in command("a/k.cu", status=1).stderr
assert "no .cu file" in command("a.o", "--", "-O3", status=1).stderr

# The cubin has the last word, and its PTX is assembled as it was.
roomy = module(kernel(load(40) + store(40), ""))
assemble("tight", roomy, "-maxrregcount=32")
Path("other.ptx").write_text(
    roomy.replace(store(40), store(4)).replace(load(40), load(4))
)
for text, differs in ("tight.ptx", False), ("other.ptx", True):
    shell(
        f"fatbinary --create=k.fatbin --image3=kind=elf,sm=90a,file=tight.cubin --image3=kind=ptx,sm=90a,file={text}"
    )
    [entry] = entries("k.fatbin")
    assert entry["registers"] == 32 and entry["spill_bytes"] and not entry["sass_only"]
    assert ("build-differs" in codes(entry)) == differs, entry


# Triton's metadata gives the launch and the ptxas, unless that came with the input.
def use_triton(root):
    backend = Path(root, "triton/backends/nvidia").absolute()
    (backend / "bin").mkdir(parents=True)
    script = backend / "bin/ptxas"
    script.write_text(
        f'#!/bin/sh\ntouch "$0.ran"\nexec "{shutil.which("ptxas")}" "$@"\n'
    )
    script.chmod(0o755)
    libraries = [["libdevice", f"{backend}/lib/libdevice.10.bc"]]
    metadata = dict(num_warps=8, shared=100000, extern_libs=libraries)
    Path("cache/HASH/k.json").write_text(json.dumps(metadata))
    [entry] = entries("cache")
    assert (entry["threads"], entry["dynamic_smem"], entry["blocks_per_sm"]) == (
        256,
        100000,
        2,
    )
    return script.with_suffix(".ran").exists()


os.makedirs("cache/HASH")
assemble("cache/HASH/k", module(kernel("", "")))
assert use_triton("site") and not use_triton("cache")
assert entries("cache/HASH/k.ptx", "--threads=64")[0]["threads"] == 64
