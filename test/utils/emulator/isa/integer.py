"""Moves, integer arithmetic, logic and bit manipulation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..strand import Strand
from ..syntax import Instruction, Register, elements
from ..values import Bits, Mask, ones
from .registry import instruction

Array = NDArray[Any]
CARRY = Register("carry flag", 1)

ELEMENTWISE: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "neg": np.negative,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "rem": np.fmod,
    "div": lambda a, b: (a - np.fmod(a, b)) // b,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "cnot": np.logical_not,
}
COMPARISONS: dict[str, Callable[[Array, Array], Mask]] = {
    "eq": np.equal,
    "ne": np.not_equal,
    **dict.fromkeys(("lt", "lo"), np.less),
    **dict.fromkeys(("le", "ls"), np.less_equal),
    **dict.fromkeys(("gt", "hi"), np.greater),
    **dict.fromkeys(("ge", "hs"), np.greater_equal),
}
BIT_COUNTS: dict[str, Callable[[int, int], int]] = {
    "popc": lambda value, bits: value.bit_count(),
    "clz": lambda value, bits: bits - value.bit_length(),
    "brev": lambda value, bits: int(f"{value:0{bits}b}"[::-1], 2),
}


def low_bits(count: Bits) -> Bits:
    # NumPy gives 0 for a shift by 64 or more, so this holds for any count.
    return (np.uint64(1) << count) - np.uint64(1)


@instruction("mov")
def move(t: Strand, op: Instruction) -> None:
    value = t.read(op.operands[1], op.type)
    parts = elements(op.operands[0])
    for index, part in enumerate(parts):
        t.write(part, value >> index * op.bits // len(parts))


@instruction(" ".join(ELEMENTWISE))
def elementwise(t: Strand, op: Instruction) -> None:
    sources = [t.extended(source, op.type) for source in op.operands[1:]]
    t.write(op.operands[0], ELEMENTWISE[op.parts[0]](*sources))


@instruction("add.cc.u32 addc.u32 addc.cc.u32")
def add_with_carry(t: Strand, op: Instruction) -> None:
    total = t.read(op.operands[1], "u32") + t.read(op.operands[2], "u32")
    if op.has("addc"):
        total = total + t.read(CARRY)
    t.write(op.operands[0], total)
    if op.has("cc"):
        t.write(CARRY, total >> 32)


@instruction("mul mad", "lo hi wide")
def multiply(t: Strand, op: Instruction) -> None:
    a, b = (t.extended(source, op.type) for source in op.operands[1:3])
    if op.has("hi"):
        exact = zip(a.tolist(), b.tolist(), strict=True)
        result = np.array(
            [x * y >> op.bits & ones(64) for x, y in exact], dtype=np.uint64
        )
    else:
        result = (a * b).astype(np.uint64)
    if op.has("mad"):
        result = result + t.read(op.operands[3])
    t.write(op.operands[0], result)


@instruction("shl shr")
def shift(t: Strand, op: Instruction) -> None:
    value = t.extended(op.operands[1], op.type)
    count = np.minimum(t.read(op.operands[2], "u32"), 64).astype(value.dtype)
    t.write(op.operands[0], value << count if op.has("shl") else value >> count)


@instruction("shf", "l r wrap clamp")
def funnel_shift(t: Strand, op: Instruction) -> None:
    low, high, count = (t.read(source, "b32") for source in op.operands[1:])
    count = count & 31 if op.has("wrap") else np.minimum(count, 32)
    both = high << 32 | low
    t.write(op.operands[0], both << count >> 32 if op.has("l") else both >> count)


@instruction("bfe")
def extract_field(t: Strand, op: Instruction) -> None:
    value = t.extended(op.operands[1], op.type)
    start, length = (t.read(source, "b8") for source in op.operands[2:])
    field = (value >> start.astype(value.dtype)).astype(np.uint64) & low_bits(length)
    if op.type[0] == "s":
        field = np.where(field >> (length - 1) & 1, field | ~low_bits(length), field)
    t.write(op.operands[0], field)


@instruction("bfi")
def insert_field(t: Strand, op: Instruction) -> None:
    field, base = (t.read(source, op.type) for source in op.operands[1:3])
    start, length = (t.read(source, "b8") for source in op.operands[3:])
    mask = low_bits(length) << start
    t.write(op.operands[0], base & ~mask | field << start & mask)


@instruction(" ".join(BIT_COUNTS))
def count_bits(t: Strand, op: Instruction) -> None:
    count = BIT_COUNTS[op.parts[0]]
    values = t.read(op.operands[1], op.type).tolist()
    t.write(
        op.operands[0], np.array([count(value, op.bits) for value in values], np.uint64)
    )


@instruction("prmt")
def permute(t: Strand, op: Instruction) -> None:
    low, high, selector = (t.read(source, "b32") for source in op.operands[1:])
    result = np.zeros(32, dtype=np.uint64)
    for index in range(4):
        nibble = selector >> 4 * index
        byte = (high << 32 | low) >> (nibble & 7) * 8 & 0xFF
        result |= np.where(nibble & 8, (byte >> 7) * 0xFF, byte) << 8 * index
    t.write(op.operands[0], result)


@instruction("lop3")
def lookup(t: Strand, op: Instruction) -> None:
    a, b, c = (t.read(source, "b32") for source in op.operands[1:4])
    table = t.uniform(op.operands[4])
    result = np.zeros(32, dtype=np.uint64)
    for row in range(8):
        if table >> row & 1:
            result |= (
                (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
            )
    t.write(op.operands[0], result)


@instruction("selp")
def select(t: Strand, op: Instruction) -> None:
    a, b = (t.read(source, op.type) for source in op.operands[1:3])
    t.write(op.operands[0], np.where(t.test(op.operands[3]), a, b))


def write_predicates(t: Strand, op: Instruction, first: Mask, second: Mask) -> None:
    results: list[Array] = [first, second]
    if combine := op.pick("and", "or", "xor"):
        results = [
            ELEMENTWISE[combine](result, t.test(op.operands[3])) for result in results
        ]
    for target, result in zip(elements(op.operands[0]), results, strict=False):
        t.write(target, result)


@instruction("setp", " ".join(COMPARISONS) + " and or xor")
def compare(t: Strand, op: Instruction) -> None:
    a, b = (t.extended(source, op.type) for source in op.operands[1:3])
    result = COMPARISONS[op.pick(*COMPARISONS)](a, b)
    write_predicates(t, op, result, ~result)
