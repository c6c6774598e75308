"""The table from mnemonics to their semantics."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ..errors import Unsupported
from ..floats import is_float
from ..strand import Strand
from ..syntax import TYPE_BITS, Instruction

Handler = Callable[[Strand, Instruction], None]
# Who must execute an instruction together: all 32 lanes, those that have not exited, or those in
# the mask that is its last operand.
Together = Literal["all", "live", "members"] | None

SHARED = "shared shared::cta shared::cluster"
SPACES = f"{SHARED} global local const param param::entry param::func"
ORDERING = "weak volatile relaxed acquire release acq_rel sc mmio cta cluster gpu sys"
CACHING = r"ca cg cs lu cv wb wt nc L1::\w+ L2::\w+"


@dataclass(frozen=True)
class Semantics:
    execute: Handler
    modifiers: str
    together: Together


TABLE: dict[tuple[str, bool], Semantics] = {}
DECODED: dict[str, Semantics] = {}


def instruction(
    names: str, modifiers: str = "", together: Together = None, floating: bool = False
) -> Callable[[Handler], Handler]:
    """Registers a handler. `modifiers` has a pattern for each one that it understands.

    A `floating` handler takes precedence when the instruction's type is a float.
    """

    def register(handler: Handler) -> Handler:
        for name in names.split():
            TABLE[name, floating] = Semantics(
                handler, "|".join(modifiers.split()), together
            )
        return handler

    return register


def decode(op: Instruction) -> Semantics:
    floating = bool(op.types) and is_float(op.type)
    for length in range(len(op.parts), 0, -1):
        name = ".".join(op.parts[:length])
        if semantics := TABLE.get((name, floating)) or TABLE.get((name, False)):
            for part in op.parts[length:]:
                if part not in TYPE_BITS and not re.fullmatch(
                    semantics.modifiers, part
                ):
                    raise Unsupported(
                        f"unknown instruction: '{name}' has no modifier '.{part}'"
                    )
            return semantics
    raise Unsupported("unknown instruction")


def semantics_of(op: Instruction) -> Semantics:
    if op.mnemonic not in DECODED:
        DECODED[op.mnemonic] = decode(op)
    return DECODED[op.mnemonic]
