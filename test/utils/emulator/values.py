"""Values across the lanes of a warp, and the seeded data that fills memory."""

import hashlib
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A register holds one zero-extended value per lane. Such arrays are never changed in place.
# Their type is uint64, but NumPy's stubs lose that in arithmetic with Python integers.
Bits = NDArray[Any]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Reals = NDArray[np.float64]
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint32]

LANES = np.arange(32, dtype=np.int64)

SPECIAL_WORDS = np.array(
    [
        *(0x7FC00000, 0xFFA12345, 0x7FC17FC1),  # NaNs
        *(
            0x7F800000,
            0xFF800000,
            0x3F807F80,
            0x7C00FC00,
        ),  # infinities of f32, bf16 and f16
        *(0x00000001, 0x807FFFFF, 0x00400040),  # denormals
        *(
            0x00000000,
            0x80000000,
            0x7F7FFFFF,
            0x477FF000,
        ),  # zeros, and overflow on narrowing
        *(0x3F808000, 0x3F818000, 0x3F801000),  # ties of bf16 and f16
    ],
    dtype=np.uint32,
)


def ones(bits: int) -> int:
    return (1 << min(bits, 64)) - 1


@cache
def splat(value: int) -> Bits:
    return np.full(32, value & ones(64), dtype=np.uint64)


def sign_extend(value: Bits, bits: int) -> Ints:
    return (value << (64 - bits)).view(np.int64) >> (64 - bits)


def lanes_of(bitmask: int) -> Mask:
    return ((bitmask & ones(32)) >> LANES & 1).astype(np.bool_)


def bitmask_of(mask: Mask) -> int:
    return int((1 << LANES)[mask].sum())


def digest(*key: object) -> int:
    return int.from_bytes(
        hashlib.blake2b(repr(key).encode(), digest_size=8).digest(), "little"
    )


def random_bytes(size: int, *key: object) -> Bytes:
    """Data that depends only on `key`.

    Most words are moderate numbers, read as f32 or as two 16-bit floats, so that arithmetic
    does not saturate and hide a wrong input. One in 128 is a special value.
    """
    generator = np.random.default_rng(digest(*key))
    raw = generator.integers(1 << 32, size=(size + 3) // 4, dtype=np.uint32)
    words = (raw & 0x83FF83FF) + 0x3D003D00
    special = generator.integers(len(words) or 1, size=len(words) // 128)
    words[special] = generator.choice(SPECIAL_WORDS, len(special))
    return words.astype(np.uint32).view(np.uint8)[:size]
