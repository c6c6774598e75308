"""Triton kernels that load and store through TMA."""

import triton
import triton.language as tl


@triton.jit
def linear(x, w, y, bias, depth, FUSED: tl.constexpr):
    """y = x @ w.T, or with FUSED, sigmoid(x @ w.T + bias)."""
    rows: tl.constexpr = y.block_shape[0]
    columns: tl.constexpr = y.block_shape[1]
    step: tl.constexpr = x.block_shape[1]
    top, left = tl.program_id(0) * rows, tl.program_id(1) * columns
    total = tl.zeros((rows, columns), tl.float32)
    for at in range(0, depth, step):
        total = tl.dot(x.load([top, at]), w.load([left, at]).T, total)
    if FUSED:
        if bias is not None:
            total += tl.load(bias + left + tl.arange(0, columns))[None, :]
        total = tl.sigmoid(total)
    y.store([top, left], total.to(y.dtype))


@triton.jit
def softmax(x, y, height, WIDTH: tl.constexpr):
    """Of each row, with descriptors that are made on the device."""
    source = tl.make_tensor_descriptor(x, [height, WIDTH], [WIDTH, 1], [16, WIDTH])
    target = tl.make_tensor_descriptor(y, [height, WIDTH], [WIDTH, 1], [16, WIDTH])
    top = tl.program_id(0) * 16
    tile = source.load([top, 0]).to(tl.float32)
    tile = tl.exp(tile - tl.max(tile, 1)[:, None])
    target.store([top, 0], (tile / tl.sum(tile, 1)[:, None]).to(target.dtype))


@triton.jit
def total(x, ASM: tl.constexpr, LARGE: tl.constexpr):
    """A sum, which takes a few bytes of shared memory, or with LARGE 64 KiB."""
    at = tl.arange(0, 128)
    if LARGE:
        rows = x + at[:, None] * 128 + at[None, :]
        tile = tl.load(rows).to(tl.float16)
        other = tl.load(rows + 128 * 128).to(tl.float16)
        tl.store(rows, tl.dot(tile, other))
    tl.store(x, tl.sum(tl.load(x + at)))
    if ASM != "":
        tl.inline_asm_elementwise(ASM, "=r", [], tl.int32, is_pure=False, pack=1)


@triton.jit
def moments(x, y, scales, sums, rows, WIDTH: tl.constexpr):
    """Two sums over rows, which lie idle while each row is reduced, and so spill."""
    at = tl.arange(0, WIDTH)
    scale = tl.load(scales + at).to(tl.float32)
    first, second = tl.zeros((WIDTH,), tl.float32), tl.zeros((WIDTH,), tl.float32)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        a = tl.load(x + row * WIDTH + at).to(tl.float32)
        b = tl.load(y + row * WIDTH + at).to(tl.float32)
        scaled = scale * b
        rest = scaled - a * tl.sum(a * scaled) / WIDTH - tl.sum(scaled) / WIDTH
        tl.store(y + row * WIDTH + at, rest.to(y.dtype.element_ty))
        first += b
        second += a * b
    tl.store(sums + tl.program_id(0) * 2 * WIDTH + at, first)
    tl.store(sums + tl.program_id(0) * 2 * WIDTH + WIDTH + at, second)
