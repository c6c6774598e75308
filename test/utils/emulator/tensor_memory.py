"""The tensor memory of one CTA: 128 lanes by 512 columns of 32-bit cells."""

from functools import cache

import numpy as np

from .errors import Fault, Unsupported
from .values import LANES, Ints, Words

ROWS, COLUMNS = 128, 512
REGISTERS_PER_REPEAT = {
    "32x32b": 1,
    "16x32bx2": 1,
    "16x64b": 1,
    "16x128b": 2,
    "16x256b": 4,
}


@cache
def layout(
    shape: str, repeats: int, packed: bool, half_split: int
) -> tuple[Ints, Ints]:
    """The lane and column, relative to the address, of each [register, thread] of a transfer.

    A packed register takes its low half from that column and its high half from the next.
    """
    if shape not in REGISTERS_PER_REPEAT:
        raise Unsupported(f"unknown shape {shape}")
    register, thread = np.meshgrid(
        np.arange(repeats * REGISTERS_PER_REPEAT[shape]), LANES, indexing="ij"
    )
    if shape == "32x32b":
        lane, column = thread, register
    elif shape == "16x32bx2":
        lane, column = thread % 16, register
    elif shape == "16x64b":
        lane, column = thread // 4 + thread % 2 * 8, register * 2 + thread // 2 % 2
    elif shape == "16x128b":
        lane, column = thread // 4 + register % 2 * 8, register // 2 * 4 + thread % 4
    else:
        lane = thread // 4 + register // 2 % 2 * 8
        column = register // 4 * 8 + thread % 4 * 2 + register % 2
    return lane, column * (2 if packed else 1) + thread // 16 * half_split


class TensorMemory:
    def __init__(self, cells: Words, external: bool) -> None:
        self.cells = cells.reshape(ROWS, COLUMNS).copy()
        # In a module that never allocates, addresses are arbitrary: columns wrap around.
        self.external = external
        self.allocated = np.zeros(COLUMNS, dtype=np.bool_)
        self.may_allocate = True

    def find_free(self, count: int) -> int | None:
        """Searches from the top, so that code which drops the base address goes wrong."""
        starts = range(COLUMNS - count, -1, -count)
        return next(
            (s for s in starts if not self.allocated[s : s + count].any()), None
        )

    def free(self, address: int, count: int) -> None:
        if not self.external:
            self.allocated[self.columns(address, np.arange(count))] = False

    def columns(self, address: int, offsets: Ints) -> Ints:
        columns = offsets + (address & 0xFFFF)
        if self.external:
            return columns % COLUMNS
        if columns.max() >= COLUMNS:
            raise Fault(f"tensor memory column {columns.max()} is out of bounds")
        if not (held := self.allocated[columns]).all():
            raise Fault(
                f"tensor memory column {columns[~held][0]} is freed or not allocated"
            )
        return columns

    def lanes(self, address: int, offsets: Ints, warp: int) -> Ints:
        """A warp reaches only its own quarter. An address in quarter 0 is taken to mean that."""
        first, quarter = address >> 16, warp % 4
        if self.external:
            return (offsets + (first & 16)) % 32 + quarter * 32
        if first // 32 not in (0, quarter) or first % 32 + offsets.max() >= 32:
            raise Fault(f"tensor memory lane {first} is out of bounds for warp {warp}")
        return offsets + first % 32 + quarter * 32
