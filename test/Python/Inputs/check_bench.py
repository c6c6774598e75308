"""The parts of the benchmark on real libraries that need no GPU."""

import contextlib
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import tilefit
import triton
from programs import compile_sum
from triton.runtime.autotuner import Autotuner

TOOLS = Path(__file__).parents[3] / "tools"
sys.path.insert(0, str(TOOLS))

from bench.libraries import autotuning, builds, bundle  # noqa: E402


def make_row(name, before, after, stack=0, bits="same"):
    stock = dict(microseconds=before, registers=255, stack_bytes=stack, shared_bytes=0)
    ours = stock | dict(microseconds=after, stack_bytes=0)
    return dict(workload="w", kernel=name, bits=bits, stock=stock, tilefit=ours)


def summarize(folder, rows, failed=()):
    results = dict(machine={"gpu": "A & B"}, kernels=rows, failed=failed)
    (folder / "results.json").write_text(json.dumps(results))
    script = TOOLS / "bench" / "libraries" / "summary.py"
    command = [sys.executable, script, "results.json", "--svg", "plot.svg"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_tables_and_the_plot(tmp_path):
    rows = [
        make_row("loses", 90, 100),
        make_row("k<4>", 400, 100, stack=64),
        make_row("stays", 100, 100, stack=8),
        make_row("idle", 1000, 1000),
        make_row("brief", 20, 1, stack=8, bits="unstable"),
    ]
    done = summarize(tmp_path, rows)
    assert done.returncode == 0
    for line in [
        "| That spill | 2 | 2.00x | 2.50x | 4.00x | 1.00x |",
        "| All | 4 | 1.38x | 1.22x | 4.00x | 0.90x |",
        "| w: k<4> | 4.00x | 400 → 100 | 255 | 64 → 0 | 0 |",
        "| w: loses | 0.90x | 90 → 100 | 255 | 0 | 0 |",
        "4 of 5 kernels give the same bits.",
        "w: brief: unstable bits",
    ]:
        assert line in done.stdout.splitlines()
    assert "idle" not in done.stdout

    bars = ElementTree.parse(tmp_path / "plot.svg").findall("*[@class='bar']")
    starts, widths = ([float(bar.get(key)) for bar in bars] for key in ["x", "width"])
    assert len(bars) == 4 and starts[0] == starts[1] == starts[2] > starts[3]
    assert round(widths[0] / widths[3]) == 30


def test_a_bad_run_fails(tmp_path):
    good = make_row("k", 50, 50)
    assert (
        summarize(tmp_path, [good, make_row("k", 1, 1, bits="different")]).returncode
        == 1
    )
    assert summarize(tmp_path, [good], failed=["w"]).returncode == 1
    assert summarize(tmp_path, []).returncode == 1
    assert "results.json: not the results of a run" in summarize(tmp_path, [{}]).stderr


def test_both_builds_come_from_one_text(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    stock = compile_sum(num_warps=2, maxnreg=64)
    [(key, ours)] = builds.rebuild([stock]).items()
    assert key == stock.hash != ours.hash and ".maxnreg 64" in ours.asm["ptx"]
    assert not tilefit.triton.is_enabled()


def test_a_copy_of_the_source_may_have_filled_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    stock = compile_sum()
    copy = tmp_path / "copy.py"
    copy.write_text(Path(__file__).with_name("triton_kernels.py").read_text())
    twin = runpy.run_path(str(copy))["total"]
    monkeypatch.setattr("triton_kernels.total", twin)
    tilefit.triton.enable()
    compile_sum()
    [ours] = builds.rebuild([stock]).values()
    assert "copy.py" in ours.asm["ptx"] and "copy.py" not in stock.asm["ptx"]


def test_autotuners_choose_once(tmp_path, monkeypatch):
    monkeypatch.setattr(Autotuner, "prune_configs", lambda tuner, _: tuner.configs)
    monkeypatch.setattr(Autotuner, "do_bench", None)
    file, timed = tmp_path / "choices.json", []
    file.write_text(json.dumps({"len(n=2)": "a configuration that is gone"}))
    autotuning.take_over(file, contextlib.nullcontext)

    def choose(n):
        tuner = SimpleNamespace(
            configs=[triton.Config({}, num_warps=warps) for warps in (1, 2, 4)],
            keys=["n"],
            nargs={"n": n},
            base_fn=len,
            fn=SimpleNamespace(run=lambda *_, **__: None),
            _bench=lambda n, config: timed.append(n) or abs(config.num_warps - n),
        )
        return [config.num_warps for config in Autotuner.prune_configs(tuner, {})]

    assert [choose(2), choose(4), choose(2)] == [[2], [4], [2]]
    assert timed == [2, 2, 2, 4, 4, 4]
    assert json.loads(file.read_text())["len(n=4)"].startswith("num_warps: 4")


def test_a_bundle_stands_alone(tmp_path):
    def pack(folder):
        command = [sys.executable, "-m", bundle.__name__, folder, "--build"]
        command.append(os.environ["TILEFIT_ROOT"])
        return subprocess.run(command, cwd=TOOLS, capture_output=True, text=True)

    # The libraries seem to be there, so that nothing is downloaded.
    folder = tmp_path / "a bundle"
    for library in bundle.LIBRARIES:
        name = library.replace("-", "_").replace("==", "-")
        (folder / "site" / f"{name}.dist-info").mkdir(parents=True)
    assert "neither empty nor an earlier bundle" in pack(folder).stderr
    (folder / "run").touch()
    assert pack(folder).returncode == 0

    bare = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    usage = subprocess.check_output([folder / "run", "--help"], env=bare, text=True)
    assert "fla-gla" in usage
    show = "import tilefit; print(tilefit.tool_path('tilefit-ptxas'))"
    tool = subprocess.check_output([sys.executable, "-c", show], env=bare, cwd=folder)
    assert tool.startswith(bytes(folder))

    # A workload that fails is reported with its own error, and fails the run.
    (folder / "site" / "einops.py").touch()
    (folder / "site" / "torch.py").write_text("raise RuntimeError('no GPU here')")
    done = subprocess.run(
        [folder / "run", tmp_path, "--only=sage-128"], capture_output=True
    )
    assert done.returncode == 1 and b"RuntimeError: no GPU here" in done.stderr
    assert json.loads((tmp_path / "results.json").read_text())["failed"] == ["sage-128"]
