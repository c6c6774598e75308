"""LLVM IR and MLIR through the plugins, in LLVM 22's own tools."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import Unpack

from ._files import Error, llvm_plugin_path, mlir_plugin_path, run
from ._options import PassOptions, format_options


class OptimizedIR(str):
    """The new module as text, and the remarks that the tool printed."""

    remarks: str = ""


def _find_tool(name: str, package: str) -> str:
    if folder := os.environ.get("TILEFIT_LLVM_BIN"):
        candidates = [str(Path(folder, name))]
    else:
        candidates = [f"{name}-22", name, f"/usr/lib/llvm-22/bin/{name}"]
    for path in filter(None, map(shutil.which, candidates)):
        with contextlib.suppress(Error):
            if "LLVM version 22." in run([path, "--version"])[0]:
                return path
    raise Error(
        f"this needs LLVM 22's {name}, and none of {', '.join(candidates)} is that. "
        f"Install it (Debian's package is {package}), or set TILEFIT_LLVM_BIN to "
        "its folder. optimize_ptx needs no LLVM."
    )


def _optimize(tool: str, flags: list[str], module: str | bytes) -> OptimizedIR:
    output, remarks = run([tool, *flags], module)
    result = OptimizedIR(output)
    result.remarks = remarks
    return result


def optimize_llvm(module: str | bytes, **options: Unpack[PassOptions]) -> OptimizedIR:
    """Runs the pipeline `tilefit` on LLVM IR, given as text or as bitcode."""
    pipeline = f"tilefit<{';'.join(format_options(options, PassOptions))}>"
    opt = _find_tool("opt", "llvm-22")
    flags = [f"-load-pass-plugin={llvm_plugin_path()}", f"-passes={pipeline}", "-S"]
    flags += [f"-pass-remarks{kind}=tilefit" for kind in ["", "-missed", "-analysis"]]
    return _optimize(opt, flags, module)


def optimize_mlir(module: str | bytes, **options: Unpack[PassOptions]) -> OptimizedIR:
    """Runs the pipeline `tilefit` on MLIR, given as text or as bytecode."""
    pipeline = (
        f"builtin.module(tilefit{{{' '.join(format_options(options, PassOptions))}}})"
    )
    opt = _find_tool("mlir-opt", "mlir-22-tools")
    flags = [f"--load-pass-plugin={mlir_plugin_path()}", f"--pass-pipeline={pipeline}"]
    return _optimize(opt, [*flags, "--remarks-filter=tilefit"], module)
