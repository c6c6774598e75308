# Runs the manual's commands as they are written, on files of the names that they use.
# Those that install or build the project have tests of their own.
# REQUIRES: nvcc, ptxas, mlir-plugin
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %{src} %{build}
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

root, build = map(Path, sys.argv[1:])
inputs = Path(__file__).with_name("Inputs")
Path("build").symlink_to(build)
for name in ["kernel.cu", "gemm.cu"]:
    shutil.copy(inputs / "kernel.cu", name)
for name in ["kernel.ptx", "IN.ptx", "BEFORE.ptx", "AFTER.ptx"]:
    shutil.copy(root / "test/Inputs/valid.ptx", name)
for name in ["kernel.ll", "IN.ll"]:
    shutil.copy(inputs / "kernel.ll", name)
for name in ["in.mlir", "IN.mlir"]:
    shutil.copy(inputs / "kernel.mlir", name)
Path("train.py").touch()
for line in [
    "nvcc -shared -cudart none -Xcompiler -fPIC -arch=sm_90a kernel.cu -o libkernels.so",
    f"'{sys.executable}' -m zipfile -c kernels.whl libkernels.so",
]:
    subprocess.run(line, shell=True, check=True)

commands = []
for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
    text = page.read_text()
    for block in re.findall(r"```sh\n(.*?)```", text, re.S):
        commands += block.replace("\\\n", "").splitlines()
commands += re.findall(r"^\|.*?\| `(.*)` \|$", (root / "README.md").read_text(), re.M)
commands = [
    c for c in commands if re.match(r"(build/bin/)?tilefit|(mlir-)?opt |nvcc -ptx", c)
]

# These need a server, which Wrappers/sccache.test sets up.
commands = [c for c in commands if "sccache" not in c]

assert len(commands) > 10
for command in commands:
    print(command, flush=True)
    subprocess.run(["bash", "-c", command], check=True, stdout=subprocess.DEVNULL)
assert ".shared::cta.global" in Path("OUT.ptx").read_text()

[example] = re.findall(
    r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.S
)
package = {"PYTHONPATH": str(root / "python"), "TILEFIT_ROOT": str(build)}
printed = subprocess.check_output(
    [sys.executable, "-c", example], env=os.environ | package
)
assert b"[copy-localized]" in printed
