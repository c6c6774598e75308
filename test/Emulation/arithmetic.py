# REQUIRES: numpy, pytest
# RUN: %python -m pytest -q -p no:cacheprovider %s
"""Arithmetic, against results worked out from the ISA and against exact rational rounding."""

import bisect
import math
import struct
from fractions import Fraction

import numpy as np
import pytest
from emulator.floats import FORMATS
from harness import execute, per_thread

WIDEN = "cvt.u32.u16 %r0, %h0"
HIGH = "mov.b64 {_, %r0}, %d0"
TRUTH = "selp.b32 %r0, 1, 0, %p0"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("sub.s32 %r0, 3, 5", 0xFFFFFFFE),
        ("add.cc.u32 %r0, -1, 2; addc.u32 %r0, %r0, 4", 6),
        ("add.cc.u32 %r0, 1, 2; addc.u32 %r0, %r0, 4", 7),
        ("div.s32 %r0, -7, 2", 0xFFFFFFFD),
        ("rem.s32 %r0, -7, 2", 0xFFFFFFFF),
        ("div.u32 %r0, -7, 2", 0x7FFFFFFC),
        ("min.s32 %r0, -1, 1", 0xFFFFFFFF),
        ("min.u32 %r0, -1, 1", 1),
        ("mul.hi.s32 %r0, -2, 3", 0xFFFFFFFF),
        ("mul.hi.u32 %r0, -2, 3", 2),
        (f"mad.wide.s32 %d0, -1, 2, 1; {HIGH}", 0xFFFFFFFF),
        (f"mul.hi.u64 %d0, -1, -1; {HIGH}", 0xFFFFFFFF),
        ("shr.s32 %r0, -8, 40", 0xFFFFFFFF),
        ("shr.u32 %r0, -8, 28", 15),
        ("shl.b32 %r0, 1, 32", 0),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("bfe.s32 %r0, 0xA0, 4, 4", 0xFFFFFFFA),
        ("bfe.u32 %r0, 0xA0, 4, 4", 10),
        ("bfi.b32 %r0, 0x1F, 0xFF00, 8, 4", 0xFF00),
        ("bfi.b32 %r0, 1, 0x400, 24, 8", 0x01000400),
        ("prmt.b32 %r0, 0x33221180, 0x77665544, 0x8415", 0xFF441155),
        ("lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x1A", 0x1A),
        ("clz.b32 %r0, 0x100", 23),
        ("brev.b32 %r0, 6", 0x60000000),
        ("cvt.s32.s8 %r0, 0x80", 0xFFFFFF80),
        ("cvt.sat.u8.s32 %r0, 300", 255),
        ("cvt.rzi.s32.f32 %r0, -2.75", 0xFFFFFFFE),
        ("cvt.rni.s32.f32 %r0, 2.5", 2),
        ("cvt.rzi.s32.f32 %r0, 0f7F800000", 0x7FFFFFFF),
        ("cvt.rn.f32.u32 %r0, 16777219", 0x4B800002),
        ("cvt.rn.bf16x2.f32 %r0, 0f3F808000, 0f3F818000", 0x3F803F82),
        ("cvt.rn.f16x2.f32 %r0, 65520.0, 0f7FC00000", 0x7C007FFF),
        ("cvt.rn.relu.f16x2.f32 %r0, -1.0, 1.0", 0x00003C00),
        (f"cvt.rn.satfinite.e4m3x2.f32 %h0, 1000.0, -1.0; {WIDEN}", 0x7EB8),
        (f"cvt.rn.satfinite.e5m2x2.f32 %h0, 0fFF800000, 1.0; {WIDEN}", 0xFB3C),
        ("cvt.rn.f16x2.e4m3x2 %r0, 0x7E01", 0x5F001800),
        ("cvt.rna.tf32.f32 %r0, 0f3F801000", 0x3F802000),
        ("mul.f32 %r0, 0f00000002, 0.5", 1),
        ("mul.ftz.f32 %r0, 0f80000002, 4.0", 0x80000000),
        ("add.rp.f32 %r0, 1.0, 0f00000001", 0x3F800001),
        ("sub.rm.f32 %r0, 1.0, 1.0", 0x80000000),
        ("add.sat.f32 %r0, 1.0, 1.0", 0x3F800000),
        # Rounding the sum to f64 first would make this a tie, and round it down.
        ("fma.rn.f32 %r0, 0f3F800800, 0f3F800800, 0f00800000", 0x3F801001),
        ("fma.rn.bf16x2 %r0, 0x40004040, 0x40004000, 0x3F803F80", 0x40A040E0),
        ("add.f16x2 %r0, 0x3C000001, 0x3C000001", 0x40000002),
        (f"mov.b64 %d1, {{1.0, 3.0}}; mul.f32x2 %d0, %d1, %d1; {HIGH}", 0x41100000),
        ("max.f32 %r0, 0f7FC00000, -1.0", 0xBF800000),
        ("max.NaN.f32 %r0, 0f7FC00000, -1.0", 0x7FFFFFFF),
        ("min.f32 %r0, 0.0, 0f80000000", 0x80000000),
        ("ex2.approx.f32 %r0, 3.0", 0x41000000),
        (f"setp.ne.f32 %p0, 0f7FC00000, 1.0; {TRUTH}", 0),
        (f"setp.ltu.f32 %p0, 0f7FC00000, 1.0; {TRUTH}", 1),
        (f"setp.lt.s32 %p1|%p0, -1, 0; {TRUTH}", 0),
        (f"mov.pred %p1, -1; setp.lo.and.u32 %p0, 0, -1, !%p1; {TRUTH}", 0),
    ],
)
def test_instruction(code, expected):
    assert per_thread(f"{code};") == [expected] * 32


def values_of(kind):
    """Every finite non-negative value of a format, in the order of its encodings."""
    bias = 2 ** (kind.exponent - 1) - 1
    values = []
    for code in range(kind.largest + 1):
        exponent, fraction = divmod(code, 2**kind.mantissa)
        values.append(
            math.ldexp(
                fraction / 2**kind.mantissa + (exponent > 0), max(exponent, 1) - bias
            )
        )
    return values


@pytest.mark.parametrize("name", ["f16", "bf16", "e4m3", "e5m2"])
def test_rounding_around_every_value(name):
    kind = FORMATS[name]
    table = values_of(kind)
    assert kind.decode(np.arange(len(table), dtype=np.uint64)).tolist() == table
    low, high = np.array(table[:-1]), np.array(table[1:])
    codes, sign = np.arange(len(low)), 1 << (kind.bits - 1)
    for fraction, nearest in [
        (0.25, codes),
        (0.5, codes + codes % 2),
        (0.75, codes + 1),
    ]:
        value = low + (high - low) * fraction
        assert (kind.encode(value, "rn") == nearest).all()
        assert (kind.encode(-value, "rz") == codes + sign).all()
        assert (kind.encode(-value, "rm") == codes + 1 + sign).all()
        assert (kind.encode(value, "rp") == codes + 1).all()


def test_fma_rounds_the_exact_result_once():
    def single(word):
        return struct.unpack("<f", struct.pack("<I", word))[0]

    body = """mad.wide.u32 %d0, %t, 16, %in; ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%d0];
              fma.rn.f32 %r0, %r0, %r1, %r2; st.global.b32 [%mine], %r0;"""
    initial, final = execute(body, threads=512)
    checked = 0
    for inputs, result in zip(
        initial["arg1"].reshape(-1, 4), final["arg0"], strict=False
    ):
        a, b, c = map(single, inputs[:3])
        if abs(a * b + c) < 1e30:
            exact = abs(Fraction(a) * Fraction(b) + Fraction(c))
            above = bisect.bisect_left(range(0x7F800000), exact, key=single)
            best = min(
                above,
                max(above - 1, 0),
                key=lambda w: (abs(Fraction(single(w)) - exact), w % 2),
            )
            assert result & 0x7FFFFFFF == best
            checked += 1
    assert checked > 450


def test_random_data_has_special_values():
    initial, _ = execute("", threads=32)
    words = np.concatenate([initial["arg0"], initial["arg1"], initial["tile@0"]])
    values = words.view(np.float32)
    assert np.isnan(values).any() and np.isinf(values).any()
    assert ((words & 0x7F800000 == 0) & (words & 0x7FFFFF != 0)).any()
