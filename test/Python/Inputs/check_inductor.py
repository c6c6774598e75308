"""tilefit.triton with PyTorch itself. A GPU is used if there is one."""

import pytest
from programs import run

COMPILE = """
import torch
from torch._dynamo.utils import counters
device = "cuda" if torch.cuda.is_available() else "cpu"
function = torch.compile(lambda a: (a + 1).cos() if a.is_cuda else a @ a)

def look_up():
    counters.clear()
    function(torch.ones(16, 16, device=device))
    found = {**counters["aot_autograd"], **counters["inductor"]}
    names = ["autograd_cache_hit", "fxgraph_cache_hit", "fxgraph_cache_miss"]
    verdicts = {(1, 1, 0): "hit", (0, 0, 1): "miss", (0, 0, 0): "kept"}
    print(verdicts[tuple(found.get(name, 0) for name in names)], end=" ")
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")


def test_graph_caches_stay_apart():
    assert run("enable()" + COMPILE + "look_up()") == "miss"
    steps = ["", "enable()", "enable()", "enable(strict=True)", "disable()"]
    code = COMPILE + "".join(f"{step}\nlook_up()\n" for step in steps)
    assert run(code) == "miss hit kept miss hit"
    assert run(f"enable(); print(run({COMPILE + 'look_up()'!r}))") == "hit"


def test_a_later_tag_does_not_merge_them():
    code = COMPILE + "torch.compiler.config.cache_key_tag = 'mine'; look_up()\n"
    assert run("enable()" + code) == "miss"
    again = "enable(); look_up(); disable(); look_up(); print(torch.compiler.config.cache_key_tag)"
    assert run(code + again) == "miss miss hit mine"


def test_each_ptxas_is_the_one_of_a_plain_run():
    load = "from torch._inductor.runtime.compile_tasks import _set_triton_ptxas_path\n"
    show = "print(get_release())\n"
    code = load + show + "_set_triton_ptxas_path()\n" + show
    before, after = run(code).split()
    assert run("enable()\n" + code + "disable()\n" + show).split() == [
        before,
        after,
        after,
    ]
    assert run(code + "enable()\n" + show).split() == [before, after, after]


@pytest.mark.parametrize("method", ["subprocess", "fork", "spawn"])
def test_running_workers_follow(method):
    code = """
        from torch._inductor.async_compile import AsyncCompile
        def ask():
            pool = AsyncCompile.process_pool()
            return [*pool.submit(count_layers).result(), pool.submit(may_park).result()]
        print(ask(), enable() or ask(), disable() or ask())
    """
    settings = {
        "TORCHINDUCTOR_WORKER_START": method,
        "TORCHINDUCTOR_COMPILE_THREADS": 2,
    }
    assert run(code, **settings) == "[0, 0, False] [1, 1, True] [0, 0, False]"
