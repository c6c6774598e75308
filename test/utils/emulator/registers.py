"""The registers with which ptxas starts a kernel that has `setmaxnreg`."""

import math

from .syntax import Function, Instruction, Module


def is_syscall(module: Module, op: Instruction) -> bool:
    return module.target.startswith("sm_12") and (
        op.mnemonic.startswith("cp.async.bulk")
        and ".shared::cluster.global" in op.mnemonic
    )


def entry_registers(module: Module, kernel: Function) -> int | None:
    """None if ptxas ignores the instruction: with no bound, or beside a syscall."""
    stated = {name: math.prod(values) for name, values in kernel.directives.items()}
    threads = stated.get("reqntid") or stated.get("maxntid")
    limits = [stated["maxnreg"]] if "maxnreg" in stated else []
    if threads and (blocks := stated.get("minnctapersm")):
        # Each quarter of an SM has 512 registers for a lane of its warps.
        limits.append(512 // math.ceil(math.ceil(threads / 32) * blocks / 4) // 8 * 8)
    code = kernel.body + [
        op
        for each in module.functions.values()
        if not each.is_kernel
        for op in each.body
    ]
    if not limits or any(is_syscall(module, op) for op in code):
        return None
    raised = [
        op.operands[0]
        for op in code
        if op.mnemonic.startswith("setmaxnreg.inc") and isinstance(op.operands[0], int)
    ]
    return math.ceil(min(*limits, max(raised, default=256)) / 8) * 8
