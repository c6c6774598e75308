# How the hooks reach a program, and what they cost one that needs none.
# REQUIRES: pytest
# RUN: env TILEFIT_ROOT=%{build} %python -m pytest -q -p no:cacheprovider %s
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

PACKAGE = str(Path(__file__).parents[2] / "python")
RUN = ["tilefit", "run", "--"]


@pytest.fixture
def python(tmp_path):
    def run(code, prefix=RUN, path=(), status=0):
        done = subprocess.run(
            [*prefix, sys.executable, "-c", textwrap.dedent(code)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *path])},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def test_a_start_loads_next_to_nothing(python):
    # pickle looks for a name in every module.
    code = "import sys; hasattr(sys.modules.get('tilefit'), 'erf'); print(*sys.modules)"
    added = {*python(code).stdout.split()} - {*python(code, prefix=[]).stdout.split()}
    own = {name for name in added if name.startswith("tilefit")}
    assert own == {
        "tilefit",
        "tilefit._children",
        "tilefit._front_ends",
        "tilefit._imports",
    }
    assert not added & {"ctypes", "json", "pathlib", "re", "subprocess", "typing"}


def test_the_users_sitecustomize_still_runs(python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MINE = 'mine'")
    assert python("import sitecustomize; print(sitecustomize.MINE)").stdout == "mine\n"


def test_a_hook_runs_once_and_leaves_no_trace(python, tmp_path):
    (tmp_path / "early.py").write_text("VALUE = 1")
    (tmp_path / "late.py").write_text("VALUE = 2")
    code = """
        import importlib.util, early
        from tilefit._imports import after_import
        def show(module): print(module.VALUE, type(module.__spec__.loader).__name__)
        for name in ["early", "late", "missing"] * 2: after_import(name, show)
        assert importlib.util.find_spec("late").loader.get_source("late")
        assert not importlib.util.find_spec("missing")
        import late
    """
    assert python(code).stdout == "1 SourceFileLoader\n2 SourceFileLoader\n"


def test_a_front_end_that_is_not_as_expected(python, tmp_path):
    folder = tmp_path / "triton" / "backends" / "nvidia"
    folder.mkdir(parents=True)
    (folder / "compiler.py").touch()
    child = "import triton.backends.nvidia.compiler; print('ran')"
    done = python(
        f"{child}; import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    )
    assert done.stdout == "ran\nran\n"
    assert done.stderr.count("tilefit: warning: triton runs as stock") == 1


def test_tuning_knows_of_the_autotuners_first_timing(python, tmp_path):
    folder = tmp_path / "triton" / "runtime"
    folder.mkdir(parents=True)
    (folder / "autotuner.py").write_text("class Autotuner: _bench = lambda _, f: f()")
    code = """
        from triton.runtime.autotuner import Autotuner
        from tilefit._launches import autotuning
        Autotuner()._bench(lambda: print(autotuning.depth))
    """
    assert python(code, prefix=["tilefit", "run", "--tune"]).stdout == "1\n"


def test_enable_sums_up_once(python):
    code = """
        import os, subprocess, sys, tilefit
        tilefit.enable(strict=True)
        tilefit.enable()
        subprocess.run([sys.executable, "-c", "import os, tilefit; tilefit.enable(); print(os.environ['TILEFIT_OPTIONS'])"])
        if os.fork() == 0:
            sys.exit()
        os.wait()
        print(os.environ["TILEFIT_RUN"])
        sys.exit(5)
    """
    done = python(code, prefix=[], path=[PACKAGE], status=5)
    options, folder = done.stdout.split()
    assert options == "--strict" and not os.path.exists(folder)
    assert done.stderr.count("tilefit: ") == done.stderr.count("saw no kernels") == 1


def test_a_worker_that_repeats_enable_gives_no_report(python, tmp_path):
    (tmp_path / "main.py").write_text("import tilefit; tilefit.enable(report=True)")
    code = "import main, subprocess, sys; subprocess.run([sys.executable, 'main.py'])"
    for prefix in [[], ["tilefit", "run", "--report", "--"]]:
        assert python(code, prefix, [PACKAGE]).stderr.count("saw no kernels") == 1


def test_enable_outlasts_a_change_of_folder(python):
    code = """
        import os, tilefit
        os.environ["TILEFIT_ROOT"] = os.path.relpath(os.environ["TILEFIT_ROOT"])
        tilefit.enable()
        os.mkdir("below"), os.chdir("below")
        tilefit.tool_path("tilefit-ptxas")
    """
    assert "saw no kernels" in python(code, prefix=[], path=[PACKAGE]).stderr


@pytest.mark.parametrize("name", ["a\nb", "a\fb", "'a \udcff"])
def test_an_odd_temporary_folder(python, tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / name))
    code = """
        import tilefit
        tilefit.enable()
        from tilefit import _run
        _run.note_cached_group("gone")
    """
    for prefix in [[], RUN]:
        assert "no record is left" in python(code, prefix, [PACKAGE]).stderr


def test_enable_under_a_run_keeps_its_settings(python):
    code = "import os, tilefit; tilefit.enable(park=False); print(os.environ.get('TILEFIT_OPTIONS'))"
    done = python(code)
    assert done.stdout == "None\n" and "keeps the settings" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chunk=7", "chunk"),
        ("tune=True, measure=False", "--tune needs"),
        ("ptxas='x'", "unknown option 'ptxas'"),
        ("report='missing/run.json'", "cannot write the report"),
    ],
)
def test_a_bad_argument_leaves_it_off(python, arguments, message):
    code = f"""
        import os, tilefit
        before = dict(os.environ)
        try:
            tilefit.enable({arguments})
        except (tilefit.Error, TypeError) as error:
            print(error, before == os.environ)
    """
    said = python(code, prefix=[], path=[PACKAGE]).stdout
    assert message in said and said.endswith("True\n")


def test_the_module_passes_no_ignored_signal_on(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", PACKAGE)
    command = ["grep", "^SigIgn", "/proc/self/status"]
    ours = subprocess.check_output([sys.executable, "-m", *RUN, *command])
    assert ours == subprocess.check_output(command)
