"""The project's examples, before and after, under several versions of ptxas."""

import re
from collections.abc import Iterator
from pathlib import Path

from . import synthetic
from .harness import ROOT, Command, Setup, compare, install, print_table, run

PACKAGES = [
    "nvidia-cuda-nvcc-cu12==12.9.86",
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-cuda-nvcc",
]
SOURCES = ROOT / "docs" / "examples"
EXAMPLES = {
    "specialized_gemm": ["sm_90a", "sm_100a", "sm_120a"],
    "tensor_memory_gemm": ["sm_100a"],
    "gated_activations": ["sm_90a", "sm_100a", "sm_120a"],
    "wmma_gemm": ["sm_90a", "sm_100a", "sm_120a"],
}


def _find_assemblers(setup: Setup) -> dict[str, Path]:
    programs = [next(install(setup, name).rglob("ptxas")) for name in PACKAGES]
    return {
        re.findall(r"release ([\d.]+)", run(p, "--version"))[0]: p for p in programs
    }


def _compile(setup: Setup, name: str, arch: str, folder: Path = SOURCES) -> Path:
    ptx = setup.scratch / f"{folder.name}.{name}.{arch}.ptx"
    source = folder / f"{name}.cu"
    run(
        "nvcc",
        "-std=c++17",
        f"-I{ROOT}/include",
        "-ptx",
        f"-arch={arch}",
        source,
        "-o",
        ptx,
    )
    # The examples use nothing newer than the oldest ptxas knows.
    ptx.write_text(re.sub(r"\.version \S+", ".version 8.8", ptx.read_text()))
    return ptx


def _assemble(ptxas: Path, ptx: Path, arch: str) -> tuple[int, int, str]:
    """The most registers of any kernel, all spill-store bytes, and any syscall."""
    cubin = ptx.with_suffix(".cubin")
    log = run(ptxas, "-v", f"-arch={arch}", ptx, "-o", cubin)
    return (
        max(map(int, re.findall(r"Used (\d+) registers", log))),
        sum(map(int, re.findall(r"(\d+) bytes spill stores", log))),
        "yes" if b"__cuda_syscall_cp_async" in cubin.read_bytes() else "no",
    )


def _example_rows(setup: Setup, assemblers: dict[str, Path]) -> Iterator[list[object]]:
    fitted, cubin = setup.scratch / "fitted.ptx", setup.scratch / "out.cubin"
    for name, targets in EXAMPLES.items():
        for arch in targets:
            stock = _compile(setup, name, arch)
            for version, ptxas in assemblers.items():
                optimize: Command = [
                    setup.tilefit,
                    "opt",
                    f"--ptxas={ptxas}",
                    stock,
                    "-o",
                    fitted,
                ]
                costs = compare(
                    setup.runs,
                    [ptxas, f"-arch={arch}", stock, "-o", cubin],
                    optimize,
                    [ptxas, f"-arch={arch}", fitted, "-o", cubin],
                )
                pairs = zip(
                    _assemble(ptxas, stock, arch),
                    _assemble(ptxas, fitted, arch),
                    strict=True,
                )
                before, tool, after = (f"{cost.seconds * 1e3:,.0f}" for cost in costs)
                yield [
                    name,
                    arch,
                    version,
                    *(f"{a} → {b}" for a, b in pairs),
                    f"{before} → {after}",
                    tool,
                ]


def _fence_rows(setup: Setup, assemblers: dict[str, Path]) -> Iterator[list[object]]:
    stock = setup.scratch / "held.ptx"
    stock.write_text(synthetic.module(blocks=0, columns=448, held=True))
    texts = [setup.scratch / "unfenced.ptx", setup.scratch / "fenced.ptx"]
    optimize: Command = [setup.tilefit, "opt", "--no-measure", stock]
    run(*optimize, "--no-fence", "-o", texts[0])
    run(*optimize, "-o", texts[1])
    for version, ptxas in assemblers.items():
        unfenced, fenced = (_assemble(ptxas, text, "sm_100a")[1] for text in texts)
        yield [version, unfenced, fenced, "yes" if fenced == 0 else "no"]


def _count_sass(ptxas: Path, ptx: Path) -> int:
    _assemble(ptxas, ptx, "sm_120a")
    sass = run("nvdisasm", "-c", ptx.with_suffix(".cubin"))
    return len(re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?!NOP)\S", sass))


def _copy_rows(setup: Setup, assemblers: dict[str, Path]) -> Iterator[list[object]]:
    # The same source, with the CTA form written into its one copy.
    edited = setup.scratch / "cta-form"
    edited.mkdir()
    for source in SOURCES.glob("*.*"):
        text = source.read_text().replace(
            "shared::cluster.global", "shared::cta.global"
        )
        (edited / source.name).write_text(text)

    for name in ["specialized_gemm", "gated_activations"]:
        stock, fitted = _compile(setup, name, "sm_120a"), setup.scratch / "fitted.ptx"
        run(setup.tilefit, "opt", stock, "-o", fitted)
        written = _compile(setup, name, "sm_120a", edited)
        for version, ptxas in assemblers.items():
            yield [
                name,
                version,
                *(_count_sass(ptxas, p) for p in (stock, fitted, written)),
            ]


def main(setup: Setup) -> None:
    assemblers = _find_assemblers(setup)
    print_table(
        "The examples, stock → tilefit",
        [
            "Example",
            "Target",
            "ptxas",
            "Registers",
            "Spill bytes",
            "Syscall",
            "ptxas, ms",
            "tilefit opt, ms",
        ],
        _example_rows(setup, assemblers),
    )
    print_table(
        "Spill bytes of a held 448-column drain",
        ["ptxas", "Ordered", "Ordered and fenced", "The fence holds"],
        _fence_rows(setup, assemblers),
    )
    print_table(
        "SASS instructions on sm_120a",
        ["Example", "ptxas", "Stock", "tilefit", "CTA form in the source"],
        _copy_rows(setup, assemblers),
    )
