"""Loads, stores, atomics and address conversions."""

from collections.abc import Callable

import numpy as np

from ..errors import Fault, Unsupported
from ..floats import format_of, is_float, sticky_sum
from ..memory import RANK_SHIFT, WINDOWS
from ..strand import Strand
from ..syntax import Instruction, Variable, elements
from ..values import Bits, ones, sign_extend
from .registry import CACHING, ORDERING, SHARED, SPACES, instruction

ACCESS = f"{SPACES} {ORDERING} {CACHING} v2 v4 v8"
STRONG = ("volatile", "relaxed", "acquire", "release")
ATOMICS: dict[str, Callable[[int, int, int], int]] = {
    "add": lambda old, a, b: old + a,
    "and": lambda old, a, b: old & a,
    "or": lambda old, a, b: old | a,
    "xor": lambda old, a, b: old ^ a,
    "min": lambda old, a, b: min(old, a),
    "max": lambda old, a, b: max(old, a),
    "exch": lambda old, a, b: a,
    "cas": lambda old, a, b: b if old == a else old,
    "inc": lambda old, a, b: 0 if old >= a else old + 1,
    "dec": lambda old, a, b: a if old == 0 or old > a else old - 1,
}


@instruction("ld ldu", ACCESS)
def load(t: Strand, op: Instruction) -> None:
    targets = elements(op.operands[0])
    size = op.bits // 8 * len(targets)
    rows = t.memory.load(t.places(op.operands[1], op.space, size), size)
    columns = rows.view(f"<{'i' if op.type[0] == 's' else 'u'}{op.bits // 8}").T
    for target, column in zip(targets, columns, strict=True):
        t.write_active(target, column)
    if op.pick(*STRONG):
        t.poll(op, rows.tobytes())


@instruction("st", ACCESS)
def store(t: Strand, op: Instruction) -> None:
    values = np.stack(
        [t.read(each, op.type)[t.active] for each in elements(op.operands[1])], 1
    )
    rows = values.astype(f"<u{op.bits // 8}").view(np.uint8)
    t.memory.store(t.places(op.operands[0], op.space, rows.shape[1]), rows)
    if op.pick(*STRONG):
        t.signal()


@instruction("st.bulk", "weak shared::cta")
def zero_fill(t: Strand, op: Instruction) -> None:
    addresses = t.shared_addresses(op.operands[0], op.space)
    for address, size in zip(
        addresses, t.read(op.operands[1])[t.active].tolist(), strict=True
    ):
        if size % 8:
            raise Fault(f"size {size} is misaligned: a multiple of 8 is needed")
        place = t.shared_places(np.array([address]), size, 8)[0]
        t.memory.store_block(place, np.zeros(size, dtype=np.uint8))


def float_sum(op: Instruction, a: int, b: int) -> int:
    if not op.has("add") or op.type.endswith("x2"):
        raise Unsupported("of floating-point atomics, only scalar addition is emulated")
    kind = format_of(op.type)
    x, y = kind.decode(np.array([[a], [b]], dtype=np.uint64))
    return int(kind.encode(x + y if op.type == "f64" else sticky_sum(x, y, "rn"))[0])


@instruction("atom red", f"{SHARED} global {ORDERING} {' '.join(ATOMICS)} noftz")
def atomic(t: Strand, op: Instruction) -> None:
    address, *sources = op.operands[op.has("atom") :]
    size, update = op.bits // 8, ATOMICS[op.pick(*ATOMICS)]
    first, last = (t.extended(sources[i], op.type)[t.active].tolist() for i in (0, -1))
    olds = []
    for place, a, b in zip(t.places(address, op.space, size), first, last, strict=True):
        code: Bits = (
            t.memory.data[place : place + size].view(f"<u{size}").astype(np.uint64)
        )
        old = int((sign_extend(code, op.bits) if op.type[0] == "s" else code)[0])
        new = float_sum(op, old, a) if is_float(op.type) else update(old, a, b)
        olds.append(code[0])
        if new != old:
            t.memory.store_block(
                place, np.array([new & ones(64)], np.uint64).view(np.uint8)[:size]
            )
            t.signal()
    if op.has("atom"):
        t.write_active(op.operands[0], np.array(olds))
        t.poll(op, np.array(olds).tobytes())


@instruction("cvta", f"to {SPACES}")
def convert_address(t: Strand, op: Instruction) -> None:
    source, kind = op.operands[1], op.space.split("::")[0]
    address = t.read(source, op.type)
    if isinstance(source, Variable) and source.frame_offset is not None:
        kind = "local"
    if kind in WINDOWS:
        address = address & ones(32) | (0 if op.has("to") else WINDOWS[kind])
    t.write(op.operands[0], address)


@instruction("isspacep", SPACES)
def is_in_space(t: Strand, op: Instruction) -> None:
    address, kind = t.read(op.operands[1]), op.space.split("::")[0]
    if kind in WINDOWS:
        inside = address >> 32 == WINDOWS[kind] >> 32
    else:
        inside = address < min(WINDOWS.values())
    if op.space in ("shared", "shared::cta"):
        inside &= address >> RANK_SHIFT & 0xFF == t.warp.cta.rank
    t.write(op.operands[0], inside)


@instruction("mapa", "shared::cluster")
def map_to_rank(t: Strand, op: Instruction) -> None:
    rank = t.read(op.operands[2], "u32") % t.cluster.launch.ctas
    others = t.read(op.operands[1], op.type) & (ones(64) ^ 0xFF << RANK_SHIFT)
    t.write(op.operands[0], others | rank << RANK_SHIFT)


@instruction("getctarank", "shared::cluster")
def rank_of(t: Strand, op: Instruction) -> None:
    t.write(op.operands[0], t.read(op.operands[1], op.type) >> RANK_SHIFT & 0xFF)
