"""Compiles a Triton kernel again, with tilefit on."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import tilefit
import triton
from tilefit._candidates import profile_key


def _freeze(value: object) -> object:
    """The metadata has been through JSON, which has no tuples."""
    return tuple(map(_freeze, value)) if isinstance(value, list) else value


def _compile(stock: Any) -> Any:
    options = {name: _freeze(v) for name, v in stock.metadata._asdict().items()}
    kernel = triton.compile(stock.src, target=stock.metadata.target, options=options)
    # Triton's cache may hold it from Inductor's copy of the source, with that path.
    keys = {profile_key(build.asm["ptx"]) for build in (kernel, stock)}
    if kernel.hash == stock.hash or len(keys) > 1:
        raise RuntimeError(f"{stock.name}: tilefit did not get the stock build's PTX")
    return kernel


def rebuild(kernels: list[Any], profile: Path | None = None) -> dict[str, Any]:
    """By the stock build's hash. So both builds have one source and configuration."""
    tilefit.triton.enable(profile=profile or "off")
    try:
        with ThreadPoolExecutor(4) as pool:
            built = list(pool.map(_compile, kernels))
        # A kernel follows the profile as it is loaded.
        for kernel in built if profile else ():
            kernel._init_handles()
    finally:
        tilefit.triton.disable()
    return {stock.hash: ours for stock, ours in zip(kernels, built, strict=True)}
