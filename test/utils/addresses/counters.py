"""Draws the ways in which pipelines count stages, right and subtly wrong.

A stage is so large that one stage too many is the next CTA, so a range that is off by one shows.
"""

from .program import Block

WINDOW = 1 << 24
MASK = (1 << 32) - 1


class Counters:
    def __init__(self, generator):
        self.g = generator
        self.stages = generator.pick(2, 3, 4, 5, 6, 7)
        self.size = -(-WINDOW // self.stages // 16) * 16
        self.base = generator.variable()

    def emit(self, kind, *operands):
        """Integers may be negative here."""
        return self.g.emit(
            kind, *[o & MASK if isinstance(o, int) else o for o in operands]
        )

    def slip(self, right, *wrong):
        """Mostly the value that keeps the counter in range."""
        return self.g.pick(*wrong) if self.g.chance(0.12) else right

    def count(self, less=0):
        n = self.stages - less
        return self.slip(n, n + 1, n - 1, 0, -1)

    def any_input(self):
        return self.g.pick(*self.g.scope.inputs)

    def first(self):
        return self.slip(0, self.stages, -self.stages, self.any_input())

    def use(self, stage):
        self.g.copy(self.emit("add", self.base, self.emit("mul", stage, self.size)))

    def quotient(self, x):
        """`x / stages` as a compiler writes it."""
        e, n = self.emit, self.stages
        shift = n.bit_length() - 1
        magic = self.slip(
            -(-(1 << 32 + shift) // n), (1 << 32 + shift) // n - 9, 1 << 30
        )

        def with_fix_up():
            t = e("mulhi", x, (1 << 33 + shift) // n + 1)
            return e("lshr", e("add", e("lshr", e("sub", x, t), 1), t), shift)

        def signed():
            t = e("mulhis", x, (1 << 32) // n + 1)
            return e("add", t, e("lshr", t, 31))

        return self.g.pick(
            lambda: e(self.g.pick("udiv", "sdiv"), x, n),
            lambda: e("lshr", e("mulhi", x, magic), shift),
            lambda: e(
                "lshr", e("high", self.g.emit("mul64", e("zext", x), magic)), shift
            ),
            with_fix_up,
            signed,
        )()

    def remainder(self, x):
        if self.g.chance(0.25):
            return self.emit(self.g.pick("urem", "srem"), x, max(self.count(), 1))
        return self.emit("mad", self.quotient(x), -self.count(), x)

    def choose(self, condition, if_true, if_false):
        """A select, or a branch with a phi."""
        if self.g.chance(0.5):
            return self.emit("select", condition, if_true, if_false)
        arms = [
            Block(result=self.emit("or", v, 0) if isinstance(v, int) else v)
            for v in (if_true, if_false)
        ]
        return self.g.emit("if", condition, detail=arms)

    def advance(self, stage):
        e, count = self.emit, self.count
        after = e("add", stage, self.slip(1, 2, -1))
        return self.g.pick(
            lambda: self.choose(e(self.g.pick("eq", "uge"), after, count()), 0, after),
            lambda: self.choose(e(self.g.pick("ne", "slt"), after, count()), after, 0),
            lambda: self.choose(e("eq", stage, count(1)), self.first(), after),
            lambda: self.choose(e("sgt", stage, count(2)), 0, after),
            lambda: self.choose(e("eq", stage, 0), count(1), e("sub", stage, 1)),
            lambda: e("add", after, e("select", e("uge", after, count()), -count(), 0)),
            lambda: e("sub", after, e("mul", e("eq", after, count()), count())),
            lambda: self.remainder(after),
        )()

    def repeat(self, firsts, body):
        """`body` maps the counters to their next values and whether to go on."""
        g = self.g
        outer, g.scope = g.scope, g.scope.nested()
        counters = [g.fresh() for _ in firsts]
        *nexts, again = body(*counters)
        block, g.scope = g.scope.block, outer
        firsts = [v & MASK if isinstance(v, int) else v for v in firsts]
        return g.emit("repeat", *firsts, detail=(block, counters, nexts, again))

    def trip(self, trip):
        """The next trip of a loop that may be long, and whether there is one."""
        after = self.emit("add", trip, 1)
        return after, self.emit("ult", after, self.emit("add", self.any_input(), 9))

    def wrapping(self, first=None, depth=0):
        def body(stage, trip):
            self.use(stage)
            if depth == 0 and self.g.chance(0.2):
                return self.wrapping(self.advance(stage), 1), *self.trip(trip)
            return self.advance(stage), *self.trip(trip)

        return self.repeat([first or self.first(), 0], body)

    def ring(self):
        e = self.emit
        end = e("add", self.base, self.count() * self.size + self.slip(0, 16))

        def body(tile, trip):
            self.g.copy(tile)
            after = e("add", tile, self.size)
            test = e(self.g.pick("eq", "uge"), after, end)
            return self.choose(test, self.base, after), *self.trip(trip)

        self.repeat([self.base, 0], body)

    def bounded(self):
        e, down = self.emit, self.g.chance(0.3)
        limit = self.count()
        if self.g.chance(0.4):
            limit = e(
                "add", e("urem", self.any_input(), self.stages), self.slip(1, 0, 2)
            )

        def body(i, tile):
            self.g.copy(tile)
            self.use(e("sub", i, 1) if down else i)
            after = e("add", i, -1 if down else self.slip(1, 2, 0))
            if down:
                again = e(self.g.pick("ne", "sgt"), after, 0)
            else:
                test = self.slip(self.g.pick("ne", "slt", "ult"), "sle")
                again = e(test, self.slip(after, i), limit)
            return after, e("add", tile, self.size), again

        self.repeat([limit if down else self.first(), self.base], body)

    def spread_remainder(self):
        """Strength reduction gives `k * size` a counter of its own."""
        e, first = self.emit, self.any_input()

        def body(k, tile, trip):
            self.use(self.remainder(k))
            self.g.copy(e("mad", self.quotient(k), -self.count() * self.size, tile))
            return (
                e("add", k, self.slip(1, 2)),
                e("add", tile, self.size),
                *self.trip(trip),
            )

        start = e("add", self.base, e("mul", self.slip(first, 1), self.size))
        self.repeat([first, start, 0], body)

    def guarded(self):
        g, e = self.g, self.emit
        x = e("add", self.any_input(), g.pick(0, 1, 4, -2))
        address = e("add", self.base, e("mul", x, self.size))
        below = g.chance(0.5)
        tested = self.slip(x, e("add", x, -1), self.any_input())
        test = e(self.slip("ult", "slt") if below else "uge", tested, self.count())
        arms = [Block(result=self.base), Block(result=self.base)]
        outer, g.scope = g.scope, g.scope.nested()
        g.scope.block = arms[self.slip(not below, below)]
        g.copy(address)
        g.scope = outer
        g.emit("if", test, detail=arms)

    def draw(self):
        kinds = [self.ring, self.bounded, self.spread_remainder, self.guarded]
        self.g.pick(self.wrapping, self.wrapping, *kinds)()
