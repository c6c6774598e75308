"""Triton, and with it torch.compile and vLLM.

Switching on runs each ptxas and nvdisasm, and so waits for the first compile.
"""

import functools
import importlib.util
import os
import sys
import threading
from typing import Any

from .. import _run

_lock = threading.RLock()


def _check_versions() -> None:
    import triton

    _run.check_version("Triton", triton.__version__, "3.6", "3.9")
    # Inductor's caches hold Triton's cubins, and its launcher loads them.
    if version := getattr(sys.modules.get("torch"), "__version__", None):
        _run.check_version("PyTorch", str(version), "2.10", "2.16")


def _switch_on(is_late: bool) -> None:
    with _lock, _run.staying_stock("Triton"):
        from .. import triton

        try:
            _check_versions()
        except _run.UnknownVersion:
            # A parent may have had it on, or this process before it had PyTorch.
            triton.disable()
            raise
        triton._join_run(is_late)


@functools.lru_cache(maxsize=1)
def _follow(*_: str | None) -> None:
    """Gets the variables that name a ptxas, which a program may set at any time."""
    _switch_on(is_late=False)


def attach(compiler: Any) -> None:
    stock = compiler.CUDABackend.__init__

    @functools.wraps(stock)
    def init(self: Any, *arguments: Any, **named: Any) -> None:
        _follow(*map(os.getenv, ["TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH"]))
        stock(self, *arguments, **named)

    compiler.CUDABackend.__init__ = init
    # Kernels that were compiled before `tilefit.enable` never make a backend again.
    if hasattr(sys.modules["triton"], "jit"):
        _switch_on(is_late=True)


def attach_autotuner(autotuner: Any) -> None:
    """It is timing a configuration already when the first compile begins."""
    if _run.TUNE in os.environ:
        from .. import _launches

        _launches.hook_autotuner("Autotuner", "_bench", autotuner)


def attach_inductor(_: Any) -> None:
    """A cached graph is found before Triton is asked."""
    if importlib.util.find_spec("triton"):
        _switch_on(is_late=False)
