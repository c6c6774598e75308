"""Takes two example kernels through tilefit, and prints before and after."""

import argparse
import os
import re
import sys
from collections import Counter
from pathlib import Path

from .harness import ROOT, run

EXAMPLES = ROOT / "docs" / "examples"
KERNELS = [
    ("specialized_gemm", "sm_120a", "a warp-specialized TMA GEMM"),
    ("tensor_memory_gemm", "sm_100a", "a tcgen05 GEMM with a 256 x 256 drain"),
]


def figure(log: str, pattern: str) -> str:
    match = re.search(pattern, log)
    if not match:
        sys.exit(f"{log}error: ptxas printed nothing like '{pattern}'")
    return f"{int(match[1]):,}"


def measure(ptx: Path, arch: str) -> dict[str, str]:
    """Assembles one kernel, and reads the PTX, ptxas's report and the SASS."""
    cubin = ptx.with_suffix(".cubin")
    log = run("ptxas", "-v", f"-arch={arch}", ptx, "-o", cubin)
    sass = run("nvdisasm", cubin)
    text = ptx.read_text()

    forms = Counter(re.findall(r"cp\.async\.bulk\S*\.shared::(\w+)\.global", text))
    asked = text.count("setmaxnreg.")
    kept = sass.count("USETMAXREG")
    # setmaxnreg can raise a warp above the figure that ptxas reports.
    highest = max(int(number) for number in re.findall(r"\bR(\d+)\b", sass))
    return {
        "copy forms": ", ".join(f"{n} x {form}" for form, n in forms.items()),
        "setmaxnreg kept": f"{kept} of {asked}" if asked else "not used",
        "registers at launch": figure(log, r"Used (\d+) registers"),
        "highest register named": f"R{highest}",
        "spill bytes (stores)": figure(log, r"(\d+) bytes spill stores"),
        "spill bytes (loads)": figure(log, r"(\d+) bytes spill loads"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tilefit", default="tilefit", help="the tool to run")
    parser.add_argument("--output", type=Path, required=True, help="a folder")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)

    for name, arch, summary in KERNELS:
        source = EXAMPLES / f"{name}.cu"
        stock = args.output / f"{name}.ptx"
        fitted = args.output / f"{name}.tilefit.ptx"
        run("nvcc", "-ptx", f"-arch={arch}", source, "-o", stock)
        run(args.tilefit, "opt", stock, "-o", fitted)
        before, after = measure(stock, arch), measure(fitted, arch)

        print(f"\n{os.path.relpath(source)}: {summary}, for {arch}\n")
        rows = [(key, before[key], after[key]) for key in before]
        for label, left, right in [("", "before", "after"), *rows]:
            print(f"  {label:<24}{left:>14}{right:>14}", flush=True)

    release = re.findall(r"release [\d.]+", run("ptxas", "--version"))
    print(f"\nMeasured with ptxas {release[0]}; no GPU was used.")
    print(f"The PTX and the cubins are in {os.path.relpath(args.output)}.")


if __name__ == "__main__":
    main()
