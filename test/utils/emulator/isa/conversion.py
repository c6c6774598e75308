"""`cvt`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..floats import TO_INTEGER, is_float, sticky_sum
from ..strand import Strand
from ..syntax import TYPE_BITS, Instruction
from ..values import Bits, ones, sign_extend
from .floating import ROUNDINGS, pack, unpack
from .registry import instruction


def saturate(values: NDArray[Any], type_name: str) -> Bits:
    bits = TYPE_BITS[type_name]
    low = -(1 << bits - 1) if type_name[0] == "s" else 0
    clamped = (min(max(value, low), low + ones(bits)) for value in values.tolist())
    return np.array([int(value) & ones(64) for value in clamped], dtype=np.uint64)


@instruction("cvt", "r[nzmp]i? rna ftz sat satfinite relu")
def convert(t: Strand, op: Instruction) -> None:
    target, source = op.types
    rounding, flush = op.pick(*ROUNDINGS, "rna", default="rn"), op.has("ftz")
    if is_float(source):
        # Of two sources, the first becomes the high half.
        rows = [
            unpack(t, each, source, flush and source == "f32")
            for each in op.operands[:0:-1]
        ]
        value = np.concatenate(rows)
        if integral := op.pick("rni", "rzi", "rmi", "rpi"):
            value = TO_INTEGER[integral[:2]](value)
        if not is_float(target):
            t.write(
                op.operands[0], saturate(np.where(np.isnan(value), 0, value)[0], target)
            )
            return
    else:
        whole = t.extended(op.operands[1], source)
        if not is_float(target):
            bits = TYPE_BITS[target]
            cut = (
                saturate(whole, target)
                if op.has("sat")
                else whole.astype(np.uint64) & ones(bits)
            )
            t.write(op.operands[0], sign_extend(cut, bits) if target[0] == "s" else cut)
            return
        high, low = (whole >> 32) * 2.0**32, (whole & ones(32)) * 1.0
        value = (high + low if target == "f64" else sticky_sum(high, low, "rn"))[None]
    code = pack(op, target, value, rounding, flush and target == "f32")
    t.write(op.operands[0], code << 13 if target == "tf32" else code)
