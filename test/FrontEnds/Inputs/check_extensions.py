import json
import re
import shlex
import shutil
import subprocess

import pytest
from harness import TILEFIT, Program, check_caches, check_gain

NVCC = shutil.which("nvcc")


@pytest.fixture
def program(tmp_path):
    return Program("extension_program.py", tmp_path, "load")


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    home = tmp_path_factory.mktemp("stock")
    return Program("extension_program.py", home, "load").plain()


def test_caches(program):
    _, cold, warm = check_caches(program)
    assert cold.counts == warm.counts == (1, 1)
    assert cold.said["built"] == warm.said["built"]


@pytest.mark.parametrize(
    "way", ["load_inline", "load_into_folder", "set_up", "set_up_without_ninja"]
)
def test_other_ways_to_build(tmp_path, way):
    program = Program("extension_program.py", tmp_path, way)
    stock = program.plain()
    check_gain(program.under_run(), stock)
    assert program.plain().said["spills"] == stock.said["spills"]


def test_options_build_a_named_folder_again(tmp_path, stock):
    program = Program("extension_program.py", tmp_path, "load_into_folder")
    check_gain(program.under_run(), stock)
    assert program.under_run("--no-recompute").said["spills"] == stock.said["spills"]


def test_settings_after_the_import_are_kept(program, stock):
    compiler = program.home / "it's $mine" / "compile"
    compiler.parent.mkdir()
    compiler.write_text(
        f'#!/bin/sh\necho "$MARK $*" >>"$HOME/calls"\nexec {NVCC} "$@"\n'
    )
    compiler.chmod(0o755)
    setting = f"MARK=here {shlex.quote(str(compiler)).replace('$', '$$')} -DMINE"
    settings = {"PYTORCH_NVCC": setting, "TORCH_EXTENSIONS_DIR": "built"}
    outcome = program.under_run(SET_AFTER_IMPORT=json.dumps(settings))
    check_gain(outcome, stock)
    assert outcome.said["setting"] == setting
    assert "here --dont-use-profile -DMINE" in (program.home / "calls").read_text()
    assert list(program.home.glob("built/mix/tilefit-*/mix.so"))


@pytest.mark.parametrize("cache", ["ccache", "sccache"])
def test_a_compiler_cache(program, stock, cache):
    if not shutil.which(cache):
        pytest.skip(f"there is no {cache}")
    settings = {
        "PYTORCH_NVCC": f"{cache} nvcc",
        "TORCH_EXTENSION_SKIP_NVCC_GEN_DEPENDENCIES": "1",
        "CCACHE_DIR": program.home / "objects",
        "SCCACHE_DIR": program.home / "objects",
        "SCCACHE_SERVER_UDS": program.home / "server",
    }
    program.variables |= settings

    def ask(flag):
        variables = {name: str(value) for name, value in settings.items()}
        return subprocess.check_output([shutil.which(cache), flag], env=variables)

    try:
        for _ in range(2):
            outcome = program.under_run()
            check_gain(outcome, stock)
            assert outcome.counts == (1, 1)
            shutil.rmtree(program.home / ".cache" / "torch_extensions")
        assert re.search(rb"(?im)^ *(cache )?hits:? +[1-9]", ask("--show-stats"))
        assert program.plain().said["spills"] == stock.said["spills"]
    finally:
        if cache == "sccache":
            ask("--stop-server")


def test_a_setting_that_names_tilefit(program, stock):
    check_gain(program.under_run(PYTORCH_NVCC=f"{TILEFIT} nvcc {NVCC}"), stock)


def test_an_unknown_launcher_runs_as_stock(program, stock):
    outcome = program.under_run(PYTORCH_NVCC="nice nvcc")
    assert outcome.said["spills"] == stock.said["spills"]
    assert "runs as stock: PYTORCH_NVCC is not" in outcome.log


def test_enable(program, stock):
    check_gain(program.enabled(), stock)


def test_enable_leaves_a_loaded_extension_alone(program, stock):
    outcome = program.enabled("late")
    assert outcome.said["spills"] < stock.said["spills"]
    assert "saw 2 kernels and changed 1" in outcome.log


def test_an_unknown_version_runs_as_stock(program, stock):
    outcome = program.under_run(PRETEND_VERSION="99.0.0")
    assert outcome.said["spills"] == stock.said["spills"]
    assert "warning: PyTorch 99.0.0 runs as stock" in outcome.log
