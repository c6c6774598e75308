"""Checks on random kernels that Localize leaves ptxas's multiply-adds as they were.

Each kernel mixes products, sums and bulk copies with guards, branches, loops and calls.
Its SASS must have the same floating-point instructions before and after.
"""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

HEADER = """.version 8.8
.target {target}
.address_size 64
.shared .align 128 .b8 tile[32768];
.shared .align 8 .b64 full;
"""
BITS = {
    "f32": 32,
    "f64": 64,
    "f16": 16,
    "f16x2": 32,
    "bf16": 16,
    "bf16x2": 32,
    "f32x2": 64,
}
COPIES = [
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
    " [{}], [%in], 512, [%bar];",
    "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
    " [{}], [%in, {{%n}}], [%bar];",
]


class Body:
    def __init__(self, rng, kind, name, callees=None):
        self.rng, self.kind, self.name, self.callees = rng, kind, name, callees
        self.bits = f"b{BITS[kind]}"
        self.lines, self.count = [], 0

    def fresh(self):
        self.count += 1
        return self.count

    def load(self):
        n = self.fresh()
        self.lines.append(f"ld.global.{self.bits} %v{n}, [%out+{8 * n}];")
        return f"%v{n}"

    def store(self, value):
        self.lines.append(f"st.global.{self.bits} [%out+{8 * self.fresh()}], {value};")

    def product(self, into=None):
        into = into or f"%v{self.fresh()}"
        divisions = ["div.approx", "div.full"] if self.kind == "f32" else []
        op = self.rng.choice(["mul"] * 4 + divisions)
        self.lines.append(f"{op}.{self.kind} {into}, {self.load()}, {self.load()};")
        return into

    def add(self, product):
        op, result = self.rng.choice(["add", "sub"]), f"%v{self.fresh()}"
        self.lines.append(f"{op}.{self.kind} {result}, {self.load()}, {product};")
        self.store(result)

    def condition(self):
        n = self.fresh()
        self.lines.append(f"setp.gt.u32 %p{n}, {self.rng.choice(['%n', '%t'])}, {n};")
        return f"%p{n}"

    def copy(self):
        guard = f"@{self.condition()} " if self.rng.random() < 0.4 else ""
        self.lines.append(
            guard + self.rng.choice(COPIES).format(self.rng.choice(["%tile", "%mine"]))
        )

    def loop(self, live, depth):
        n, carried = self.fresh(), self.rng.random() < 0.6 and self.product()
        self.lines.append(f"mov.u32 %i{n}, 0;\nL{n}:")
        if carried:
            self.add(carried)
        self.block(live, depth + 1)
        if carried:
            self.product(carried)
        self.lines.append(
            f"add.u64 %out, %out, 4096;\nadd.u32 %i{n}, %i{n}, 1;\n"
            f"setp.lt.u32 %p{n}, %i{n}, {self.rng.choice(['%n', '%n', 2, 4, 16])};\n"
            f"@%p{n} bra L{n};"
        )

    def call(self, argument):
        if not self.callees or self.rng.random() < 0.4:
            callee = Body(self.rng, self.kind, f"{self.name}_f{len(self.callees)}")
            self.callees[callee.name] = callee.function()
        name, result = self.rng.choice(sorted(self.callees)), f"%v{self.fresh()}"
        self.lines.append(f"call ({result}), {name}, (%in, %out, %n, {argument});")
        return result

    def block(self, live, depth):
        live = list(live)
        for _ in range(self.rng.randint(1, 6)):
            draw = self.rng.random()
            if draw < 0.2 or not live:
                live.append(self.product())
            elif draw < 0.45:
                product = self.rng.choice(live)
                for _ in range(self.rng.choice([1, 1, 2, 8])):
                    self.add(product)
                if self.rng.random() < 0.6:
                    live.remove(product)
            elif draw < 0.49:
                self.product(self.rng.choice(live))
            elif draw < 0.72:
                self.copy()
            elif draw < 0.8 and self.callees is not None:
                live.append(self.call(self.rng.choice(live)))
            elif draw < 0.88 and depth < 2:
                n = self.fresh()
                self.lines.append(f"@{self.condition()} bra L{n};")
                self.block(live, depth + 1)
                self.lines.append(f"L{n}:")
            elif depth < 2:
                self.loop(live, depth)
        return live

    def text(self, head, start=""):
        size = self.count + 1
        return "\n".join(
            [
                head + " {",
                f".reg .{self.bits} %v<{size}>;\n.reg .pred %p<{size}>;",
                f".reg .u32 %i<{size}>, %t, %tile, %mine, %bar;",
                "mov.u32 %t, %tid.x;\nmov.u32 %tile, tile;\nmov.u32 %bar, full;",
                "mad.lo.u32 %mine, %t, 16, %tile;",
                start,
                *self.lines,
                "ret;\n}\n",
            ]
        )

    def function(self):
        self.block(["%x"], 1)
        self.add("%x")
        self.product("%y")
        return self.text(
            f".func (.reg .{self.bits} %y) {self.name}"
            f"(.reg .u64 %in, .reg .u64 %base, .reg .u32 %n, .reg .{self.bits} %x)",
            ".reg .u64 %out;\nmov.u64 %out, %base;",
        )

    def kernel(self):
        live = self.block([self.product()], 0)
        self.copy()
        for product in self.block(live, 0):
            for _ in range(self.rng.choice([1, 8])):
                self.add(product)
        return "".join(self.callees.values()) + self.text(
            f".visible .entry {self.name}(.param .u64 in, .param .u64 out, .param .u32 n)",
            ".reg .u64 %in, %out;\n.reg .u32 %n;\nld.param.u64 %in, [in];\n"
            "ld.param.u64 %out, [out];\nld.param.u32 %n, [n];\nmad.wide.u32 %out, %t, 8, %out;",
        )


def make_module(seeds, target):
    kernels = (
        Body(random.Random(seed), list(BITS)[seed % len(BITS)], f"k{seed}", {}).kernel()
        for seed in seeds
    )
    return HEADER.format(target=target) + "".join(kernels)


def count_arithmetic(ptx, target):
    """For each kernel, how many it has of each floating-point instruction."""
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "k.ptx"), Path(folder, "k.cubin")
        source.write_text(ptx)
        subprocess.run(
            ["ptxas", "-w", f"-arch={target}", source, "-o", cubin], check=True
        )
        sass = subprocess.check_output(["cuobjdump", "-sass", cubin], text=True)
    # ptxas balances its pipes by writing moves, sums and products of halves as HFMA2.
    sass = re.sub(r"HFMA2(?=[^;]*RZ, RZ)", "MOV", sass)
    sass = re.sub(r"HFMA2(?=[^;]*, -?1, -?1\b)", "HADD2", sass)
    sass = re.sub(r"HFMA2(?=[^;]*, -RZ\S* ;)", "HMUL2", sass)
    pattern = r"\bU?([FDH](?:FMA|MUL|ADD)2?)\b"
    return {
        part.split()[0]: Counter(re.findall(pattern, part))
        for part in sass.split("Function : ")[1:]
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=14)
    parser.add_argument("--target", default="sm_120a")
    parser.add_argument(
        "--no-fences", action="store_true", help="take the fences out again"
    )
    parser.add_argument("--print", action="store_true", help="only write the kernels")
    args = parser.parse_args()
    before = make_module(range(args.first, args.first + args.seeds), args.target)
    if args.print:
        print(before)
        return
    after = subprocess.run(
        ["tilefit", "opt", "--no-drain", "--no-measure", "-"],
        input=before,
        text=True,
        capture_output=True,
        check=True,
    ).stdout
    assert "shared::cluster" not in after
    if args.no_fences:
        after = after.replace("pmevent.mask 0;", "")
    old, new = (
        count_arithmetic(before, args.target),
        count_arithmetic(after, args.target),
    )
    assert len(old) == args.seeds
    changed = [name for name in old if old[name] != new[name]]
    for name in changed:
        print(f"{name}: {dict(old[name])} became {dict(new[name])}")
    print(f"{len(changed)} of {len(old)} kernels changed")


if __name__ == "__main__":
    main()
