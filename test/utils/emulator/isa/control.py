"""Branches, calls, exits, and instructions that change no result."""

import numpy as np

from ..errors import Fault, Trap, Unsupported
from ..launch import align_up
from ..memory import STACK_BYTES
from ..state import Frame
from ..strand import Strand
from ..syntax import (
    Function,
    Group,
    Instruction,
    Name,
    Operand,
    Variable,
    elements,
    name_of,
)
from ..values import digest, splat
from .registry import instruction


@instruction(
    "fence membar prefetch prefetchu cp.async.bulk.prefetch griddepcontrol", r".*"
)
@instruction("nanosleep")
def sleep(t: Strand, op: Instruction) -> None:
    t.signal()


@instruction("pmevent", "mask")
@instruction("tcgen05.fence::before_thread_sync tcgen05.fence::after_thread_sync")
def no_effect(t: Strand, op: Instruction) -> None:
    pass


@instruction("createpolicy", r"fractional L2::\w+")
def create_policy(t: Strand, op: Instruction) -> None:
    t.write(op.operands[0], splat(digest(op.mnemonic)))


@instruction("bra", "uni")
def branch(t: Strand, op: Instruction) -> None:
    t.divert(t.active, t.frame, name_of(op.operands[0]).label())


@instruction("brx.idx", "uni")
def branch_by_index(t: Strand, op: Instruction) -> None:
    targets, indices = (
        name_of(op.operands[1]).target_list(),
        t.read(op.operands[0], "u32"),
    )
    for index in np.unique(indices[t.active]):
        if index >= len(targets):
            raise Fault(f"branch index {index} is out of bounds")
        t.divert(t.active & (indices == index), t.frame, targets[index])


@instruction("trap brkpt")
def trap(t: Strand, op: Instruction) -> None:
    raise Trap("the kernel trapped")


@instruction("exit")
def exit_threads(t: Strand, op: Instruction) -> None:
    t.mask = t.mask & ~t.active
    t.warp.live = t.warp.live & ~t.active
    for barrier in (*t.warp.cta.barriers.values(), t.cluster.barrier):
        barrier.update()
    t.signal()


def call_operands(op: Instruction) -> tuple[list[Operand], Operand, list[Operand]]:
    """The results, the callee and the arguments."""
    operands = list(op.operands)
    results = elements(operands.pop(0)) if isinstance(operands[0], Group) else []
    arguments = (
        operands[1].items if operands[1:] and isinstance(operands[1], Group) else []
    )
    return results, operands[0], arguments


def pass_value(
    sender: Strand, source: Operand, receiver: Strand, target: Operand
) -> None:
    memory = sender.memory
    if isinstance(source, Variable):
        rows = memory.load(sender.places(source, "local", source.size, 1), source.size)
    else:
        rows = sender.read(source)[sender.active].view(np.uint8).reshape(-1, 8)
    if isinstance(target, Variable):
        memory.store(
            receiver.places(target, "local", target.size, 1), rows[:, : target.size]
        )
    else:
        padded = np.pad(rows, ((0, 0), (0, 8 - rows.shape[1])))
        receiver.write_active(target, padded.view(np.uint64)[:, 0])


def enter(t: Strand, callee: Function, arguments: list[Operand], call_pc: int) -> None:
    if callee.name in ("__assertfail", "__assert_fail"):
        raise Trap("an assertion failed")
    if not callee.body:
        raise Unsupported(f"'{callee.name}' has no body")
    base = align_up(t.frame.base + t.frame.function.frame_size + 1, 128)
    if base + callee.frame_size > STACK_BYTES:
        raise Fault("stack overflow")
    inside = Strand(t.warp, t.active, Frame(callee, base, t.frame, call_pc), 0)
    for argument, parameter in zip(arguments, callee.parameters, strict=True):
        pass_value(t, argument, inside, parameter)
    t.divert(t.active, inside.frame, 0)


@instruction("call", "uni")
def call(t: Strand, op: Instruction) -> None:
    _, callee, arguments = call_operands(op)
    launch, call_pc = t.cluster.launch, t.pc - 1
    if isinstance(callee, Name) and callee.text not in launch.module.functions:
        raise Unsupported(f"'{callee.text}' is not declared")
    names = {address: name for name, address in launch.function_addresses.items()}
    addresses, callers = t.read(callee), t.active
    for address in np.unique(addresses[callers]).tolist():
        if address not in names:
            raise Fault(f"{address:#x} is not the address of a function")
        t.active = callers & (addresses == address)
        enter(t, launch.module.functions[names[address]], arguments, call_pc)


@instruction("ret", "uni")
def return_to_caller(t: Strand, op: Instruction) -> None:
    frame = t.frame
    if frame.caller is None:
        exit_threads(t, op)
        return
    outside = Strand(t.warp, t.active, frame.caller, frame.call_pc + 1)
    targets = call_operands(frame.caller.function.body[frame.call_pc])[0]
    for result, target in zip(frame.function.results, targets, strict=False):
        pass_value(t, result, outside, target)
    t.divert(t.active, outside.frame, outside.pc)
