"""The drain itself: wide loads, then an epilogue that narrows every value."""

from ..tensor_memory import REGISTERS_PER_REPEAT
from .kernel import COLUMNS, Kernel, vector

SHAPES = ["32x32b", *REGISTERS_PER_REPEAT]


def guard(k: Kernel, part: str, holds: str) -> None:
    """Aborts unless the predicate holds, in one of the forms that compilers emit."""
    if k.chance(0.3):
        k.emit(part, f"@!{holds} trap;")
        return
    label = k.new("L")
    k.emit(part, f"@{holds} bra {label};")
    if k.chance(0.4):
        k.emit(part, "trap;")
    else:
        k.emit(part, "{")
        for index, kind in enumerate(["b64", "b64", "b32", "b64", "b64"]):
            k.emit(part, f".param .{kind} a{index};", f"st.param.{kind} [a{index}], 0;")
        k.emit(part, "call.uni __assertfail, (a0, a1, a2, a3, a4);", "}")
    k.emit(part, f"{label}:")


def load_region(k: Kernel, space: str, address: str) -> list[str]:
    values = [k.new() for _ in range(k.values)]
    for at in range(0, k.values, 4):
        registers = vector(values[at : at + 4])
        k.emit("loads", f"ld.{space}.v4.b32 {registers}, [{address}+{4 * at}];")
    return values


def load_tile(k: Kernel) -> list[str]:
    if k.region:
        return load_region(k, *k.region)
    shape, packed = k.random.choice(SHAPES), k.chance(0.3)
    # In every shape but 32x32b, a register of each thread takes up two columns of 16 lanes.
    spread = (1 if shape == "32x32b" else 2) * (2 if packed else 1)
    fitting = [
        w for w in (16, 32, 64, 128) if k.values % w == 0 and w * spread <= COLUMNS
    ]
    width = k.random.choice(fitting[-2:] + fitting)
    span = width * spread
    guards, waits, steps = k.chance(0.25), k.chance(0.2), k.chance(0.3)
    opcode = f"tcgen05.ld.sync.aligned.{shape}.x{width // REGISTERS_PER_REPEAT[shape]}"
    opcode += ".pack::16b.b32" if packed else ".b32"
    split = f", {span // 2}" if shape == "16x32bx2" else ""
    cursor = k.define("loads", "mov.b32", "%lanes") if steps else "%lanes"
    values: list[str] = []
    for index in range(k.values // width):
        half, block = (0, index) if shape == "32x32b" else (index % 2, index // 2)
        offset = half << 20 | block * span % COLUMNS
        if steps:
            k.emit("loads", f"add.u32 {cursor}, %lanes, {offset};")
        if guards:
            limit = k.random.randrange(1 << 23, 1 << 24)
            guard(
                k, "loads", k.define("loads", "setp.lt.u32", f"{cursor}, {limit}", "p")
            )
        registers = [k.new() for _ in range(width)]
        address = cursor if steps else f"{cursor}+{offset}"
        line = f"{opcode} {vector(registers)}, [{address}]{split};"
        if k.chance(0.05):
            k.emit("loads", *(f"mov.b32 {register}, %scale;" for register in registers))
            line = f"@%first {line}"
        k.emit("loads", line)
        if waits:
            k.emit("loads", "tcgen05.wait::ld.sync.aligned;")
        values += registers
    if not waits:
        k.emit("loads", "tcgen05.wait::ld.sync.aligned;")
    return values


def load_biases(k: Kernel, space: str, address: str) -> None:
    """One bias for every two values, all of them loaded before the tile."""
    for offset in range(0, k.values * 2, 16):
        registers = [k.new() for _ in range(4)]
        k.emit(
            "inputs", f"ld.{space}.v4.b32 {vector(registers)}, [{address}+{offset}];"
        )
        k.biases += registers


def diamond(k: Kernel, value: str) -> str:
    result, other, join = k.new(), k.new("L"), k.new("L")
    negative = k.define("convert", "setp.lt.f32", f"{value}, 0f00000000", "p")
    k.emit(
        "convert",
        f"@{negative} bra {other};",
        f"add.rn.f32 {result}, {value}, %scale;",
        f"bra.uni {join};",
        f"{other}:",
        f"mul.rn.f32 {result}, {value}, 0f3E4CCCCD;",
        f"{join}:",
    )
    return result


def scale_pair(k: Kernel, pair: list[str]) -> list[str]:
    both = k.define("convert", "mov.b64", vector(pair), "d")
    scales = k.define("convert", "mov.b64", "{%scale, %scale}", "d")
    product = k.define("convert", "mul.rn.f32x2", f"{both}, {scales}", "d")
    pair = [k.new(), k.new()]
    k.emit("convert", f"mov.b64 {vector(pair)}, {product};")
    return pair


def convert_tile(k: Kernel, values: list[str]) -> list[str]:
    """Returns one word for every two values."""
    target = k.random.choice(["bf16x2", "bf16x2", "f16x2", "e4m3x2", "e5m2x2"])
    style = k.random.choice(
        ["plain", "scale", "pairs", "diamond", "reuse", "predicated", "sum"]
    )
    scratch, negative = [k.new(), k.new()], k.new("p")
    words = []
    for index in range(len(values) // 2):
        pair = values[2 * index : 2 * index + 2]
        if k.biases:
            pair = [
                k.define("convert", "add.rn.f32", f"{v}, {k.biases[index]}")
                for v in pair
            ]
        if style == "scale":
            pair = [
                k.define("convert", "fma.rn.f32", f"{v}, %scale, %scale") for v in pair
            ]
        elif style == "pairs":
            pair = scale_pair(k, pair)
        elif style == "diamond":
            pair[index % 2] = diamond(k, pair[index % 2])
        elif style == "reuse":
            for temporary, value in zip(scratch, pair, strict=True):
                k.emit("convert", f"mul.rn.f32 {temporary}, {value}, %scale;")
            pair = scratch
        elif style == "predicated":
            k.emit("convert", f"setp.lt.f32 {negative}, {pair[0]}, {pair[1]};")
            k.emit("convert", f"@{negative} mul.rn.f32 {pair[0]}, {pair[0]}, %scale;")
        elif style == "sum":
            k.emit("convert", f"add.rn.f32 %sum, %sum, {pair[0]};")
        sources = f"{pair[1]}, {pair[0]}"
        if k.region:
            words.append(k.define("convert", "max.f32", sources))
        elif target.startswith("e"):
            byte_pair = k.define(
                "convert", f"cvt.rn.satfinite.{target}.f32", sources, "h"
            )
            words.append(k.define("convert", "cvt.u32.u16", byte_pair))
        else:
            words.append(k.define("convert", f"cvt.rn.{target}.f32", sources))
    # Both outlive the drain, and the loop around it.
    row = k.row("after", "%extra")
    k.emit("after", f"st.global.v2.b32 [{row}], {{%sum, {k.random.choice(values)}}};")
    return words
