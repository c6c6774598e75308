"""Draws programs in which ordinary address arithmetic mixes with ways to reach a peer.

Most programs have some means of synchronising with a peer, and are run on any input. The others
may not reach one, so they get small inputs alone, and hide no large offset in memory.
"""

import random
from dataclasses import dataclass, field
from itertools import count

from .counters import Counters
from .operations import OPERATIONS
from .program import (
    FRAME_BYTES,
    VARIABLES,
    Block,
    Function,
    Program,
    Statement,
    Value,
)
from .writers import SIGNS

FAR = 1 << 24
ALL = (1 << 32) - 1


@dataclass
class Scope:
    """The values in reach, by what they were meant to be."""

    block: Block
    frames: list[Value]
    addresses: list[Value] = field(default_factory=list)
    numbers: list[Value] = field(default_factory=list)
    # These are never computed from memory, so that they may steer control.
    inputs: list[Value] = field(default_factory=list)

    def nested(self) -> "Scope":
        return Scope(
            Block(), self.frames, self.addresses[:], self.numbers[:], self.inputs
        )


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.name = f"s{seed}"
        self.serial = count(1)
        self.functions: list[Function] = []
        self.maps = self.chance(0.4)
        self.daring = self.random.choice([0.05, 0.15, 0.4])
        self.depth = 0
        self.synchronizes = self.maps or self.chance(0.7)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self, bits=32):
        return Value(f"%v{next(self.serial)}", bits)

    def emit(self, kind, *operands, detail=None, bits=32):
        bits = OPERATIONS[kind].bits if kind in OPERATIONS else bits
        result = self.fresh(bits) if bits else None
        self.scope.block.statements.append(Statement(kind, result, operands, detail))
        return result

    def variable(self):
        return self.emit("variable", detail=self.pick(*VARIABLES))

    def address(self):
        return self.pick(*self.scope.addresses[-3:])

    def number(self):
        return self.pick(*self.scope.numbers[-4:])

    def input(self, mask=1):
        return self.emit("and", self.pick(*self.scope.inputs), mask)

    def small_number(self):
        e, n = self.emit, self.number()
        return self.pick(
            lambda: e("mul", self.input(3), self.pick(16, 1024, 4096)),
            lambda: e("shl", self.pick(*self.scope.inputs), self.pick(0, 4, 10)),
            lambda: e(self.pick("add", "xor", "umin", "smax"), n, self.number()),
            lambda: e(self.pick("and", "urem", "udiv"), n, self.pick(3, 112, 1000)),
            lambda: e("and", e("sub", 0, self.address()), 1023),
            lambda: e("sub", self.address(), self.address()),
            lambda: e("mul", e("rank"), 2048),
            lambda: e("bfe", n, self.pick(0, 4), 8),
            lambda: e("shl", e("add", self.input(3), 0x3FFFFF), 10),
        )()

    def far_number(self):
        """A number that may be the distance to another CTA."""
        e, bit, a = self.emit, self.input(), self.address()
        return self.pick(
            lambda: e("shl", bit, 24),
            lambda: e("mul", e("shl", self.pick(*self.scope.inputs), 12), 4096),
            lambda: e("mul", e("rank"), ALL + 1 - FAR),
            lambda: e("and", e("sub", 0, bit), self.pick(FAR, FAR + 64, ALL ^ FAR - 1)),
            lambda: e("sub", 0, e("and", a, ALL ^ FAR - 1)),
            lambda: e("sub", e("and", a, FAR - 1), a),
            lambda: e("sub", self.far_address(), a),
            lambda: e("select", bit, FAR, 0),
            lambda: e("slct", 0, FAR, e("sub", 0, bit)),
            lambda: e(self.pick("addsat", "or", "smax"), self.number(), FAR),
            lambda: e("sad", bit, 0, FAR),
            lambda: e("prmt", bit, 0, 0x0444),
            lambda: e("shf", 0, bit, 24),
            lambda: e("mulhi", e("shl", bit, 28), 1 << 28),
            lambda: e("ashr", e("shl", bit, 31), 7),
            lambda: e("lshr", e("shl", bit, 30), 6),
            lambda: e("halves", 0, e("shl", bit, 24)),
            lambda: e("shl", e("add", bit, 0x3FC000), 10),
            lambda: e("high", e("pack", self.number(), e("shl", bit, 24))),
            lambda: e("add", *[e("and", e("sub", 0, bit), FAR // 2)] * 2),
        )()

    def near_address(self):
        e, a, n = self.emit, self.address(), self.number()
        return self.pick(
            self.variable,
            lambda: e(self.pick("add", "add", "sub"), a, n),
            lambda: e("add", a, self.pick(16, 2048, ALL - 15)),
            lambda: e("mad", self.input(3), 1024, a),
            lambda: e("and", e("add", a, 127), ALL - 127),
            lambda: e("shl", e("add", e("lshr", a, 7), 1), 7),
            lambda: e("mul", e("udiv", a, 64), 64),
            lambda: e("xor", a, e("and", e("lshr", a, 3), 0x70)),
            lambda: e("lop3", a, n, 0x70, 0x78),
            lambda: e("bfi", n, a, 4, 6),
            lambda: e("shfl", a),
            lambda: e(self.pick("umin", "smax"), a, self.address()),
            lambda: e("select", self.input(), a, self.address()),
            lambda: e("guarded", self.input(), a, n),
            lambda: e("low", e(self.pick("sext", "zext"), a)),
            lambda: e("narrow", self.generic()),
        )()

    def far_address(self):
        e, a, rank = self.emit, self.address(), self.input(3)
        choices = [
            lambda: e(self.pick("xor", "or", "add", "sub"), a, FAR),
            lambda: e("and", a, self.pick(0xFEFFFFF8, FAR - 1)),
            lambda: e(self.pick("add", "sub", "xor", "or"), a, self.far_number()),
            lambda: e("mad", rank, FAR, a),
            lambda: e("bfi", rank, a, self.pick(23, 24), 2),
            lambda: e("lop3", a, FAR, self.number(), self.random.randrange(256)),
            lambda: e("prmt", a, rank, self.pick(0x4210, 0x3210, 0xA210)),
            lambda: e(self.pick("lshr", "ashr"), e("shl", a, 8), 8),
            lambda: e("shl", e("add", e("lshr", a, 10), 1 << 14), 10),
            lambda: e("urem", a, FAR),
            lambda: e("umin", a, 0x8400),
            lambda: e("halves", a, e("shl", rank, 24)),
            lambda: e("add", e("guarded", rank, a, FAR - 0x80000), 0x80000),
            lambda: e("add", e("xor", a, e("mul", self.input(), 0xF80000)), 0x80000),
            lambda: e("narrow", e("xor64", self.generic(), FAR)),
            lambda: e("narrow", e("index", self.generic(), rank, FAR)),
        ]
        if self.maps:
            choices += 4 * [
                lambda: e("mapa", a, rank),
                lambda: e("narrow", e("mapa64", self.generic(), rank)),
            ]
        return self.pick(*choices)()

    def generic(self):
        e, g = self.emit, self.emit("widen", self.address())
        return self.pick(
            lambda: g,
            lambda: e("index", g, self.input(3), 128),
            lambda: e("add64", g, e(self.pick("sext", "zext"), self.number())),
            lambda: e("and64", g, (1 << 64) - 16),
            lambda: e("pack", e("shfl", e("low", g)), e("shfl", e("high", g))),
        )()

    def place(self, bits):
        """A frame, an index and an offset."""
        index = self.input() if self.chance(0.2) else 0
        offset = self.random.randrange(0, FRAME_BYTES - 8, bits // 8)
        return self.pick(*self.scope.frames), index, offset

    def disturb(self):
        """Something that may change a frame."""
        frames = self.scope.frames
        if self.chance(0.25):
            size = self.pick(4, 8, 16)
            starts = self.random.sample(range(0, FRAME_BYTES, size), 2)
            operands = self.pick(*frames), self.pick(*frames)
            self.emit("move", *operands, detail=(*starts, size), bits=0)
        elif self.chance(0.2):
            value = self.address() if self.maps else self.variable()
            self.emit("poke", self.pick(*frames), value, bits=0)
        elif self.chance(0.4):
            self.step()
        else:
            value = self.pick(self.address, self.far_address, self.number)()
            bits = self.pick(8, 32, 32)
            frame, index, offset = self.place(bits)
            value = self.emit("byte", value) if bits == 8 else value
            self.emit("store", frame, index, value, detail=offset, bits=0)

    def through_frame(self, value, other):
        shape = self.pick("word", "generic", "pair", "fields")
        frame, index, offset = self.place(32 if shape == "word" else 64)

        def store(value, extra=0):
            self.emit("store", frame, index, value, detail=offset + extra, bits=0)

        if shape == "fields":
            store(other)
            store(value, 4)
        elif shape == "pair":
            store(self.emit("pack", value, other))
        else:
            store(value if shape == "word" else self.emit("widen", value))
        for _ in range(self.pick(0, 0, 1, 2)):
            self.disturb()
        bits = 32 if shape in ("word", "pair") else 64
        loaded = self.emit("load", frame, index, detail=offset, bits=bits)
        if bits == 32:
            return loaded
        return self.emit("high" if shape == "fields" else "narrow", loaded)

    def through_mailbox(self):
        far = self.emit("mapa", self.variable(), self.input(3))
        self.emit("post", self.pick(far, self.variable()), bits=0)
        return self.emit("fetch", detail=self.chance(0.5))

    def nest(self, carried=None):
        outer, self.scope = self.scope, self.scope.nested()
        block = self.scope.block
        if carried:
            block.carried = carried
            self.scope.addresses.append(carried)
        for _ in range(self.pick(1, 2, 3)):
            self.step()
        block.result = self.address()
        self.scope = outer
        return block

    def control(self):
        if self.functions and self.chance(0.5):
            operands = self.pick(*self.scope.frames), self.address(), self.number()
            detail = self.pick(*self.functions), self.chance(0.15)
            return self.emit("call", *operands, detail=detail)
        if self.chance(0.5):
            return self.emit("if", self.input(), detail=(self.nest(), self.nest()))
        rounds = self.emit("add", self.input(), 1)
        return self.emit("loop", rounds, self.address(), detail=self.nest(self.fresh()))

    def copy(self, address):
        self.emit("copy", address, detail=16 * next(self.serial), bits=0)

    def step(self):
        self.depth += 1
        scope, roll = self.scope, self.random.random()
        dares = self.chance(self.daring)
        if roll < 0.1 and self.depth < 3 and self.synchronizes:
            Counters(self).draw()
        elif roll < 0.2:
            scope.numbers.append(self.far_number() if dares else self.small_number())
        elif roll < 0.25:
            scope.numbers.append(self.through_frame(self.number(), self.address()))
        elif roll < 0.28 and self.maps:
            self.emit("post", self.number(), bits=0)
            scope.numbers.append(self.emit("fetch"))
        else:
            if roll < 0.31 and self.maps:
                address = self.through_mailbox()
            elif roll < 0.42:
                address = self.through_frame(self.address(), self.number())
            elif roll < 0.58 and self.depth < 3:
                address = self.control()
            else:
                address = self.far_address() if dares else self.near_address()
            scope.addresses.append(address)
            self.copy(address)
        self.depth -= 1

    def function(self, linkage):
        parameters = (self.fresh(32 if linkage == "kernel" else 64),)
        parameters += self.fresh(), self.fresh()
        name = f"{self.name}_{len(self.functions)}"
        function = Function(name, linkage, parameters, self.fresh(64))
        scope = self.scope = Scope(function.body, [function.frame])
        if linkage == "kernel":
            scope.inputs, scope.numbers = [*parameters], [*parameters]
            scope.addresses = [self.variable()]
            if self.maps:
                self.emit("mapa", scope.addresses[0], 0)
            elif self.synchronizes:
                self.emit("sign", detail=self.pick(*SIGNS), bits=0)
        else:
            scope.frames.append(parameters[0])
            scope.inputs = [self.emit("and", self.emit("rank"), 3)]
            scope.addresses, scope.numbers = [parameters[1]], [parameters[2]]
        for _ in range(self.random.randint(2, 10 if linkage == "kernel" else 4)):
            self.step()
        function.body.result = self.address()
        self.functions.append(function)


def generate(seed: int) -> Program:
    generator = Generator(seed)
    for _ in range(generator.pick(0, 1, 2, 3)):
        generator.function(generator.pick(*3 * ["internal"], "visible", "weak"))
    generator.function("kernel")
    # Only a kernel whose cluster size is fixed to 1 says so.
    cluster = 1 if generator.chance(0.03) else 4
    return Program(generator.functions, cluster, generator.synchronizes)
