"""The pool of registers that the warps of a CTA share."""

from ..errors import Fault
from ..strand import Strand
from ..syntax import Instruction
from .registry import instruction


@instruction("setmaxnreg", "inc dec sync aligned")
def set_registers(t: Strand, op: Instruction) -> None:
    warp, cta, entry = t.warp, t.warp.cta, t.cluster.launch.entry_registers
    if entry is None:
        return
    count, turn = t.uniform(op.operands[0]), len(warp.counts)
    more = count - (warp.counts[-1] if turn else entry)
    if more < 0 if op.has("inc") else more > 0:
        raise Fault(f"the count goes the wrong way, from {count - more} to {count}")
    group = cta.warps[warp.index // 4 * 4 :][:4]
    if any(other.counts[turn : turn + 1] not in ([], [count]) for other in group):
        raise Fault("the warps of a warpgroup disagree about the count")
    warp.counts.append(count)

    def take() -> bool:
        if more > cta.spare_registers:
            return False
        cta.spare_registers -= more
        return True

    t.signal()
    if not take():
        t.ready = take
