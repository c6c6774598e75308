# REQUIRES: pytest, ptxas
# RUN: %{pytest} %s

import json
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tilefit

COPY = (Path(__file__).parents[1] / "Inputs" / "valid.ptx").read_text()

MODULE = """
target triple = "nvptx64-nvidia-cuda"
@tile = addrspace(3) global [512 x i8] undef, align 128
@full = addrspace(3) global i64 undef
define ptx_kernel void @k(ptr addrspace(1) %from) "target-cpu"="sm_120a" "target-features"="+ptx88" {
  %to = addrspacecast ptr addrspace(3) @tile to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to,
      ptr addrspace(3) @full, ptr addrspace(1) %from, i32 512, i16 0, i64 0, i1 false, i1 false)
  ret void
}
"""


def test_optimize_ptx():
    result = tilefit.optimize_ptx(COPY, name=Path("k.ptx"))
    assert result == COPY.replace("shared::cluster", "shared::cta")
    [finding] = result.findings
    assert (finding.outcome, finding.code, finding.function) == (
        "rewritten",
        "copy-localized",
        "k",
    )
    assert (
        finding.in_ptx == tilefit.Location("k.ptx", 9, 3) and finding.in_source is None
    )
    assert str(finding).startswith("k.ptx:9:3: rewritten: ")
    assert pickle.loads(pickle.dumps(result)).findings == result.findings


def test_options():
    assert tilefit.optimize_ptx(COPY, localize=False, chunk=None) == COPY
    with pytest.raises(tilefit.Error, match="not 12"):
        tilefit.optimize_ptx(COPY, chunk=12)
    with pytest.raises(TypeError, match="unknown option 'fast'"):
        tilefit.optimize_ptx(COPY, fast=True)


def test_launch_sizes():
    assert tilefit.optimize_ptx(COPY, dynamic_smem=0, park=False).dynamic_smem == {}
    parked = COPY.replace(".visible", "// tilefit: dynamic-smem=4096\n.visible")
    assert tilefit.optimize_ptx(parked, dynamic_smem=64).dynamic_smem == {"k": 4096}
    with pytest.raises(tilefit.Error, match="needs a number"):
        tilefit.optimize_ptx(COPY, dynamic_smem=-1)


def test_bytes_that_are_not_utf8_survive():
    text = b"// caf\xe9\n" + COPY.encode()
    assert (
        tilefit.optimize_ptx(text, localize=False).encode(errors="surrogateescape")
        == text
    )


@pytest.mark.parametrize(
    "function", [tilefit.optimize_ptx, tilefit.report, tilefit.optimize_llvm]
)
def test_bad_input(function):
    with pytest.raises(tilefit.Error, match=":1:1: error"):
        function("not code")
    with pytest.raises(TypeError, match="str or bytes"):
        function(Path("k.ptx"))


@pytest.mark.parametrize("size,fits", [(1024, True), (131072, False)])
def test_report(size, fits):
    [kernel] = tilefit.report(COPY, arch="sm_120", threads=128, dynamic_smem=size)[
        "kernels"
    ]
    assert (kernel["name"], kernel["spill_bytes"], kernel["fits"]) == ("k", 0, fits)
    assert kernel.keys() == tilefit.KernelReport.__required_keys__


def test_report_files(tmp_path):
    (tmp_path / "k.ptx").write_text(COPY)
    first = tilefit.report_files(tmp_path, threads=128)
    assert [k["input"] for k in first["kernels"]] == [str(tmp_path / "k.ptx")]
    (baseline := tmp_path / "first.json").write_text(json.dumps(first))
    again = tilefit.report_files([tmp_path], threads=128, baseline=baseline)
    assert again["baseline"] == []
    with pytest.raises(tilefit.Error, match="absent"):
        tilefit.report_files([tmp_path, "absent"])


def test_report_does_not_guess_the_dynamic_size():
    ptx = """.version 8.0
    .target sm_90
    .address_size 64
    .extern .shared .b8 pool[];
    .entry k() { st.volatile.shared.u8 [pool], 1; ret; }"""
    [unstated] = tilefit.report(ptx)["kernels"]
    assert (unstated["fits"], unstated["dynamic_smem"]) == (None, None)
    assert tilefit.report(ptx, dynamic_smem=0)["kernels"][0]["fits"]


def test_report_takes_nvrtc_text_and_ptxas_options():
    [kernel] = tilefit.report(COPY + "\0", ptxas_options=["-c"])["kernels"]
    assert kernel["registers"] and kernel["static_smem"] is None


@pytest.mark.parametrize(
    "function,interrupt", [("optimize_ptx", signal.SIGKILL), ("report", signal.SIGINT)]
)
def test_interrupt_leaves_no_file(function, interrupt, tmp_path):
    tests = Path(__file__).parents[1]
    drain = subprocess.check_output(
        [
            sys.executable,
            tests / "utils/expand.py",
            tests / "Inputs/drain.ptx",
        ]
    )
    # This ptxas signals Python alone, and stays until its caller is gone.
    ptxas = tmp_path / "ptxas"
    ptxas.write_text(
        f'#!/bin/sh\ngrep -q tcgen05 "$3" && kill -{interrupt:d} $HOST || exit\n'
        "while grep -qs 'State:.[^Z]' /proc/$PPID/status; do sleep 0.1; done\n"
    )
    ptxas.chmod(0o700)
    program = f"""import os, signal, sys, tilefit
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.update(HOST=str(os.getpid()), TMPDIR="{tmp_path}")
tilefit.{function}(sys.stdin.read(), ptxas="{ptxas}")"""
    done = subprocess.run([sys.executable, "-c", program], input=drain, check=False)
    assert done.returncode == -interrupt
    assert list(tmp_path.iterdir()) == [ptxas]


def test_optimize_llvm():
    result = tilefit.optimize_llvm(MODULE, strict=True, chunk=32, fence=False)
    assert "call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta" in result
    assert "CTA form" in result.remarks


@pytest.mark.parametrize("function", [tilefit.optimize_llvm, tilefit.optimize_mlir])
def test_without_llvm_22(function, tmp_path, monkeypatch):
    (tmp_path / "opt").write_text("#!/bin/sh\necho LLVM version 14.0.6\n")
    (tmp_path / "opt").chmod(0o700)
    monkeypatch.setenv("TILEFIT_LLVM_BIN", str(tmp_path))
    with pytest.raises(tilefit.Error, match="needs LLVM 22's"):
        function("")


def test_without_triton(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(tilefit.Error, match="needs Triton"):
        tilefit.triton.enable()


def test_command():
    version = subprocess.check_output(
        [sys.executable, "-m", "tilefit", "--version"], text=True
    )
    assert version == f"tilefit {tilefit.__version__}\n"
