import json

import pytest
from harness import Program, check_caches, check_gain
from triton import knobs


@pytest.fixture
def program(tmp_path):
    return Program("triton_program.py", tmp_path)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return Program("triton_program.py", tmp_path_factory.mktemp("stock")).plain()


def test_caches(program):
    stock, cold, warm = check_caches(program)
    assert cold.counts == warm.counts == (1, 1)
    assert cold.said["shared"] > stock.said["shared"]


def test_a_warm_run_reports_the_same(program, stock):
    cold = program.under_run("--report=cold.json")
    program.under_run("--report=warm.json")
    reports = [
        json.loads((program.home / f"{n}.json").read_text()) for n in ("cold", "warm")
    ]
    assert reports[0] == reports[1]
    [kernel] = reports[0]["kernels"]
    assert kernel["spill_bytes"] == cold.said["spills"]
    assert kernel["dynamic_smem"] == cold.said["shared"]
    assert (
        f"moments: {stock.said['spills']} -> {cold.said['spills']} bytes"
        in program.under_run("--report").log
    )
    assert "1 came from a cache" in program.under_run(TILEFIT_CACHE="off").log


@pytest.mark.parametrize("when", ["first", "late"])
def test_enable(program, stock, when):
    check_gain(program.enabled(when), stock)


def test_options_reach_the_compile(program, stock):
    outcome = program.under_run("--no-park")
    assert outcome.said["shared"] == stock.said["shared"]


def test_a_ptxas_that_the_program_names_late(program, stock):
    ptxas = program.home / "ptxas"
    script = f'echo "$@" >>"$0.log"; exec "{knobs.nvidia.ptxas.path}" "$@"'
    ptxas.write_text(f"#!/bin/sh\n{script}")
    ptxas.chmod(0o700)
    check_gain(program.enabled("late", LATE_PTXAS=ptxas), stock)
    assert "sm_90a" in ptxas.with_suffix(".log").read_text()


def test_the_program_can_say_no(program, stock):
    assert program.under_run(DISABLE=1).said == stock.said


def test_an_unknown_version_runs_as_stock(program, stock):
    outcome = program.under_run(PRETEND_VERSION="99.0.0")
    assert outcome.said == stock.said
    assert "warning: Triton 99.0.0 runs as stock" in outcome.log
