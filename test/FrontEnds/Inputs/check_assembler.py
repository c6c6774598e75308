"""Tests what the front ends with a built-in ptxas share, with none of them."""

import ctypes
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import measure_spills
from tilefit._front_ends import assembler

PTX = Path(os.environ["DRAIN"]).read_bytes()
FLAGS = ["-arch=sm_100a", "-maxrregcount=80"]
TOOLKIT = Path(shutil.which("ptxas")).resolve().parents[1]
NVRTC = next(TOOLKIT.glob("lib*/libnvrtc.so*"), None)


@pytest.fixture
def assemble(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEFIT_CACHE", str(tmp_path / "it's a cache"))

    def run(ptx, *flags):
        command = ["ptxas", *flags, "-", "-o", tmp_path / "stock.cubin"]
        subprocess.run(command, input=ptx, check=True)
        return command[-1].read_bytes()

    return run


def improve(ptx, stock):
    return assembler.improve(ptx, stock, FLAGS, name="Test")


def test_a_spill_goes(assemble):
    stock = assemble(PTX, *FLAGS)
    assert measure_spills(improve(PTX + b"\0", stock)) == 0 < measure_spills(stock)


@pytest.mark.skipif(not NVRTC, reason="there is no NVRTC")
def test_nvrtc_stands_in_for_ptxas(assemble, monkeypatch):
    ptx = PTX + b'// "\\??/ 100%\n'
    stock = assemble(ptx, *FLAGS)
    ctypes.CDLL(str(NVRTC))
    monkeypatch.setattr(assembler, "_find_ptxas", lambda *_: [])
    assert measure_spills(improve(ptx, stock)) == 0


def test_a_kernel_with_no_gain_is_the_stock_one(assemble):
    stock = assemble(PTX, FLAGS[0])
    assert assembler.improve(PTX, stock, FLAGS[:1], name="Test") is stock


def test_a_small_kernel_runs_no_assembler(assemble, monkeypatch, capfd):
    ptx = b".version 8.8\n.target sm_100a\n.entry small() { ret; }\n"
    stock = assemble(ptx, *FLAGS)
    monkeypatch.delattr(assembler, "run")
    assert improve(ptx, stock) is stock
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "made_of, text",
    [(PTX.replace(b"256", b"512"), PTX), (PTX, b"nonsense")],
    ids=["other code", "no PTX"],
)
def test_refusals(assemble, capfd, made_of, text):
    stock = assemble(made_of, *FLAGS)
    assert improve(text, stock) is stock and assembler.has_failed(stock)
    assert "a kernel of Test stays as stock: tilefit needs" in capfd.readouterr().err


def test_relocatable_code_with_a_function(assemble):
    ptx = PTX + b".visible .func f() { ret; }\n"
    assert measure_spills(improve(ptx, assemble(ptx, *FLAGS, "-c"))) == 0


def test_one_warning_for_one_cause(assemble, monkeypatch, tmp_path, capfd):
    stock = assemble(PTX, *FLAGS)
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
        assert improve(PTX, stock) is improve(PTX, stock) is stock
    assert capfd.readouterr().err.count("tilefit: warning") == 1


def test_a_search_that_fails_is_a_failure(assemble, tmp_path, capfd):
    ptx = PTX.replace(b"256", b"1024")
    stock = assemble(ptx, *FLAGS)
    ptxas = tmp_path / "ptxas"
    ptxas.write_text('#!/bin/sh\nmkdir "$0.ran" || kill -KILL $$\nexec ptxas "$@"\n')
    ptxas.chmod(0o755)
    assert assembler.improve(ptx, stock, FLAGS, name="Test", programs=[ptxas]) is stock
    assert assembler.has_failed(stock)
    [warning] = capfd.readouterr().err.splitlines()
    assert "stays as stock: cannot run" in warning


def test_with_no_standard_error(assemble, monkeypatch):
    stock = assemble(PTX, *FLAGS)
    monkeypatch.setenv("TILEFIT_OPTIONS", "--verbose")
    monkeypatch.setattr("sys.stderr", None)
    assert measure_spills(improve(PTX, stock)) == 0


def test_what_is_no_cubin_is_given_back(capfd):
    assert improve(PTX, b"\x7fELF\x02") == b"\x7fELF\x02"
    assert "stays as stock" in capfd.readouterr().err
