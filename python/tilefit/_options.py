"""Keyword arguments, formatted as the tools' options."""

import os
from collections.abc import Iterable, Mapping
from typing import TypedDict, get_type_hints


class PassOptions(TypedDict, total=False):
    """What the passes take at every level."""

    strict: bool
    budget: int | None
    chunk: int | None
    fence: bool


class RunOptions(PassOptions, total=False):
    """What holds for every front end alike."""

    localize: bool
    split: bool
    drain: bool
    recompute: bool
    park: bool
    measure: bool
    verbose: bool


class Options(RunOptions, total=False):
    """The options of `tilefit opt`. `fence=False` is `--no-fence`, and so on."""

    ptxas: str | os.PathLike[str] | None
    nvdisasm: str | os.PathLike[str] | None


class ModuleOptions(Options, total=False):
    """Adds what holds for one module alone."""

    dynamic_smem: int | None


_ON_BY_DEFAULT = {"fence", "localize", "split", "drain", "recompute", "park", "measure"}
_OFF_BY_DEFAULT = {"strict", "verbose"}
_PROGRAMS = {"ptxas", "nvdisasm"}


def format_options(options: Mapping[str, object], allowed: type) -> list[str]:
    """Gives `name` or `name=value` for each option that is not at its default."""
    words = []
    for name, value in options.items():
        if name not in get_type_hints(allowed):
            raise TypeError(f"unknown option {name!r}")
        if name in _ON_BY_DEFAULT:
            words += [] if value else [f"no-{name}"]
        elif name in _OFF_BY_DEFAULT:
            words += [name] if value else []
        elif isinstance(value, os.PathLike):
            words.append(f"{name}={os.fspath(value)}")
        elif name not in _PROGRAMS and not isinstance(value, int | None):
            raise TypeError(f"{name} must be an int, not {type(value).__name__}")
        elif value is not None:
            words.append(f"{name.replace('_', '-')}={value}")
    return words


def parse_options(flags: Iterable[str]) -> dict[str, object]:
    """The inverse, for the flags that bear on the code that is built."""
    options: dict[str, object] = {}
    for flag in flags:
        name, _, value = flag.lstrip("-").partition("=")
        if name.removeprefix("no-") in _ON_BY_DEFAULT:
            options[name.removeprefix("no-")] = not name.startswith("no-")
        elif name == "strict":
            options[name] = True
        elif name in ("budget", "chunk"):
            options[name] = int(value)
    return options
