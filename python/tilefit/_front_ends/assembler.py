"""Improves a cubin that a front end has assembled in its own process.

Another release of ptxas, or another flag, may fuse multiply-adds differently or
make slower code. So an assembler is used only if it makes the front end's very
machine code from the front end's PTX, which `--tilefit-stock` checks.
"""

import contextlib
import functools
import hashlib
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import _run, _summary
from .._files import Error, run, tool_path
from .._toolkit import get_ptxas_version, list_places
from .cubin import Cubin

# Within a folder of sys.path.
_WHEEL_PTXAS = [
    "nvidia/*/bin/ptxas",
    "torch/bin/ptxas",
    "triton/backends/nvidia/bin/ptxas*",
]

# What tilefit can help in a kernel that does not spill: a known block size, which
# may allow another block; a register split; and addresses in shared memory.
_OPPORTUNITY = re.compile(
    rb"\.(max|req)ntid|setmaxnreg|cvta\.shared|shared::cluster|mbarrier|tcgen05|wgmma"
)

# What tilefit-ptxas says where it has gone on after a failure.
_SETBACK = re.compile(
    r"(?m)^(?:.*?because|tilefit: warning:) (.*)"
    r"(?: \[not-measured\]|; the \w+ is left.*)$"
)

# Hashes of cubins.
_failed: set[int] = set()


@contextlib.contextmanager
def falling_back(stock: bytes, name: str) -> Iterator[None]:
    """Turns a failure to improve `stock` into a warning."""
    try:
        yield
    except Exception as error:
        _failed.add(hash(stock))
        _leave(stock, name, error)


def has_failed(cubin: bytes) -> bool:
    """Such a cubin is not for tilefit's caches, since the next run may fare better."""
    return hash(cubin) in _failed


def _leave(stock: bytes, name: str, reason: object) -> None:
    _run.warn(f"a kernel of {name} stays as stock: {reason}")
    _run.note_unchanged(stock)


def improve(
    ptx: bytes,
    stock: bytes,
    flags: Sequence[str],
    *,
    name: str,
    linked_with: Sequence[bytes] | None = None,
    programs: Sequence[str] = (),
) -> bytes:
    """The cubin to use, which is `stock` unless tilefit makes a better one.

    The front end `name` has made `stock` from `ptx`. `flags` are those of ptxas,
    -arch included, for a cubin that does not list its own. With `linked_with`,
    nvJitLink has made it from the text and those further inputs. With `programs`,
    no other assembler is tried.

    It counts the kernels for the run, and does not raise.
    """
    with falling_back(stock, name):
        # Most kernels cannot gain, and are not worth a run of ptxas.
        if not ((cubin := Cubin(stock)).has_stack or _OPPORTUNITY.search(ptx)):
            _run.note_unchanged(stock)
        elif re.search(rb"(?m)^\.target .*debug", ptx):
            _leave(stock, name, "it is a debug build")
        else:
            ptx = ptx.rstrip(b"\0")
            return _improve(ptx, stock, cubin, flags, linked_with, programs)
    return stock


def _improve(
    ptx: bytes,
    stock: bytes,
    cubin: Cubin,
    given: Sequence[str],
    linked_with: Sequence[bytes] | None,
    programs: Sequence[str],
) -> bytes:
    # A linked cubin lists the flags of its other inputs too.
    listed = None if linked_with else cubin.flags
    flags = [flag for flag in listed or given if flag != "-v"]
    with tempfile.TemporaryDirectory(prefix="tilefit-") as temporary:
        folder = Path(temporary)
        (folder / "stock.cubin").write_bytes(stock)
        if linked_with is None:
            assemblers = _find_assemblers(cubin.release, folder)
        else:
            assemblers = _find_linkers(linked_with, folder)
        failure = "none was found"
        for program in programs or assemblers:
            command = [
                str(tool_path("tilefit-ptxas")),
                f"--tilefit-ptxas={program}",
                f"--tilefit-stock={folder}/stock.cubin",
                *[*flags, "-", "-o", f"{folder}/new.cubin"],
            ]
            try:
                _, log = run(command, ptx)
            except Error as error:
                failure = str(error).splitlines()[-1].rpartition("error: ")[2]
                continue
            new = (folder / "new.cubin").read_bytes()
            if new == stock and (setback := _SETBACK.search(log)):
                raise Error(setback[1])
            for line in log.splitlines():
                # The front end has had what ptxas says of the text.
                if not line.startswith("ptxas"):
                    _summary.say(line)
            return stock if new == stock else new
    release = f"ptxas {cubin.release}" if cubin.release else "the ptxas that made it"
    raise Error(f"tilefit needs {release}, which TILEFIT_PTXAS can name ({failure})")


def find_series(series: str) -> dict[str, str]:
    """Each ptxas of a series such as 12.9, and its release."""
    found = {program: get_ptxas_version(program) for program in _find_ptxas(*sys.path)}
    return {p: r for p, r in found.items() if r.startswith(f"{series}.")}


def _find_assemblers(release: str | None, folder: Path) -> Iterator[str]:
    """The likeliest first. A real ptxas is quicker than a library."""
    programs = _find_ptxas(*sys.path)
    yield from (p for p in programs if release and get_ptxas_version(p) == release)
    for nvrtc in find_loaded("nvrtc"):
        # nvJitLink may be of a later release, and is then the one after LTO.
        for linker in [*find_loaded("nvJitLink"), None]:
            more = [f"--nvjitlink={linker}"] if linker else []
            yield _wrap_library([f"--nvrtc={nvrtc}", *more], folder)
    # An update of a release seldom changes its code.
    series = release.rpartition(".")[0] + "." if release else ""
    for program in programs:
        found = get_ptxas_version(program)
        if found and found != release and found.startswith(series):
            yield program


def _find_linkers(inputs: Sequence[bytes], folder: Path) -> Iterator[str]:
    links = [f"--link={_keep(data, folder)}" for data in inputs]
    for path in find_loaded("nvJitLink"):
        yield _wrap_library([f"--nvjitlink={path}", *links], folder)


def _wrap_library(options: Sequence[str], folder: Path) -> str:
    program = Path(__file__).absolute().with_name("library_ptxas.py")
    command = shlex.join([sys.executable, "-IS", str(program), *options])
    return _keep(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'), folder)


def _keep(data: bytes, folder: Path) -> str:
    """An executable file in tilefit's cache, or else in `folder`.

    A report runs the assembler again, after `folder` is gone.
    """
    # The cache prunes the files with this prefix.
    file = folder / f"llvmcache-assembler-{hashlib.sha256(data).hexdigest()[:32]}"
    file.write_bytes(data)
    file.chmod(0o700)
    if (cache := os.environ.get("TILEFIT_CACHE")) != "off":
        with contextlib.suppress(OSError, RuntimeError):
            caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
            kept = Path(cache or Path(caches, "tilefit")).absolute() / file.name
            kept.parent.mkdir(0o700, parents=True, exist_ok=True)
            os.replace(shutil.copy(file, f"{kept}.{folder.name}"), kept)
            if os.access(kept, os.X_OK):
                return str(kept)
    return str(file)


def find_loaded(library: str) -> list[str]:
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
    return sorted(set(re.findall(rf"(?m)/.*/lib{library}\.so[.\d]*$", maps)))


@functools.cache
def _find_ptxas(*packages: str) -> list[str]:
    places = [os.environ.get("TILEFIT_PTXAS", "ptxas"), "ptxas"]
    places += list_places("ptxas")
    places += [str(p) for f in packages for w in _WHEEL_PTXAS for p in Path(f).glob(w)]
    found = filter(None, map(shutil.which, places))
    return list(dict.fromkeys(map(os.path.abspath, found)))
