"""Times the Triton kernels of real libraries, stock and with tilefit.

It writes results.json, and in choices.json what the autotuners chose. It fails if
a workload does, or if a kernel gives other bits.
"""

import argparse
import importlib.util
import json
import os
import sys
import tempfile
from pathlib import Path

from . import summary
from .run import Run
from .workloads import WORKLOADS

CHOICES = Path(__file__).with_name("choices.json")


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for its files")
    parser.add_argument(
        "--only", choices=WORKLOADS, action="append", help="run just this workload"
    )
    parser.add_argument(
        "--retune", action="store_true", help="ignore the choices made on an H200"
    )
    parser.add_argument(
        "--tune", action="store_true", help="let tilefit tune, into profile.json"
    )
    parser.add_argument(
        "--jobs", type=int, default=os.cpu_count(), help="workloads to compile at once"
    )
    args = parser.parse_args()
    if args.jobs < 1:
        parser.error("--jobs must be at least 1")
    if not all(map(importlib.util.find_spec, ["torch", "triton", "einops"])):
        parser.error("this needs PyTorch with Triton, and einops")
    try:
        args.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))

    names = list(dict.fromkeys(args.only or WORKLOADS))
    choices = {} if args.retune else json.loads(CHOICES.read_text())
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(Path(scratch), args.output, choices, args.tune)
        for first in range(0, len(names), args.jobs):
            run.measure(names[first : first + args.jobs])
    print(summary.describe(run.results))
    return 0 if summary.is_clean(run.results) else 1


if __name__ == "__main__":
    sys.exit(main())
