"""mbarriers. Their state is mirrored in shared memory, so it is part of a kernel's result."""

import numpy as np

from ..errors import Fault
from ..state import MBarrier
from ..strand import Strand
from ..syntax import Instruction, Operand
from .registry import ORDERING, SHARED, instruction

MODIFIERS = f"{SHARED} {ORDERING}"


def place_of(t: Strand, address: int) -> int:
    return int(t.shared_places(np.array([address]), 8)[0])


def update(t: Strand, address: int, arrivals: int = 0, transactions: int = 0) -> int:
    """Applies one operation, and returns the phase that it fell in."""
    place = place_of(t, address)
    barrier = t.cluster.mbarriers[place]
    phase = barrier.phase
    barrier.arrivals += arrivals
    barrier.transactions += transactions
    if barrier.count is not None and barrier.arrivals > barrier.count:
        raise Fault(f"more than the {barrier.count} arrivals that the mbarrier expects")
    if barrier.arrivals == barrier.count and barrier.transactions == 0:
        barrier.phase, barrier.arrivals = phase + 1, 0
    fields = [
        barrier.phase << 16 | barrier.arrivals,
        barrier.transactions + (barrier.count or 0),
    ]
    t.memory.store_block(place, np.array(fields).astype(np.uint32).view(np.uint8))
    t.signal()
    return phase


def per_lane(t: Strand, operand: Operand) -> list[int]:
    values: list[int] = t.read(operand, "b32")[t.active].tolist()
    return values


def barriers_at(
    t: Strand, op: Instruction, operand: Operand, peers: bool = False
) -> list[int]:
    addresses: list[int] = t.shared_addresses(operand, op.space, peers).tolist()
    return addresses


@instruction("mbarrier.init", MODIFIERS)
def initialize(t: Strand, op: Instruction) -> None:
    counts = per_lane(t, op.operands[1])
    for address, count in zip(barriers_at(t, op, op.operands[0]), counts, strict=True):
        t.cluster.mbarriers[place_of(t, address)] = MBarrier(count)
        update(t, address)


@instruction("mbarrier.inval", MODIFIERS)
def invalidate(t: Strand, op: Instruction) -> None:
    for address in barriers_at(t, op, op.operands[0]):
        t.cluster.mbarriers[place_of(t, address)] = MBarrier(count=0, phase=-1)


@instruction("mbarrier.expect_tx mbarrier.complete_tx", MODIFIERS)
def count_transactions(t: Strand, op: Instruction) -> None:
    sizes = per_lane(t, op.operands[1])
    for address, size in zip(
        barriers_at(t, op, op.operands[0], peers=True), sizes, strict=True
    ):
        update(t, address, transactions=size if op.has("expect_tx") else -size)


@instruction(
    "mbarrier.arrive mbarrier.arrive_drop", f"{MODIFIERS} expect_tx noComplete"
)
def arrive(t: Strand, op: Instruction) -> None:
    amounts = per_lane(t, op.operands[2] if len(op.operands) > 2 else 1)
    phases = []
    for address, amount in zip(
        barriers_at(t, op, op.operands[1], True), amounts, strict=True
    ):
        arrivals, size = (1, amount) if op.has("expect_tx") else (amount, 0)
        barrier = t.cluster.mbarriers[place_of(t, address)]
        if barrier.count is None:
            t.warp.release_tensor_memory()
        elif op.has("arrive_drop"):
            barrier.count, arrivals = barrier.count - arrivals, 0
        phases.append(update(t, address, arrivals, size))
    t.write_active(op.operands[0], np.array(phases))


@instruction("mbarrier.test_wait mbarrier.try_wait", f"{MODIFIERS} parity")
def wait(t: Strand, op: Instruction) -> None:
    places = t.shared_places(t.shared_addresses(op.operands[1], op.space), 8).tolist()
    results = []
    for place, phase in zip(places, per_lane(t, op.operands[2]), strict=True):
        barrier = t.cluster.mbarriers[place]
        if barrier.phase < 0:
            raise Fault("the mbarrier has been invalidated")
        if barrier.count is None:
            results.append(t.cluster.stalled)
        else:
            results.append((barrier.phase ^ phase) & 1 == 1)
    t.write_active(op.operands[0], np.array(results))
    if not all(results):
        t.poll(op)
