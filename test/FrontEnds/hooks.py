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
    code = "import sys; print(*sys.modules)"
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
