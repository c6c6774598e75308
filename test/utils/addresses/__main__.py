"""Checks that no copy which Localize gives the CTA form ever gets a peer's address.

Each program runs in every CTA of a model cluster, on several inputs. Every executed copy is then
looked up in the rewritten module, through the clones that its calls now lead to.
"""

import argparse
import random
import subprocess
import sys
from collections import Counter, defaultdict

from .generator import FAR, generate
from .program import Run
from .writers import LLVMWriter, PTXWriter

BATCH = 50
HUGE = [0, 1, 5, FAR, FAR >> 10, 2**31 - 3, 2**31, 2**32 - FAR, 2**32 - 2]


def observe(program, seed):
    """What each copy's address is, by the calls that lead to it: on the inputs that each mode allows."""
    draw = random.Random(seed)
    seen = {"default": defaultdict(set), "strict": defaultdict(set)}
    paths = {}
    for trial in range(8):
        is_small = trial < 4
        choices = range(4) if is_small else HUGE
        inputs = [draw.choice(choices) for _ in range(3)]
        for rank in range(program.cluster):
            run = Run(program, rank, inputs)
            for path, tag, address in run.copies:
                site = tuple(map(id, path)), tag
                paths[site] = path
                for mode in ["strict", "default"][
                    : 1 + (is_small or program.synchronizes)
                ]:
                    seen[mode][site].add(run.classify(address))
    return seen, paths


def takes_cta_form(functions, writer, program, path, tag):
    name = program.functions[-1].name
    for call in path:
        callee = functions[name][0][writer.ordinals[id(call)]]
        name = call.detail[0].name if callee.startswith("%") else callee
    return tag in functions[name][1]


def localize(writer, mode, args):
    if args.blind:
        return writer.text.replace("bulk.shared::cluster", "bulk.shared::cta")
    is_strict = mode == "strict"
    if isinstance(writer, PTXWriter):
        command = [args.tilefit, "opt", "--no-drain", "--no-measure", "-", "-o", "-"]
        command += ["--strict"] * is_strict
    else:
        passes = "-passes=tilefit-localize" + "<strict>" * is_strict
        command = [args.opt, f"-load-pass-plugin={args.plugin}", passes, "-S"]
    result = subprocess.run(command, input=writer.text, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command[0]} failed:\n{result.stderr[-2000:]}")
    return result.stdout


def check(seeds, args, totals):
    programs = [generate(seed) for seed in seeds]
    observed = [*map(observe, programs, seeds)]
    for adapter, writer in [
        ("ptx", PTXWriter(programs)),
        ("llvm", LLVMWriter(programs)),
    ]:
        for mode in ["default", "strict"]:
            functions = writer.read(localize(writer, mode, args))
            total = totals[adapter, mode]
            for seed, program, (seen, paths) in zip(
                seeds, programs, observed, strict=True
            ):
                # Where an offset needs a range, a stray address shows a wrong one.
                needs_range = mode == "strict" or program.synchronizes
                can_stray = program.cluster == 1 or not needs_range
                forbidden = {"peer"} if can_stray else {"peer", "wild"}
                for site, kinds in seen[mode].items():
                    taken = takes_cta_form(
                        functions, writer, program, paths[site], site[1]
                    )
                    is_local = kinds == {"local"}
                    total.update(local=is_local, proved=is_local and taken)
                    total.update(peer="peer" in kinds)
                    if taken and kinds & forbidden:
                        total.update(wrong=1)
                        if total["wrong"] <= 5:
                            print(
                                f"WRONG {adapter} {mode}: seed {seed}, copy of {site[1]} bytes"
                            )


def main():
    parser = argparse.ArgumentParser(prog="addresses", description=__doc__)
    parser.add_argument("--tilefit", default="tilefit")
    parser.add_argument("--opt", default="opt")
    parser.add_argument("--plugin", default="TileFitLLVM.so")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=200, help="how many to run")
    parser.add_argument("--blind", action="store_true", help="rewrite every copy")
    parser.add_argument("--print", choices=["ptx", "llvm"], help="only write a module")
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.seeds)
    if args.print:
        writer = PTXWriter if args.print == "ptx" else LLVMWriter
        print(writer([*map(generate, seeds)]).text)
        return 0

    totals = defaultdict(Counter)
    for start in range(0, len(seeds), BATCH):
        check(seeds[start : start + BATCH], args, totals)
    for (adapter, mode), total in totals.items():
        share = 100 * total["proved"] // max(total["local"], 1)
        print(
            f"{adapter} {mode}: {total['wrong']} wrong; {total['peer']} peer copies;"
            f" proved {total['proved']} of {total['local']} local copies ({share}%)"
        )
    return any(total["wrong"] for total in totals.values())


if __name__ == "__main__":
    sys.exit(main())
