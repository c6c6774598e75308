"""An address program, and what it does in one CTA of a cluster."""

from contextlib import suppress
from dataclasses import dataclass, field

from .operations import OPERATIONS, RANK_SHIFT

SHARED_BYTES = 0x38000
VARIABLES = {"tiles": 0x8400, "more": 0x10400}
FRAME_BYTES = 32
MAX_TRIPS = 24


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    bits: int = 32


# A plain integer is an immediate.
Operand = Value | int


@dataclass
class Statement:
    """`kind` is an operation's name or one of these. `detail` is in brackets.

    variable [name], rank
    store base index value [offset], load base index [offset]: at base + offset + 8 * index
    move base base [to, from, bytes]
    post value, fetch [whether typed as a shared pointer]: a word of global memory
    poke base value: a function in another module writes the value to the base
    call frame address number [callee, whether by pointer]
    if condition [two blocks], loop count first [block]
    repeat first... [block, counters, their next values, whether to go on]
    sign [name]: a means of synchronising with a peer, which changes no value
    copy address [tag]
    """

    kind: str
    result: Value | None
    operands: tuple[Operand, ...] = ()
    detail: object = None


@dataclass
class Block:
    statements: list[Statement] = field(default_factory=list)
    result: Value | None = None
    # In a loop, the last round's result.
    carried: Value | None = None


@dataclass
class Function:
    """A kernel's parameters are three numbers. A helper's are a frame, an address and a number."""

    name: str
    linkage: str
    parameters: tuple[Value, ...]
    frame: Value
    body: Block = field(default_factory=Block)


@dataclass
class Program:
    # The kernel comes last.
    functions: list[Function]
    cluster: int
    # Whether the kernel can synchronise with a peer. If not, it may not reach one.
    synchronizes: bool


class TooLong(Exception):
    pass


class Run:
    """A value that was never written is None, and so is whatever is computed from it."""

    def __init__(self, program: Program, rank: int, inputs: list[int]) -> None:
        self.rank, self.cluster = rank, program.cluster
        self.mailbox = inputs[0]
        # Each executed copy: the calls that led to it, its tag and its address.
        self.copies: list[tuple[tuple[Statement, ...], int, int]] = []
        with suppress(TooLong):
            self.call(program.functions[-1], inputs, ())

    def call(self, function, arguments, path):
        values = dict(zip(function.parameters, arguments, strict=True))
        values[function.frame] = [None] * FRAME_BYTES
        return self.block(function.body, values, path)

    def block(self, block, values, path):
        for s in block.statements:
            operands = [values[o] if isinstance(o, Value) else o for o in s.operands]
            result = self.statement(s, operands, values, path)
            if s.result:
                mask = (1 << s.result.bits) - 1
                values[s.result] = None if result is None else result & mask
        return values.get(block.result)

    def statement(self, s, operands, values, path):
        match s.kind, operands:
            case "variable", _:
                return self.rank << RANK_SHIFT | VARIABLES[s.detail]
            case "rank", _:
                return self.rank
            case "store", [frame, index, value]:
                write(frame, s.detail + 8 * index, value, s.operands[2].bits // 8)
            case "load", [frame, index]:
                data = frame[s.detail + 8 * index :][: s.result.bits // 8]
                return None if None in data else int.from_bytes(data, "little")
            case "move", [target, source]:
                to, start, size = s.detail
                target[to : to + size] = source[start : start + size]
            case "post", [value]:
                self.mailbox = value
            case "fetch", _:
                return self.mailbox
            case "poke", [frame, value]:
                write(frame, 0, value, 4)
            case "call", _:
                return self.call(s.detail[0], operands, (*path, s))
            case "if", [condition]:
                return self.block(s.detail[0 if condition else 1], values, path)
            case "loop", [count, value]:
                for _ in range(count):
                    values[s.detail.carried] = value
                    value = self.block(s.detail, values, path)
                return value
            case "repeat", _:
                block, counters, nexts, again = s.detail
                for _ in range(MAX_TRIPS):
                    values.update(zip(counters, operands, strict=True))
                    self.block(block, values, path)
                    operands = [values[value] for value in nexts]
                    if not values[again]:
                        return operands[0]
                raise TooLong
            case "sign", _:
                pass
            case "copy", [address]:
                if address is not None:
                    self.copies.append((path, s.detail, address))
            case _ if None not in operands:
                return OPERATIONS[s.kind].meaning(*operands)
        return None

    def classify(self, address: int) -> str:
        """An address is "local", a "peer"'s, just "below" its own window, or "wild"."""
        rank, offset = divmod(address, 1 << RANK_SHIFT)
        if rank == self.rank:
            return "local"
        if (rank + 1) % 256 == self.rank and offset >= 1 << 20:
            return "below"
        return "peer" if rank < self.cluster and offset < SHARED_BYTES else "wild"


def write(frame, offset, value, size):
    data = [None] * size if value is None else value.to_bytes(size, "little")
    frame[offset : offset + size] = data
