"""PTX of any size, with copies to localize and drains to reschedule."""

from collections.abc import Iterator

HEADER = """.version 8.8
.target sm_100a
.address_size 64
.extern .shared .align 1024 .b8 tile[];
"""


def _registers(prefix: str, first: int, count: int) -> str:
    return ", ".join(f"%{prefix}{i}" for i in range(first, first + count))


def _stages(blocks: int, exits: bool) -> Iterator[str]:
    """Copies whose destination passes through a branch each."""
    yield "mov.u32 %at, tile;"
    for i in range(blocks):
        yield f"setp.eq.u32 %p, %tid_x, {i};"
        yield "@%p bra done;" if exits else f"@%p bra stage{i};"
        yield "xor.b32 %at, %at, 512;"
        yield f"stage{i}:"
        yield (
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
            " [%at], [%out], 512, [tile+1024];"
        )


def _drain(columns: int, held: bool) -> Iterator[str]:
    for first in range(0, columns, 64):
        loaded = _registers("f", first, 64)
        yield f"tcgen05.ld.sync.aligned.32x32b.x64.b32 {{{loaded}}}, [%tmem+{first}];"
    yield "tcgen05.wait::ld.sync.aligned;"
    if held:
        yield "mbarrier.arrive.shared.b64 _, [tile];"
        yield "wait: mbarrier.try_wait.parity.shared.b64 %p, [tile+8], 0;"
        yield "@!%p bra wait;"
    for i in range(columns // 2):
        yield f"cvt.rn.bf16x2.f32 %h{i}, %f{2 * i + 1}, %f{2 * i};"
    if held:
        for i in range(columns // 2):
            yield f"fma.rn.bf16x2 %h{i}, %h{i}, %tid_x, %tid_x;"
    for i in range(0, columns // 2, 4):
        yield f"st.global.v4.b32 [%row+{4 * i}], {{{_registers('h', i, 4)}}};"


def module(
    kernels: int = 1,
    blocks: int = 4,
    columns: int = 512,
    held: bool = False,
    exits: bool = False,
) -> str:
    """A held drain releases tensor memory before it stores anything.

    With `exits`, each branch leaves the kernel instead of skipping one instruction.
    """
    body = "\n  ".join(
        [
            f".reg .b32 %f<{columns}>, %h<{columns}>, %tid_x, %at, %tmem;",
            ".reg .b64 %out, %row;",
            ".reg .pred %p;",
            "ld.param.u64 %out, [out];",
            "ld.param.u32 %tmem, [tmem];",
            "mov.u32 %tid_x, %tid.x;",
            f"mad.wide.u32 %row, %tid_x, {2 * columns}, %out;",
            *_stages(blocks, exits),
            *_drain(columns, held),
            *(["done: ret;"] if exits else []),
        ]
    )
    return HEADER + "".join(
        f".visible .entry k{i}(.param .u64 out, .param .u32 tmem) .reqntid 128\n"
        f"{{\n  {body}\n}}\n"
        for i in range(kernels)
    )
