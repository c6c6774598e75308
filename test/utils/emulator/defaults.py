"""Launch settings inferred from a kernel, so that most tests need no flags."""

from .floats import is_float
from .syntax import Function, Module, Operand, Register, Variable, elements

SMALL_INTEGER = 3
# About 1.2 as an f32, and two different numbers near 1 as a pair of 16-bit floats.
FLOAT_BITS = 0x3F9D3F33
SMALLEST_BOX = 128


def shape(values: list[int]) -> tuple[int, ...]:
    return (*values, 1, 1)[:3]


def block(kernel: Function) -> tuple[int, ...]:
    directives = kernel.directives
    return shape(directives.get("reqntid") or directives.get("maxntid") or [128])


def cluster(module: Module, kernel: Function) -> tuple[int, ...]:
    """Two CTAs if the module can tell the difference, since a peer needs someone to be."""
    if required := kernel.directives.get("reqnctapercluster"):
        return shape(required)
    aware = any(
        "cluster" in instruction.mnemonic or instruction.has("mapa")
        for instruction in module.instructions
        if not instruction.has("commit")  # Its only shared form is the cluster one.
    )
    return shape([2 if aware and kernel.directives.get("maxclusterrank") != [1] else 1])


def scalar(kernel: Function, parameter: Variable) -> int:
    """A float if the parameter is used as one, else a number that suits a trip count."""
    copies: list[Operand] = [parameter]
    for instruction in kernel.body:
        sources = [
            item for operand in instruction.operands[1:] for item in elements(operand)
        ]
        if any(source in copies for source in sources):
            if instruction.types and is_float(instruction.type):
                return FLOAT_BITS
            if instruction.parts[0] in ("mov", "cvt", "prmt") or instruction.has(
                "param"
            ):
                copies += elements(instruction.operands[0])
    return SMALL_INTEGER


def box(module: Module) -> int:
    """The first constant byte count that an mbarrier is told to expect."""
    constants: dict[Register, Operand] = {}
    for instruction in module.instructions:
        operands = instruction.operands
        if instruction.has("mov") and isinstance(operands[0], Register):
            constants[operands[0]] = operands[1]
        elif instruction.has("expect_tx"):
            count = operands[-1]
            count = (
                constants.get(count, count) if isinstance(count, Register) else count
            )
            if isinstance(count, int) and count > 0:
                return count
    return SMALLEST_BOX
