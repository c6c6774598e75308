# REQUIRES: numpy, pytest
# RUN: %python -m pytest -q -p no:cacheprovider %s
"""Tensor memory layouts, against the shape and stride form in which CuTe states them."""

import pytest
from harness import ALLOCATE, execute

# For two repeats: the columns in a lane, then (extent, stride in cells) for each digit of the
# thread's number and of the register's. Cells are numbered lane by lane.
LAYOUTS = {
    "32x32b": (2, [(32, 2)], [(2, 1)]),
    "16x32bx2": (4, [(16, 4), (2, 2)], [(2, 1)]),
    "16x64b": (4, [(2, 32), (2, 1), (8, 4)], [(2, 2)]),
    "16x128b": (8, [(4, 1), (8, 8)], [(2, 64), (2, 4)]),
    "16x256b": (16, [(4, 2), (8, 16)], [(2, 1), (2, 128), (2, 8)]),
}
# Every cell of the first 32 columns gets lane << 8 | column, and all ones in its high half.
LABEL_CELLS = "mad.lo.u32 %r30, %t, 256, 0xFFFF0000;" + "".join(
    f"or.b32 %r29, %r30, {c}; tcgen05.st.sync.aligned.32x32b.x1.b32 [%r31+{c}], {{%r29}};"
    for c in range(32)
)


def evaluate(digits, index):
    total = 0
    for extent, stride in digits:
        index, digit = divmod(index, extent)
        total += digit * stride
    return total


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("shape", LAYOUTS)
def test_load_layout(shape, packed):
    width, threads, registers = LAYOUTS[shape]
    count, first_lane = 2 ** len(registers), 0 if shape == "32x32b" else 16
    names = ", ".join(f"%r{i}" for i in range(count))
    split = f", {4 if packed else 2}" if shape == "16x32bx2" else ""
    body = f"""{ALLOCATE} {LABEL_CELLS}
      and.b32 %r30, %t, 32; mad.lo.u32 %r30, %r30, 65536, %r31;
      tcgen05.ld.sync.aligned.{shape}.x2{".pack::16b" * packed}.b32 {{{names}}},
          [%r30+{first_lane << 16}]{split};"""
    body += "".join(f"st.global.b32 [%mine+{256 * i}], %r{i};" for i in range(count))
    results = execute(body, threads=64)[1]["arg0"]
    for register in range(count):
        for thread in range(64):
            cell = evaluate(threads, thread % 32) + evaluate(registers, register)
            lane, column = divmod(cell, width)
            label = (thread // 32 * 32 + first_lane + lane) << 8
            low, high = (
                (label + 2 * column, label + 2 * column + 1)
                if packed
                else (label + column, 0xFFFF)
            )
            assert results[64 * register + thread] == high << 16 | low


def test_unpacking_store_spreads_over_two_columns():
    body = f"""{ALLOCATE}
      tcgen05.st.sync.aligned.32x32b.x1.unpack::16b.b32 [%r31], {{0x12345678}};
      tcgen05.ld.sync.aligned.32x32b.x2.b32 {{%r0, %r1}}, [%r31];
      st.global.v2.b32 [%out], {{%r0, %r1}};"""
    assert (execute(body)[1]["arg0"][:2] & 0xFFFF).tolist() == [0x5678, 0x1234]
