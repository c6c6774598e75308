"""Uses an installed manylinux wheel, on a machine with no compiler and no LLVM."""

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import tilefit
import triton

TESTS = Path(__file__).parents[2]
COPY = TESTS / "Inputs" / "valid.ptx"
BIN = Path(sys.prefix) / "bin"
PTXAS = Path(triton.__file__).parent / "backends/nvidia/bin/ptxas-blackwell"


def run(*command, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(command, env=env, text=True)


def test_the_machine_is_bare():
    assert not any(map(shutil.which, ["cc", "c++", "gcc", "clang", "ld", "opt"]))


@pytest.mark.parametrize("name", ["tilefit", "tilefit-ptxas"])
def test_a_command_is_no_script(name):
    assert (BIN / name).read_bytes().startswith(b"\x7fELF")


def test_the_licences_are_there():
    files = importlib.metadata.files("tilefit")
    texts = "".join(file.read_text() for file in files if "licenses" in file.parts)
    for owner in ["LLVM Exceptions", "Regents", "Unicode", "Mark Adler", "Zstandard"]:
        assert owner in texts


def test_opt():
    assert "shared::cta" in run(BIN / "tilefit", "opt", COPY, "--ptxas", PTXAS)


def test_report_reads_a_cubin_in_an_archive(tmp_path):
    cubin, archive = tmp_path / "k.cubin", tmp_path / "k.whl"
    run(BIN / "tilefit-ptxas", "-arch=sm_120a", COPY, "-o", cubin, TILEFIT_PTXAS=PTXAS)
    assert b"__cuda_syscall" not in cubin.read_bytes()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.write(cubin, cubin.name)
    report = json.loads(run(BIN / "tilefit", "report", "--json", "--sass", archive))
    [kernel] = report["kernels"]
    assert kernel["name"] == "k" and kernel["registers"] > 0


def test_python_beside_tritons_llvm():
    assert "libtriton" in Path("/proc/self/maps").read_text()
    ptx = tilefit.optimize_ptx(COPY.read_text(), ptxas=PTXAS)
    assert [finding.code for finding in ptx.findings] == ["copy-localized"]
    assert tilefit.report(ptx, ptxas=PTXAS)["kernels"][0]["fits"]
    with pytest.raises(tilefit.Error, match="error"):
        tilefit.optimize_ptx("{")


COMPILE = """
import triton, triton_kernels
from triton.backends.compiler import GPUTarget
signature = dict.fromkeys("xw", "tensordesc<bf16[256,64]>")
signature |= dict(y="tensordesc<bf16[256,256]>", bias="constexpr", depth="i32", FUSED="constexpr")
source = triton.compiler.ASTSource(triton_kernels.linear, signature, dict(bias=None, FUSED=True))
triton.compile(source, target=GPUTarget("cuda", 100, 32), options=dict(num_warps=4))
"""


def test_run_takes_the_spills_from_a_triton_kernel(tmp_path):
    def get_spill(*launcher):
        log = run(
            *launcher,
            *[sys.executable, "-c", COMPILE],
            PYTHONPATH=TESTS / "Python" / "Inputs",
            TRITON_CACHE_DIR=tmp_path,
            TRITON_DUMP_PTXAS_LOG=1,
        )
        return int(re.search(r"(\d+) bytes spill stores", log)[1])

    assert get_spill() > 0
    assert get_spill(BIN / "tilefit", "run", "--") == 0
