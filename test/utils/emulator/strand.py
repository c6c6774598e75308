"""The lanes of a warp that are at the same instruction, and their view of the machine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import Fault, Unsupported
from .floats import format_of, is_float
from .memory import (
    KERNEL_PARAMETERS,
    RANK_SHIFT,
    STACK_BYTES,
    WINDOWS,
    require_alignment,
)
from .special import special_register
from .state import Frame, LateLoad, Warp
from .syntax import (
    TYPE_BITS,
    Group,
    Instruction,
    Name,
    Negated,
    Operand,
    Register,
    Sum,
    Variable,
)
from .values import LANES, Bits, Ints, Mask, ones, sign_extend, splat

UNDEFINED = splat(0xDEADBEEF_DEADBEEF)


class Strand:
    def __init__(self, warp: Warp, mask: Mask, frame: Frame, pc: int) -> None:
        self.warp = warp
        self.cluster = warp.cta.cluster
        self.memory = self.cluster.memory
        self.frame = frame
        self.pc = pc  # Of the next instruction.
        self.mask = mask
        self.active = mask  # The lanes of `mask` whose guard holds.
        self.whole = bool(mask.all())  # Whether all 32 lanes are active.
        self.forks: list[Strand] = []
        # While this is set and false, the strand is blocked.
        self.ready: Callable[[], bool] | None = None
        self.polling = False
        self.yielded = False

    @property
    def lanes(self) -> Ints:
        return LANES[self.active]

    def read(self, operand: Operand, type_name: str = "b64") -> Bits:
        """The operand's bits, cut to the width of the type."""
        bits = TYPE_BITS[type_name]
        if isinstance(operand, Register):
            value = self.frame.values.get(operand)
            if isinstance(value, LateLoad):
                value.complete()
                return self.read(operand, type_name)
            if value is None:
                return UNDEFINED & ones(min(bits, operand.bits))
            return value if operand.bits <= bits else value & ones(bits)
        if isinstance(operand, int):
            return splat(int(operand != 0) if bits == 1 else operand & ones(bits))
        if isinstance(operand, float):
            name = type_name if is_float(type_name) else f"f{bits}"
            return format_of(name).encode(np.full(32, operand))
        if isinstance(operand, Sum):
            total: Bits = self.read(operand.base) + splat(operand.offset)
            return total & ones(bits)
        if isinstance(operand, Negated):
            return self.read(operand.predicate, "pred") ^ 1
        if isinstance(operand, Variable):
            return splat(self.address_of(operand) & ones(bits))
        if isinstance(operand, Name):
            return special_register(self.warp, operand.text) & ones(bits)
        if operand.bracket == "[" or len(operand.items) == 1:
            return self.read(operand.items[0], type_name)
        width = bits // len(operand.items)
        fields = [
            self.read(item, f"b{width}") << i * width
            for i, item in enumerate(operand.items)
        ]
        packed: Bits = np.bitwise_or.reduce(fields)
        return packed

    def extended(self, operand: Operand, type_name: str) -> NDArray[Any]:
        """The operand as 64-bit integers, signed if the type is."""
        value = self.read(operand, type_name)
        return (
            sign_extend(value, TYPE_BITS[type_name]) if type_name[0] == "s" else value
        )

    def test(self, operand: Operand) -> Mask:
        return self.read(operand, "pred").astype(np.bool_)

    def uniform(self, operand: Operand, type_name: str = "b32") -> int:
        values = self.read(operand, type_name)[self.active]
        if (values != values[0]).any():
            raise Fault("an operand that must be uniform differs between lanes")
        return int(values[0])

    def write(self, operand: Operand, value: NDArray[Any]) -> None:
        """Sets the active lanes to the low bits of `value`."""
        if isinstance(operand, Register):
            if operand.bits > 64:
                raise Unsupported("128-bit registers are not emulated")
            value = value.astype(np.uint64) & ones(operand.bits)
            if not self.whole:
                value = np.where(self.active, value, self.read(operand))
            self.frame.values[operand] = value
        elif isinstance(operand, Group) and len(operand.items) == 1:
            self.write(operand.items[0], value)
        elif not (isinstance(operand, Name) and operand.text == "_"):
            raise Unsupported("the destination is not a declared register")

    def write_active(self, operand: Operand, values: NDArray[Any]) -> None:
        """Like `write`, with one value for each active lane."""
        spread = np.zeros(32, dtype=values.dtype)
        spread[self.active] = values
        self.write(operand, spread)

    def address_of(self, variable: Variable) -> int:
        if variable.frame_offset is not None:
            return self.frame.base + variable.frame_offset
        address = self.cluster.launch.addresses[variable]
        return (
            address | self.warp.cta.rank << RANK_SHIFT
            if variable.space == "shared"
            else address
        )

    def addresses(self, operand: Operand, space: str) -> Ints:
        """The address in each active lane. A variable's name also serves as a generic address."""
        addresses = self.read(operand).view(np.int64)[self.active]
        while isinstance(operand, Group | Sum):
            operand = operand.base if isinstance(operand, Sum) else operand.items[0]
        if space == "generic" and isinstance(operand, Variable):
            return addresses + WINDOWS.get(operand.space, 0)
        return addresses

    def places(
        self, operand: Operand, space: str, size: int, alignment: int = 0
    ) -> Ints:
        """Where in Memory.data each active lane's access falls."""
        return self.translate(
            self.addresses(operand, space), self.lanes, space, size, alignment
        )

    def shared_addresses(
        self, operand: Operand, space: str, peers: bool = False
    ) -> Ints:
        """For what must be in shared memory. `peers` lets a generic address be another CTA's."""
        addresses = self.addresses(operand, space)
        if space == "generic" and (addresses >> 32 != WINDOWS["shared"] >> 32).any():
            raise Fault(f"generic address {addresses[0]:#x} is not in shared memory")
        addresses = addresses & ones(32)
        if space != "shared::cluster" and not (peers and space == "generic"):
            self.require_own(addresses)
        return addresses

    def require_own(self, addresses: Ints) -> None:
        if (wrong := addresses >> RANK_SHIFT != self.warp.cta.rank).any():
            raise Fault(
                f"a .shared::cta operation on a peer's address {addresses[wrong][0]:#x}"
            )

    def shared_places(self, addresses: Ints, size: int, alignment: int = 0) -> Ints:
        require_alignment(addresses, alignment or size)
        return self.memory.spaces["shared"].translate(addresses, size)

    def translate(
        self, addresses: Ints, lanes: Ints, space: str, size: int, alignment: int = 0
    ) -> Ints:
        require_alignment(addresses, alignment or size)
        if space == "generic":
            places = np.empty_like(addresses)
            names = {WINDOWS[name] >> 32: name for name in WINDOWS}
            for window in set((addresses >> 32).tolist()):
                part = addresses >> 32 == window
                name = names.get(window, "global")
                inner = addresses[part] - WINDOWS.get(name, 0)
                name = "shared::cluster" if name == "shared" else name
                places[part] = self.translate(inner, lanes[part], name, size, 1)
            return places
        kind = space.split("::")[0]
        if kind == "shared":
            addresses = addresses & ones(32)
            if space != "shared::cluster":
                self.require_own(addresses)
        elif kind == "local" or (kind == "param" and addresses[0] < KERNEL_PARAMETERS):
            top = self.frame.base + self.frame.function.frame_size
            if (wrong := (addresses < 0) | (addresses > top - size)).any():
                raise Fault(f"local address {addresses[wrong][0]:#x} is out of bounds")
            return self.warp.stacks + lanes * STACK_BYTES + addresses
        return self.memory.spaces["global" if kind == "const" else kind].translate(
            addresses, size
        )

    def divert(self, lanes: Mask, frame: Frame, pc: int) -> None:
        """Sends some lanes elsewhere, as a strand of their own unless they are all."""
        rest = self.mask & ~lanes
        if rest.any():
            self.forks.append(Strand(self.warp, lanes, frame, pc))
            self.mask = rest
        else:
            self.frame, self.pc = frame, pc

    def signal(self) -> None:
        """Lets a warp that was waiting for this instruction run before the next one."""
        self.memory.version += 1
        self.yielded = True

    def poll(self, instruction: Instruction, seen: bytes = b"") -> None:
        """Notes a read that may be part of a spin loop. If it saw no change, others get to run."""
        if self.warp.polled.get(instruction) == seen:
            version = self.memory.version
            self.ready = lambda: self.memory.version != version
            self.polling = True
        self.warp.polled[instruction] = seen
