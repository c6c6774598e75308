"""Runs a front end's program with and without the `tilefit` on PATH.

A program's last line of output is JSON. Its "spills" are the bytes of spills or
stack of the code that it got, and its "bits", if it ran that, digest the results.
It calls `tilefit.enable` itself if $ENABLE is set.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).absolute().parent
TILEFIT = shutil.which("tilefit")

needs_gpu = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no GPU")


@dataclass
class Outcome:
    said: dict
    log: str

    @property
    def counts(self):
        """The kernels that the run saw and changed."""
        found = re.search(
            r"^tilefit: saw (\d+) kernels? and changed (\d+)$", self.log, re.M
        )
        assert found, self.log
        return int(found[1]), int(found[2])


class Program:
    """A file of this folder. All its runs share the caches under `home`."""

    def __init__(self, name, home, *arguments, **variables):
        self.command = [sys.executable, HERE / name, *map(str, arguments)]
        self.home = home
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        own = {"HOME": home, "XDG_CACHE_HOME": home / ".cache", "TMPDIR": home / "tmp"}
        # A newer PyTorch puts ccache in front of nvcc by itself.
        self.variables = own | {"CCACHE_DIR": home / "ccache"} | variables

    def _run(self, prefix, variables):
        variables = {k: str(v) for k, v in (self.variables | variables).items()}
        done = subprocess.run(
            [*prefix, *self.command],
            env=os.environ | variables,
            cwd=self.home,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return Outcome(json.loads(done.stdout.splitlines()[-1]), done.stderr)

    def plain(self, **variables):
        return self._run([], variables)

    def under_run(self, *options, **variables):
        return self._run([TILEFIT, "run", *options, "--"], variables)

    def enabled(self, when="first", **variables):
        """`when` tells the program where to make the call."""
        root = Path(TILEFIT).resolve().parents[1]
        path = [str(root / "share" / "tilefit"), os.environ.get("PYTHONPATH", "")]
        own = {"PYTHONPATH": os.pathsep.join(path), "TILEFIT_ROOT": root}
        return self._run([], own | {"ENABLE": when} | variables)


def check_gain(outcome, stock):
    assert "tilefit: warning" not in outcome.log, outcome.log
    assert outcome.said["spills"] < stock.said["spills"]
    assert outcome.said.get("bits") == stock.said.get("bits")
    assert outcome.counts[1] > 0


def check_each_gains(program):
    """For a program that also gives the spills of "each" kernel."""
    stock, outcome = program.plain(), program.under_run()
    check_gain(outcome, stock)
    for name, spills in stock.said["each"].items():
        assert outcome.said["each"][name] < spills, name


def check_caches(program):
    """Each kind of run meets the caches cold, and warm from the other kind."""
    cold = program.under_run()
    stock = program.plain()
    warm = program.under_run()
    for outcome in [cold, warm]:
        check_gain(outcome, stock)
    assert warm.said["spills"] == cold.said["spills"]

    shutil.rmtree(program.home)
    (program.home / "tmp").mkdir(parents=True)
    first = program.plain()
    check_gain(program.under_run(), first)
    for outcome in [stock, program.plain()]:
        assert outcome.said["spills"] == first.said["spills"]
        assert outcome.said.get("bits") == first.said.get("bits")
        assert "tilefit:" not in outcome.log
    return stock, cold, warm


def check_failure_passes(program):
    """The program runs with a tool missing, and what it caches hides no gain."""
    command = program.command
    # The second leaves the caches' keys as they are.
    for name in ["TILEFIT_ROOT", "TILEFIT_NVDISASM"]:
        program.command = ["env", f"{name}={program.home / 'none'}", *command]
        failed = program.under_run()
        assert failed.log.count("stays as stock") == 1, failed.log
    program.command = command
    check_gain(program.under_run(), failed)


def measure_spills(code):
    """For a program: the bytes of spills in a cubin or a library, or at its path."""
    is_path = not isinstance(code, bytes)
    report = subprocess.check_output(
        [TILEFIT, "report", "--json", "--sass", code if is_path else "-"],
        input=None if is_path else code,
    )
    return sum(kernel["spill_bytes"] for kernel in json.loads(report)["kernels"])
