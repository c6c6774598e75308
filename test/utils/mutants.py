"""Holds `tilefit verify` against the emulator, on generated drains.

It must accept each good rewrite. Of the rewrites that lack a legality rule, and of the mutants of
good ones, it may accept only those in which the emulator finds no difference.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from emulator.errors import EmulatorError
from emulator.hazards import HAZARDS, generate
from emulator.hazards.__main__ import check

LIB = Path(__file__).parents[2] / "lib"
SOURCES = [*LIB.glob("Core/Schedule/*.cpp"), *LIB.glob("PTX/Transforms/Stream/*.cpp")]
INSTRUCTION = re.compile(r"\s*(@!?%?\w+\s+)?[a-z][\w.:]*[\s;].*")
REGISTER = re.compile(r"%([a-z_]+)\d+")


def find_rules():
    text = "".join(path.read_text() for path in SOURCES)
    return sorted(set(re.findall(r'(?:isEnforced|addEdge)\([^";]*"([a-z-]+)"', text)))


def change_register(lines, at, draw):
    old = draw.choice([*REGISTER.finditer(lines[at])] or [None])
    if old:
        near = REGISTER.finditer("\n".join(lines[max(at - 20, 0) : at + 20]))
        new = draw.choice([other[0] for other in near if other[1] == old[1]])
        lines[at] = lines[at][: old.start()] + new + lines[at][old.end() :]


def change_offset(lines, at, draw):
    step = draw.choice([1, 4, 16, 128])
    lines[at] = re.sub(
        r"(?<=[+ ])\d+(?=[];,])", lambda n: str(int(n[0]) + step), lines[at], count=1
    )


def change_guard(lines, at, draw):
    guards = re.findall(r"%p\d+", "\n".join(lines)) or ["%p0"]
    bare = re.sub(r"@!?%?\w+\s+", "", lines[at])
    guard = draw.choice(guards)
    lines[at] = draw.choice(["", f"@{guard} ", f"@!{guard} "]) + bare


def drop(lines, at, draw):
    del lines[at]


def double(lines, at, draw):
    lines.insert(at, lines[at])


def move(lines, at, draw):
    reach = draw.choice([2, 10, 100])
    places = [i for i, line in enumerate(lines) if INSTRUCTION.fullmatch(line)]
    to = draw.choice([i for i in places if abs(i - at) <= reach])
    lines.insert(to, lines.pop(at))


MUTATIONS = [change_register, change_offset, change_guard, drop, double, move]


def mutate(text, mutation, draw):
    """Each mnemonic is as likely as any other, or nearly all would be arithmetic."""
    lines = text.splitlines()
    by_mnemonic = defaultdict(list)
    for at, line in enumerate(lines):
        if INSTRUCTION.fullmatch(line):
            by_mnemonic[re.sub(r"@\S+", "", line).split()[0]].append(at)
    for _ in range(20):
        changed = lines[:]
        mutation(changed, draw.choice(draw.choice([*by_mnemonic.values()])), draw)
        if changed != lines:
            return "\n".join(changed) + "\n"
    return text


class Judge:
    def __init__(self, args, folder):
        self.args = args
        self.before, self.after = folder / "before.ptx", folder / "after.ptx"
        self.totals = defaultdict(Counter)

    def rewrite(self, tool, rule):
        command = [self.args.tools / tool, rule, "40", self.before, self.after]
        failed = subprocess.run(command, capture_output=True).returncode
        return None if failed else self.after.read_text()

    def differs(self, kernel):
        try:
            check(kernel, self.before, self.after)
        except EmulatorError:
            return True
        return False

    def judge(self, kernel, text, group, what):
        self.after.write_text(text)
        command = ["tilefit", "verify", self.before, self.after]
        verdict = subprocess.run(command, capture_output=True, text=True)
        assert verdict.returncode in (0, 1), verdict.stderr
        accepted, total = not verdict.returncode, self.totals[group]
        if group == "good":
            is_wrong = not accepted
        else:
            differs = (accepted or self.args.count) and self.differs(kernel)
            total.update(differ=differs)
            is_wrong = accepted and differs
        total.update(texts=1, rejected=not accepted, wrong=is_wrong)
        if is_wrong:
            print(f"WRONG {what}: {kernel.hazard} seed {kernel.seed} {verdict.stderr}")

    def run(self, kernel, rules):
        self.before.write_text(kernel.text())
        seen = {kernel.text(), None}
        for rule in ["none", *rules]:
            for tool in ["tilefit-mutant", "tilefit-shuffler"]:
                if (text := self.rewrite(tool, rule)) not in seen:
                    seen.add(text)
                    group = "good" if rule == "none" else "without a rule"
                    self.judge(kernel, text, group, f"{tool} {rule}")
        good = self.rewrite("tilefit-mutant", "none")
        draw = random.Random(f"{kernel.hazard} {kernel.seed}")
        for mutation in MUTATIONS * self.args.rounds:
            if (text := mutate(good, mutation, draw)) not in seen:
                self.judge(kernel, text, "mutants", mutation.__name__)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tools", type=Path, help="the folder of tilefit-mutant and tilefit-shuffler")
    add("--seeds", type=int, default=1, help="kernels for each hazard")
    add("--rounds", type=int, default=1, help="mutants of each kind for each kernel")
    add("--hazard", action="append", choices=HAZARDS)
    add("--count", action="store_true", help="emulate the rejected texts too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        judge = Judge(args, Path(folder))
        for seed in range(args.seeds):
            for hazard in args.hazard or HAZARDS:
                judge.run(generate(hazard, seed), find_rules())
    for group, total in judge.totals.items():
        differ = f", {total['differ']} differ" * (args.count and group != "good")
        print(
            f"{group}: {total['texts']} texts{differ},"
            f" {total['rejected']} rejected, {total['wrong']} wrong"
        )
    return any(total["wrong"] for total in judge.totals.values())


if __name__ == "__main__":
    sys.exit(main())
