"""Asynchronous copies: `cp.async`, bulk copies and tensor copies.

A tensor map is opaque here. A tensor load delivers data drawn from the map's bytes, the mode and
every operand. A tensor store is recorded under a name made of the same.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..errors import Fault
from ..launch import TENSOR_MAP_BYTES
from ..memory import RANK_SHIFT
from ..strand import Strand
from ..syntax import Instruction, Operand, elements
from ..values import LANES, Bytes, digest, lanes_of, ones
from .mbarrier import barriers_at, update
from .registry import CACHING, SHARED, instruction

MODES = (
    "tile::gather4",
    "tile::scatter4",
    "im2col",
    "im2col::w",
    "im2col::w::128",
    "im2col_no_offs",
)
BULK = f"{SHARED} global mbarrier::complete_tx::bytes bulk_group multicast::cluster L2::cache_hint"
TENSOR = f"{BULK} [1-5]d tile {' '.join(MODES)} cta_group::[12]"


def single_lanes(t: Strand) -> list[Strand]:
    return [Strand(t.warp, np.equal(LANES, lane), t.frame, t.pc) for lane in t.lanes]


def issue(t: Strand, is_bulk: bool, copy: Callable[[], None]) -> None:
    """Performs one lane's copy now or when it is waited for, as the schedule says."""
    if t.cluster.late_copies:
        t.warp.copies[is_bulk, int(t.lanes[0])].open.append(copy)
    else:
        copy()


def move(t: Strand, target: int, source: int, size: int, padding: int = 0) -> None:
    block = t.memory.data[source : source + size]
    t.memory.store_block(
        target, np.concatenate([block, np.zeros(padding, dtype=np.uint8)])
    )


@instruction("cp.async", f"shared shared::cta global {CACHING}")
def copy_async(t: Strand, op: Instruction) -> None:
    operands = op.operands[:-1] if op.has("L2::cache_hint") else op.operands
    for lane in single_lanes(t):
        size, valid = lane.uniform(operands[2]), lane.uniform(operands[-1])
        if (
            getattr(operands[-1], "bits", 0) == 1
        ):  # A predicate says whether to ignore the source.
            valid = 0 if valid else size
        target = lane.places(operands[0], "shared", size)[0]
        source = lane.places(operands[1], "global", valid, size)[0] if valid else 0
        issue(lane, False, partial(move, lane, target, source, valid, size - valid))


@instruction("cp.async.commit_group cp.async.bulk.commit_group")
def commit_group(t: Strand, op: Instruction) -> None:
    for lane in t.lanes.tolist():
        t.warp.copies[op.has("bulk"), lane].commit()


@instruction("cp.async.wait_group cp.async.wait_all cp.async.bulk.wait_group", "read")
def wait_group(t: Strand, op: Instruction) -> None:
    for lane in t.lanes.tolist():
        copies = t.warp.copies[op.has("bulk"), lane]
        if op.has("wait_all"):
            copies.finish()
        else:
            copies.wait(t.uniform(op.operands[0]))


@instruction("cp.async.mbarrier.arrive", "noinc shared shared::cta")
def arrive_after_copies(t: Strand, op: Instruction) -> None:
    for lane, address in zip(
        t.lanes.tolist(), barriers_at(t, op, op.operands[0]), strict=True
    ):
        t.warp.copies[False, lane].finish()
        update(t, address, arrivals=int(op.has("noinc")))


def with_rank(address: int, rank: int) -> int:
    return rank << RANK_SHIFT | address & ones(RANK_SHIFT)


def multicast_ranks(t: Strand, mask: Operand) -> list[int]:
    ranks: list[int] = LANES[lanes_of(t.uniform(mask, "b16"))].tolist()
    return ranks


def deliver(
    t: Strand, op: Instruction, barrier: Operand, data: Bytes, alignment: int
) -> None:
    """Writes one lane's copy to shared memory, and counts its bytes on the mbarrier."""
    target = int(t.shared_addresses(op.operands[0], op.space)[0])
    signal = int(t.shared_addresses(barrier, op.space)[0])
    pair = int(op.has("cta_group::2"))
    deliveries = [(target, signal)]
    if op.has("multicast::cluster"):
        ranks = multicast_ranks(t, op.operands[-1 - op.has("L2::cache_hint")])
        parity = signal >> RANK_SHIFT & pair
        deliveries = [
            (with_rank(target, r), with_rank(signal, r & ~pair | parity)) for r in ranks
        ]
    for address, mbarrier in deliveries:
        t.memory.store_block(
            t.shared_places(np.array([address]), len(data), alignment)[0], data
        )
        update(t, mbarrier, transactions=-len(data))


def cache_hint(t: Strand, op: Instruction) -> int | None:
    return t.uniform(op.operands[-1], "b64") if op.has("L2::cache_hint") else None


@instruction("cp.async.bulk", BULK)
def copy_bulk(t: Strand, op: Instruction) -> None:
    for lane in single_lanes(t):
        size = lane.uniform(op.operands[2])
        if size % 16:
            raise Fault(f"size {size} is misaligned: a multiple of 16 is needed")
        source = lane.places(op.operands[1], op.spaces[1], size, 16)[0]
        if (hint := cache_hint(lane, op)) is not None:
            t.cluster.outputs[f"cache hint {hint:#x}"] = b"used"
        if op.space == "global":
            target = lane.places(op.operands[0], "global", size, 16)[0]
            issue(lane, True, partial(move, lane, target, source, size))
        else:
            deliver(
                lane,
                op,
                op.operands[3],
                t.memory.data[source : source + size].copy(),
                16,
            )
    t.signal()


def describe_tile(t: Strand, op: Instruction, tensor: Operand) -> tuple[str, int]:
    """A name for the tile that one lane's copy refers to, and its size."""
    pointer, *coordinates = elements(tensor)
    launch = t.cluster.launch
    place = t.places(pointer, "generic", TENSOR_MAP_BYTES, 64)[0]
    tensor_map = t.memory.data[place : place + TENSOR_MAP_BYTES].tobytes()
    mode = op.pick(*MODES, default="tile")
    if mode.startswith("im2col") and op.space != "global":
        coordinates += op.operands[3:4]
    values = [t.uniform(item) for group in coordinates for item in elements(group)]
    name = f"map {digest(tensor_map) & 0xFFFFFF:06x} {op.match('[1-5]d')[0]} {mode} {values}"
    if (hint := cache_hint(t, op)) is not None:
        name += f" hint {hint:#x}"
    return name, launch.boxes.get(tensor_map, launch.options.boxes[""])


def record_tile(t: Strand, name: str, source: int, size: int) -> None:
    t.cluster.outputs[name] = t.memory.data[source : source + size].tobytes()


@instruction("cp.async.bulk.tensor", TENSOR)
def copy_tensor(t: Strand, op: Instruction) -> None:
    for lane in single_lanes(t):
        if op.space == "global":
            name, size = describe_tile(lane, op, op.operands[0])
            source = lane.places(op.operands[1], op.spaces[1], size, 128)[0]
            issue(lane, True, partial(record_tile, lane, name, source, size))
        else:
            name, size = describe_tile(lane, op, op.operands[1])
            deliver(lane, op, op.operands[2], t.cluster.launch.random(size, name), 128)
    t.signal()
