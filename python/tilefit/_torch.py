"""What PyTorch needs when Triton's ptxas changes. Nothing here imports torch."""

import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import Any

_TAG = "TORCH_COMPILE_CACHE_KEY_TAG"


def _find_loaded(module: str, name: str) -> Any:
    return getattr(sys.modules.get(module), name, None)


def _find_ptxas_setter() -> Any:
    """Inductor runs this once, to hand Triton the ptxas in PyTorch's wheel."""
    return _find_loaded(
        "torch._inductor.runtime.compile_tasks", "_set_triton_ptxas_path"
    )


def find_ptxas() -> str | None:
    """The ptxas that Inductor would hand Triton, if there is one."""
    spec = importlib.util.find_spec("torch")
    if "TRITON_PTXAS_PATH" in os.environ or not spec or not spec.origin:
        return None
    path = Path(spec.origin).absolute().parent / "bin" / "ptxas"
    return str(path) if os.access(path, os.X_OK) else None


def has_chosen_ptxas() -> bool:
    setter = _find_ptxas_setter()
    return hasattr(setter, "cache_info") and setter.cache_info().currsize > 0


def repeat_ptxas_choice() -> None:
    """Inductor does nothing, and never tries again, while tilefit is in the way."""
    if has_chosen_ptxas():
        _find_ptxas_setter().__wrapped__()


def set_cache_key(key: str | None) -> None:
    """Replaces tilefit's part of the cache keys, here and in later processes."""

    def replace(value: object) -> str:
        own = re.sub(r",?tilefit-[0-9a-f]{16}", "", str(value))
        return ",".join(filter(None, [own, key and f"tilefit-{key}"]))

    if text := replace(os.environ.pop(_TAG, "")):
        os.environ[_TAG] = text
    # PyTorch reads the variable on import, and the text "1" as True.
    config: Any = sys.modules.get("torch.compiler.config")
    if isinstance(value := getattr(config, "cache_key_tag", None), str | bool):
        config.cache_key_tag = replace(value)


def forget_kernels() -> None:
    """Drops the workers, hashes and compiled functions of the other ptxas."""
    if stop := _find_loaded(
        "torch._inductor.async_compile", "shutdown_compile_workers"
    ):
        stop()  # They start again when they are needed.
    if backend_hash := _find_loaded("torch.utils._triton", "triton_hash_with_backend"):
        backend_hash.cache_clear()
    # These hold loaded kernels, which have made their choice of build.
    for module, name in [
        ("torch._inductor.codecache", "PyCodeCache"),
        ("torch._inductor.async_compile", "CompiledTritonKernels"),
    ]:
        if cache := _find_loaded(module, name):
            cache.cache_clear()
    if reset := _find_loaded("torch._dynamo", "reset_code_caches"):
        reset()
