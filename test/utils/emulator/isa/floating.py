"""Floating-point arithmetic. Approximate instructions give the correctly rounded result."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from ..errors import Unsupported
from ..floats import format_of, sticky_sum
from ..strand import Strand
from ..syntax import Instruction, Operand
from ..values import Bits, Reals, ones
from .integer import COMPARISONS, write_predicates
from .registry import instruction

ROUNDINGS = ("rn", "rz", "rm", "rp")
FUNCTIONS: dict[str, Callable[..., Reals]] = {
    "mul": np.multiply,
    "div": np.divide,
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "neg": np.negative,
    "abs": np.abs,
}


def unpack(t: Strand, operand: Operand, type_name: str, flush: bool) -> Reals:
    """One row for each element of the type, the low one first."""
    kind, code = format_of(type_name), t.read(operand, type_name)
    if type_name.endswith("x2"):
        code = np.array([code & ones(kind.bits), code >> kind.bits])
    else:
        code = code[None]
    return kind.decode(kind.flush(code) if flush else code)


def pack(
    op: Instruction, type_name: str, value: Reals, rounding: str, flush: bool
) -> Bits:
    kind = format_of(type_name)
    if op.has("sat"):
        value = np.where(value > 0, np.minimum(value, 1), 0)
    if op.has("relu"):
        value = np.where(value <= 0, 0, value)
    code = kind.encode(value, rounding, op.has("satfinite"))
    code = kind.flush(code) if flush else code
    packed: Bits = code[0] if len(code) == 1 else code[0] | code[1] << kind.bits
    return packed


def sources_of(t: Strand, op: Instruction, count: int = 3) -> list[Reals]:
    return [
        unpack(t, source, op.type, op.has("ftz"))
        for source in op.operands[1 : count + 1]
    ]


def exact_fma(a: float, b: float, c: float) -> float:
    plain = a * b + c
    if not np.isfinite(plain) or a * b == 0:
        return plain
    return float(Fraction(a) * Fraction(b) + Fraction(c))


@instruction(
    " ".join(FUNCTIONS) + " add sub fma mad",
    "rn rz rm rp ftz sat relu approx full",
    floating=True,
)
def arithmetic(t: Strand, op: Instruction) -> None:
    name, sources = op.parts[0], sources_of(t, op)
    rounding = op.pick(*ROUNDINGS, default="rn")
    if op.type == "f64" and rounding != "rn":
        raise Unsupported("directed rounding of f64 is not emulated")
    if name in FUNCTIONS:
        result = FUNCTIONS[name](*sources)
    elif op.type == "f64" and len(sources) == 3:
        result = np.vectorize(exact_fma)(*sources)
    else:
        a = sources[0] * sources[1] if len(sources) == 3 else sources[0]
        b = -sources[-1] if name == "sub" else sources[-1]
        result = a + b if op.type == "f64" else sticky_sum(a, b, rounding)
    t.write(op.operands[0], pack(op, op.type, result, rounding, op.has("ftz")))


@instruction("min max", "ftz NaN", floating=True)
def extremum(t: Strand, op: Instruction) -> None:
    result, *others = sources_of(t, op)
    for other in others:
        less = (other < result) | ((other == result) & np.signbit(other))
        unordered = np.isnan(result) | np.isnan(other)
        fallback = np.nan if op.has("NaN") else np.fmin(result, other)
        result = np.where(
            unordered, fallback, np.where(less == op.has("min"), other, result)
        )
    t.write(op.operands[0], pack(op, op.type, result, "rn", flush=False))


@instruction("copysign", floating=True)
def copy_sign(t: Strand, op: Instruction) -> None:
    sign, magnitude = (t.read(source, op.type) for source in op.operands[1:])
    t.write(op.operands[0], sign & 1 << op.bits - 1 | magnitude & ones(op.bits - 1))


@instruction("setp", "(eq|ne|lt|le|gt|ge)u? num nan and or xor ftz", floating=True)
def compare(t: Strand, op: Instruction) -> None:
    a, b = sources_of(t, op, 2)
    unordered = np.isnan(a) | np.isnan(b)
    if op.pick("num", "nan"):
        result = unordered if op.has("nan") else ~unordered
    else:
        relation = op.match("(eq|ne|lt|le|gt|ge)(u?)")
        result = np.where(unordered, bool(relation[2]), COMPARISONS[relation[1]](a, b))
    write_predicates(t, op, result[0], result[1] if len(result) == 2 else ~result[0])
