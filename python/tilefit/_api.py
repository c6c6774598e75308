"""The package's public names."""

from . import triton
from ._candidates import Candidate, candidates
from ._enable import enable
from ._files import Error, llvm_plugin_path, mlir_plugin_path, tool_path
from ._options import Options, PassOptions
from ._plugins import OptimizedIR, optimize_llvm, optimize_mlir
from ._ptx import Finding, Location, OptimizedPTX, optimize_ptx
from ._report import KernelReport, Report, report, report_files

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
