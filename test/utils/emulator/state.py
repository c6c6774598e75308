"""What the threads of a launch share, from the cluster down to the warp."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from .launch import Launch
from .memory import Memory
from .syntax import Function, Instruction, Register
from .tensor_memory import TensorMemory
from .values import Bits, Mask


@dataclass
class Barrier:
    """A named barrier of a CTA, or the barrier of a cluster."""

    warps: list[Warp]
    generation: int = 0
    threads: int | None = None  # None stands for every warp that has not exited.
    arrived: dict[Warp, Mask] = field(default_factory=dict)
    votes: list[bool] = field(default_factory=list)

    def arrive(self, warp: Warp, lanes: Mask) -> None:
        self.arrived[warp] = lanes | self.arrived.get(warp, False)
        self.update()

    def update(self) -> None:
        done = [
            warp
            for warp, lanes in self.arrived.items()
            if not (warp.live & ~lanes).any()
        ]
        if self.threads is None:
            complete = all(warp in done or not warp.live.any() for warp in self.warps)
        else:
            complete = 32 * len(done) >= self.threads
        if done and complete:
            self.generation += 1
            self.arrived, self.votes = {}, []


@dataclass
class MBarrier:
    """`count` is None if the kernel never initialised it: its other side is not emulated."""

    count: int | None = None
    arrivals: int = 0
    transactions: int = 0
    phase: int = 0


@dataclass
class CopyGroups:
    """The asynchronous copies of one thread that have not been performed yet."""

    committed: list[list[Callable[[], None]]] = field(default_factory=list)
    open: list[Callable[[], None]] = field(default_factory=list)

    def commit(self) -> None:
        self.committed.append(self.open)
        self.open = []

    def wait(self, leave: int) -> None:
        while len(self.committed) > leave:
            for copy in self.committed.pop(0):
                copy()

    def finish(self) -> None:
        self.commit()
        self.wait(0)


@dataclass(eq=False)
class LateLoad:
    """A `tcgen05.ld` that has been issued and has not read tensor memory yet."""

    frame: Frame
    registers: list[Register]
    read: Callable[[], Bits]

    def complete(self) -> None:
        values = self.frame.values
        if any(values[register] is self for register in self.registers):
            for register, value in zip(self.registers, self.read(), strict=True):
                if values[register] is self:
                    values[register] = value


@dataclass(eq=False)
class Frame:
    function: Function
    base: int  # Of its variables, on each thread's stack.
    caller: Frame | None = None
    call_pc: int = 0
    values: dict[Register, Bits | LateLoad] = field(default_factory=dict)


@dataclass(eq=False)
class Cluster:
    launch: Launch
    memory: Memory
    late_copies: bool
    barrier: Barrier = field(default_factory=lambda: Barrier([]))
    mbarriers: dict[int, MBarrier] = field(
        default_factory=lambda: defaultdict(MBarrier)
    )
    # Results that have no address, such as tiles stored through a tensor map.
    outputs: dict[str, bytes] = field(default_factory=dict)
    # True while the only threads left to run are those that poll.
    stalled: bool = False


@dataclass(eq=False)
class CTA:
    cluster: Cluster
    rank: int
    tensor: TensorMemory
    warps: list[Warp] = field(default_factory=list)
    barriers: dict[int, Barrier] = field(default_factory=dict)
    # The registers that `setmaxnreg.dec` has given up, in sum over the warps.
    spare_registers: int = 0


@dataclass(eq=False)
class Warp:
    cta: CTA
    index: int
    live: Mask
    stacks: int  # Where the stack of lane 0 starts in Memory.data.
    late_loads: list[LateLoad] = field(default_factory=list)
    # By (is bulk, lane).
    copies: dict[tuple[bool, int], CopyGroups] = field(
        default_factory=lambda: defaultdict(CopyGroups)
    )
    # By member mask: the lanes that wait in `bar.warp.sync`.
    gathering: dict[int, Mask] = field(default_factory=dict)
    cluster_generation: int = 0
    counts: list[int] = field(default_factory=list)  # Of each setmaxnreg so far.
    polled: dict[Instruction, bytes] = field(default_factory=dict)
    tensor_noise: int = 0  # Mixed into every cell that this warp reads or writes.

    def release_tensor_memory(self) -> None:
        """Stands in for the unseen owner of external tensor memory, who now overwrites it."""
        if self.cta.tensor.external:
            self.tensor_noise = (self.tensor_noise + 0x00150015) & 0x00FF00FF

    def __str__(self) -> str:
        return f"CTA {self.cta.rank} warp {self.index}"
