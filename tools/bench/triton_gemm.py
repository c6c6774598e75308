"""Compiles Triton GEMMs with fused epilogues to PTX, with no GPU.

usage: python triton_gemm.py FOLDER
"""

# Triton reads the annotations of a kernel, and allows only its own there.
# mypy: ignore-errors

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

# Rows, columns, the activation, and whether TMA stores the result.
VARIANTS = [
    (128, 256, "sigmoid", False),
    (128, 256, "sigmoid", True),
    (128, 256, "gelu", True),
    (256, 256, "none", False),
    (256, 256, "none", True),
    (256, 256, "sigmoid", True),
    (256, 256, "gelu", True),
]


@triton.jit
def gemm(
    a,
    b,
    c,
    c_ptr,
    bias,
    m,
    n,
    k,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    ACTIVATION: tl.constexpr,
    BY_TMA: tl.constexpr,
):
    top, left = tl.program_id(0) * ROWS, tl.program_id(1) * COLUMNS
    tile = tl.zeros((ROWS, COLUMNS), tl.float32)
    for depth in range(0, k, 64):
        tile = tl.dot(a.load([top, depth]), b.load([left, depth]).T, tile)
    columns = left + tl.arange(0, COLUMNS)
    if ACTIVATION != "none":
        tile += tl.load(bias + columns).to(tl.float32)[None, :]
    if ACTIVATION == "sigmoid":
        tile = tl.sigmoid(tile)
    if ACTIVATION == "gelu":
        tile *= 0.5 + 0.5 * tl.erf(tile * 0.5**0.5)
    if BY_TMA:
        c.store([top, left], tile.to(tl.bfloat16))
    else:
        rows = top + tl.arange(0, ROWS)[:, None]
        inside = (rows < m) & (columns[None, :] < n)
        tl.store(c_ptr + rows * n + columns[None, :], tile.to(tl.bfloat16), inside)


def main() -> None:
    for rows, columns, activation, by_tma in VARIANTS:
        constants = dict(
            ROWS=rows, COLUMNS=columns, ACTIVATION=activation, BY_TMA=by_tma
        )
        blocks = dict(a=(rows, 64), b=(columns, 64), c=(rows, columns))
        signature = {
            name: f"tensordesc<bf16[{r}, {c}]>" for name, (r, c) in blocks.items()
        }
        signature |= dict(c_ptr="*bf16", bias="*bf16", m="i32", n="i32", k="i32")
        aligned = {(i,): [["tt.divisibility", 16]] for i in range(3, len(signature))}
        signature |= dict.fromkeys(constants, "constexpr")
        kernel = triton.compile(
            ASTSource(gemm, signature, constants, aligned),
            target=GPUTarget("cuda", 100, 32),
            options=dict(num_warps=4, num_stages=3),
        )
        name = f"{rows}x{columns}_{activation}_{'tma' if by_tma else 'pointers'}.ptx"
        (Path(sys.argv[1]) / name).write_text(kernel.asm["ptx"])


if __name__ == "__main__":
    main()
