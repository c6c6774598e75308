"""Makes a folder for tilefit-calibrate from a run of throwaway builds.

TIMES has a row for each kernel, with the microseconds of its builds. The reach.py
beside it makes their texts again from the stock PTX, which KERNELS holds.
"""

import argparse
import hashlib
import importlib
import json
import re
import subprocess
import sys
from pathlib import Path


def assemble(ptxas: str, text: str, flags: list[str], folder: Path) -> str:
    """Gives the stem of the build's files. One that is there is not made again."""
    stem = hashlib.sha1(f"{text}{flags}".encode()).hexdigest()[:16]
    ptx, cubin, log = (folder / f"{stem}.{end}" for end in ("ptx", "cubin", "log"))
    if not log.exists():
        ptx.write_text(text)
        command = [ptxas, *flags, "-v", "-arch=sm_90a", str(ptx), "-o", str(cubin)]
        log.write_bytes(subprocess.check_output(command, stderr=subprocess.STDOUT))
    return stem


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("times", "kernels", "out"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--ptxas8", required=True, help="for PTX 8: Triton's own")
    parser.add_argument("--ptxas9", default="ptxas", help="for PTX 9")
    args = parser.parse_args()
    sys.path.insert(0, str(args.times.parent))
    reach = importlib.import_module("reach")
    args.out.mkdir(exist_ok=True)

    rows = []
    for row in map(json.loads, args.times.read_text().splitlines()):
        times = {name.removeprefix("reach "): us for name, us in row["us"].items()}
        if times.keys() <= {"stock", "on"}:
            continue
        names = {"workload": row["workload"], "kernel": row["kernel"]}
        stock = (args.kernels / f"{'.'.join(names.values())}.ptx").read_text()
        ptxas = args.ptxas9 if ".version 9" in stock else args.ptxas8
        figures = row["warps"], row["shared"], row["registers"], row["stack"] // 4
        edits = [edit for edit in reach.texts(stock, *figures) if edit[0] in times]
        for name, text, shared in [("stock", stock, row["shared"]), *edits]:
            levels = re.findall(r"level(\d+)", name)
            flags = [f"--register-usage-level={level}" for level in levels]
            build = {
                "name": name,
                "build": assemble(ptxas, text, flags, args.out),
                "shared": shared,
                # As Triton does, unless the build undid it.
                "prefers_shared": shared > 49152 and not name.endswith("l1"),
                "us": times[name],
            }
            rows.append(json.dumps(names | build) + "\n")
    (args.out / "builds.jsonl").write_text("".join(rows))


if __name__ == "__main__":
    main()
