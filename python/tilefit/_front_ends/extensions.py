"""PyTorch's C++ extensions: `load`, `load_inline` and `BuildExtension`.

PYTORCH_NVCC is set only while a ninja file is written. So the program may set it
at any time, and other tools that read it, with caches of their own, never see it.
"""

import contextlib
import functools
import os
import re
import shlex
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import _run
from .._files import Error
from .nvcc import get_launcher

_SETTING = "PYTORCH_NVCC"
_QUOTED = re.compile(r""""[^"$`]*"|'[^']*'""")
_lock = threading.Lock()


def _insert_launcher(command: str) -> str:
    """`command` is shell text: variables, a cache, the compiler and its flags."""
    words = list(map(os.path.expanduser, shlex.split(command)))
    variables = ""
    while found := re.fullmatch(r"env|(\w+=)(.*)", words[0]):
        variables += f"{found[1]}{shlex.quote(found[2])} " if found[1] else ""
        del words[0]
    if Path(words[0]).name == "tilefit":
        return command
    cache = [words.pop(0)] if Path(words[0]).name in ["ccache", "sccache"] else []
    compiler, flags = words and shutil.which(words[0]), words[1:]
    needs_shell = re.search(r"[$`;&|<>]", _QUOTED.sub("", command))
    if not compiler or needs_shell or re.match("[^-]", "".join(flags)):
        raise Error(f"{_SETTING} is not [VAR=VALUE...] [ccache|sccache] NVCC [FLAG...]")
    return variables + shlex.join([*get_launcher(), *cache, compiler, *flags])


@contextlib.contextmanager
def _setting_nvcc(module: Any) -> Iterator[None]:
    with _lock:
        own = os.environ.get(_SETTING)
        with _run.staying_stock("A PyTorch extension"):
            if own is None:
                # Newer releases put a compiler cache in front, if they find one.
                add_cache = getattr(module, "_wrap_compiler", list)
                words = add_cache([module._join_cuda_home("bin", "nvcc")])
                command = shlex.join([*get_launcher(), *words])
            else:
                # ninja reads the text first, and gives the shell one $ for two.
                command = _insert_launcher(own.replace("$$", "$"))
            # ninja builds again when the command changes, so that has the key.
            command = f"TILEFIT_KEY={_run.get_key()} {command}"
            os.environ[_SETTING] = command.replace("$", "$$")
        try:
            yield
        finally:
            os.environ.pop(_SETTING, None)
            os.environ.update({} if own is None else {_SETTING: own})


def _wrap_ninja_writer(module: Any) -> Callable[..., None]:
    stock = module._write_ninja_file

    @functools.wraps(stock)
    def write(*arguments: Any, **named: Any) -> None:
        if named.get("with_cuda"):
            with _setting_nvcc(module):
                stock(*arguments, **named)
        else:
            stock(*arguments, **named)

    return write


def _wrap_folder_finder(module: Any) -> Callable[..., str]:
    stock = module._get_build_directory
    # In a new folder they would be loaded again, and register their operators twice.
    loaded = set(module.JIT_EXTENSION_VERSIONER.entries)

    @functools.wraps(stock)
    def find(name: str, *arguments: Any, **named: Any) -> str:
        folder: str = stock(name, *arguments, **named)
        if name not in loaded:
            with _run.staying_stock("A PyTorch extension"):
                Path(folder, _run.get_key()).mkdir(exist_ok=True)
                return os.path.join(folder, _run.get_key())
        return folder

    return find


def _wrap_loader(stock: Callable[..., Any], suffix: str) -> Callable[..., Any]:
    @functools.wraps(stock)
    def load(module_name: str, path: str, *arguments: Any, **named: Any) -> Any:
        _run.note_cached(Path(path, module_name + suffix))
        return stock(module_name, path, *arguments, **named)

    return load


def _wrap_builder(module: Any) -> Callable[..., None]:
    stock = module.BuildExtension.build_extension

    @functools.wraps(stock)
    def build(self: Any, extension: Any) -> None:
        sources = list(filter(module._is_cuda_file, map(str, extension.sources)))
        if not sources:
            stock(self, extension)
            return
        # Without ninja, setuptools goes by the library's age alone. So the library
        # is built whatever its age, and then looks too old for a plain run to keep.
        self.force = True
        if not self.use_ninja:
            _redirect(self.compiler, module._join_cuda_home("bin", "nvcc"))
        stock(self, extension)
        library = Path(self.get_ext_fullpath(extension.name))
        with contextlib.suppress(OSError):
            before = max(map(os.path.getmtime, sources)) - 2
            os.utime(library, (before, before))
        _run.note_cached(library)

    return build


def _redirect(compiler: Any, nvcc: str) -> None:
    """Without ninja, PyTorch ignores PYTORCH_NVCC."""
    stock = compiler.set_executable

    def set_executable(key: str, value: Any) -> None:
        stock(key, [*get_launcher(), *value] if value[-1:] == [nvcc] else value)

    compiler.set_executable = set_executable


def attach(module: Any) -> None:
    if not module.torch.version.cuda:
        return
    version = str(module.torch.__version__)
    _run.check_version("PyTorch", version, "2.10", "2.16")
    get_launcher()
    functions = {
        "_write_ninja_file": _wrap_ninja_writer(module),
        "_get_build_directory": _wrap_folder_finder(module),
        "_import_module_from_library": _wrap_loader(
            module._import_module_from_library, module.LIB_EXT
        ),
        "_get_exec_path": _wrap_loader(module._get_exec_path, module.EXEC_EXT),
    }
    module.BuildExtension.build_extension = _wrap_builder(module)
    vars(module).update(functions)
