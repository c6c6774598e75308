"""DeepGEMM, through DG_JIT_NVCC_COMPILER and DG_JIT_CACHE_DIR.

Its C++ reads both at the first launch, and vLLM and SGLang set them after the
import. So `os.environ` keeps the program's values, and each time that one
changes, tilefit's own go into the C library's environment, underneath it.
"""

import hashlib
import json
import os
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

from .. import _run
from .._files import Error
from .nvcc import get_launcher
from .watch import note_when_opened

_COMPILER, _CACHE = "DG_JIT_NVCC_COMPILER", "DG_JIT_CACHE_DIR"
# For a child: tilefit's value and the program's, for each of those.
_REPLACED = "TILEFIT_DEEP_GEMM"


def _find_nvcc() -> str:
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    if not home:
        home = str(Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").parents[1])
    return os.path.join(home, "bin", "nvcc")


def _write_script(folder: str, nvcc: str) -> str:
    """DeepGEMM does not quote paths, so the script lies where its own files do.

    It builds with tilefit only for that folder, whatever becomes of the settings.
    """
    text = os.fsencode(
        "#!/bin/sh\n"
        f"case $* in *{shlex.quote(folder + '/')}*)\n"
        f'  exec {shlex.join([*get_launcher(), nvcc])} "$@" ;;\n'
        "esac\n"
        f'exec {shlex.quote(nvcc)} "$@"\n'
    )
    script = Path(folder, f"nvcc-{hashlib.sha256(text).hexdigest()[:16]}")
    if shlex.quote(folder) != folder:
        raise Error(f"its shell commands cannot take the path {folder!r}")
    if not script.exists():
        os.makedirs(folder, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as new:
            new.write(text)
        os.chmod(new.name, 0o755)
        os.replace(new.name, script)
    if not os.access(script, os.X_OK) or not os.access(folder, os.W_OK):
        raise Error(f"tilefit cannot both write and run files in {folder}")
    return str(script)


class _Settings:
    def __init__(self, package: Path) -> None:
        # DeepJIT, which the newer releases use, has settings of its own.
        libraries = package.glob("_C*.so")
        self._has_deep_jit = any(b"deep_jit" in f.read_bytes() for f in libraries)
        self._nvcc_at_import = _find_nvcc()

    def _get(self, name: str) -> str | None:
        shared = os.environ.get("DJ" + name[2:]) if self._has_deep_jit else None
        return os.environ.get(name, shared)

    def _derive(self) -> dict[str, str]:
        if self._has_deep_jit:
            nvcc, default = _find_nvcc(), "~/.dj"
        elif os.environ.get("DG_JIT_USE_NVRTC", "0") not in ["", "0"]:
            raise Error("DG_JIT_USE_NVRTC is set, and tilefit needs nvcc")
        else:
            nvcc, default = self._nvcc_at_import, "~/.deep_gemm"
        cache = self._get(_CACHE) or os.path.expanduser(default)
        roots = cache.split(":") if self._has_deep_jit else [cache]
        folders = [os.path.abspath(Path(root, _run.get_key())) for root in roots]
        script = _write_script(
            folders[0], os.path.abspath(self._get(_COMPILER) or nvcc)
        )
        for folder in folders:
            note_when_opened(Path(folder).glob("cache/*/kernel.cubin"))
        return {_COMPILER: script, _CACHE: ":".join(folders)}

    def apply(self) -> None:
        own = {name: os.environ.get(name) for name in [_COMPILER, _CACHE]}
        values = own
        with _run.staying_stock("DeepGEMM"):
            values = {**self._derive()}
        for name, value in values.items():
            os.unsetenv(name) if value is None else os.putenv(name, value)
        os.putenv(_REPLACED, json.dumps({n: [values[n], own[n]] for n in own}))

    def follow_environment(self) -> None:
        names = {_COMPILER, _CACHE, "DG_JIT_USE_NVRTC"}
        if self._has_deep_jit:
            names |= {"DJ" + name[2:] for name in names}
            names |= {"CUDA_HOME", "CUDA_PATH", "PATH"}
        apply = self.apply

        class Followed(type(os.environ)):  # type: ignore[misc]
            def __setitem__(self, name: str, value: str) -> None:
                super().__setitem__(name, value)
                if name in names:
                    apply()

            def __delitem__(self, name: str) -> None:
                super().__delitem__(name)
                if name in names:
                    apply()

        os.environ.__class__ = Followed


def _drop_inherited_settings() -> None:
    for name, (value, own) in json.loads(os.environ.pop(_REPLACED, "{}")).items():
        if value != own and os.environ.get(name) == value:
            os.environ.pop(name)
            os.environ.update({} if own is None else {name: own})


def attach(module: Any) -> None:
    _drop_inherited_settings()
    version = getattr(module, "__version__", "of no version")
    # SGLang's fork has numbers of its own.
    known = ("0.1", "0.2") if version.startswith("0.") else ("2.5", "2.8")
    _run.check_version("DeepGEMM", version, *known)
    settings = _Settings(Path(module.__file__).parent)
    settings.follow_environment()
    settings.apply()
