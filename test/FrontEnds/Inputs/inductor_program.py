"""Runs functions under torch.compile whose kernels spill. It needs a GPU."""

import hashlib
import json
import os
import sys
from pathlib import Path

if os.environ.get("ENABLE") == "first":
    __import__("tilefit").enable()

import torch  # noqa: E402
from torch._dynamo.utils import counters  # noqa: E402

sys.path.append(str(Path(__file__).parents[2] / "Python" / "Inputs"))
from triton_kernels import moments  # noqa: E402


def add_moments(x, y, scales):
    y, sums = y.clone(), x.new_empty(132, 2, x.shape[1], dtype=torch.float32)
    moments[(132,)](x, y, scales, sums, x.shape[0], x.shape[1], num_warps=32)
    return y.relu(), sums


def attend(*inputs):
    from torch.nn.attention.flex_attention import flex_attention

    def bias(score, batch, head, query, key):
        return torch.tanh(score / 30) * 30 + (key - query) * 0.01 * (head + 1)

    return flex_attention(*inputs, score_mod=bias)


def step_moments(function=torch.compile(add_moments)):  # noqa: B008
    return function(*inputs)


def step_attention(function=torch.compile(attend)):  # noqa: B008
    result = function(*inputs)
    return result, *torch.autograd.grad(result, inputs, result)


def measure_stack():
    """Of the kernels that are loaded, by either launcher."""
    import gc

    names = ["StaticallyLaunchedCudaKernel", "CompiledKernel"]
    kernels = [k for k in gc.get_objects() if type(k).__name__ in names]
    stacks = {k.name: k.n_spills * 4 for k in kernels if getattr(k, "function", None)}
    return sum(stacks.values())


torch.manual_seed(0)
like = {"device": "cuda", "dtype": torch.bfloat16}
if sys.argv[1] == "moments":
    step = step_moments
    inputs = [torch.randn(*rows, 16384, **like) for rows in [[4000], [4000], []]]
else:
    step = step_attention
    inputs = [torch.randn(2, 8, 2048, 128, **like, requires_grad=True) for _ in "qkv"]
if os.environ.get("ENABLE") == "late":
    step()
    __import__("tilefit").enable()
if "TAG" in os.environ:
    torch.compiler.config.cache_key_tag = os.environ["TAG"]
results = step()
while "SETTLE" in os.environ and __import__("tilefit").triton.tuning():
    results = step()
    torch.cuda.synchronize()

data = b"".join(r.detach().float().cpu().numpy().tobytes() for r in results)
said = {"spills": measure_stack(), "bits": hashlib.sha256(data).hexdigest()}
print(json.dumps(said | {"hits": counters["inductor"]["fxgraph_cache_hit"]}))
