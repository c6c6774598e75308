"""Switches tilefit on for each front end, once the program imports it.

This is on the path of every start, so a front end's file is loaded only then.
"""

import sys

from .._imports import after_import

# A module of the front end, and the function here that gets it. If that raises,
# it has changed nothing.
HOOKS = {
    "triton.backends.nvidia.compiler": "triton.attach",
    "triton.runtime.autotuner": "triton.attach_autotuner",
    "torch._inductor.compile_fx": "triton.attach_inductor",
    "vllm.envs": "triton.attach_inductor",
    "cupy.cuda.compiler": "cupy.attach",
    "numba.cuda.dispatcher": "numba.attach",
    "torch.utils.cpp_extension": "extensions.attach",
    "tilelang": "tilelang.attach",
    "deep_gemm": "deep_gemm.attach",
    "vllm.third_party.deep_gemm": "deep_gemm.attach",
    "cutlass.cutlass_dsl": "cute.attach",
    "quack.cache.jit": "cute_caches.attach_fingerprint",
    "quack.cache_utils": "cute_caches.attach_fingerprint",
    "flash_attn.cute.cache_utils": "cute_caches.attach_fingerprint",
    "flashinfer.jit.cute_dsl_core": "cute_caches.attach_flashinfer",
    "jax_plugins.xla_cuda12": "jax.attach",
    "jax_plugins.xla_cuda13": "jax.attach",
}


class _Hook(str):
    """An entry of HOOKS."""

    def __call__(self, module: object) -> None:
        import importlib

        from .. import _run

        file, function = self.split(".")
        with _run.staying_stock(getattr(module, "__name__", file).partition(".")[0]):
            if sys.version_info < (3, 11):  # noqa: UP036
                raise RuntimeError("tilefit needs Python 3.11 or later")
            getattr(importlib.import_module(f".{file}", __name__), function)(module)


def install() -> None:
    for module, hook in HOOKS.items():
        after_import(module, _Hook(hook))
