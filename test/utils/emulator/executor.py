"""Runs the strands of one warp: guards, divergence and reconvergence."""

from .errors import EmulatorError, Fault, Unsupported
from .isa import Semantics, semantics_of
from .state import Frame, Warp
from .strand import Strand
from .syntax import Instruction
from .values import Mask, lanes_of


class Executor:
    def __init__(self, warp: Warp) -> None:
        self.warp = warp
        self.launch = warp.cta.cluster.launch
        self.strands = [Strand(warp, warp.live, Frame(self.launch.kernel, 0), 0)]
        # Strands that wait for other lanes to reach their instruction.
        self.parked: set[Strand] = set()
        self.steps = 0

    def where(self, instruction: Instruction) -> str:
        return f"{self.launch.module.path}:{instruction.line}: {self.warp}: {instruction.mnemonic}"

    def blocked_at(self) -> list[str]:
        return [
            self.where(
                strand.frame.function.body[strand.pc - (strand not in self.parked)]
            )
            for strand in self.strands
        ]

    def runnable(self) -> list[Strand]:
        for strand in self.strands:
            if strand.ready and strand.ready():
                strand.ready, strand.polling = None, False
        return [s for s in self.strands if not s.ready and s not in self.parked]

    def run(self) -> None:
        """Runs until the warp is blocked, has finished or has signalled another."""
        while True:
            self.runnable()
            self.reconverge()
            if not (candidates := self.runnable()):
                break
            # The strand that is furthest behind goes first, so the others wait at the join.
            strand = candidates[0] if len(candidates) == 1 else max(candidates, key=lag)
            stops = {other.pc for other in self.strands if other is not strand}
            self.advance(strand, stops, ordered=len(candidates) > 1)
            if strand.forks or not strand.mask.any():
                self.strands = [s for s in self.strands + strand.forks if s.mask.any()]
                strand.forks = []
                self.parked.clear()
            if strand.yielded:
                strand.yielded = False
                return
        if self.strands and len(self.parked) == len(self.strands):
            raise Fault(
                f"{self.blocked_at()[0]}: a warp-wide instruction under divergence"
            )

    def reconverge(self) -> None:
        leaders: dict[tuple[Frame, int], Strand] = {}
        for strand in [strand for strand in self.strands if not strand.ready]:
            leader = leaders.setdefault((strand.frame, strand.pc), strand)
            if leader is not strand:
                leader.mask = leader.mask | strand.mask
                self.strands.remove(strand)
                self.parked -= {leader, strand}

    def advance(self, strand: Strand, stops: set[int], ordered: bool) -> None:
        """Runs one strand until the choice of strand might change."""
        frame, mask = strand.frame, strand.mask
        body, whole = frame.function.body, bool(mask.all())
        limit = self.launch.options.max_steps
        while True:
            pc = strand.pc
            instruction = body[pc]
            try:
                self.steps += 1
                if self.steps > limit:
                    raise Fault(f"still running after {limit} instructions")
                strand.active, strand.whole = mask, whole
                self.step(strand, instruction)
            except EmulatorError as error:
                error.locate(self.where(instruction))
                raise
            except (IndexError, KeyError, ValueError) as error:
                message = f"{self.where(instruction)}: unsupported operands or types ({error})"
                raise Unsupported(message) from error
            if (
                strand.ready
                or strand.yielded
                or strand.pc in stops
                or strand in self.parked
            ):
                return
            if strand.mask is not mask or strand.frame is not frame:
                return
            if ordered and strand.pc != pc + 1:
                return

    def step(self, strand: Strand, instruction: Instruction) -> None:
        semantics = semantics_of(instruction)
        if instruction.guard is not None:
            strand.active = strand.mask & strand.test(instruction.guard)
            strand.whole = bool(strand.active.all())
            if not strand.active.any():
                strand.pc += 1
                return
        if (
            not strand.whole
            and (needed := self.needed(strand, instruction, semantics)) is not None
        ):
            if (needed & self.warp.live & ~strand.mask).any():
                self.parked.add(strand)
                return
            if (needed & ~strand.active).any():
                raise Fault("a warp-wide instruction under divergence")
        strand.pc += 1
        semantics.execute(strand, instruction)

    def needed(
        self, strand: Strand, instruction: Instruction, semantics: Semantics
    ) -> Mask | None:
        """The lanes that must execute the instruction together."""
        if semantics.together == "all":
            return lanes_of(-1)
        if semantics.together == "members":
            members = strand.read(instruction.operands[-1], "b32")[strand.active]
            return lanes_of(int(members[0])) & self.warp.live
        if semantics.together == "live" or instruction.has("aligned"):
            return self.warp.live
        return None


def lag(strand: Strand) -> tuple[int, int]:
    return strand.frame.base, strand.frame.function.postorder[strand.pc]
