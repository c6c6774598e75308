"""Looks a graph up in Inductor's cache, and asks a worker for its ptxas. It needs no GPU."""

import json
import os
import sys

import torch

torch.__version__ = type(torch.__version__)(
    os.environ.get("PRETEND_VERSION", torch.__version__)
)
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "2"

from torch._dynamo.utils import counters  # noqa: E402
from torch._inductor.async_compile import AsyncCompile  # noqa: E402
from triton.backends.nvidia.compiler import get_ptxas_version  # noqa: E402

function = torch.compile(lambda a: a @ a)
function(torch.ones(4, 4))
if sys.argv[1]:
    torch.compiler.config.cache_key_tag = sys.argv[1]
counters.clear()
torch.compile(lambda a: a @ a @ a)(torch.ones(8, 8))
version = AsyncCompile.process_pool().submit(get_ptxas_version, 90).result()
hits = counters["inductor"]["fxgraph_cache_hit"]
print(json.dumps({"hits": hits, "is_on": "tilefit" in version}))
