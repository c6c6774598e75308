"""Tensor memory instructions. Stores and multiplications happen at once, loads at the last moment.

That is the worst legal order for a load: whatever may overwrite its cells gets to do so.
"""

import zlib
from collections.abc import Callable

import numpy as np

from ..errors import EmulatorError, Fault, Unsupported
from ..state import LateLoad
from ..strand import Strand
from ..syntax import Group, Instruction, Operand, Register, elements
from ..tensor_memory import COLUMNS, ROWS, layout
from ..values import Bits, Ints
from .copies import multicast_ranks, single_lanes, with_rank
from .mbarrier import update
from .registry import SHARED, instruction

WARP_WIDE = "sync aligned cta_group::[12]"
SHAPE = r"\d+x\d+b(?:x2)?"
TRANSFER = rf"sync aligned {SHAPE} x\d+"


def column_count(t: Strand, operand: Operand) -> int:
    count = t.uniform(operand)
    if count.bit_count() != 1 or not 32 <= count <= COLUMNS:
        raise Fault(f"{count} columns cannot be allocated or freed")
    return count


@instruction("tcgen05.alloc", f"{WARP_WIDE} shared::cta", together="all")
def allocate(t: Strand, op: Instruction) -> None:
    tensor, count = t.warp.cta.tensor, column_count(t, op.operands[1])
    places = t.shared_places(t.shared_addresses(op.operands[0], op.space), 4)
    if not tensor.may_allocate:
        raise Fault("the CTA has given up its permit to allocate")

    def attempt() -> bool:
        if (start := tensor.find_free(count)) is None:
            return False
        tensor.allocated[start : start + count] = True
        t.memory.store_block(
            places[0], np.array([start], dtype=np.uint32).view(np.uint8)
        )
        return True

    t.ready = attempt


@instruction("tcgen05.dealloc", WARP_WIDE, together="all")
def deallocate(t: Strand, op: Instruction) -> None:
    t.warp.cta.tensor.free(t.uniform(op.operands[0]), column_count(t, op.operands[1]))
    t.warp.release_tensor_memory()
    t.signal()


@instruction("tcgen05.relinquish_alloc_permit", WARP_WIDE, together="all")
def relinquish(t: Strand, op: Instruction) -> None:
    t.warp.cta.tensor.may_allocate = False


def cells_of(
    t: Strand, op: Instruction, address: Operand, split: list[Operand], registers: int
) -> Callable[[], tuple[Ints, Ints]]:
    """A function that checks and gives the cells, as [half, register, thread]."""
    shape, packed = op.match(SHAPE)[0], bool(op.pick("pack::16b", "unpack::16b"))
    if len(split) != (shape == "16x32bx2"):
        raise Unsupported(
            "the half-split offset belongs to the shape 16x32bx2, and to no other"
        )
    half_split = t.uniform(split[0]) if split else 0
    lanes, columns = layout(shape, int(op.match(r"x(\d+)")[1]), packed, half_split)
    if len(lanes) != registers:
        raise Unsupported(f"expected {len(lanes)} registers, found {registers}")
    halves = np.array([columns, columns + 1] if packed else [columns])
    base, tensor, warp = t.uniform(address), t.warp.cta.tensor, t.warp.index
    return lambda: (tensor.lanes(base, lanes, warp), tensor.columns(base, halves))


@instruction("tcgen05.ld", f"{TRANSFER} pack::16b", together="all")
def load(t: Strand, op: Instruction) -> None:
    registers = [
        each for each in elements(op.operands[0]) if isinstance(each, Register)
    ]
    cells = cells_of(t, op, op.operands[1], op.operands[2:], len(registers))
    cells()

    def read() -> Bits:
        try:
            halves = (
                t.warp.cta.tensor.cells[cells()].astype(np.uint64) ^ t.warp.tensor_noise
            )
        except EmulatorError as error:
            raise Fault(f"{error} when the load on line {op.line} completes") from None
        values: Bits = halves[0]
        return (
            values if len(halves) == 1 else values & 0xFFFF | (halves[1] & 0xFFFF) << 16
        )

    late = LateLoad(t.frame, registers, read)
    t.warp.late_loads.append(late)
    t.frame.values.update(dict.fromkeys(registers, late))


@instruction("tcgen05.wait::ld", "sync aligned", together="all")
def wait_for_loads(t: Strand, op: Instruction) -> None:
    for late in t.warp.late_loads:
        late.complete()
    t.warp.late_loads.clear()


@instruction("tcgen05.st", f"{TRANSFER} unpack::16b", together="all")
def store(t: Strand, op: Instruction) -> None:
    values = np.array([t.read(each, "b32") for each in elements(op.operands[-1])])
    cells = cells_of(t, op, op.operands[0], op.operands[1:-1], len(values))
    halves = np.array(
        [values & 0xFFFF, values >> 16] if op.has("unpack::16b") else [values]
    )
    t.warp.cta.tensor.cells[cells()] = halves ^ t.warp.tensor_noise


@instruction("tcgen05.wait::st", "sync aligned", together="all")
def wait_for_stores(t: Strand, op: Instruction) -> None:
    pass


@instruction("tcgen05.mma", r"cta_group::[12] kind::\w+ collector::[\w:]+")
def multiply(t: Strand, op: Instruction) -> None:
    """Not a product: fills the accumulator with data drawn from the operands and its old value."""
    tensor = t.warp.cta.tensor

    def checksum(address: int, count: int) -> int:
        return zlib.crc32(
            tensor.cells[:, tensor.columns(address, np.arange(count))].tobytes()
        )

    for lane in single_lanes(t):
        target, a, b, descriptor = (
            lane.uniform(each, "b64") for each in op.operands[:4]
        )
        width = (descriptor >> 17 & 0x3F) * 8 or 8
        if isinstance(op.operands[1], Group):
            a = checksum(a, 8)
        accumulate = next(
            each for each in op.operands[4:] if not isinstance(each, Group)
        )
        old = checksum(target, width) if lane.uniform(accumulate, "pred") else None
        data = t.cluster.launch.random(ROWS * width * 4, a, b, descriptor, old, target)
        columns = tensor.columns(target, np.arange(width))
        tensor.cells[:, columns] = data.view(np.uint32).reshape(ROWS, width)


@instruction(
    "tcgen05.commit",
    f"cta_group::[12] mbarrier::arrive::one multicast::cluster {SHARED}",
)
def commit(t: Strand, op: Instruction) -> None:
    for lane in single_lanes(t):
        # Triton passes a plain shared address to the generic form, so only the low bits count.
        address = int(lane.shared_addresses(op.operands[0], "shared::cluster")[0])
        if op.has("multicast::cluster"):
            for rank in multicast_ranks(lane, op.operands[1]):
                update(t, with_rank(address, rank), arrivals=1)
        else:
            update(t, address, arrivals=1)
