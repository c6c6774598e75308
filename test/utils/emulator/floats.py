"""Floating-point formats. Arithmetic is done in f64 and rounded once, by `Format.encode`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .values import Bits, Reals, ones

TO_INTEGER: dict[str, Callable[[Reals], Reals]] = {
    "rn": np.rint,
    "rz": np.trunc,
    "rm": np.floor,
    "rp": np.ceil,
    "rna": lambda x: np.trunc(x + np.copysign(0.5, x)),
}


@dataclass(frozen=True)
class Format:
    exponent: int
    mantissa: int
    has_infinity: bool = True

    @property
    def bits(self) -> int:
        return 1 + self.exponent + self.mantissa

    @property
    def min_exponent(self) -> int:
        return 2 - (1 << (self.exponent - 1))

    @property
    def largest(self) -> int:
        """The encoding of the largest finite value. The next one is infinity, or else NaN."""
        if self.has_infinity:
            return (ones(self.exponent) << self.mantissa) - 1
        return ones(self.bits - 1) - 1

    def flush(self, code: Bits) -> Bits:
        """Replaces denormals by zeros of the same sign."""
        normal = code & (ones(self.exponent) << self.mantissa)
        return np.where(normal, code, code & (1 << (self.bits - 1)))

    def decode(self, code: Bits) -> Reals:
        if self.bits == 64:
            return code.view(np.float64)
        if self.exponent == 8:
            single = (code << (23 - self.mantissa)).astype(np.uint32)
            return single.view(np.float32).astype(np.float64)
        magnitude = (code & ones(self.bits - 1)).astype(np.int64)
        binade = np.maximum(magnitude >> self.mantissa, 1) - 1
        significand = (magnitude - (binade << self.mantissa)).astype(np.float64)
        value = np.ldexp(significand, binade + self.min_exponent - self.mantissa)
        value[magnitude > self.largest] = np.nan
        if self.has_infinity:
            value[magnitude == self.largest + 1] = np.inf
        signed: Reals = np.where(code >> (self.bits - 1) & 1, -value, value)
        return signed

    def encode(self, value: Reals, rounding: str = "rn", finite: bool = False) -> Bits:
        """Rounds to this format. `finite` is `.satfinite`. Every NaN becomes the canonical one."""
        if self.bits == 64:
            code = value.view(np.uint64)
        elif self.bits == 32 and rounding == "rn" and not finite:
            code = value.astype(np.float32).view(np.uint32).astype(np.uint64)
        else:
            code = self.round(value, rounding, finite)
        return np.where(np.isnan(value), np.uint64(ones(self.bits - 1)), code)

    def round(self, value: Reals, rounding: str, finite: bool) -> Bits:
        negative = np.signbit(value)
        bounded = np.where(np.isfinite(value), value, 2.0**1000)
        tiny = 2.0**self.min_exponent
        exponent = np.frexp(np.maximum(np.abs(bounded), tiny))[1].astype(np.int64) - 1
        units = np.abs(
            TO_INTEGER[rounding](np.ldexp(bounded, self.mantissa - exponent))
        )
        # A significand that rounds up to the next power of two carries into the exponent.
        code = ((exponent - self.min_exponent) << self.mantissa) + units.astype(
            np.int64
        )
        inward = {"rz": True, "rm": ~negative, "rp": negative}.get(rounding, False)
        stays_finite = (np.isfinite(value) & inward) | finite
        code = np.minimum(code, np.where(stays_finite, self.largest, self.largest + 1))
        result: Bits = code.astype(np.uint64) | negative.astype(np.uint64) << (
            self.bits - 1
        )
        return result


FORMATS = {
    "f64": Format(11, 52),
    "f32": Format(8, 23),
    "tf32": Format(8, 10),
    "bf16": Format(8, 7),
    "f16": Format(5, 10),
    "e5m2": Format(5, 2),
    "e4m3": Format(4, 3, has_infinity=False),
}


def is_float(type_name: str) -> bool:
    return type_name.removesuffix("x2") in FORMATS


def format_of(type_name: str) -> Format:
    return FORMATS[type_name.removesuffix("x2")]


def sticky_sum(a: Reals, b: Reals, rounding: str) -> Reals:
    """a + b rounded to odd, so that rounding it to a narrower format is like rounding once."""
    total = (
        -(-a - b) if rounding == "rm" else a + b
    )  # They differ in the sign of an exact zero.
    part = total - a
    error = (a - (total - part)) + (b - part)
    nudge = (np.abs(error) > 0) & (total.view(np.uint64) & 1 == 0)
    return np.where(nudge, np.nextafter(total, error * np.inf), total)
