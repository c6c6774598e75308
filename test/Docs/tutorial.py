"""Runs the tutorial, and finds each line that it shows in the true output."""

# REQUIRES: nvcc, ptxas, nvdisasm
# RUN: rm -rf %t && mkdir %t && cd %t && cp %{src}/docs/examples/weigh.cu .
# RUN: %python %s %{src}/docs/tutorial.md

import re
import subprocess
import sys
from pathlib import Path

blocks = re.findall(r"```console\n(.*?)```", Path(sys.argv[1]).read_text(), re.S)
steps = re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]
assert steps
for step in steps:
    command, *shown = step.splitlines()
    output = subprocess.check_output(["bash", "-c", command], text=True)
    for line in shown:
        pattern = ".*".join(map(re.escape, line.split("...")))
        # These two figures vary with the compiler.
        pattern = re.sub(r"\d+(?=\\ (bytes|live))", r"\\d+", pattern)
        assert re.search(f"^{pattern}$", output, re.M), (command, line, output)
assert "Sums[I] += X" in Path("weigh.html").read_text()
