"""Prints a kernel with a random drain, by seed: wide arithmetic, shuffles, guards and branches."""

import random
import sys

N = 32
WIDE = f"<{N} x float>"


class Kernel:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = ["entry:"]
        self.block = "entry"
        self.names = 0
        self.slots = 0
        self.wides = []
        self.scalars = ["%scale"]
        self.failures = []

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def value(self, text):
        name = "%" + self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def enter(self, block):
        self.lines.append(f"{block}:")
        self.block = block

    def wide(self):
        return self.random.choice(self.wides[-4:])

    def scalar(self):
        return self.random.choice(self.scalars[-3:])

    def arithmetic(self):
        op = self.random.choice(["fmul", "fmul", "fadd", "fadd", "fsub"])
        left, right = self.random.sample(self.wides[-4:], 2)
        self.wides.append(self.value(f"{op} contract {WIDE} {left}, {right}"))

    def negate(self):
        self.wides.append(self.value(f"fneg {WIDE} {self.wide()}"))

    def shuffle(self):
        flip = self.random.choice([0, 1, 5, 9])
        mask = ", ".join(
            f"i32 {(i ^ flip) + N * self.random.randrange(2)}" for i in range(N)
        )
        operands = f"{WIDE} {self.wide()}, {WIDE} {self.wide()}"
        self.wides.append(self.value(f"shufflevector {operands}, <{N} x i32> <{mask}>"))

    def extract(self):
        lane = self.random.randrange(N)
        self.scalars.append(
            self.value(f"extractelement {WIDE} {self.wide()}, i32 {lane}")
        )

    def insert(self, base=None, lane=None):
        lane = self.random.randrange(N) if lane is None else lane
        operands = f"{WIDE} {base or self.wide()}, float {self.scalar()}, i32 {lane}"
        self.wides.append(self.value(f"insertelement {operands}"))

    def splat(self):
        self.insert("poison", 0)
        operands = (
            f"{WIDE} {self.wides.pop()}, {WIDE} poison, <{N} x i32> zeroinitializer"
        )
        self.wides.append(self.value(f"shufflevector {operands}"))

    def store(self):
        self.slots += 1
        index = f"i32 {self.slots}, i32 %tid"
        to = self.value(f"getelementptr [32 x {WIDE}], ptr addrspace(1) %out, {index}")
        self.lines.append(
            f"store {WIDE} {self.wide()}, ptr addrspace(1) {to}, align 16"
        )

    def guard(self):
        fails = self.value(f"icmp eq i32 %size, {100 + self.names}")
        self.failures.append(f"[ {self.names}, %{self.block} ]")
        self.lines.append(f"br i1 {fails}, label %fail, label %{(rest := self.name())}")
        self.enter(rest)

    def branch(self):
        taken = self.value(f"fcmp ogt float {self.scalar()}, 0.0")
        above, arm, join = self.block, self.name(), self.name()
        self.lines.append(f"br i1 {taken}, label %{arm}, label %{join}")
        wides, scalars = self.wides[:], self.scalars[:]
        self.enter(arm)
        for step in self.random.choices(
            [self.arithmetic, self.shuffle, self.extract], k=2
        ):
            step()
        inside = self.wides[-1], self.scalars[-1]
        self.lines.append(f"br label %{join}")
        self.enter(join)
        self.wides, self.scalars = wides, scalars
        kind, pool, new = self.random.choice(
            [(WIDE, wides, inside[0]), ("float", scalars, inside[1])]
        )
        pool.append(
            self.value(f"phi {kind} [ {new}, %{arm} ], [ {pool[-1]}, %{above} ]")
        )

    def load(self, column):
        at = self.value(f"inttoptr i32 {column} to ptr addrspace(6)")
        call = f"@llvm.nvvm.tcgen05.ld.32x32b.x{N}(ptr addrspace(6) {at}, i1 false)"
        return self.value(f"call <{N} x i32> {call}")

    def build(self):
        self.lines.append("%tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()")
        loads = [self.load(column) for column in range(0, 3 * N, N)]
        self.lines.append("call void @llvm.nvvm.tcgen05.wait.ld()")
        self.guard()
        steps = [self.arithmetic] * 6 + [self.guard, self.branch] * 2
        steps += [
            self.negate,
            self.shuffle,
            self.extract,
            self.insert,
            self.splat,
            self.store,
        ]
        self.wides.append(f"splat (float {self.random.randrange(3, 9)}.5)")
        for raw in loads:
            self.wides.append(self.value(f"bitcast <{N} x i32> {raw} to {WIDE}"))
            for step in self.random.choices(steps, k=6):
                step()
            self.store()
        self.lines += [
            "ret void",
            "fail:",
            f"%line = phi i32 {', '.join(self.failures)}",
        ]
        self.lines += ['call void asm sideeffect "", "r"(i32 %line)']
        self.lines += ["call void @llvm.trap()", "unreachable"]
        return "\n".join(self.lines)


print(f"""target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @drain(ptr addrspace(1) %out, float %scale, i32 %size) "nvvm.reqntid"="32" {{
{Kernel(int(sys.argv[1])).build()}
}}""")
