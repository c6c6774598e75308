"""Runs lit on a build tree, and ends with one line of totals."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2] / "test"

# Any other result of lit's is a failure.
OUTCOMES = {
    "PASS": "passed",
    "SKIPPED": "skipped",
    "UNSUPPORTED": "skipped",
    "XFAIL": "skipped",
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/dev test", usage="%(prog)s [PATH...]")
    parser.add_argument("build", type=Path)
    parser.add_argument("paths", type=Path, nargs="*", default=[TESTS])
    args = parser.parse_args()

    suites = []
    for path in args.paths:
        if not (path.exists() and path.resolve().is_relative_to(TESTS)):
            parser.error(f"{path} is not a file or folder under {TESTS}")
        suites.append(args.build / "test" / path.resolve().relative_to(TESTS))

    results = args.build / "test" / "results.json"
    results.unlink(missing_ok=True)
    options = ["-sv", "--show-unsupported"]
    status = subprocess.call(["lit", *options, "-o", results, *suites])
    if not results.exists():
        return status or 1

    tests = json.loads(results.read_text())["tests"]
    totals = Counter(OUTCOMES.get(test["code"], "failed") for test in tests)
    print(", ".join(f"{totals[key]} {key}" for key in ["passed", "failed", "skipped"]))
    return status


if __name__ == "__main__":
    sys.exit(main())
