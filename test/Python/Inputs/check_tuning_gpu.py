"""Tunes Triton's and Inductor's kernels on a Hopper GPU."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from programs import run
from tilefit.triton import disable, enable, tuning
from triton_kernels import moments

ROWS, WIDTH, BLOCKS = 4096, 16384, 132


@pytest.fixture(autouse=True)
def profile(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    monkeypatch.setenv("TILEFIT_PROFILE", str(tmp_path / "profile.json"))
    yield tmp_path / "profile.json"
    disable()


def read(profile):
    return json.loads(profile.read_text())["entries"]


def make_inputs():
    torch.manual_seed(0)
    x, y = (torch.randn(ROWS, WIDTH, device="cuda").bfloat16() for _ in range(2))
    return x, y, x[0].clone()


def launch(x, y, scales):
    """The kernel works in place, so a repeated launch would show."""
    y, sums = y.clone(), torch.empty(BLOCKS, 2 * WIDTH, device="cuda")
    moments[(BLOCKS,)](x, y, scales, sums, ROWS, WIDTH, num_warps=16)
    return y, sums


def is_same(a, b):
    return all(map(torch.equal, a, b))


def settle(step):
    for _ in range(10000):
        step()
        if not tuning():
            return
        time.sleep(0.01)
    pytest.fail("still tuning")


def test_threads_and_streams(profile):
    inputs = make_inputs()
    expected = launch(*inputs)
    torch.cuda.synchronize()
    enable(tune=True)
    launch(*inputs)
    results = []

    def work(_):
        with torch.cuda.stream(torch.cuda.Stream()):
            settle(lambda: results.append(is_same(launch(*inputs), expected)))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    assert all(results)
    assert [entry["kernel"] for entry in read(profile)] == ["moments"]


def test_graphs(profile):
    inputs = make_inputs()
    expected = launch(*inputs)
    spare, other = launch(*inputs), torch.cuda.Stream()
    enable(tune=True)

    def step():
        # The first launch's events are still unread when the capture begins.
        launch(*inputs)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            result = launch(*inputs)
            with torch.cuda.stream(other):
                x, _, scales = inputs
                y, sums = spare
                moments[(BLOCKS,)](x, y, scales, sums, ROWS, WIDTH, num_warps=16)
            tuning()
        graph.replay()
        assert is_same(result, expected)

    settle(step)
    assert len(read(profile)) == 1


def train(is_done):
    """The losses of a model with Inductor's kernels and one of Triton's."""
    x, y, scales = make_inputs()
    weight = scales.float().requires_grad_()
    optimizer = torch.optim.SGD([weight], lr=10)

    @torch.compile(options={"deterministic": True})
    def get_loss(x, weight):
        hidden = torch.nn.functional.layer_norm(x.float(), (WIDTH,), weight)
        return (
            (torch.nn.functional.gelu(hidden).softmax(-1) * x).sum(-1).square().mean()
        )

    losses = []
    while not is_done(len(losses)):
        loss = get_loss(launch(x, y, scales)[0], weight)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        time.sleep(0.01 * bool(tuning()))
    return losses


def test_training_and_the_static_launcher(profile):
    enable(tune=True)
    tuned = train(lambda steps: steps and not tuning())
    assert len({*tuned}) > 20
    for switch in (enable, disable):
        switch()
        assert train(lambda steps: steps == len(tuned)) == tuned

    # Another process, with warm caches, follows a choice that is new to them.
    entries = [e for e in read(profile) if e["kernel"].startswith("triton_")]
    entries = [entry | {"recipe": "default,level=0"} for entry in entries]
    assert entries
    profile.write_text(json.dumps({"schema": 1, "entries": entries}))
    code = """
        import check_tuning_gpu as test
        from tilefit import _launchers, _tuner
        load, loaded = _tuner.load, []
        _launchers._attach_compiled = lambda _: None
        _tuner.load = lambda *given: loaded.append(load(*given)) or loaded[-1]
        enable()
        print(test.train(lambda steps: steps == 3), [one.recipe for one in loaded])
    """
    assert run(code) == f"{tuned[:3]} {['default,level=0'] * len(entries)}"
