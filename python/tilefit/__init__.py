"""Compiler passes that let NVIDIA tile kernels keep their registers."""

import sys

__all__ = [
    "Candidate",
    "Error",
    "Finding",
    "KernelReport",
    "Location",
    "OptimizedIR",
    "OptimizedPTX",
    "Options",
    "PassOptions",
    "Report",
    "candidates",
    "enable",
    "llvm_plugin_path",
    "mlir_plugin_path",
    "optimize_llvm",
    "optimize_mlir",
    "optimize_ptx",
    "report",
    "report_files",
    "tool_path",
    "triton",
]

# Every Python under `tilefit run` loads this file as it starts, so nothing is
# imported before its first use, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import triton
    from ._candidates import Candidate, candidates
    from ._enable import enable
    from ._files import Error, llvm_plugin_path, mlir_plugin_path, tool_path
    from ._options import Options, PassOptions
    from ._plugins import OptimizedIR, optimize_llvm, optimize_mlir
    from ._ptx import Finding, Location, OptimizedPTX, optimize_ptx
    from ._report import KernelReport, Report, report, report_files

    __version__: str
else:
    _HOMES = ["files", "options", "ptx", "report", "plugins", "candidates", "enable"]

    def __getattr__(name: str) -> object:
        # pickle and others search every module, even in a Python that is too old.
        if name not in [*__all__, "__version__"] or sys.version_info < (3, 11):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        if name == "__version__":
            return import_module("._ptx", __name__).get_version()
        if name == "triton":
            return import_module(".triton", __name__)
        homes = (vars(import_module(f"._{home}", __name__)) for home in _HOMES)
        return globals().setdefault(name, next(h[name] for h in homes if name in h))

    def __dir__() -> list:
        return list({*globals(), *__all__, "__version__"})
