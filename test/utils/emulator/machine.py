"""Runs a launch to its end under one schedule."""

import random
from dataclasses import dataclass

import numpy as np

from .errors import Fault
from .executor import Executor
from .launch import SLOTS, Launch
from .memory import STACK_BYTES, Memory
from .state import CTA, Cluster, Warp
from .tensor_memory import TensorMemory
from .values import LANES, Bytes

# Turns that polling threads get, with nothing changing, before it counts as a deadlock.
PATIENCE = 200


@dataclass
class Outcome:
    """The final contents of everything in global and shared memory that was written, but slots."""

    contents: dict[str, Bytes]
    shared: set[str]  # The names in `contents` that are in shared memory.


def build(launch: Launch, late_copies: bool) -> Cluster:
    warps = -(-launch.threads // 32)
    cluster = Cluster(
        launch, Memory(launch.regions, launch.ctas * warps * 32), late_copies
    )
    for rank in range(launch.ctas):
        tensor = TensorMemory(
            launch.tensor_cells[rank], not launch.allocates_tensor_memory
        )
        cta = CTA(cluster, rank, tensor)
        for index in range(warps):
            stacks = cluster.memory.stacks + (rank * warps + index) * 32 * STACK_BYTES
            cta.warps.append(
                Warp(cta, index, index * 32 + LANES < launch.threads, stacks)
            )
        cluster.barrier.warps += cta.warps
    return cluster


def schedule_warps(cluster: Cluster, schedule: int) -> None:
    """Always runs the first warp that can, as far as it can.

    Schedule 0 prefers low warps and schedule 1 high ones. Schedule 2 is like 0, but puts the
    last warp first, as it is often a producer. The others draw a new order at every turn.
    """
    executors = [Executor(warp) for warp in cluster.barrier.warps]
    if schedule == 1:
        executors.reverse()
    elif schedule == 2:
        executors.insert(0, executors.pop())
    generator = random.Random(f"{cluster.launch.options.seed} {schedule}")
    stalls, stalled_version = 0, -1
    while executors := [executor for executor in executors if executor.strands]:
        if schedule > 2:
            generator.shuffle(executors)
        if chosen := next(
            (executor for executor in executors if executor.runnable()), None
        ):
            chosen.run()
            cluster.stalled &= cluster.memory.version == stalled_version
            continue
        stalls = stalls + 1 if cluster.memory.version == stalled_version else 0
        stalled_version, cluster.stalled = cluster.memory.version, True
        polling = [s for executor in executors for s in executor.strands if s.polling]
        if not polling or stalls > PATIENCE:
            places = [
                place for executor in executors for place in executor.blocked_at()
            ]
            raise Fault("\n  ".join(["deadlock; waiting at", *sorted(places)]))
        for strand in polling:
            strand.ready, strand.polling = None, False


def run(launch: Launch, schedule: int = 0) -> Outcome:
    cluster = build(launch, late_copies=schedule % 2 == 0)
    with np.errstate(all="ignore"):
        schedule_warps(cluster, schedule)
    for warp in cluster.barrier.warps:
        for copies in warp.copies.values():
            copies.finish()
    memory = cluster.memory
    written = [
        region
        for region in launch.regions
        if memory.written[region.span].any() and not region.name.startswith(SLOTS)
    ]
    contents = {region.name: memory.data[region.span].copy() for region in written}
    contents |= {
        name: np.frombuffer(data, np.uint8) for name, data in cluster.outputs.items()
    }
    return Outcome(
        contents, {region.name for region in written if region.space == "shared"}
    )
