import importlib.util
import sys
from pathlib import Path

import pytest
from harness import Program, check_caches, check_failure_passes, check_gain, needs_gpu


def make(way, home, **variables):
    variables = {"CUTE_DSL_ARCH": "sm_120a"} | variables
    return Program("cute_program.py", home, way, **variables)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return make("call", tmp_path_factory.mktemp("stock")).plain()


def test_caches(tmp_path):
    _, cold, warm = check_caches(make("call", tmp_path))
    assert cold.counts == warm.counts == (1, 1)
    assert len(list(tmp_path.rglob("*.mlir"))) == 2


def test_setmaxnreg_takes_effect(tmp_path, stock):
    outcome = make("export", tmp_path).under_run("--verbose")
    check_gain(outcome, stock)
    assert "[entry-bound-added]" in outcome.log


@needs_gpu
def test_the_same_bits(tmp_path):
    stock, _, _ = check_caches(Program("cute_program.py", tmp_path, "launch"))
    assert stock.said["bits"]


@pytest.mark.parametrize("when", ["first", "late"])
def test_enable(tmp_path, stock, when):
    check_gain(make("call", tmp_path).enabled(when), stock)


def test_tvm_ffi(tmp_path, stock):
    check_gain(make("ffi", tmp_path).under_run(), stock)


def test_the_files_that_the_program_keeps(tmp_path):
    program = make("keep", tmp_path)
    stock, outcome = program.plain(), program.under_run()
    check_gain(outcome, stock)
    assert outcome.said["ptx"] == stock.said["ptx"]


def test_flags_reach_ptxas(tmp_path):
    # For this target, ptxas 12.9 does not list them in the cubin.
    options = "--opt-level 2 --generate-line-info --ptxas-options '--fmad false'"
    program = make("export", tmp_path, CUTE_DSL_ARCH="sm_90a", OPTIONS=options)
    check_gain(program.under_run(), program.plain())


def test_a_kernel_with_nothing_to_gain_is_stock(tmp_path):
    program = make("export", tmp_path, WIDTH=4)
    outcome = program.under_run()
    assert outcome.said == program.plain().said
    assert outcome.counts == (1, 0)


def test_an_odd_temporary_folder(tmp_path, stock):
    check_gain(make("call", tmp_path / "it's {a b}").under_run(), stock)


def test_with_no_ptxas_of_its_release(tmp_path, stock):
    site = Path(importlib.util.find_spec("pytest").origin).parents[1]
    bare = tmp_path / "bare"
    packages = bare / site.relative_to(sys.prefix)
    packages.mkdir(parents=True)
    for entry in site.iterdir():
        if entry.name not in ["nvidia", "torch", "triton"]:
            (packages / entry.name).symlink_to(entry)
    (bare / "bin").mkdir()
    (bare / "bin/python").symlink_to(Path(sys.executable).resolve())
    (bare / "pyvenv.cfg").symlink_to(Path(sys.prefix, "pyvenv.cfg"))

    program = make("call", tmp_path)
    program.command[0] = bare / "bin/python"
    cold = program.under_run()
    if cold.counts[1]:
        pytest.skip("a toolkit has that release")
    for outcome in [cold, program.under_run()]:
        assert outcome.said == stock.said
        assert outcome.log.count("tilefit: warning") == 1
        assert "pip install 'nvidia-cuda-nvcc" in outcome.log
    # What those have cached does not hide tilefit once it is installed.
    check_gain(make("call", tmp_path).under_run(), stock)


def test_a_failure_is_not_cached(tmp_path):
    check_failure_passes(make("call", tmp_path))


def test_an_unknown_version_runs_as_stock(tmp_path, stock):
    record = tmp_path / "nvidia_cutlass_dsl-99.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: nvidia-cutlass-dsl\nVersion: 99.0\n")
    outcome = make("call", tmp_path).under_run(PYTHONPATH=tmp_path)
    assert outcome.said == stock.said
    assert "warning: CuTe DSL 99.0 runs as stock" in outcome.log
