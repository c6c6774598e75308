"""The address spaces of a cluster, all backed by one array of bytes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .errors import Fault
from .values import Bytes, Ints

# Where each space appears among generic addresses. All other generic addresses are global.
WINDOWS = {"param": 0x7D00 << 32, "local": 0x7E00 << 32, "shared": 0x7F00 << 32}
RANK_SHIFT = 24
STACK_BYTES = 1 << 15
# Parameter addresses from here up are a kernel's; lower ones are on the thread's stack.
KERNEL_PARAMETERS = 1 << 20


@dataclass
class Region:
    """A variable or buffer. No access may run from one region into the next."""

    name: str
    space: str
    address: int
    initial: Bytes
    start: int = 0  # In Memory.data.

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.initial))


def require_alignment(addresses: Ints, alignment: int) -> None:
    if (wrong := addresses % alignment != 0).any():
        raise Fault(
            f"address {addresses[wrong][0]:#x} is misaligned: {alignment} bytes needed"
        )


class Space:
    def __init__(self, name: str, regions: Sequence[Region]) -> None:
        self.name = name
        rows = sorted((r.address, r.address + len(r.initial), r.start) for r in regions)
        self.begins, self.ends, self.starts = np.array(
            [(0, 0, 0), *rows], dtype=np.int64
        ).T.copy()

    def translate(self, addresses: Ints, size: int) -> Ints:
        index = np.searchsorted(self.begins, addresses, side="right") - 1
        if (wrong := (addresses < 0) | (addresses > self.ends[index] - size)).any():
            raise Fault(
                f"{size} bytes at {self.name} address {addresses[wrong][0]:#x} are out of bounds"
            )
        places: Ints = addresses - self.begins[index] + self.starts[index]
        return places


class Memory:
    def __init__(self, regions: Sequence[Region], threads: int) -> None:
        self.stacks = 0
        for region in regions:
            region.start = self.stacks
            self.stacks += -(-len(region.initial) // 16) * 16
        self.data = np.zeros(self.stacks + threads * STACK_BYTES, dtype=np.uint8)
        self.written = np.zeros(len(self.data), dtype=np.bool_)
        for region in regions:
            self.data[region.span] = region.initial
        self.spaces = {
            name: Space(name, [region for region in regions if region.space == name])
            for name in ("global", "shared", "param")
        }
        # Grows with every change that a polling thread might be waiting for.
        self.version = 0

    def load(self, places: Ints, size: int) -> Bytes:
        """One row of `size` bytes for each place."""
        rows: Bytes = self.data[places[:, None] + np.arange(size)]
        return rows

    def store(self, places: Ints, rows: Bytes) -> None:
        index = places[:, None] + np.arange(rows.shape[1])
        self.data[index] = rows
        self.written[index] = True
        self.version += 1

    def store_block(self, place: int, block: Bytes) -> None:
        self.data[place : place + len(block)] = block
        self.written[place : place + len(block)] = True
        self.version += 1
