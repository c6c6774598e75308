"""Warp, CTA and cluster barriers."""

import numpy as np

from ..errors import Fault
from ..state import Barrier
from ..strand import Strand
from ..syntax import Instruction
from ..values import lanes_of, splat
from .registry import instruction


@instruction("bar.warp.sync")
def warp_barrier(t: Strand, op: Instruction) -> None:
    warp, members = t.warp, int(t.read(op.operands[0], "b32")[t.active][0])
    arrived = warp.gathering.setdefault(members, np.zeros(32, dtype=np.bool_))
    arrived |= t.active

    def complete() -> bool:
        missing = (lanes_of(members) & warp.live & ~arrived).any()
        if not missing and warp.gathering.get(members) is arrived:
            del warp.gathering[members]
        return not missing

    if not complete():
        t.ready = complete


@instruction("bar", "cta sync arrive red popc and or", together="live")
@instruction("barrier", "cta sync arrive red popc and or aligned")
def cta_barrier(t: Strand, op: Instruction) -> None:
    cta = t.warp.cta
    name, *count = op.operands[1:-1] if op.has("red") else op.operands
    barrier = cta.barriers.setdefault(t.uniform(name), Barrier(cta.warps))
    threads = t.uniform(count[0]) if count else None
    if barrier.arrived and (threads or 32 * len(cta.warps)) != (
        barrier.threads or 32 * len(cta.warps)
    ):
        raise Fault("warps disagree about the barrier's thread count")
    generation, votes = barrier.generation, barrier.votes
    if op.has("red"):
        votes += t.test(op.operands[-1])[t.active].tolist()
    barrier.threads = threads
    barrier.arrive(t.warp, t.active)
    t.signal()

    def complete() -> bool:
        if barrier.generation == generation:
            return False
        if op.has("red"):
            tally = {"popc": sum(votes), "and": all(votes), "or": any(votes)}
            t.write(op.operands[0], splat(int(tally[op.pick(*tally)])))
        return True

    if not op.has("arrive"):
        t.ready = complete


@instruction("barrier.cluster.arrive", "release relaxed aligned")
def cluster_arrive(t: Strand, op: Instruction) -> None:
    t.warp.cluster_generation = t.cluster.barrier.generation
    t.cluster.barrier.arrive(t.warp, t.active)
    t.signal()


@instruction("barrier.cluster.wait", "acquire aligned")
def cluster_wait(t: Strand, op: Instruction) -> None:
    generation = t.warp.cluster_generation
    t.ready = lambda: t.cluster.barrier.generation > generation
