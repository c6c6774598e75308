"""PTX in, PTX and findings out, through the C API."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterable, Iterator
from ctypes import POINTER, c_char_p, c_size_t, c_uint, c_void_p
from dataclasses import dataclass
from typing import Literal, Unpack, cast

from . import _nvdisasm
from ._files import Error, decode, encode, library_path
from ._options import ModuleOptions, format_options

Outcome = Literal["rewritten", "refused", "note", "warning"]


@dataclass(frozen=True)
class Location:
    """Lines and columns count from 1, and are 0 if not known."""

    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Finding:
    """A decision and its reason. `str()` gives it as `tilefit opt` prints it."""

    outcome: Outcome
    code: str
    message: str
    remedy: str
    function: str
    in_ptx: Location
    in_source: Location | None
    text: str

    def __str__(self) -> str:
        return self.text


class OptimizedPTX(str):
    """The new text, and what was decided on the way."""

    findings: tuple[Finding, ...] = ()
    # By kernel: the bytes that its launches must pass. Others keep their launch.
    dynamic_smem: dict[str, int]


class _CLocation(ctypes.Structure):
    _fields_ = [("file", c_char_p), ("line", c_uint), ("column", c_uint)]

    def read(self) -> Location:
        return Location(decode(self.file), self.line, self.column)


class _CFinding(ctypes.Structure):
    _fields_ = [
        ("outcome", c_char_p),
        ("code", c_char_p),
        ("message", c_char_p),
        ("remedy", c_char_p),
        ("function", c_char_p),
        ("in_ptx", _CLocation),
        ("in_source", _CLocation),
        ("text", c_char_p),
    ]

    def read(self) -> Finding:
        return Finding(
            outcome=cast(Outcome, decode(self.outcome)),
            code=decode(self.code),
            message=decode(self.message),
            remedy=decode(self.remedy),
            function=decode(self.function),
            in_ptx=self.in_ptx.read(),
            in_source=self.in_source.read() if self.in_source.line else None,
            text=decode(self.text).rstrip("\n"),
        )


class _CLaunchSize(ctypes.Structure):
    _fields_ = [("kernel", c_char_p), ("dynamic_shared", c_size_t)]


@functools.cache
def library() -> ctypes.CDLL:
    api = ctypes.CDLL(str(library_path()))

    def declare(name: str, result: type | None, *parameters: type) -> None:
        function = getattr(api, name)
        function.restype, function.argtypes = result, parameters

    declare("tilefitGetVersion", c_char_p)
    declare(
        "tilefitOptimizePTX", c_void_p, c_char_p, c_size_t, c_char_p, POINTER(c_char_p)
    )
    declare("tilefitDisposeResult", None, c_void_p)
    declare("tilefitGetError", c_char_p, c_void_p)
    declare("tilefitGetPTX", c_void_p, c_void_p, POINTER(c_size_t))
    declare("tilefitGetNumFindings", c_size_t, c_void_p)
    declare("tilefitGetFinding", POINTER(_CFinding), c_void_p, c_size_t)
    declare("tilefitGetNumLaunchSizes", c_size_t, c_void_p)
    declare("tilefitGetLaunchSize", POINTER(_CLaunchSize), c_void_p, c_size_t)
    lists = [POINTER(c_char_p)] * 3
    declare("tilefitMakeCandidates", c_void_p, c_char_p, c_size_t, c_char_p, *lists)
    declare("tilefitGetNumCandidates", c_size_t, c_void_p)
    declare("tilefitGetCandidate", c_void_p, c_void_p, c_size_t)
    declare("tilefitGetProfileKey", None, c_char_p, c_size_t, c_char_p)
    return api


def get_version() -> str:
    return decode(library().tilefitGetVersion())


def list_words(words: Iterable[str]) -> "ctypes.Array[c_char_p]":
    encoded = [encode(word) for word in words]
    # ctypes leaves the last entry null.
    return (c_char_p * (len(encoded) + 1))(*encoded)


def list_options(options: ModuleOptions) -> "ctypes.Array[c_char_p]":
    # The library cannot know which environment this Python runs in.
    if not options.get("nvdisasm") and not os.environ.get("TILEFIT_NVDISASM"):
        options["nvdisasm"] = _nvdisasm.find_installed()
    return list_words(f"--{word}" for word in format_options(options, ModuleOptions))


@contextlib.contextmanager
def disposing(handle: int) -> Iterator[None]:
    """Raises the result's error, if it has one."""
    try:
        if (error := library().tilefitGetError(handle)) is not None:
            raise Error(decode(error))
        yield
    finally:
        library().tilefitDisposeResult(handle)


def read_result(handle: int) -> OptimizedPTX:
    api, size = library(), c_size_t()
    start = api.tilefitGetPTX(handle, ctypes.byref(size))
    result = OptimizedPTX(decode(ctypes.string_at(start, size.value)))
    result.findings = tuple(
        api.tilefitGetFinding(handle, index).contents.read()
        for index in range(api.tilefitGetNumFindings(handle))
    )
    result.dynamic_smem = {}
    for index in range(api.tilefitGetNumLaunchSizes(handle)):
        entry = api.tilefitGetLaunchSize(handle, index).contents
        result.dynamic_smem[decode(entry.kernel)] = entry.dynamic_shared
    return result


def optimize_ptx(
    ptx: str | bytes,
    *,
    name: str | os.PathLike[str] = "<ptx>",
    **options: Unpack[ModuleOptions],
) -> OptimizedPTX:
    """Does what `tilefit opt` does. `name` stands for the input in findings.

    Raises Error if the text is not PTX or an option's value is wrong. Other
    threads run meanwhile.
    """
    data = encode(ptx)
    handle = library().tilefitOptimizePTX(
        data, len(data), os.fsencode(name), list_options(options)
    )
    with disposing(handle):
        return read_result(handle)
