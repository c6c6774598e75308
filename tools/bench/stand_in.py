"""What tilefit-ptxas adds to ptxas on files in which it changes nothing."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from . import synthetic
from .harness import ROOT, Setup, compare, print_table, run

EXAMPLES = {
    "wmma_gemm": "sm_80",
    "specialized_gemm": "sm_120a",
    "tensor_memory_gemm": "sm_100a",
}


def _inputs(setup: Setup) -> Iterator[tuple[Path, str]]:
    for name, arch in EXAMPLES.items():
        source = ROOT / "docs" / "examples" / f"{name}.cu"
        ptx = setup.scratch / f"{name}.ptx"
        run("nvcc", "-std=c++17", "-ptx", f"-arch={arch}", source, "-o", ptx)
        yield ptx, arch
    for kernels in [1, 40]:
        ptx = setup.scratch / f"{kernels} synthetic.ptx"
        ptx.write_text(synthetic.module(kernels=kernels, columns=128))
        yield ptx, "sm_100a"


def _rows(setup: Setup) -> Iterator[list[object]]:
    ptxas = shutil.which("ptxas") or "ptxas"
    stand_in = [setup.build / "bin" / "tilefit-ptxas", f"--tilefit-ptxas={ptxas}"]
    for ptx, arch in _inputs(setup):
        # A second pass has all the reading to do, and nothing to change.
        run(setup.tilefit, "opt", ptx, "-o", ptx)
        args = [f"-arch={arch}", str(ptx), "-o", str(setup.scratch / "out.cubin")]
        stock, ours = compare(setup.runs, [ptxas, *args], [*map(str, stand_in), *args])
        added = ours.seconds - stock.seconds
        yield [
            ptx.stem,
            f"{ptx.stat().st_size / 1e3:,.0f}",
            stock,
            ours,
            f"{added * 1e3:.1f} ms, {added / stock.seconds:.1%}",
        ]


def main(setup: Setup) -> None:
    print_table(
        "tilefit-ptxas with nothing to change",
        ["File", "KB", "ptxas", "tilefit-ptxas", "Added"],
        _rows(setup),
    )
