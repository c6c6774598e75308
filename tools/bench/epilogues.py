"""Spills and compile time of large kernels: Triton 3.6's, or the files given."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .harness import Command, Setup, compare, install, print_table, run


def compile_triton(setup: Setup) -> list[Path]:
    folder = setup.build / "bench-triton"
    if not folder.exists():
        fresh = setup.scratch / "triton"
        fresh.mkdir()
        variables = [
            f"PYTHONPATH={install(setup, 'triton==3.6.0')}",
            f"TRITON_HOME={setup.scratch}",
        ]
        run(
            "env",
            *variables,
            sys.executable,
            Path(__file__).with_name("triton_gemm.py"),
            fresh,
        )
        fresh.rename(folder)
    return sorted(folder.glob("*.ptx"))


def _assemble(ptx: Path) -> Command:
    arch = re.findall(r"\.target\s+(\w+)", ptx.read_text())[0]
    return ["ptxas", "-v", f"-arch={arch}", ptx, "-o", "/dev/null"]


def _spill(ptx: Path) -> int:
    return sum(map(int, re.findall(r"(\d+) bytes spill stores", run(*_assemble(ptx)))))


def _rows(setup: Setup) -> Iterator[list[object]]:
    fitted = setup.scratch / "fitted.ptx"
    for ptx in setup.files or compile_triton(setup):
        optimize: Command = [setup.tilefit, "opt", "--no-measure", ptx, "-o", fitted]
        verify: Command = [setup.tilefit, "verify", ptx, fitted]
        stock, tool, check = compare(setup.runs, _assemble(ptx), optimize, verify)
        yield [
            ptx.stem,
            f"{ptx.stat().st_size // 1000:,} KB",
            f"{_spill(ptx):,} → {_spill(fitted):,}",
            stock,
            tool,
            f"{tool.seconds / stock.seconds:.1%}",
            f"{check.seconds / stock.seconds:.1%}",
        ]


def main(setup: Setup) -> None:
    head = ["Kernel", "PTX", "Spill bytes", "ptxas on the input", "tilefit"]
    head += ["Share", "Validator's share"]
    print_table("Fused epilogues, with --no-measure", head, _rows(setup))
