"""Switches tilefit on for Triton 3.6 and later, and so for torch.compile and vLLM.

Triton has one ptxas for old GPUs and one for new. Each gets a script from
_ptxas/, which runs tilefit-ptxas in front of it. The scripts are part of the
package and read the environment, so that is all that a child process needs.
Parking also needs the hooks of _launches.py, which reach it through PYTHONPATH.

Triton's cache key holds what `ptxas --version` prints, and the stand-in's extra
line keeps its kernels apart from plain ones. Inductor and vLLM cache whole
graphs with their cubins and never ask ptxas, so they get a digest of that text.
"""

import gc
import hashlib
import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any, Unpack

from . import _children, _launches, _nvdisasm, _profile, _run, _torch, _tuner
from ._files import Error, run, tool_path
from ._options import Options, format_options

__all__ = ["disable", "enable", "is_enabled", "summary", "tuning"]

_SCRIPTS = Path(__file__).absolute().parent / "_ptxas"
_KNOBS = {
    "ptxas": "TRITON_PTXAS_PATH",
    "ptxas_blackwell": "TRITON_PTXAS_BLACKWELL_PATH",
}
# As JSON: each variable that `enable` has set, with its old value and its new.
_CHANGES = "TILEFIT_TRITON_CHANGES"
# The program has said `disable`, so `tilefit run` leaves Triton alone.
_OFF = "TILEFIT_TRITON_OFF"

# While enabled in this process: the value that Python had given each knob.
_saved: dict[str, str | None] = {}
# Kernels stay loaded, since a CUDA graph may still launch them.
_retired: list[object] = []
# The program has called `enable`, and a run leaves its options as they are.
_is_programs_own = False


def _import_knobs() -> Any:
    try:
        from triton import knobs
    except ImportError as error:
        raise Error(f"this needs Triton 3.6 or later: {error}") from error
    if not _KNOBS.keys() <= vars(type(knobs.nvidia)).keys():
        raise Error("this needs Triton 3.6 or later")
    return knobs


def _get_changes() -> dict[str, tuple[str | None, str]]:
    return dict(json.loads(os.environ.get(_CHANGES, "{}")))


def _set_variables(**values: str) -> None:
    changes = {name: (os.environ.get(name), value) for name, value in values.items()}
    os.environ.update(values)
    os.environ[_CHANGES] = json.dumps(_get_changes() | changes)


def _locate(program: str | os.PathLike[str]) -> str:
    """A path that holds in any folder."""
    return str(Path(shutil.which(program) or program).absolute())


def _redirect_ptxas(named: str | None, flags: list[str]) -> None:
    """Puts tilefit before `named`, or else before each ptxas that is in use."""
    from triton.backends.nvidia.compiler import ptx_get_version

    knobs = _import_knobs()
    old, new = (named or _locate(getattr(knobs.nvidia, knob).path) for knob in _KNOBS)
    is_chosen = named or "ptxas" in vars(knobs.nvidia)
    torch = (None if is_chosen else _torch.find_ptxas()) or old
    tool = knobs.NvidiaTool.from_path(torch)
    _set_variables(
        TILEFIT_TRITON_TOOL=str(tool_path("tilefit-ptxas")),
        TILEFIT_TRITON_OPTIONS=" ".join(
            [os.environ.get("TILEFIT_OPTIONS", ""), shlex.join(flags)]
        ),
        TILEFIT_TRITON_PTXAS=old,
        TILEFIT_TRITON_BLACKWELL_PTXAS=new,
        TILEFIT_TRITON_TORCH_PTXAS=torch if tool else old,
        TILEFIT_TRITON_TORCH_ISA=(
            f"{ptx_get_version(tool.version) / 10:.1f}" if tool else ""
        ),
        TRITON_PTXAS_PATH=str(_SCRIPTS / "inherited"),
        TRITON_PTXAS_BLACKWELL_PATH=str(_SCRIPTS / "blackwell"),
    )

    ours = {"ptxas": _SCRIPTS / "triton", "ptxas_blackwell": _SCRIPTS / "blackwell"}
    for knob, script in ours.items():
        _saved[knob] = vars(knobs.nvidia).get(knob)
        vars(knobs.nvidia)[knob] = str(script)

    # This process can follow Inductor's choice at the very time that it is made.
    descriptor = vars(type(knobs.nvidia))["ptxas"]

    def transform(path: str | None) -> object:
        if path == str(ours["ptxas"]) and _torch.has_chosen_ptxas():
            path = str(_SCRIPTS / "torch")
        return type(descriptor).transform(descriptor, path)

    descriptor.transform = transform


def _choose_nvdisasm(named: str | os.PathLike[str] | None) -> None:
    if named := named or os.environ.get("TILEFIT_NVDISASM"):
        if not shutil.which(named):
            raise Error(f"{os.fspath(named)}: no such program")
        found: str | None = _locate(named)
    else:
        descriptor = vars(type(_import_knobs().nvidia))["nvdisasm"]
        tritons = [os.environ.get(descriptor.key), descriptor.default_path]
        found = _nvdisasm.find_newest(filter(None, tritons))
    _set_variables(TILEFIT_TRITON_NVDISASM=found or "")


def _set_up_tuning(tune: bool, named: str | os.PathLike[str] | None) -> None:
    path = _profile.choose_path(named)
    _set_variables(**{_launches.PROFILE: str(path or "")})
    if tune:
        _set_variables(**{_launches.TUNE: "1"})
    # A profile that cannot be used gets its message now.
    _tuner.get_tuner().find_entries("")


def _get_settings() -> list[str | None]:
    """What a loaded kernel depends on."""
    return [
        os.environ.get(n) for n in (_launches.KEY, _launches.PROFILE, _launches.TUNE)
    ]


def _separate_caches() -> None:
    # Triton would pass over a script that fails, without a word.
    version, _ = run([_SCRIPTS / "blackwell", "--version"])
    key = hashlib.sha256(version.encode()).hexdigest()[:16]
    _torch.set_cache_key(key)
    # vLLM loads a compiled model by a hash that need not hold any of that.
    default = os.path.join(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "vllm")
    root = os.path.expanduser(os.environ.get("VLLM_CACHE_ROOT", default))
    _set_variables(
        VLLM_CACHE_ROOT=os.path.join(root, f"tilefit-{key}"), **{_launches.KEY: key}
    )


def _restore() -> None:
    """Takes back all that `enable` has set, in this process or in an ancestor."""
    if _CHANGES not in os.environ and not _saved:
        return
    _tuner.stop()
    for name, (old, new) in _get_changes().items():
        if os.environ.get(name) != new:
            continue  # The program has set it since.
        if old is None:
            del os.environ[name]
        else:
            os.environ[name] = old
    os.environ.pop(_CHANGES, None)
    if not _run.is_active():
        sys.path[:] = [folder for folder in sys.path if folder != _children.STARTUP]
    if _saved:
        nvidia = _import_knobs().nvidia
        del vars(type(nvidia))["ptxas"].transform
        for knob, value in _saved.items():
            vars(nvidia).pop(knob, None)
            if value is not None:
                vars(nvidia)[knob] = value
        _saved.clear()
    _torch.set_cache_key(None)
    _torch.repeat_ptxas_choice()


def _forget_ptxas() -> None:
    from triton.backends.nvidia.compiler import CUDABackend, get_ptxas_version

    from_path = _import_knobs().NvidiaTool.from_path
    for function in [from_path, get_ptxas_version, CUDABackend.hash]:
        if hasattr(function, "cache_clear"):
            function.cache_clear()


def _forget_kernels(old_settings: list[str | None]) -> None:
    """Drops what this process remembers of the other ptxas and its kernels."""
    if _get_settings() != old_settings:
        _torch.forget_kernels()
    if "triton" not in sys.modules:
        return
    from triton.runtime.jit import JITFunction

    _forget_ptxas()
    # Triton keeps no list of them. isinstance would wake lazy proxies.
    for thing in gc.get_objects():
        if issubclass(type(thing), JITFunction):
            caches = getattr(thing, "device_caches", {})
            _retired.extend(caches.values())
            caches.clear()


def _switch_on(
    tune: bool, profile: str | os.PathLike[str] | None, options: Options
) -> None:
    words = format_options(options | {"ptxas": None, "nvdisasm": None}, Options)
    named = options.get("ptxas")
    try:
        _restore()
        _redirect_ptxas(_locate(named) if named else None, [f"--{w}" for w in words])
        _choose_nvdisasm(options.get("nvdisasm"))
        _launches.install()
        _set_variables(**_children.reach())
        _separate_caches()
        _set_up_tuning(tune, profile)
    except BaseException:
        _restore()
        raise


def _has_scripts() -> bool:
    """False once the program has named a ptxas of its own."""
    changes = _get_changes()
    return all(
        name in changes and os.environ.get(name) == changes[name][1]
        for name in _KNOBS.values()
    )


def _join_run(is_late: bool) -> None:
    """For `tilefit run`. Unless it `is_late`, the first compile is under way."""
    if _has_scripts() or (_saved and _is_programs_own) or _OFF in os.environ:
        return
    old_settings = _get_settings()
    _switch_on(_run.TUNE in os.environ, None, {})
    if is_late:
        _forget_kernels(old_settings)
    else:
        _forget_ptxas()


def enable(
    *,
    tune: bool = False,
    profile: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> None:
    """Takes every kernel that Triton compiles from now on through tilefit.

    That includes the processes started later. Another call replaces the options.
    If it fails, tilefit is off.

    Each kernel gets the build that the profile names. With `tune`, the others
    find their fastest build on the program's own launches, and add it there.
    `profile` is a file or "off", and by default $TILEFIT_PROFILE or the user's own.
    """
    global _is_programs_own
    if tune and not options.get("measure", True):
        raise Error("tune=True cannot go with measure=False: it needs ptxas's builds")
    _import_knobs()
    old_settings = _get_settings()
    try:
        _switch_on(tune or _run.TUNE in os.environ, profile, options)
    finally:
        _is_programs_own = bool(_saved)
        _forget_kernels(old_settings)


def disable() -> None:
    """Undoes `enable`, even that of a parent, for this process and later ones."""
    old_settings = _get_settings()
    if _run.is_active():
        os.environ[_OFF] = "1"
    if os.environ.get(_launches.KEY) or _saved:
        _restore()
        _forget_kernels(old_settings)


def is_enabled() -> bool:
    """Whether tilefit is on, by a run or a call, here or in an ancestor."""
    is_in_run = _run.is_active() and _OFF not in os.environ
    return bool(_saved) or _has_scripts() or is_in_run


def tuning() -> int:
    """How many of the kernels that this process has launched are undecided.

    It never waits. Kernels that are too brief or too rare to matter do not count.
    """
    return _tuner.count_undecided()


def summary() -> str:
    """A table of what tuning has found in this process."""
    return _tuner.get_summary()
