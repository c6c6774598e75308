"""A drain kernel under construction, and the frame that all of them share."""

import random
from collections import defaultdict
from collections.abc import Iterable

COLUMNS = 256
ROW_BYTES = 1024  # Of each buffer, for each thread and trip.
# The parts of one trip, in order. Each starts with a comment, by which tests can move it.
SECTIONS = ("acquire", "inputs", "loads", "hazard", "convert", "stores", "finish")

HEADER = """\
.version 8.8
.target sm_100a
.address_size 64

.extern .func __assertfail(.param .b64 message, .param .b64 file, .param .b32 line,
                           .param .b64 function, .param .b64 size);
.shared .align 1024 .b8 stage[32768];
.shared .align 16 .b8 table[1024];
.shared .align 16 .b32 flags[4];
.shared .align 8 .b64 full, empty, vacant;
.shared .align 4 .b32 slot;
"""


def vector(registers: Iterable[str]) -> str:
    return "{" + ", ".join(registers) + "}"


class Kernel:
    """Warps 0 to 3 drain. Warp 4, if there is a `producer` part, refills the accumulator."""

    def __init__(self, hazard: str, seed: int) -> None:
        self.hazard = hazard
        self.seed = seed
        self.random = random.Random(f"{hazard} {seed}")
        self.values = self.random.choice([64, 64, 96, 128, 128, 192])
        self.trips = self.random.choice([1, 1, 2])
        self.parts: dict[str, list[str]] = defaultdict(list)
        self.counts = {"r": 0, "h": 0, "d": 0, "p": 0, "L": 0}
        self.directives = ""
        self.releases = 128  # Arrivals on `empty` in each trip.
        self.frees_itself = False
        self.biases: list[str] = []
        # For a tile that is not narrowed: the state space and the address that it comes from.
        self.region: tuple[str, str] | None = None
        # Emulator arguments for the normal run, and for a run that must trap.
        self.arguments: dict[str, str] = {}
        self.trap_arguments: dict[str, str] = {}

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def new(self, kind: str = "r") -> str:
        self.counts[kind] += 1
        return f"{'$' if kind == 'L' else '%'}{kind}{self.counts[kind]}"

    def emit(self, part: str, *lines: str) -> None:
        self.parts[part] += lines

    def define(self, part: str, opcode: str, operands: str, kind: str = "r") -> str:
        result = self.new(kind)
        self.emit(part, f"{opcode} {result}, {operands};")
        return result

    def wait(self, part: str, barrier: str, trip: str = "%trip") -> None:
        parity, label = self.define(part, "and.b32", f"{trip}, 1"), self.new("L")
        self.emit(part, f"{label}:")
        operands = f"[{barrier}], {parity}"
        done = self.define(part, "mbarrier.try_wait.parity.shared.b64", operands, "p")
        self.emit(part, f"@!{done} bra {label};", "tcgen05.fence::after_thread_sync;")

    def multiply(self, part: str) -> None:
        """One thread overwrites the whole accumulator, then completes a phase of `full`."""
        descriptor = 128 >> 4 << 24 | COLUMNS >> 3 << 17 | 1 << 4
        self.emit(
            part,
            f"@%leader tcgen05.mma.cta_group::1.kind::f16 [%base], %tile, %tile, {descriptor}, %leader;",
            "@%leader tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [full];",
        )

    def free(self, part: str) -> None:
        self.emit(
            part,
            f"@%first tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, {COLUMNS};",
        )

    def row(self, part: str, buffer: str, thread: str = "%thread") -> str:
        """The address of a thread's row of a buffer, in this trip."""
        index = self.define(part, "mad.lo.u32", f"%trip, 128, {thread}")
        return self.define(part, "mad.wide.u32", f"{index}, {ROW_BYTES}, {buffer}", "d")

    def other_thread(self, part: str, flip: int) -> str:
        return self.define(part, "xor.b32", f"%thread, {flip}")

    def prologue(self) -> list[str]:
        return [
            *(
                f".reg .{t} %{k}<{self.counts[k] + 1}>;"
                for k, t in [("r", "b32"), ("h", "b16")]
            ),
            *(
                f".reg .{t} %{k}<{self.counts[k] + 1}>;"
                for k, t in [("d", "b64"), ("p", "pred")]
            ),
            ".reg .b32 %thread, %base, %lanes, %trip, %scale, %sum;",
            ".reg .b64 %out, %side, %extra, %tile;",
            ".reg .pred %first, %leader, %more;",
            *(f"ld.param.u64 %{name}, [{name}];" for name in ("out", "side", "extra")),
            "ld.param.b32 %scale, [scale];",
            "mov.u32 %thread, %tid.x;",
            "mov.b64 %tile, 64;",
            "setp.lt.u32 %first, %thread, 32;",
            f"setp.eq.u32 %leader, %thread, {128 if self.has_producer else 0};",
            "@%leader mbarrier.init.shared.b64 [full], 1;",
            f"@%leader mbarrier.init.shared.b64 [empty], {self.releases};",
            "@%leader mbarrier.init.shared.b64 [vacant], 32;",
            "@%leader st.shared.v4.b32 [flags], {0, 0, 0, 0};",
            f"@%first tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], {COLUMNS};",
            "bar.sync 0;",
            "ld.shared.b32 %base, [slot];",
            "and.b32 %lanes, %thread, 96;",
            "mad.lo.u32 %lanes, %lanes, 65536, %base;",
            "mov.u32 %trip, 0;",
            "mov.b32 %sum, 0;",
        ]

    @property
    def has_producer(self) -> bool:
        return bool(self.parts["producer"])

    def repeated(self, label: str, lines: list[str]) -> list[str]:
        step = "add.u32 %trip, %trip, 1;"
        if self.trips == 1:
            return [*lines, step]
        test = f"setp.lt.u32 %more, %trip, {self.trips};"
        return [f"{label}:", *lines, step, test, f"@%more bra {label};"]

    def text(self) -> str:
        trip = [line for name in SECTIONS for line in (f"// {name}", *self.parts[name])]
        body = self.repeated("$drain", [*trip, "// end"]) + self.parts["after"]
        if self.has_producer:
            body = [
                "setp.ge.u32 %more, %thread, 128;",
                "@%more bra $producer;",
                *body,
                "bra.uni $done;",
                "$producer:",
                *self.repeated(
                    "$produce", self.parts["produce"] + self.parts["producer"]
                ),
                *self.parts["produced"],
                "$done:",
            ]
        lines = [*self.prologue(), *body, *self.parts["exit"], "ret;"]
        flags = "".join(
            f" --arg {key}={value}" for key, value in self.arguments.items()
        )
        return "\n".join(
            [
                f"// Hazard {self.hazard}, seed {self.seed}. Emulate with --race-free{flags}.",
                HEADER,
                *self.parts["functions"],
                ".visible .entry drain(.param .u64 out, .param .u64 side, .param .u64 extra,",
                "                      .param .b32 scale)",
                f".reqntid {160 if self.has_producer else 128}{self.directives}",
                "{",
                *(line if line.endswith(":") else f"  {line}" for line in lines),
                "}\n",
            ]
        )
