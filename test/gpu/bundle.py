"""Builds the GPU suite into a folder that needs only a driver to run."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tensor_memory

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KERNELS = HERE / "kernels"
INCLUDES = [f"-I{ROOT / 'include'}", f"-I{ROOT / 'docs' / 'examples'}"]
ARCHS = ["sm_90a", "sm_100a", "sm_120a"]
FLAVORS = ["stock", "tilefit", "tuned"]

# Each source's entry points and flavors. "tuned" is the source with -DTUNED.
MODULES = {
    "copies": {"nvcc": FLAVORS[:2], "clang": FLAVORS[:2], "mlir": FLAVORS[:2]},
    "clusters": {"nvcc": FLAVORS[:2], "clang": FLAVORS[:2]},
    "drains": {"nvcc": FLAVORS, "clang": FLAVORS},
    "budgets": {"nvcc": FLAVORS[:2]},
    "evictions": dict.fromkeys(["nvcc", "driver", "irc", "mlir"], FLAVORS[:2]),
    "tensor_drains": {"nvcc": FLAVORS[:2], "clang": FLAVORS[:2]},
    "wmma": {"nvcc": ["stock"], "clang": FLAVORS},
}
# The dynamic shared memory that launches pass, where the host will pass more if asked.
LAUNCH_SIZES = {"evictions": 1024}


class BuildError(Exception):
    pass


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        words = shlex.join(map(str, command))
        raise BuildError(f"{result.stdout}{result.stderr}error: this failed: {words}")
    return result.stdout


def gencode(arch: str) -> str:
    return f"-gencode=arch={arch.replace('sm', 'compute')},code={arch}"


def rewrite_blindly(ptx: str) -> str:
    """Takes every copy but the multicast for a local one.

    A CTA-form copy to a peer is undefined, and on Hopper it assembles to the same
    SASS as the cluster form. So this also gives it the only address that the CTA
    form can mean: the block's own.
    """
    ptx = re.sub(r"bulk\.shared::cluster(?!\S*multicast)", "bulk.shared::cta", ptx)
    return re.sub(r"mapa\S* ([^,]+,[^,]+),[^;]+;", r"mov.u32 \1;", ptx)


@dataclass
class Builder:
    build: Path
    out: Path
    toolkit: Path

    def nvcc(self, flavor: str) -> list[str | Path]:
        wrapper = [self.build / "bin" / "tilefit"] if flavor == "tilefit" else []
        return [*wrapper, "nvcc", "-std=c++17", *INCLUDES]

    def through_nvcc(self, name: str, flavor: str, arch: str, ptx: Path) -> None:
        tuned = ["-DTUNED"] if flavor == "tuned" else []
        source = KERNELS / f"{name}.cu"
        flags = [*tuned, "-ptx", f"-arch={arch}"]
        if flavor == "tilefit" and name in LAUNCH_SIZES:
            run(*self.nvcc("stock"), *flags, source, "-o", ptx)
            size = f"--dynamic-smem={LAUNCH_SIZES[name]}"
            run(self.build / "bin" / "tilefit", "opt", size, ptx, "-o", ptx)
        else:
            run(*self.nvcc(flavor), *flags, source, "-o", ptx)

    def clang(self, name: str, arch: str) -> list[str | Path]:
        return [
            *("clang++", "--cuda-device-only", "-O3", "-std=c++17", *INCLUDES),
            *(f"--cuda-path={self.toolkit}", f"--cuda-gpu-arch={arch}"),
            *(f"-idirafter{KERNELS / 'fallback'}", KERNELS / f"{name}.cu"),
        ]

    def through_clang(self, name: str, flavor: str, arch: str, ptx: Path) -> None:
        plugin = self.build / "lib" / "TileFitLLVM.so"
        extra = {"tilefit": [f"-fpass-plugin={plugin}"], "tuned": ["-DTUNED"]}
        run(*self.clang(name, arch), "-S", *extra.get(flavor, []), "-o", ptx)

    def through_driver(self, name: str, flavor: str, arch: str, cubin: Path) -> None:
        """clang runs the assembler itself, so there is no PTX to keep."""
        stand_in = f"--ptxas-path={self.build / 'bin' / 'tilefit-ptxas'}"
        extra = [stand_in] if flavor == "tilefit" else []
        run(*self.clang(name, arch), "-c", *extra, "-o", cubin)

    def through_irc(self, name: str, flavor: str, arch: str, ptx: Path) -> None:
        """The example of a compiler that embeds tilefit, and states its launch."""
        code = ptx.with_suffix(".ll")
        run(*self.clang(name, arch), "-S", "-emit-llvm", "-o", code)
        if flavor == "tilefit":
            irc = self.build / "tools" / "llvm-plugin" / "irc"
            ptx.write_text(run(irc, code, arch, f"--dynamic-smem={LAUNCH_SIZES[name]}"))
        else:
            run("llc", f"-mcpu={arch}", "-mattr=+ptx88", code, "-o", ptx)
        code.unlink()

    def through_mlir(self, name: str, flavor: str, arch: str, ptx: Path) -> None:
        plugin, pipeline = [], "gpu-lower-to-nvvm-pipeline"
        if flavor == "tilefit":
            plugin = [f"--load-pass-plugin={self.build / 'lib' / 'TileFitMLIR.so'}"]
            pipeline = "tilefit-lower-to-nvvm"
        options = f"cubin-chip={arch} cubin-features=+ptx88 cubin-format=isa"
        passes = f"--pass-pipeline=builtin.module({pipeline}{{{options}}})"
        module = run("mlir-opt", *plugin, passes, KERNELS / f"{name}.mlir")
        text = module.partition('assembly = "')[2].partition('"')[0]
        text = re.sub(r"\\([0-9A-F]{2})", lambda byte: chr(int(byte[1], 16)), text)
        ptx.write_text(text.rstrip("\0"))

    def assemble(self, ptx: Path, arch: str) -> None:
        run("ptxas", f"-arch={arch}", ptx, "-o", ptx.with_suffix(".cubin"))

    def module(self, name: str, entry: str, flavor: str, arch: str) -> None:
        ptx = self.out / arch / f"{name}.{entry}.{flavor}.ptx"
        if entry == "driver":
            self.through_driver(name, flavor, arch, ptx.with_suffix(".cubin"))
            return
        emulated = name == "tensor_drains" and arch == "sm_90a"
        compile_ptx = getattr(self, f"through_{entry}")
        compile_ptx(name, flavor, "sm_100a" if emulated else arch, ptx)
        if emulated:
            ptx.write_text(tensor_memory.emulate(ptx.read_text()))
        self.assemble(ptx, arch)
        if (name, entry, flavor) == ("clusters", "nvcc", "tilefit"):
            blind = ptx.with_name("clusters.nvcc.blind.ptx")
            blind.write_text(rewrite_blindly(ptx.read_text()))
            self.assemble(blind, arch)

    def examples(self, flavor: str, arch: str) -> None:
        run(
            *(*self.nvcc(flavor), gencode(arch), "-shared", "-Xlinker=-s"),
            *("-Xcompiler=-fPIC,-fvisibility=hidden", f"-L{self.toolkit / 'lib'}"),
            *(KERNELS / "examples.cu", "-o", self.out / arch / f"examples.{flavor}.so"),
        )

    def program(self, optimize: str) -> None:
        nvcc = self.nvcc("stock")
        objects = []
        for name, code in [("portable", "compute_75"), ("foreign", "sm_75")]:
            flags = [f"-DNAME={name}", "-arch=compute_75", f"-code={code}"]
            source, stem = KERNELS / "dispatch.cu", self.out / name
            objects.append(stem.with_suffix(".o"))
            run(*nvcc, *flags, "-fatbin", source, "-o", stem.with_suffix(".fatbin"))
            run(*nvcc, *flags, "-c", source, "-o", objects[-1])
        run(
            *(*nvcc, optimize, "-Xcompiler=-Wall", f"-L{self.toolkit / 'lib'}"),
            "-Xlinker=-s",
            *sorted(HERE.glob("host/*.cpp")),
            *objects,
            *("-o", self.out / "run"),
        )
        for file in objects:
            file.unlink()


def plan(builder: Builder, archs: list[str], check: bool) -> list[Callable[[], None]]:
    flavors = ["tilefit"] if check else FLAVORS
    jobs: list[Callable[[], None]] = [
        partial(builder.program, "-O0" if check else "-O2")
    ]
    for arch in archs:
        jobs += [
            partial(builder.examples, f, arch) for f in FLAVORS[:2] if f in flavors
        ]
        jobs += [
            partial(builder.module, name, entry, flavor, arch)
            for name, entries in MODULES.items()
            for entry, wanted in entries.items()
            for flavor in wanted
            if flavor in flavors and (name, arch) != ("tensor_drains", "sm_120a")
            if not (check and entry in ["clang", "driver", "irc"] and arch != archs[0])
        ]
    return jobs


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev gpu-bundle", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--arch", action="append", choices=ARCHS, help="default: all")
    parser.add_argument(
        "--check",
        action="store_true",
        help="only compile: tilefit's builds alone, and clang's for one target",
    )
    args = parser.parse_args()
    nvcc = shutil.which("nvcc")
    if not nvcc:
        parser.error("nvcc is not on PATH")

    out = args.out.resolve()
    archs = [arch for arch in ARCHS if arch in (args.arch or ARCHS)]
    builder = Builder(args.build.resolve(), out, Path(nvcc).resolve().parents[1])
    try:
        for arch in archs:
            (out / arch).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot create {args.out}: {error.strerror}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        futures = [pool.submit(job) for job in plan(builder, archs, args.check)]
    errors = [str(future.exception()) for future in futures if future.exception()]
    if errors:
        # Without its program, a half-built folder cannot pass for a bundle.
        (out / "run").unlink(missing_ok=True)
        sys.exit("\n".join(errors))
    print(f"Built {args.out}. On a machine with a GPU, start {args.out / 'run'}.")


if __name__ == "__main__":
    main()
