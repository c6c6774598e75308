"""Tuning, through Triton's real compiler, loader and launcher, on a fake GPU."""

import base64
import copy
import functools
import json
import os
import pickle
import sys
import threading
import time
from concurrent.futures import wait
from pathlib import Path
from types import SimpleNamespace

import fake_gpu
import pytest
import tilefit
import triton
import triton.language as tl
from fake_gpu import gpu, make_cubin
from programs import run
from tilefit import _builds, _cuda, _launches, _summary, _tuner
from tilefit.triton import disable, enable, summary, tuning
from triton.backends.nvidia.driver import CudaLauncher

POINTER = SimpleNamespace(dtype=tl.float32, data_ptr=lambda: 0)
WAITS = "{ .reg .b32 r; ld.acquire.gpu.shared.b32 r, [$0]; }"
run_real_job = _builds._run_job


@triton.jit
def fill(x, ASM: tl.constexpr = ""):
    tl.store(x + tl.arange(0, 128), 1.0)
    if ASM != "":
        tl.inline_asm_elementwise(ASM, "=r", [], tl.int32, is_pure=False, pack=1)


def step(blocks=1, **options):
    return fill[(blocks,)](POINTER, **options)


def finish_jobs():
    wait([t.builds for t in _tuner.get_tuner().trials if t.builds])


def settle(launch=step):
    """Gives the last launch, and checks that none was added."""
    before = len(gpu.launches)
    for steps in range(1, 100):
        launch()
        finish_jobs()
        if not tuning():
            launch()
            assert len(gpu.launches) == before + steps + 1
            return gpu.launches[-1]
    pytest.fail("still tuning")


class Compiler:
    """Plays tilefit.candidates. The default build takes 200 us."""

    def __init__(self):
        self.builds, self.requests = {"stock": (None, 300), "default": (None, 200)}, []

    def add(self, recipe, us, shared=None, **fields):
        self.builds[recipe] = shared, us, *fields.items()

    def __call__(self, request):
        self.requests.append(request)
        return json.dumps(
            [
                (name, base64.b64encode(make_cubin(name, us, **dict(f))).decode(), size)
                for name, (size, us, *f) in self.builds.items()
                if name in (request["recipes"] or [name])
            ]
        )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    os.environ["TRITON_CACHE_DIR"] = str(folder / "cache")
    fake_gpu.install(folder)
    return folder


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEFIT_PROFILE", str(tmp_path / "profile.json"))
    return tmp_path / "profile.json"


@pytest.fixture(autouse=True)
def compiler(folder, profile, monkeypatch):
    compiler = Compiler()
    monkeypatch.setattr(_builds, "_run_job", compiler)
    gpu.reset()
    enable(tune=True)
    yield compiler
    disable()
    assert gpu.events == 0 and not gpu.spoiled
    forget_builds()
    _tuner._tuners.clear()
    _summary._warned.clear()


def forget_builds():
    for file in Path(triton.knobs.cache.dir).glob("tilefit-*/*.json"):
        file.unlink()


def edit(profile, **fields):
    data = json.loads(profile.read_text())
    data["entries"][0] |= fields
    profile.write_text(json.dumps(data))


def test_the_winner_is_launched_reported_and_kept(compiler, profile, capsys):
    compiler.add("slow", 400)
    compiler.add("park=9", 160, shared=65536, registers=56)
    assert settle() == ("park=9", 65536)
    assert gpu.launches.count(("slow", 0)) == 2
    [entry] = json.loads(profile.read_text())["entries"]
    assert (entry["kernel"], entry["gpu"]) == ("fill", "Fake GPU")
    assert (entry["recipe"], entry["tuned_us"]) == ("park=9,l1", 160)
    assert entry["key"] == tilefit._candidates.profile_key(step().asm["ptx"])
    assert summary() + "\n" == capsys.readouterr().err
    row = (
        "fill 300.0 200.0 160.0 1.88x park=9,l1 (registers 64 -> 56, shared 0 -> 65536)"
    )
    assert summary().split("\n")[1].split() == row.split()
    assert "(46.7%)" in summary()

    # What the program can see of the kernel still belongs together.
    kernel = step()
    assert (gpu.handles[kernel.function].name, kernel.metadata.shared) == ("real", 0)
    assert kernel.run.launch_cooperative_grid is False

    # Triton's cache is warm, and the candidates' is not.
    forget_builds()
    for tune in (False, True):
        enable(tune=tune)
        records, clock = gpu.records, gpu.clock
        step()
        assert (gpu.launches[-1], gpu.clock - clock) == (("park=9", 65536), 160)
        assert (gpu.records, tuning()) == (records, 0)
    assert [request["recipes"] for request in compiler.requests] == [None, ["park=9"]]
    for change in (lambda: enable(profile="off"), disable):
        change()
        step()
        assert gpu.launches[-1] == ("real", 0)


def test_a_settled_launch_passes_through_nothing(compiler, monkeypatch):
    compiler.add("level=0", 190)
    assert settle() == ("level=0", 0)
    called = set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code.co_filename))
    kernel = step()
    sys.setprofile(None)
    # That one takes the place of Triton's own check.
    assert [f for f in called if "/python/tilefit/" in f] == [_launches.__file__]
    assert type(kernel.run) is CudaLauncher


def test_a_caller_that_keeps_the_launcher_follows(compiler):
    """As Inductor's does without its static launcher."""
    compiler.add("park=1", 150, shared=512)
    kernel = fill.warmup(POINTER, grid=(1,))
    launch, fixed = kernel.run, (kernel.function, kernel.packed_metadata)
    rest = None, None, None, POINTER, ""
    assert settle(lambda: launch(1, 1, 1, 0, *fixed, *rest)) == ("park=1", 512)
    launch(1, 1, 1, 0, fixed[0], (4, 1, 64), *rest)
    assert gpu.launches[-1] == ("real", 64)


def test_stale_entries_are_passed_over(compiler, profile):
    compiler.add("level=0", 150)
    settle()
    good = profile.read_text()
    for field in ("key", "gpu", "ptxas", "recipe"):
        edit(profile, **{field: "other"})
        enable()
        step()
        assert gpu.launches[-1] == ("real", 0)
        profile.write_text(good)
    edit(profile, recipe="gone")
    enable(tune=True)
    assert settle() == ("level=0", 0)
    assert profile.read_text() == good


def test_a_damaged_profile_is_left_alone(compiler, profile, capsys):
    profile.write_text("<<<<<<< HEAD")
    enable(tune=True)
    assert f"{profile}: the profile is damaged" in capsys.readouterr().err
    compiler.add("level=0", 150)
    assert settle() == ("level=0", 0)
    assert profile.read_text() == "<<<<<<< HEAD"


def test_builds_that_could_fail_never_run(compiler):
    compiler.add("huge", 10, shared=fake_gpu.SHARED_LIMIT + 16)
    compiler.add("narrow", 10, threads=64)
    compiler.add("deep", 10, stack=2048)
    assert settle() == ("real", 0)
    assert {name for name, _ in gpu.launches} == {"real", "stock"}


@pytest.mark.parametrize("kind", [{"launch_cooperative_grid": True}, {"ASM": WAITS}])
def test_a_kernel_that_may_wait_takes_no_more_of_an_sm(compiler, kind):
    compiler.add("blocks=1", 10, registers=72)
    compiler.add("park=1", 10, shared=512)
    compiler.add("level=0", 150, registers=57)
    assert settle(lambda: step(**kind)) == ("level=0", 0)
    assert {name for name, _ in gpu.launches} == {"real", "stock", "level=0"}
    assert compiler.requests[0]["park"] == ("ASM" in kind)


def test_a_capture_gets_the_best_so_far_and_no_event(compiler):
    compiler.add("level=0", 150)
    while gpu.launches.count(("level=0", 0)) < 5:
        step()
        finish_jobs()
    gpu.capturing, records = {0}, gpu.records
    for _ in range(5):
        step()
    assert gpu.launches[-5:] == [("level=0", 0)] * 5
    assert (gpu.records, tuning()) == (records, 1)
    # Other streams go on beside it.
    gpu.capturing = {7}
    assert settle() == ("level=0", 0)


def test_nothing_waits_for_a_busy_gpu(compiler):
    gpu.is_stalled = True
    for _ in range(200):
        step()
    assert (len(gpu.launches), tuning()) == (200, 1)
    assert gpu.events < 70


def test_waiting_for_the_cpu_does_not_count(compiler, profile, monkeypatch):
    monkeypatch.setattr(_cuda, "perf_counter", lambda: gpu.host_clock)
    gpu.launch_delay = 60
    compiler.add("level=0", 150)
    settle()
    [entry] = json.loads(profile.read_text())["entries"]
    assert [entry[f"{name}_us"] for name in ("stock", "tuned")] == [300, 150]


def test_threads_and_streams(compiler):
    compiler.add("park=1", 100, shared=512)
    step(), tuning(), finish_jobs()
    turn = threading.Lock()  # The fake GPU has one clock.

    def work(stream):
        fake_gpu.current.stream = stream
        for _ in range(30):
            with turn:
                step()
            tuning()

    threads = [threading.Thread(target=work, args=[i]) for i in range(1, 4)]
    for method in ("start", "join"):
        for thread in threads:
            getattr(thread, method)()
    assert (len(gpu.launches), gpu.launches[-1], tuning()) == (91, ("park=1", 512), 0)


def test_an_autotuners_launches_take_no_part(compiler):
    compiler.add("level=0", 150)

    def bench(launch, **_):
        for _ in range(10):
            launch()
        return [gpu.clock] * 3

    configs = [triton.Config({}, num_warps=warps) for warps in (4, 2)]
    tuned = triton.autotune(configs, [], do_bench=bench)(fill)
    tuned[(1,)](POINTER)
    assert (len(gpu.launches), gpu.records, tuning()) == (21, 2, 1)
    assert settle(lambda: tuned[(1,)](POINTER)) == ("level=0", 0)
    assert len(compiler.requests) == 1


def test_kernels_that_do_not_matter(compiler, profile, monkeypatch):
    gpu.real["us"] = 5
    assert settle() == ("real", 0) and len(gpu.launches) == 5
    gpu.real |= {"us": 500, "registers": 32}
    enable(tune=True)
    step()
    assert (tuning(), compiler.requests, profile.exists()) == (0, [], False)

    gpu.real |= {"us": 50, "registers": 64}
    enable(tune=True)
    step()
    assert tuning() == 1
    later = time.monotonic() + 11
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert (tuning(), compiler.requests) == (0, [])


def test_progress_shows_on_a_terminal(compiler, monkeypatch, capsys):
    clock = iter(range(int(time.monotonic()), 10**9))
    monkeypatch.setattr(_tuner, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(_tuner, "is_watched", lambda: True)
    compiler.add("level=0", 150)
    settle()
    assert "tuning: 0 to compile, 1 being timed, 0 settled" in capsys.readouterr().err


def test_a_failed_job_leaves_the_default(monkeypatch, capsys):
    def fail(_):
        raise tilefit.Error("no room")

    monkeypatch.setattr(_builds, "_run_job", fail)
    assert settle() == ("real", 0)
    assert "warning: fill is not tuned: no room" in capsys.readouterr().err


def test_a_job_ends_with_tuning(tmp_path, monkeypatch, capsys):
    started, python = tmp_path / "started", tmp_path / "python"
    os.mkfifo(started)
    python.write_text(f'#!/bin/sh\necho "$TMPDIR" > {started}\nsleep 1000\n')
    python.chmod(0o755)
    monkeypatch.setattr(_builds, "_run_job", run_real_job)
    monkeypatch.setattr(sys, "executable", str(python))
    step(), tuning()
    scratch, job = (
        Path(started.read_text().strip()),
        _tuner.get_tuner().trials[0].builds,
    )
    while not _builds._running:
        time.sleep(0.01)
    disable()
    assert "ended with -9" in str(job.exception())
    assert not scratch.exists() and not capsys.readouterr().err


def test_the_costliest_job_goes_first():
    queue, order, gate = _builds.Queue(workers=1), [], threading.Event()
    jobs = [queue.submit(gate.wait, lambda: 9)]
    jobs += [
        queue.submit(lambda c=c: order.append(c), lambda c=c: c) for c in (1, 3, 2)
    ]
    gate.set()
    wait(jobs)
    assert order == [3, 2, 1]


class Native:
    @staticmethod
    def _launch_kernel(function, x, y, z, warps, shared, types, arguments, stream, pdl):
        assert not gpu.launch(function, x, shared)


class StaticallyLaunchedTritonKernel:
    """The outline of Inductor's."""

    C_impl = Native

    def __init__(self, kernel):
        self.name, self.hash, self.cubin = kernel.name, kernel.hash, kernel.kernel
        self.num_warps, self.shared = kernel.metadata.num_warps, kernel.metadata.shared
        self.function = None

    def __getstate__(self):
        return vars(self) | {"function": None}

    def load_kernel(self, device):
        load = triton.runtime.driver.active.utils.load_binary
        self.function, self.n_regs, self.n_spills = load(self.name, self.cubin, 0, 0)[
            1:4
        ]

    def run(self):
        self.C_impl._launch_kernel(
            self.function, 1, 1, 1, 4, self.shared, "", (), 0, True
        )


class CachingAutotuner:
    """And of how a newer Inductor skips that, from a kernel's second launch on."""

    def __init__(self, kernel):
        self.launcher = eval("lambda: runner()", {"runner": kernel.run})
        self._cached_launcher = None

    def _build_fast_launcher(self, launcher):
        kernel = launcher.__globals__["runner"].__self__
        return functools.partial(gpu.launch, kernel.function, 1, kernel.shared)

    def run(self):
        if self._cached_launcher:
            return self._cached_launcher()
        self.launcher()
        self._cached_launcher = (
            self._build_fast_launcher(self.launcher) or self.launcher
        )


_launches._hook_static_launcher(sys.modules[__name__])
_launches._hook_inductor_autotuner(sys.modules[__name__])


@pytest.mark.parametrize("shared", [0, 512])
def test_the_fast_launcher_waits_for_the_choice(compiler, shared):
    compiler.add("other", 150, shared=shared)
    kernel = StaticallyLaunchedTritonKernel(fill.warmup(POINTER, grid=(1,)))
    kernel.load_kernel(0)
    caller = CachingAutotuner(kernel)
    assert settle(caller.run) == ("other", shared)
    caller.run()
    assert gpu.launches[-1] == ("other", shared)
    assert (caller._cached_launcher is caller.launcher) == bool(shared)


@pytest.mark.parametrize("shared", [0, 512])
def test_the_static_launcher(compiler, shared):
    compiler.add("other", 150, shared=shared)
    kernel = StaticallyLaunchedTritonKernel(fill.warmup(POINTER, grid=(1,)))
    kernel.load_kernel(0)
    cached = [pickle.dumps(kernel)]
    assert settle(kernel.run) == ("other", shared)
    assert (kernel.C_impl is Native) == (not shared)
    cached.append(pickle.dumps(copy.deepcopy(kernel)))
    for name, expected in [(None, ("other", shared)), ("off", ("real", 0))]:
        enable(profile=name)
        for kernel in map(pickle.loads, cached):
            kernel.load_kernel(0)
            kernel.run()
            assert gpu.launches[-1] == expected


def test_real_builds_and_a_child(folder, profile, monkeypatch):
    monkeypatch.setattr(_builds, "_run_job", run_real_job)
    settle(lambda: step(enable_fp_fusion=False))
    [trial] = _tuner.get_tuner().trials
    source = trial.kernel.source
    assert {"--fmad=false", "--gpu-name=sm_86"} <= {*source.flags}
    [stock, *_] = _builds.prepare(source)()
    assert stock.cubin == step(enable_fp_fusion=False).kernel

    edit(profile, recipe="stock")
    enable()
    code = f"""
        from check_tuning import *
        fake_gpu.install({str(folder)!r})
        step(enable_fp_fusion=False)
        print(len(gpu.handles) - 1, "builds")
    """
    assert run(code) == "2 builds"
