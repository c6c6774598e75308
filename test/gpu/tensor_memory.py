"""Makes sm_100a PTX run on Hopper, by backing tensor memory with global memory.

It runs after tilefit, so the order under test is the one that tilefit chose. It
knows only the 32x32b shape, in which a thread has a lane and a register a column.
ptxas rejects whatever is left.
"""

import re

BLOCKS, COLUMNS, LANES = 4, 512, 128
ADDRESS = r"\[\s*(?P<base>[%\w]+)\s*(?:\+\s*(?P<offset>\d+)\s*)?\]"
REGISTERS = r"\{(?P<registers>[^}]*)\}"
SHAPE = r"\.sync\.aligned\.32x32b\.x\d+\.b32\s*"


def access(match: re.Match[str], template: str) -> str:
    """An address is lane << 16 | column. The array is [block][column][lane]."""
    moves = [
        template.format(register=register.strip(), at=f"[tm_at+{index * LANES * 4}]")
        for index, register in enumerate(match["registers"].split(","))
    ]
    return "\n\t".join(
        [
            "{ .reg .b32 tm_address, tm_index, tm_part; .reg .b64 tm_at;",
            f"add.u32 tm_address, {match['base']}, {match['offset'] or 0};",
            "mov.u32 tm_index, %ctaid.x;",
            "and.b32 tm_part, tm_address, 0xFFFF;",
            f"mad.lo.u32 tm_index, tm_index, {COLUMNS}, tm_part;",
            "shr.u32 tm_part, tm_address, 16;",
            f"mad.lo.u32 tm_index, tm_index, {LANES}, tm_part;",
            "mov.u32 tm_part, %laneid;",
            "add.u32 tm_index, tm_index, tm_part;",
            "mov.u64 tm_at, tensor_memory;",
            "mad.wide.u32 tm_at, tm_index, 4, tm_at;",
            *moves,
            "}",
        ]
    )


def emulate(ptx: str) -> str:
    # The matrix product has no stand-in.
    kernels = re.split(r"(?=^\.visible \.entry)", ptx, flags=re.M)
    ptx = "".join(
        text.partition("\n}\n")[2] if "tcgen05.mma" in text else text
        for text in kernels
    )
    ptx = ptx.replace(".target sm_100a", ".target sm_90a")
    array = f".global .align 4 .b32 tensor_memory[{BLOCKS * COLUMNS * LANES}];"
    ptx = ptx.replace(".address_size 64", f".address_size 64\n{array}")
    ptx = re.sub(
        rf"tcgen05\.ld{SHAPE}{REGISTERS}\s*,\s*{ADDRESS}\s*;",
        lambda match: access(match, "ld.volatile.global.b32 {register}, {at};"),
        ptx,
    )
    ptx = re.sub(
        rf"tcgen05\.st{SHAPE}{ADDRESS}\s*,\s*{REGISTERS}\s*;",
        lambda match: access(match, "st.volatile.global.b32 {at}, {register};"),
        ptx,
    )
    ptx = re.sub(r"tcgen05\.alloc\S*\s*(\[[^]]*\])[^;]*;", r"st.shared.b32 \1, 0;", ptx)
    return re.sub(r"tcgen05\.(wait|fence|dealloc|relinquish)[^;]*;", "", ptx)
