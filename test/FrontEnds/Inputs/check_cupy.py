import json
import shutil
from importlib.metadata import distributions

import pytest
from harness import (
    Program,
    check_caches,
    check_each_gains,
    check_failure_passes,
    check_gain,
    needs_gpu,
)


def make(home, *kernels, **variables):
    return Program("cupy_program.py", home, *kernels, **variables)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return make(tmp_path_factory.mktemp("stock"), "capped").plain()


def test_caches(tmp_path):
    _, cold, warm = check_caches(make(tmp_path, "template", "roomy"))
    assert cold.counts == warm.counts == (2, 1)


def test_kinds_of_kernel(tmp_path):
    check_each_gains(make(tmp_path, "bounded", "unbounded", "flags"))


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_nvcc(tmp_path):
    program = make(tmp_path, "nvcc")
    check_each_gains(program)
    assert program.under_run().counts == (1, 1)


@pytest.mark.parametrize("when", ["first", "late"])
def test_enable(tmp_path, stock, when):
    check_gain(make(tmp_path, "capped").enabled(when), stock)


def test_a_warm_run_reports_the_same(tmp_path):
    program = make(tmp_path, "capped")
    cold = program.under_run("--report=cold.json")
    program.under_run("--report=warm.json")
    for name in ["cold", "warm"]:
        [kernel] = json.loads((tmp_path / f"{name}.json").read_text())["kernels"]
        assert kernel["spill_bytes"] == cold.said["spills"]


def test_a_ptxas_that_makes_other_code_is_passed_over(tmp_path, stock):
    """It claims to be of NVRTC's release."""
    [nvrtc] = [d for d in distributions() if d.name.startswith("nvidia-cuda-nvrtc")]
    ptxas = tmp_path / "ptxas"
    ptxas.write_text(
        f"""#!/bin/sh
        [ "$1" != --version ] || {{ echo "V{nvrtc.version}"; exit; }}
        touch "$0.ran"
        exec ptxas "$@" -O1"""
    )
    ptxas.chmod(0o755)
    outcome = make(tmp_path, "capped").under_run(TILEFIT_PTXAS=ptxas)
    assert ptxas.with_suffix(".ran").exists()
    check_gain(outcome, stock)
    assert outcome.counts == (1, 1)


def test_a_debug_build_stays(tmp_path):
    outcome = make(tmp_path, "debug").under_run()
    assert outcome.counts == (1, 0)
    assert "a kernel of CuPy stays as stock: it is a debug build" in outcome.log


def test_ptx_for_the_driver_gets_a_warning(tmp_path):
    outcome = make(tmp_path, "capped").under_run(CUPY_COMPILE_WITH_PTX=1)
    assert "CuPy leaves its PTX to the driver" in outcome.log


def test_a_failure_is_not_cached(tmp_path):
    check_failure_passes(make(tmp_path, "capped"))


def test_an_unknown_version_runs_as_stock(tmp_path, stock):
    outcome = make(tmp_path, "capped").enabled("late", PRETEND_VERSION="99.0.0")
    assert outcome.said == stock.said
    assert "warning: CuPy 99.0.0 runs as stock" in outcome.log


@needs_gpu
def test_gpu_caches(tmp_path):
    _, cold, warm = check_caches(make(tmp_path, "capped", "reduction", USE_GPU=1))
    assert cold.counts == warm.counts


@needs_gpu
@pytest.mark.parametrize(
    "kernels",
    [
        "bounded unbounded template flags elementwise",
        "cooperative",
        "relocatable",
        "nvcc",
    ],
)
def test_gpu_kinds_of_kernel(tmp_path, kernels):
    check_each_gains(make(tmp_path, *kernels.split(), USE_GPU=1))


@needs_gpu
def test_gpu_the_drivers_cache_hides_nothing(tmp_path):
    """With a driver, NVRTC has a cache of its own."""
    check_each_gains(make(tmp_path, "capped", USE_GPU=1, CUPY_CACHE_IN_MEMORY=1))
