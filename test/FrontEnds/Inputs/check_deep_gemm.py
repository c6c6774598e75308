import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import HERE, Program, check_gain

NVCC = shutil.which("nvcc")


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    """The variables that give a machine without a GPU one that runs nothing."""
    if shutil.which("nvidia-smi"):
        return {}
    library = tmp_path_factory.mktemp("gpu") / "idle_gpu.so"
    flags = [
        "-shared",
        "-cudart=none",
        "-Xcompiler=-fPIC",
        "-Xlinker=-soname=libcuda.so.1",
    ]
    subprocess.run([NVCC, *flags, HERE / "idle_gpu.cpp", "-o", library], check=True)
    return {"LD_PRELOAD": library}


@pytest.fixture(scope="module")
def program(tmp_path_factory, gpu):
    """A compile takes long, so the tests share one cache."""
    return Program("deep_gemm_program.py", tmp_path_factory.mktemp("home"), **gpu)


@pytest.fixture(scope="module")
def stock(program):
    return program.plain()


@pytest.fixture(scope="module")
def cold(program, stock):
    return program.under_run()


def test_caches(program, stock, cold):
    check_gain(cold, stock)
    warm = program.under_run()
    assert warm.said == cold.said
    assert cold.counts == warm.counts == (1, 1)
    assert program.plain().said == stock.said


def test_settings_after_the_import_are_kept(tmp_path, gpu, stock):
    compiler = tmp_path / "compile"
    compiler.write_text(f'#!/bin/sh\necho "$*" >>"$HOME/calls"\nexec {NVCC} "$@"\n')
    compiler.chmod(0o755)
    cache = str(tmp_path / "own")
    settings = {"DG_JIT_NVCC_COMPILER": str(compiler), "DG_JIT_CACHE_DIR": cache}
    program = Program(
        "deep_gemm_program.py", tmp_path, SET_AFTER_IMPORT=json.dumps(settings), **gpu
    )
    outcome = program.under_run()
    check_gain(outcome, stock)
    assert outcome.said["setting"] == cache
    assert outcome.said["cubin"].startswith(cache + "/tilefit-")
    assert "--dont-use-profile" in (tmp_path / "calls").read_text()
    assert program.plain().said["spills"] == stock.said["spills"]


def test_only_loaded_kernels_count(program, cold):
    other = Path(cold.said["cubin"]).parents[1] / "other" / "kernel.cubin"
    other.parent.mkdir()
    subprocess.run([NVCC, "-cubin", HERE / "mix.cu", "-o", other], check=True)
    assert program.under_run(EXIT_ABRUPTLY=1).counts == (1, 1)


def test_a_child_shares_the_cache(program, cold):
    assert program.under_run(IN_CHILD=1).said == cold.said


@pytest.mark.parametrize("when", ["first", "late"])
def test_enable(program, stock, cold, when):
    check_gain(program.enabled(when), stock)


def test_an_unknown_version_runs_as_stock(program, stock):
    outcome = program.enabled("late", PRETEND_VERSION="99.0.0")
    assert outcome.said == stock.said
    assert "warning: DeepGEMM 99.0.0 runs as stock" in outcome.log
