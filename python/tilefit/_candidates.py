"""The verified builds of a kernel, for an autotuner to time."""

import ctypes
import os
from collections.abc import Iterable
from ctypes import POINTER, c_char_p, c_size_t, c_uint, c_void_p
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Unpack

from ._files import decode, encode
from ._options import ModuleOptions
from ._ptx import (
    OptimizedPTX,
    disposing,
    library,
    list_options,
    list_words,
    read_result,
)

_KEY_SIZE = 33


@dataclass(frozen=True)
class Candidate:
    """One build. It gives the bits that the stock build gives."""

    recipe: str
    ptx: OptimizedPTX = field(repr=False)
    cubin: bytes = field(repr=False)
    # The bytes that launches must pass, or None if they keep their size. For a
    # module of several kernels it is the most, and `ptx.dynamic_smem` has each.
    dynamic_smem: int | None
    registers: int
    spill_bytes: int
    # What ptxas got beside the caller's options.
    ptxas_options: tuple[str, ...]


class _CCandidate(ctypes.Structure):
    _fields_ = [
        ("recipe", c_char_p),
        ("result", c_void_p),
        ("cubin", c_void_p),
        ("cubin_size", c_size_t),
        ("ptxas_flags", POINTER(c_char_p)),
        ("registers", c_uint),
        ("spill_bytes", c_size_t),
    ]

    def read(self) -> Candidate:
        ptx = read_result(self.result)
        flags = takewhile(bool, (self.ptxas_flags[index] for index in count()))
        return Candidate(
            recipe=decode(self.recipe),
            ptx=ptx,
            cubin=ctypes.string_at(self.cubin, self.cubin_size),
            dynamic_smem=max(ptx.dynamic_smem.values(), default=None),
            registers=self.registers,
            spill_bytes=self.spill_bytes,
            ptxas_options=tuple(map(decode, flags)),
        )


def candidates(
    ptx: str | bytes,
    *,
    name: str | os.PathLike[str] = "<ptx>",
    ptxas_options: Iterable[str] = (),
    recipes: Iterable[str] | None = None,
    **options: Unpack[ModuleOptions],
) -> list[Candidate]:
    """The stock build, the default one, and the others most worth timing.

    With `recipes`, it gives just those of them that apply. Raises Error if the
    text is not PTX, or there is no ptxas that takes it. Other threads run meanwhile.
    """
    if isinstance(recipes, str) or isinstance(ptxas_options, str):
        raise TypeError("recipes and ptxas_options must be lists, not strings")
    asked = None if recipes is None else list(recipes)
    if asked == []:
        return []
    api, data = library(), encode(ptx)
    handle = api.tilefitMakeCandidates(
        *(data, len(data), os.fsencode(name), list_options(options)),
        *(list_words(ptxas_options), list_words(asked or ())),
    )
    with disposing(handle):
        return [
            _CCandidate.from_address(api.tilefitGetCandidate(handle, index)).read()
            for index in range(api.tilefitGetNumCandidates(handle))
        ]


def profile_key(ptx: str | bytes) -> str:
    """What a profile lists this text under. It ignores paths and line tables."""
    data, key = encode(ptx), ctypes.create_string_buffer(_KEY_SIZE)
    library().tilefitGetProfileKey(data, len(data), key)
    return decode(key.value)
