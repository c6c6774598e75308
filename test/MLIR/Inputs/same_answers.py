"""Check that each LLVM IR file gets the same findings once MLIR has imported it."""

import re
import subprocess
import sys

llvm_plugin, mlir_plugin, *files = sys.argv[1:]
TARGET = ["-mtriple=nvptx64", "-mcpu=sm_100a", "-mattr=+ptx88"]


def run(*command, stdin=None):
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, check=True
    )


def findings(log):
    """The reasons, less the place where a proof broke."""
    found = re.findall(r"bulk copy (?:takes|keeps) [^\n;(\"]*", log)
    return sorted(text.strip() for text in found)


for file in files:
    ir = run("opt", "-S", *TARGET, file).stdout
    llvm = run(
        *["opt", f"-load-pass-plugin={llvm_plugin}", "-passes=tilefit-localize"],
        *["-pass-remarks=tilefit", "-pass-remarks-missed=tilefit", "-disable-output"],
        stdin=ir,
    )
    mlir = run(
        *["mlir-opt", f"--load-pass-plugin={mlir_plugin}", "--remarks-filter=tilefit"],
        "--pass-pipeline=builtin.module(tilefit-localize)",
        stdin=run("mlir-translate", "--import-llvm", stdin=ir).stdout,
    )
    expected, got = findings(llvm.stderr), findings(mlir.stderr)
    assert expected and got == expected, f"{file}: {got} != {expected}"
    # The result is valid to the end.
    exported = run("mlir-translate", "--mlir-to-llvmir", stdin=mlir.stdout).stdout
    run("llc", *TARGET, stdin=exported)
