"""Libraries that cache the objects which CuTe DSL exports, under keys of their own.

The DSL has tilefit on whatever their version, so these hooks try any.
"""

import contextlib
import functools
import os
from collections.abc import Iterator
from typing import Any

from .. import _run
from . import cute


@contextlib.contextmanager
def _warning_if_unknown(module: Any) -> Iterator[None]:
    try:
        yield
    except AttributeError as error:
        _run.warn(f"the cache of {module.__name__} is shared with plain runs: {error}")


def attach_fingerprint(module: Any) -> None:
    """QuACK and FlashAttention name a subfolder after it."""
    with _warning_if_unknown(module):
        stock = module._compute_source_fingerprint
        module._compute_source_fingerprint = cute.wrap_key(stock)


def attach_flashinfer(module: Any) -> None:
    """Another key in the same folder would wipe the plain kernels."""

    def init(self: Any, *arguments: Any, **named: Any) -> None:
        stock(self, *arguments, **named)
        # A miss would then fail the program.
        if os.environ.get("FLASHINFER_DISABLE_JIT"):
            return
        with _warning_if_unknown(module):
            folder = self.module_dir.with_name(cute.extend_key(self.module_dir.name))
            self.module_dir, self.object_path = folder, folder / self.object_path.name

    with _warning_if_unknown(module):
        stock = module.JitSpecCuteDsl.__init__
        module.JitSpecCuteDsl.__init__ = functools.wraps(stock)(init)
