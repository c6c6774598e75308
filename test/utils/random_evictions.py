"""Holds Recompute and Park, and the validator's view of them, against the emulator.

Each seed gives a race-free kernel with hoisted chains, inductions, accumulators and control flow.
It is rewritten twice in a row. Each result must be verified and give the input's bits, as must each
mutant that the validator accepts.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from emulator.compare import difference
from emulator.errors import EmulatorError
from emulator.launch import Launch, Options
from emulator.machine import run
from emulator.parser import parse
from mutants import MUTATIONS

# `a` is an address with room to spare, and `d` any other 64 bits.
TYPES = {"r": "b32", "f": "f32", "h": "b16", "p": "pred", "d": "b64", "a": "b64"}
# <r> is a value in scope, <R> a new one, and <n> a small number.
COMPUTATIONS = """
add.s32 <R>, <r>, <n>;
add.s32 <R>, <r>, <r>;
xor.b32 <R>, <r>, <n>;
mad.lo.s32 <R>, <r>, <n>, <r>;
shl.b32 <R>, <r>, 2;
selp.b32 <R>, <r>, <n>, <p>;
mov.b32 <R>, <r>;
mov.b32 <R>, <n>;
mov.b32 <R>, <f>;
setp.lt.u32 <P>, <r>, <r>;
setp.gt.s32 <P>|<P>, <r>, <r>;
mov.pred <P>, <p>;
xor.pred <P>, <p>, <p>;
mul.wide.u32 <D>, <r>, <n>;
add.s64 <D>, <d>, <d>;
mov.b64 {<R>, _}, <d>;
mov.b64 <D>, {<r>, <r>};
cvt.u16.u32 <H>, <r>;
mov.b32 {<H>, <H>}, <r>;
cvt.f32.bf16 <F>, <h>;
cvt.rn.f32.s32 <F>, <r>;
mul.f32 <F>, <f>, <f>;
div.full.f32 <F>, <f>, <f>;
neg.f32 <F>, <f>;
add.f32 <F>, <f>, <f>;
add.rn.f32 <F>, <f>, <f>;
add.s64 <A>, <a>, 16;
ld.global.b32 <R>, [<a>+4];
ld.global.b64 <D>, [<a>];
ld.global.v4.f32 {<F>, <F>, <F>, <F>}, [<a>];
.pragma "used_bytes_mask 0xf"; ld.global.b32 <R>, [<a>];
add.cc.u32 <R>, <r>, <r>; addc.u32 <R>, <r>, <r>;
""".strip().splitlines()
USES = {
    "r": "mad.lo.u32 %sum, %sum, 33, {};",
    "f": "mov.b32 %t, {}; mad.lo.u32 %sum, %sum, 33, %t;",
    "h": "cvt.u32.u16 %t, {}; mad.lo.u32 %sum, %sum, 33, %t;",
    "p": "@{} mad.lo.u32 %sum, %sum, 33, 1;",
    "d": "mov.b64 {{%t, %u}}, {}; mad.lo.u32 %sum, %sum, %u, %t;",
    "a": "ld.global.b32 %t, [{}]; mad.lo.u32 %sum, %sum, 33, %t;",
}
# The bound, and a block that it allows.
SHAPES = [
    (".reqntid 32", (32, 1, 1)),
    (".reqntid 40, 1, 1", (40, 1, 1)),
    (".reqntid 8, 4", (8, 4, 1)),
    (".reqntid 2, 4, 4", (2, 4, 4)),
    (".maxntid 32", (4, 2, 4)),
    (".maxntid 16, 4", (24, 1, 1)),
]
CELL = 16  # The bytes of shared memory that a thread uses.


@dataclass
class Kernel:
    text: str
    block: tuple[int, int, int]
    dynamic_shared: int


class Writer:
    def __init__(self, rng: random.Random, has_dynamic: bool) -> None:
        self.rng = rng
        self.arrays = ["tile", "dynamic"][: 1 + has_dynamic]
        self.count = 1
        self.values = ["%r0", "%f0", "%h0", "%p0", "%d0", "%a0"]
        self.variables: list[str] = []
        self.blocks: list[list[str]] = [[]]
        # For each loop that is open: where to go on, and where to leave.
        self.loops: list[list[str]] = []
        self.depth = 0

    def name(self, stem: str) -> str:
        self.count += 1
        return f"{stem}{self.count - 1}"

    def pick(self, kind: str) -> str:
        return self.rng.choice([name for name in self.values if name[1] == kind])

    def fill(self, template: str, new: list[str]) -> str:
        def replace(match: re.Match[str]) -> str:
            if match[1] == "n":
                return str(self.rng.randint(1, 40))
            if match[1].islower():
                return self.pick(match[1])
            new.append(self.name("%" + match[1].lower()))
            return new[-1]

        return re.sub(r"<(\w)>", replace, template)

    def emit(self, template: str) -> list[str]:
        """Returns the new values."""
        new: list[str] = []
        self.blocks[-1] += re.split(r"(?<=;) ", self.fill(template, new))
        self.values += new
        return new

    def begin(self, label: str) -> None:
        self.blocks.append([f"{label}:"])

    def use(self, values: list[str]) -> None:
        for value in values:
            self.emit(USES[value[1]].format(value))

    @contextmanager
    def scope(self) -> Iterator[None]:
        values, variables = self.values[:], self.variables[:]
        self.depth += 1
        yield
        self.depth -= 1
        self.use([v for v in self.values[len(values) :] if self.rng.random() < 0.8])
        self.values, self.variables = values, variables

    def row(self) -> None:
        """Several values of one kind, as a front end writes a tile."""
        template = self.rng.choice(COMPUTATIONS)
        if self.rng.random() < 0.6:
            # They share their roots, and may even be the same.
            template = re.sub(r"<([rfhpda])>", lambda m: self.pick(m[1]), template)
        for _ in range(self.rng.randint(1, 5)):
            self.emit(template)

    def address(self) -> None:
        (offset,) = self.emit("and.b32 <R>, <r>, 63;")
        self.emit(f"mad.wide.u32 <A>, {offset}, 16, %a0;")

    def accumulators(self) -> None:
        for _ in range(self.rng.choice([1, 4])):
            self.variables += self.emit("mov.b32 <R>, <r>;")

    def update(self) -> None:
        guard = self.rng.choice(["", "", "@<p> ", "@!<p> "])
        for name in self.variables[-self.rng.randint(1, 5) :]:
            old = name if self.rng.random() < 0.8 else "<r>"
            self.emit(f"{guard}mad.lo.u32 {name}, {old}, 3, <r>;")

    def uses(self) -> None:
        first = self.rng.randrange(len(self.values))
        self.use(self.values[first : first + self.rng.randint(1, 12)])

    def braces(self) -> None:
        hidden, seen = self.pick("r"), self.pick("r")
        self.emit(f"{{ .reg .b32 {hidden}; mov.b32 {hidden}, <n>;")
        self.use([seen, self.pick("d"), hidden])
        self.emit("}")

    def call(self) -> None:
        self.emit(
            "{ .param .b32 x, y; st.param.b32 [x], <r>; call (y), mix, (x);"
            " ld.param.b32 <R>, [y]; }"
        )

    def shared(self) -> None:
        array = self.rng.choice(self.arrays)
        self.emit(f"mov.u32 %t, {array}; mad.lo.u32 %t, %r0, {CELL}, %t;")
        self.emit(f"st.shared.b32 [%t+{CELL - 4}], <r>; ld.shared.b32 <R>, [%t];")

    def leave(self) -> None:
        (rare,) = self.emit("setp.lt.u32 <P>, <r>, 3;")
        if self.loops and self.rng.random() < 0.8:
            self.emit(f"@{rare} bra {self.rng.choice(self.loops[-1])};")
        else:
            skip = self.name("L")
            self.emit(f"@!{rare} bra {skip};")
            self.begin(self.name("L"))
            self.uses()
            self.emit("st.global.b32 [%out], %sum; ret;")
            self.begin(skip)

    def branch(self) -> None:
        other, end = self.name("L"), self.name("L")
        self.emit(f"@{self.rng.choice(['<p>', '%p0'])} bra {other};")
        for label in (self.name("L"), other):
            self.begin(label)
            with self.scope():
                self.statements(self.rng.randint(0, 3))
            self.emit(f"bra {end};")
        self.begin(end)

    def inductions(self) -> list[str]:
        """Declares a family, and returns its updates."""
        rng = self.rng
        if rng.random() < 0.5:
            start, add = "add.s64 <A>, <a>, 32;", "add.s64"
            steps = rng.choice([["16"], ["%stride"], ["16", "0x10"]])
        else:
            start, add = "add.s32 <R>, <r>, <n>;", rng.choice(["add.s32", "add.u32"])
            steps = [rng.choice(["-7", self.pick("r"), "%sum"])]
        form = rng.choice(["{0} {1}, {1}, {2};", "{0} {1}, {2}, {1};"])
        family = [self.emit(start)[0] for _ in range(rng.randint(3, 7))]
        return [form.format(add, name, rng.choice(steps)) for name in family]

    def loop(self) -> None:
        rng = self.rng
        first = len(self.values)
        updates = [u for _ in range(rng.randint(0, 2)) for u in self.inductions()]
        family = self.values[first:]
        trips, header, latch, end = map(self.name, ["%r", "L", "L", "L"])
        self.emit(f"and.b32 {trips}, <r>, 1;")
        if rng.random() < 0.2:
            self.leave()
        self.begin(header)
        self.emit(f'.pragma "nounroll"; add.s32 {trips}, {trips}, 1;')
        targets = [latch, end]
        if rng.random() < 0.2:
            self.emit(f"setp.gt.s32 %done, {trips}, 3; @%done bra {end};")
            targets.append(header)
        self.loops.append(targets)
        with self.scope():
            self.statements(rng.randint(1, 4))
        self.loops.pop()
        self.begin(latch)
        for update in updates:
            self.use(rng.sample(family, rng.choice([0, 1])))
            self.emit(update)
        self.emit(f"setp.gt.s32 %done, {trips}, 2; @!%done bra {header};")
        self.begin(end)
        self.use(family[: rng.choice([0, 0, 2])])
        self.values = [v for v in self.values if v not in family or rng.random() < 0.1]

    def statements(self, count: int) -> None:
        kinds = [self.row] * 6 + [self.uses] * 4 + [self.update] * 2
        kinds += [self.address, self.accumulators, self.braces, self.call]
        kinds += [self.shared, self.leave]
        if self.depth < 4:
            kinds += [self.branch, self.loop] * 2
        for _ in range(count):
            self.rng.choice(kinds)()

    def body(self) -> list[str]:
        with self.scope():
            for _ in range(self.rng.randint(6, 12)):
                self.rng.choice([self.row] * 4 + [self.address, self.accumulators])()
            self.statements(self.rng.randint(0, 2))
            self.loop()
            self.statements(self.rng.randint(2, 8))
        self.emit("st.global.b32 [%out], %sum; ret;")
        blocks = self.blocks
        if self.rng.random() < 0.4:
            # As a compiler does, put some blocks out of line.
            for block, after in zip(blocks, blocks[1:], strict=False):
                if not block[-1].startswith(("bra", "ret")):
                    block.append(f"bra {after[0][:-1]};")
            for _ in range(3):
                moved = blocks.pop(self.rng.randrange(1, len(blocks)))
                blocks.insert(self.rng.randint(1, len(blocks)), moved)
        return [line for block in blocks for line in block]


def draw(rng: random.Random) -> Kernel:
    bound, block = rng.choice(SHAPES)
    dynamic = rng.choice([0, 64 * CELL, 64 * CELL + 4])
    writer = Writer(rng, dynamic > 0)
    body = "\n  ".join(writer.body())
    ranges = (f".reg .{t} %{kind}<{writer.count}>;" for kind, t in TYPES.items())
    text = f""".version 8.8
.target sm_90a
.address_size 64
.shared .align 4 .b8 tile[{64 * CELL}];
{f".extern .shared .align {rng.choice([4, 16])} .b8 dynamic[];" if dynamic else ""}
.func (.param .b32 y) mix(.param .b32 x) {{
  .reg .b32 %x; ld.param.b32 %x, [x]; brev.b32 %x, %x; st.param.b32 [y], %x;
}}
.visible .entry k(.param .u64 in, .param .u64 out, .param .u64 stride) {bound} {{
  {" ".join(ranges)}
  .reg .b32 %sum, %t, %u; .reg .b64 %out, %stride; .reg .pred %done;
  ld.param.u64 %a0, [in];
  ld.param.u64 %out, [out];
  ld.param.u64 %stride, [stride];
  mov.u32 %t, %tid.z; mov.u32 %u, %tid.y; mad.lo.u32 %t, %t, {block[1]}, %u;
  mov.u32 %u, %tid.x; mad.lo.u32 %r0, %t, {block[0]}, %u;
  mad.wide.u32 %out, %r0, 4, %out;
  mov.u32 %sum, %r0;
  cvt.rn.f32.u32 %f0, %r0;
  cvt.u16.u32 %h0, %r0;
  cvt.u64.u32 %d0, %r0;
  setp.lt.u32 %p0, %r0, 11;
  {body}
}}
"""
    return Kernel(text.replace("\n", rng.choice(["\n"] * 7 + ["\r\n"])), block, dynamic)


def mutate(text: str, rng: random.Random) -> str:
    """Changes one of the lines that the transforms write, each kind as often."""
    lines = text.splitlines()
    kinds: dict[tuple[str, str], list[int]] = {}
    for at, line in enumerate(lines):
        found = re.search(r"%(again|zero|step|park)", line)
        if found and ".reg" not in line:
            kinds.setdefault((found[1], line.split()[0]), []).append(at)
    if kinds and rng.random() < 0.97:
        rng.choice(MUTATIONS)(lines, rng.choice(rng.choice([*kinds.values()])), rng)
    else:
        lines = [
            re.sub(r"(?<=smem=)\d+", lambda n: str(int(n[0]) - 4), x) for x in lines
        ]
    return "\n".join(lines) + "\n"


class Judge:
    def __init__(self, kernel: Kernel, folder: Path) -> None:
        self.text, self.folder = kernel.text, folder
        self.size = f"--dynamic-smem={kernel.dynamic_shared}"
        options = Options(
            block=kernel.block,
            arguments={"stride": "32"},
            buffer_bytes=1 << 15,
            dynamic_shared=kernel.dynamic_shared,
            max_steps=200_000,
        )
        self.launch = Launch(parse(kernel.text), options)
        self.expected = run(self.launch)

    def tilefit(self, *words: str, texts: list[str]) -> tuple[int, str, str]:
        paths = [self.folder / f"{index}.ptx" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        done = subprocess.run(["tilefit", *words, *paths], capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    def rewrite(self, text: str, rng: random.Random) -> tuple[str, str]:
        flags = rng.choice(
            [[], [self.size], [self.size], [self.size, "--no-recompute"]]
        )
        limit = f"--limit={rng.choice([16, 16, 16, 24, 32])}"
        failed, result, log = self.tilefit("opt", limit, *flags, texts=[text])
        assert not failed, log
        return result, log

    def accepts(self, text: str) -> bool:
        return not self.tilefit("verify", self.size, texts=[self.text, text])[0]

    def differs(self, text: str) -> bool:
        try:
            outcome = run(Launch(parse(text), self.launch.options))
        except EmulatorError:
            return True
        return bool(difference(self.launch, self.expected, outcome))


def assembles(text: str) -> bool:
    command = ["ptxas", "-O0", "-arch=sm_90a", "-o", "/dev/null", "-"]
    return not subprocess.run(command, input=text.encode()).returncode


def check(seed: int, folder: Path, args: argparse.Namespace) -> Counter[str]:
    rng = random.Random(seed)
    judge = Judge(draw(rng), folder)
    found: Counter[str] = Counter()
    texts = [judge.text]
    for _ in range(2):
        result, log = judge.rewrite(texts[-1], rng)
        if "warning" in log:
            found["warnings"] += 1
            print(f"seed {seed}: {log}")
        if result != texts[-1]:
            texts.append(result)
            is_wrong = judge.differs(result) or (args.ptxas and not assembles(result))
            found.update(rewrites=1, wrong=is_wrong)
    for name, sign in [
        ("with clones", "%again"),
        ("with opaque zeros", "%zero"),
        ("with inductions", "%step"),
        ("with slots", "%park"),
    ]:
        found[f"kernels {name}"] += sign in texts[-1]
    for _ in range(args.mutants if len(texts) > 1 else 0):
        mutant = mutate(texts[1], rng)
        if mutant.split() == texts[1].split():
            continue
        is_accepted = judge.accepts(mutant)
        differs = (is_accepted or args.count) and judge.differs(mutant)
        found["mutants"] += 1
        found["mutants accepted"] += is_accepted
        found["mutants that differ"] += differs
        found["wrong"] += is_accepted and differs
    if found["wrong"]:
        print(f"seed {seed} is wrong")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0)
    add("--seeds", type=int, default=24)
    add("--mutants", type=int, default=6, help="for each kernel")
    add("--count", action="store_true", help="emulate the rejected mutants too")
    add("--ptxas", action="store_true", help="each result must also assemble")
    add("--print", action="store_true", help="only write the first seed's kernel")
    args = parser.parse_args()
    if args.print:
        sys.stdout.write(draw(random.Random(args.first)).text)
        return 0
    totals: Counter[str] = Counter(wrong=0, warnings=0)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(args.first, args.first + args.seeds):
            totals.update(check(seed, Path(folder), args))
    for name, count in sorted(totals.items()):
        print(f"{name}: {count:d}")
    return int(totals["wrong"] + totals["warnings"] > 0)


if __name__ == "__main__":
    sys.exit(main())
