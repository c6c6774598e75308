"""The operations on integers: each one's meaning, its PTX and its LLVM IR.

In the texts, `{0}` is the result and `{1}` on are the operands. An operation with no LLVM IR of
its own reaches LLVM as inline asm; any other may.
"""

from collections.abc import Callable
from dataclasses import dataclass

RANK_SHIFT = 24
# Where the cluster's shared memory lies among generic addresses.
WINDOW = 0x7F12 << 32


def signed(value: int, bits: int = 32) -> int:
    return value - (value >> bits - 1 << bits)


def map_to(address: int, rank: int) -> int:
    return address & ~(0xFF << RANK_SHIFT) | rank % 4 << RANK_SHIFT


def look_up(a: int, b: int, c: int, table: int) -> int:
    rows = [row for row in range(8) if table >> row & 1]
    return sum(
        (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
        for row in rows
    )


def permute(a: int, b: int, selectors: int) -> int:
    result = 0
    for place in range(4):
        selector = selectors >> 4 * place
        byte = (b << 32 | a) >> 8 * (selector & 7) & 0xFF
        result |= ((byte >> 7) * 0xFF if selector & 8 else byte) << 8 * place
    return result


def insert(field: int, base: int, start: int, length: int) -> int:
    mask = (1 << length) - 1 << start
    return base & ~mask | field << start & mask


@dataclass(frozen=True)
class Operation:
    bits: int
    meaning: Callable[..., int]
    ptx: str
    llvm: str = ""


def binary(bits: int, ptx: str, llvm: str, meaning: Callable[..., int]) -> Operation:
    text = f"{{0}} = {llvm} i{bits} {{1}}, {{2}}" if llvm else ""
    return Operation(bits, meaning, f"{ptx} {{0}}, {{1}}, {{2}};", text)


def plain(ptx: str, meaning: Callable[..., int]) -> Operation:
    operands = ", ".join(f"{{{i}}}" for i in range(meaning.__code__.co_argcount + 1))
    return Operation(32, meaning, f"{ptx} {operands};")


def compare(ptx: str, llvm: str, meaning: Callable[..., bool]) -> Operation:
    return Operation(
        32,
        meaning,
        f"{{{{ .reg .pred p; setp.{ptx} p, {{1}}, {{2}}; selp.b32 {{0}}, 1, 0, p; }}}}",
        f"{{0}}.c = icmp {llvm} i32 {{1}}, {{2}}\n{{0}} = zext i1 {{0}}.c to i32",
    )


def divide(a: int, b: int) -> int:
    """Rounds toward zero. The divisor is positive."""
    return abs(signed(a)) // b * (-1 if signed(a) < 0 else 1)


OPERATIONS = {
    "eq": compare("eq.s32", "eq", lambda a, b: a == b),
    "ne": compare("ne.s32", "ne", lambda a, b: a != b),
    "ult": compare("lt.u32", "ult", lambda a, b: a < b),
    "uge": compare("ge.u32", "uge", lambda a, b: a >= b),
    "slt": compare("lt.s32", "slt", lambda a, b: signed(a) < signed(b)),
    "sle": compare("le.s32", "sle", lambda a, b: signed(a) <= signed(b)),
    "sgt": compare("gt.s32", "sgt", lambda a, b: signed(a) > signed(b)),
    "sdiv": binary(32, "div.s32", "sdiv", divide),
    "srem": binary(32, "rem.s32", "srem", lambda a, b: a - divide(a, b) * b),
    "mul64": binary(64, "mul.lo.u64", "mul", lambda a, b: a * b),
    "mulhis": plain("mul.hi.s32", lambda a, b: signed(a) * signed(b) >> 32),
    "add": binary(32, "add.u32", "add", lambda a, b: a + b),
    "sub": binary(32, "sub.s32", "sub", lambda a, b: a - b),
    "mul": binary(32, "mul.lo.s32", "mul", lambda a, b: a * b),
    "and": binary(32, "and.b32", "and", lambda a, b: a & b),
    "or": binary(32, "or.b32", "or", lambda a, b: a | b),
    "xor": binary(32, "xor.b32", "xor", lambda a, b: a ^ b),
    "shl": binary(32, "shl.b32", "shl", lambda a, b: a << b),
    "lshr": binary(32, "shr.u32", "lshr", lambda a, b: a >> b),
    "ashr": binary(32, "shr.s32", "ashr", lambda a, b: signed(a) >> b),
    "udiv": binary(32, "div.u32", "udiv", lambda a, b: a // b),
    "urem": binary(32, "rem.u32", "urem", lambda a, b: a % b),
    "add64": binary(64, "add.u64", "add", lambda a, b: a + b),
    "and64": binary(64, "and.b64", "and", lambda a, b: a & b),
    "xor64": binary(64, "xor.b64", "xor", lambda a, b: a ^ b),
    "umin": plain("min.u32", lambda a, b: min(a, b)),
    "smax": plain("max.s32", lambda a, b: max(signed(a), signed(b))),
    "mulhi": plain("mul.hi.u32", lambda a, b: a * b >> 32),
    "mad": plain("mad.lo.u32", lambda a, b, c: a * b + c),
    "sad": plain("sad.u32", lambda a, b, c: abs(a - b) + c),
    "addsat": plain(
        "add.sat.s32", lambda a, b: max(-(2**31), min(signed(a) + signed(b), 2**31 - 1))
    ),
    "slct": plain("slct.u32.s32", lambda a, b, c: a if signed(c) >= 0 else b),
    "lop3": plain("lop3.b32", look_up),
    "prmt": plain("prmt.b32", permute),
    "bfi": plain("bfi.b32", insert),
    "bfe": plain("bfe.u32", lambda a, start, length: a >> start & (1 << length) - 1),
    "shf": plain("shf.l.wrap.b32", lambda a, b, n: (b << 32 | a) << n % 32 >> 32),
    # Every thread of the model holds the same values.
    "shfl": Operation(
        32,
        lambda a: a,
        "shfl.sync.bfly.b32 {0}, {1}, 1, 31, -1;",
        "{0} = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 {1}, i32 1, i32 31)",
    ),
    "select": Operation(
        32,
        lambda c, a, b: a if c else b,
        "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; selp.b32 {0}, {2}, {3}, p; }}",
        "{0}.c = icmp ne i32 {1}, 0\n{0} = select i1 {0}.c, i32 {2}, i32 {3}",
    ),
    "guarded": Operation(
        32,
        lambda c, a, b: a if c else a + b,
        "{{ .reg .pred p; .reg .b32 t; setp.ne.u32 p, {1}, 0; mov.b32 t, {2};"
        " @!p add.u32 t, t, {3}; mov.b32 {0}, t; }}",
    ),
    "halves": Operation(
        32,
        lambda a, b: b & 0xFFFF0000 | a & 0xFFFF,
        "{{ .reg .b16 l, h; mov.b32 {{l, _}}, {1}; mov.b32 {{_, h}}, {2};"
        " mov.b32 {0}, {{l, h}}; }}",
    ),
    "mapa": Operation(
        32,
        map_to,
        "mapa.shared::cluster.u32 {0}, {1}, {2};",
        "{0}.p = inttoptr i32 {1} to ptr addrspace(3)\n{0}.q = call ptr addrspace(7)"
        " @llvm.nvvm.mapa.shared.cluster(ptr addrspace(3) {0}.p, i32 {2})\n"
        "{0} = ptrtoint ptr addrspace(7) {0}.q to i32",
    ),
    "mapa64": Operation(
        64,
        map_to,
        "mapa.u64 {0}, {1}, {2};",
        "{0}.p = inttoptr i64 {1} to ptr\n"
        "{0}.q = call ptr @llvm.nvvm.mapa(ptr {0}.p, i32 {2})\n"
        "{0} = ptrtoint ptr {0}.q to i64",
    ),
    "widen": Operation(
        64,
        lambda a: WINDOW + a,
        "{{ .reg .b64 t; cvt.u64.u32 t, {1}; cvta.shared::cluster.u64 {0}, t; }}",
        "{0}.p = inttoptr i32 {1} to ptr addrspace(7)\n"
        "{0}.q = addrspacecast ptr addrspace(7) {0}.p to ptr\n"
        "{0} = ptrtoint ptr {0}.q to i64",
    ),
    "narrow": Operation(
        32,
        lambda a: a,
        "{{ .reg .b64 t; cvta.to.shared.u64 t, {1}; cvt.u32.u64 {0}, t; }}",
        "{0}.p = inttoptr i64 {1} to ptr\n"
        "{0}.q = addrspacecast ptr {0}.p to ptr addrspace(3)\n"
        "{0} = ptrtoint ptr addrspace(3) {0}.q to i32",
    ),
    "index": Operation(
        64,
        lambda a, i, size: a + signed(i) * size,
        "mad.wide.s32 {0}, {2}, {3}, {1};",
        "{0}.p = inttoptr i64 {1} to ptr\n"
        "{0}.q = getelementptr [{3} x i8], ptr {0}.p, i32 {2}\n"
        "{0} = ptrtoint ptr {0}.q to i64",
    ),
    "zext": Operation(
        64, lambda a: a, "cvt.u64.u32 {0}, {1};", "{0} = zext i32 {1} to i64"
    ),
    "sext": Operation(64, signed, "cvt.s64.s32 {0}, {1};", "{0} = sext i32 {1} to i64"),
    "byte": Operation(
        8, lambda a: a, "cvt.u8.u32 {0}, {1};", "{0} = trunc i32 {1} to i8"
    ),
    "low": Operation(
        32, lambda a: a, "cvt.u32.u64 {0}, {1};", "{0} = trunc i64 {1} to i32"
    ),
    "high": Operation(
        32,
        lambda a: a >> 32,
        "mov.b64 {{_, {0}}}, {1};",
        "{0}.s = lshr i64 {1}, 32\n{0} = trunc i64 {0}.s to i32",
    ),
    "pack": Operation(
        64,
        lambda a, b: b << 32 | a,
        "mov.b64 {0}, {{{1}, {2}}};",
        "{0}.l = zext i32 {1} to i64\n{0}.h = zext i32 {2} to i64\n"
        "{0}.s = shl i64 {0}.h, 32\n{0} = or i64 {0}.s, {0}.l",
    ),
}
