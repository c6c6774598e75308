"""What PyTorch needs when Triton's ptxas changes. Nothing here imports torch."""

import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import Any

# Comma-separated settings that Inductor's cache keys hold: the variable, and
# the module and attribute that it is read into on import. The first is made for
# the purpose, but a program may replace it with a tag of its own at any time.
# The second is a list in which Inductor ignores unknown names.
_HASHED = {
    "TORCH_COMPILE_CACHE_KEY_TAG": ("torch.compiler.config", "cache_key_tag"),
    "TORCHINDUCTOR_AUTOHEURISTIC_COLLECT": (
        "torch._inductor.config",
        "autoheuristic_collect",
    ),
}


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

    for variable, (module, name) in _HASHED.items():
        if text := replace(os.environ.pop(variable, "")):
            os.environ[variable] = text
        # PyTorch reads the text "1" as True.
        if isinstance(value := _find_loaded(module, name), str | bool):
            setattr(sys.modules[module], name, replace(value))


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
