"""Holds the choice of a split, and the validator's view of it, against the emulator.

Each seed gives a kernel with random roles, counts, bounds and pressure, and with waits and exits
ahead of its setmaxnreg. tilefit's result must be verified. It, and each mutant that the validator
accepts, must run as the input does at every block size at which that runs.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from emulator.compare import difference
from emulator.errors import Fault
from emulator.launch import Launch, Options
from emulator.machine import run
from emulator.parser import parse

WAIT = (
    "{ .reg .pred p; w: mbarrier.try_wait.parity.shared.b64 p, [bar], 0; @!p bra w; }"
)
SIGNAL = "@%leads mbarrier.arrive.shared.b64 _, [bar];"
SYNC = "bar.sync 0;"
LEAVE = "@%leaves ret;"


@dataclass
class Role:
    groups: int
    way: str  # "inc", "dec", or "" for no setmaxnreg.
    count: int
    live: int
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def code(self) -> list[str]:
        """Holds `live` values at once, unless the launch asks for a short run."""
        quads = [
            ("{" + ", ".join(f"%v{i + j}" for j in range(4)) + "}", 4096 * i)
            for i in range(0, self.live, 4)
        ]
        change = f"setmaxnreg.{self.way}.sync.aligned.u32 {self.count};"
        return [
            *self.before,
            *([change] if self.way else []),
            *self.after,
            "st.global.u32 [%at], %t;",
            "@%short ret;",
            *(f"ld.global.v4.u32 {quad}, [%at+{at}];" for quad, at in quads),
            # With less arithmetic, ptxas would spill nearly all, to gain blocks.
            '{ trip: .pragma "nounroll";',
            *(
                f"mad.lo.u32 %v{i}, %v{i}, %v{i}, %v{(i + 1) % self.live};"
                for i in sorted([*range(self.live)] * 3)
            ),
            "sub.u32 %mode, %mode, 1; setp.gt.u32 %p, %mode, 1; @%p bra trip; }",
            *(f"st.global.v4.u32 [%at+{at}], {quad};" for quad, at in quads),
            "ret;",
        ]


def write(bounds: str, roles: list[Role], target: str = "sm_90a") -> str:
    lines, first = [], 0
    for index, role in enumerate(roles):
        end = first + 128 * role.groups
        lines += [
            f"setp.ge.u32 %p, %t, {end};",
            f"@%p bra next{index};",
            f"setp.eq.u32 %leads, %t, {first};",
            *role.code(),
            f"next{index}:",
        ]
        first = end
    body = "\n  ".join(lines)
    return f""".version 8.8
.target {target}
.address_size 64
.shared .align 8 .b64 bar;
.shared .align 16 .b8 tile[16];
.visible .entry k(.param .u64 data, .param .u32 mode) {bounds} {{
  .reg .b32 %t, %mode, %v<320>;
  .reg .b64 %at;
  .reg .pred %p, %leads, %short, %leaves;
  mov.u32 %t, %tid.x;
  ld.param.u64 %at, [data];
  mad.wide.u32 %at, %t, 16, %at;
  ld.param.u32 %mode, [mode];
  setp.lt.u32 %short, %mode, 2;
  setp.eq.u32 %leaves, %mode, 0;
  setp.eq.u32 %p, %t, 0;
  @%p mbarrier.init.shared.b64 [bar], 1;
  {SYNC}
  {body}
  ret;
}}
"""


def draw(rng: random.Random) -> tuple[str, int]:
    """A kernel, and its number of warpgroups."""
    groups = rng.choice([2, 3, 3, 3, 4])
    entry = min(512 // groups // 8 * 8, 232)
    takers = rng.randint(max(groups - 2, 1), groups - 1)
    rest = groups - 1 - takers

    def share(low: int) -> int:
        return min((entry * (groups - rest) - low) // takers // 8 * 8, 256)

    # The roles need one split, and are given another.
    low, needed = rng.sample([24, 40, 56, 72, 104], 2)
    giver = Role(1, "dec", low, needed - 12)
    taker = Role(
        takers, "inc", share(low) + rng.choice([0, 0, 0, 16]), share(needed) - 12
    )
    taker.count = min(taker.count, 256)
    roles = [giver, taker] + [Role(1, "", 0, 8)] * rest
    for _ in range(rng.randint(0, 2)):
        match rng.choice(["sync", "sync", "wait", "leave", "all leave"]):
            case "sync":
                for role in roles:
                    rng.choice([role.before, role.before, role.after]).append(SYNC)
            case "wait" if not any(WAIT in r.before + r.after for r in roles):
                for role, step in zip(
                    rng.sample(roles, 2), (WAIT, SIGNAL), strict=True
                ):
                    rng.choice([role.before, role.after]).append(step)
            case "leave":
                rng.choice(roles).before.append(LEAVE)
            case "all leave":
                for role in roles:
                    role.before.insert(0, LEAVE)
    if rng.random() < 0.3:
        rng.shuffle(roles)
    size = f".{rng.choice(['maxntid', 'reqntid'])} {128 * groups}"
    bound = rng.choice(["", " .minnctapersm 1", f" .maxnreg {entry}"])
    return write(size + bound, roles), groups


def mutate(text: str, rng: random.Random) -> str:
    def change(match: re.Match[str]) -> str:
        count = int(match[2]) + rng.choice([-16, -8, 0, 0, 8, 16])
        return f"{match[1]}{min(max(count, 24), 256)}"

    if not re.search("minnctapersm|maxnreg ", text):
        text = re.sub(r"(ntid \d+)", r"\1 .minnctapersm 1", text)
    return re.sub(r"(setmaxnreg\S+ )(\d+)", change, text)


def behaves_alike(before: str, after: str, groups: int) -> bool:
    old, new = parse(before), parse(after)
    sizes = [groups] if "reqntid" in before else range(1, groups + 1)
    for size, mode in ((size, mode) for size in sizes for mode in "01"):
        block = (128 * size, 1, 1)
        options = Options(
            block=block, arguments={"mode": mode}, buffer_bytes=8192, dynamic_shared=0
        )
        launch = Launch(old, options)
        try:
            expected = run(launch)
        except Fault:
            continue
        try:
            if difference(launch, expected, run(Launch(new, options))):
                return False
        except Fault:
            return False
    return True


def tilefit(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["tilefit", *words], capture_output=True, text=True)


def check(seed: int, folder: Path) -> Counter[str]:
    rng = random.Random(seed)
    text, groups = draw(rng)
    before, after = folder / "before.ptx", folder / "after.ptx"
    before.write_text(text)
    done = tilefit("opt", "--no-measure", "--no-drain", "--no-recompute", before)
    done.check_returncode()
    found = Counter(re.findall(r"\[((?:split|entry|not)-[\w-]+)\]", done.stderr))
    if done.stdout != text and not behaves_alike(text, done.stdout, groups):
        found["wrong"] += 1
    mutant = mutate(done.stdout, rng)
    after.write_text(mutant)
    is_accepted = tilefit("verify", before, after).returncode == 0
    if behaves_alike(text, mutant, groups):
        found["good mutants accepted"] += is_accepted
    else:
        found["wrong" if is_accepted else "bad mutants rejected"] += 1
    if found["wrong"] or found["not-verified"]:
        print(f"seed {seed} fails\n{done.stderr}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=24)
    args = parser.parse_args()
    totals = Counter({"wrong": 0, "not-verified": 0})
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(args.first, args.first + args.seeds):
            totals.update(check(seed, Path(folder)))
    for name, count in sorted(totals.items()):
        print(f"{name}: {count}")
    return int(totals["wrong"] + totals["not-verified"] > 0)


if __name__ == "__main__":
    sys.exit(main())
