"""Exchanges between the lanes of a warp."""

from functools import reduce

import numpy as np

from ..strand import Strand
from ..syntax import Instruction, elements
from ..values import LANES, bitmask_of, splat
from .integer import ELEMENTWISE
from .registry import instruction


@instruction("shfl.sync", "up down bfly idx", together="members")
def shuffle(t: Strand, op: Instruction) -> None:
    value, delta, control = (
        t.read(each, "b32").view(np.int64) for each in op.operands[1:4]
    )
    delta, segment = delta & 31, control >> 8 & 31
    limit = LANES & segment | control & 31 & ~segment
    source = {
        "up": LANES - delta,
        "down": LANES + delta,
        "bfly": LANES ^ delta,
        "idx": LANES & segment | delta & ~segment,
    }[op.pick("up", "down", "bfly", "idx")]
    valid = source >= limit if op.has("up") else source <= limit
    results = (value[np.where(valid, source, LANES)], valid)
    for target, result in zip(elements(op.operands[0]), results, strict=False):
        t.write(target, result)


@instruction("vote.sync", "all any uni ballot", together="members")
def vote(t: Strand, op: Instruction) -> None:
    members = t.read(op.operands[2], "b32") & bitmask_of(t.active)
    ayes = members & bitmask_of(t.test(op.operands[1]))
    results = {
        "ballot": ayes,
        "all": ayes == members,
        "any": ayes != 0,
        "uni": (ayes == members) | (ayes == 0),
    }
    t.write(op.operands[0], results[op.pick(*results)])


@instruction("redux.sync", "add min max and or xor", together="members")
def reduce_lanes(t: Strand, op: Instruction) -> None:
    values = t.extended(op.operands[1], op.type)[t.active]
    t.write(op.operands[0], splat(int(reduce(ELEMENTWISE[op.parts[2]], values))))


@instruction("elect.sync", together="members")
def elect(t: Strand, op: Instruction) -> None:
    lane, is_leader = elements(op.operands[0])
    leader = int(t.lanes[0])
    t.write(lane, splat(leader))
    t.write(is_leader, np.equal(LANES, leader))


@instruction("activemask")
def active_mask(t: Strand, op: Instruction) -> None:
    t.write(op.operands[0], splat(bitmask_of(t.active)))
