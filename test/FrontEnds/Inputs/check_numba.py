import json

import pytest
from harness import (
    Program,
    check_caches,
    check_each_gains,
    check_failure_passes,
    check_gain,
    needs_gpu,
)

KINDS = ["bounded", "plain", "fast", "source", "ptx"]


def make(home, *kernels, **variables):
    return Program("numba_program.py", home, *kernels, **variables)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return make(tmp_path_factory.mktemp("stock"), "capped").plain()


def test_caches(tmp_path):
    _, cold, warm = check_caches(make(tmp_path, "capped"))
    assert cold.counts == warm.counts == (1, 1)
    assert len(list(tmp_path.glob("__pycache__/*.nbc"))) == 2


@pytest.mark.parametrize("kernel", [*KINDS, "variable", "cooperative"])
def test_kinds_of_kernel(tmp_path, kernel):
    check_each_gains(make(tmp_path, kernel))


def test_the_report_has_a_kernel_with_a_linked_file(tmp_path):
    outcome = make(tmp_path, "ptx").under_run("--report=report.json")
    [kernel] = json.loads((tmp_path / "report.json").read_text())["kernels"]
    assert kernel["spill_bytes"] == outcome.said["spills"]


@pytest.mark.parametrize("when", ["first", "late"])
def test_enable(tmp_path, stock, when):
    check_gain(make(tmp_path, "capped").enabled(when), stock)


def test_kernels_that_stay_are_counted(tmp_path):
    outcome = make(tmp_path, "roomy", "debug").under_run()
    assert outcome.counts == (2, 0)
    assert "a kernel of Numba stays as stock: it is a debug build" in outcome.log


def test_a_failure_is_not_cached(tmp_path):
    check_failure_passes(make(tmp_path, "capped"))


def test_an_unknown_version_runs_as_stock(tmp_path, stock):
    outcome = make(tmp_path, "capped").enabled("late", PRETEND_VERSION="99.0.0")
    assert outcome.said == stock.said
    assert "warning: numba-cuda 99.0.0 runs as stock" in outcome.log


@needs_gpu
def test_gpu_caches(tmp_path):
    _, cold, warm = check_caches(make(tmp_path, "capped", USE_GPU=1))
    assert cold.counts == warm.counts == (1, 1)


@needs_gpu
@pytest.mark.parametrize("kernel", KINDS)
def test_gpu_kinds_of_kernel(tmp_path, kernel):
    check_each_gains(make(tmp_path, kernel, USE_GPU=1))
