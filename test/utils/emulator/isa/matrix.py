"""Warp-wide matrix loads and stores, and a stand-in for warp-wide multiplication."""

import numpy as np

from ..strand import Strand
from ..syntax import Instruction, Operand, elements
from ..values import LANES, Bits, Bytes, Ints, digest
from .registry import instruction

MATRIX = "sync aligned m8n8 x1 x2 x4 trans shared shared::cta"
SHAPE = r"m(\d+)n(\d+)k(\d+)"
WMMA = f"a b c d sync aligned row col {SHAPE} global shared shared::cta"


def matrix_places(t: Strand, op: Instruction, address: Operand, count: int) -> Ints:
    """The place of each 16-bit element, as [matrix, thread, half]."""
    # Only the first lanes supply a row each.
    suppliers = Strand(t.warp, np.less(LANES, 8 * count), t.frame, t.pc)
    rows = t.shared_places(suppliers.shared_addresses(address, op.space), 16)
    grid = rows.reshape(count, 8, 1) + 2 * np.arange(8)
    return (grid.transpose(0, 2, 1) if op.has("trans") else grid).reshape(-1)


def write_fragment(t: Strand, registers: list[Operand], data: Bytes) -> None:
    """`data` is ordered by register, then by thread."""
    rows = data.reshape(len(registers), -1)
    for register, row in zip(
        registers, rows.view(f"<u{rows.shape[1] // 32}"), strict=True
    ):
        t.write(register, row)


def read_fragment(t: Strand, registers: list[Operand], type_name: str = "b32") -> Bytes:
    values = np.array([t.read(register, type_name) for register in registers])
    return values.astype("<u8" if type_name == "f64" else "<u4").view(np.uint8)


@instruction("ldmatrix", MATRIX, together="all")
def load_matrix(t: Strand, op: Instruction) -> None:
    registers = elements(op.operands[0])
    places = matrix_places(t, op, op.operands[1], len(registers))
    write_fragment(t, registers, t.memory.load(places, 2))


@instruction("stmatrix", MATRIX, together="all")
def store_matrix(t: Strand, op: Instruction) -> None:
    registers = elements(op.operands[1])
    places = matrix_places(t, op, op.operands[0], len(registers))
    t.memory.store(places, read_fragment(t, registers).reshape(-1, 2))


def fragment_places(
    t: Strand, op: Instruction, address: Operand, registers: int
) -> Ints:
    """The place of each element. They are dealt out in row-major order, repeating if need be."""
    m, n, k = map(int, op.match(SHAPE).groups())
    rows, columns = {"a": (m, k), "b": (k, n)}.get(op.pick("a", "b"), (m, n))
    size = op.bits // 8
    row, column = np.divmod(
        np.arange(registers * 32 * max(4 // size, 1)) % (rows * columns), columns
    )
    major, minor, stride = (
        (row, column, columns) if op.has("row") else (column, row, rows)
    )
    if len(op.operands) > 2:
        stride = t.uniform(op.operands[2])
    t.uniform(address, "b64")
    addresses = t.addresses(address, op.space)[0] + (major * stride + minor) * size
    return t.translate(addresses, np.zeros_like(addresses), op.space, size)


@instruction("wmma.load", WMMA, together="all")
def load_fragment(t: Strand, op: Instruction) -> None:
    registers = elements(op.operands[0])
    places = fragment_places(t, op, op.operands[1], len(registers))
    write_fragment(t, registers, t.memory.load(places, op.bits // 8))


@instruction("wmma.store", WMMA, together="all")
def store_fragment(t: Strand, op: Instruction) -> None:
    registers = elements(op.operands[1])
    data = read_fragment(t, registers, "f64" if op.type == "f64" else "b32")
    places = fragment_places(t, op, op.operands[0], len(registers))
    t.memory.store(places, data.reshape(len(places), -1))


@instruction(
    "wgmma.fence wgmma.commit_group wgmma.wait_group", "sync aligned", together="all"
)
def order_multiplications(t: Strand, op: Instruction) -> None:
    pass


@instruction(
    "mma wmma.mma wgmma.mma_async", f"sync aligned row col e4m3 e5m2 {SHAPE}", "all"
)
def multiply(t: Strand, op: Instruction) -> None:
    """Not a product: the result is data drawn from every input register."""
    registers = elements(op.operands[0])
    sources = op.operands[1:]
    if op.has("wgmma") and t.uniform(op.operands[3]):
        sources = op.operands
    inputs: Bits = np.array(
        [t.read(item) for source in sources for item in elements(source)]
    )
    key = digest(op.mnemonic, inputs.tobytes())
    write_fragment(t, registers, t.cluster.launch.random(len(registers) * 128, key))
