"""One forward and backward pass through each library, at the shapes of real models."""

import functools
from collections.abc import Callable
from typing import Any

Step = Callable[[], object]
# A workload makes its inputs and runs them, so that it holds no memory in between.
WORKLOADS: dict[str, Step] = {}

BATCH, TOKENS, HEADS, HEAD = 2, 8192, 16, 128


def _add(name: str, step: Callable[..., object], *arguments: object) -> None:
    WORKLOADS[name] = functools.partial(step, *arguments)


def _noise(*shape: int, dtype: str = "bfloat16") -> Any:
    import torch

    return torch.randn(shape, device="cuda", dtype=getattr(torch, dtype))


def _differentiate(function: Callable[..., Any], *inputs: Any, **options: Any) -> None:
    import torch

    result = function(*(x.requires_grad_() for x in inputs), **options)
    result = result[0] if isinstance(result, tuple) else result
    result.backward(torch.randn_like(result))


def _linear_attention(kind: str) -> None:
    import importlib

    from torch.nn.functional import logsigmoid, normalize

    shape = BATCH, TOKENS, HEADS, HEAD
    q, k, v = _noise(*shape), normalize(_noise(*shape), dim=-1), _noise(*shape)
    gates = logsigmoid(_noise(*shape, dtype="float32") + 3)
    rates = _noise(*shape[:3]).sigmoid()
    function, *rest = {
        "gla": ("chunk_gla", gates),
        "kda": ("chunk_kda", gates, rates),
        "delta_rule": ("chunk_delta_rule", rates),
        "attn": ("parallel_attn", gates[..., 0].contiguous()),
    }[kind]
    module = importlib.import_module(f"fla.ops.{kind}")
    _differentiate(getattr(module, function), q, k, v, *rest)


def _norms(width: int) -> None:
    from liger_kernel.transformers import functional as liger

    rows, weights = (TOKENS, width), (width,)
    for norm, shapes in [
        (liger.liger_rms_norm, [rows, weights]),
        (liger.liger_layer_norm, [rows, weights, weights]),
        (liger.liger_fused_add_rms_norm, [rows, rows, weights]),
    ]:
        _differentiate(norm, *(_noise(*shape) for shape in shapes), eps=1e-5)


def _gated_units(width: int) -> None:
    from liger_kernel.transformers import functional as liger

    for unit in [liger.liger_swiglu, liger.liger_geglu]:
        _differentiate(unit, _noise(TOKENS, width), _noise(TOKENS, width))


def _losses(vocabulary: int) -> None:
    import torch
    from liger_kernel.transformers import functional as liger

    shape = 1024, vocabulary
    labels = torch.randint(vocabulary, shape[:1], device="cuda")
    _differentiate(liger.liger_cross_entropy, _noise(*shape), target=labels)
    teacher = _noise(*shape).log_softmax(-1)
    _differentiate(liger.liger_jsd, _noise(*shape).log_softmax(-1), target=teacher)
    student = _noise(*shape).log_softmax(-1)
    _differentiate(liger.liger_kl_div, student, target=teacher.exp())


def _quantized_attention(head: int) -> None:
    from sageattention import sageattn

    q, k, v = (_noise(BATCH, HEADS, TOKENS, head, dtype="float16") for _ in "qkv")
    sageattn(q, k, v, is_causal=True)


@functools.cache
def _compile(function: Callable[..., Any]) -> Any:
    import torch
    from torch._inductor.runtime.compile_tasks import _set_triton_ptxas_path

    # Inductor does this only after Triton has noted the version of its own ptxas.
    # The stock kernels' hashes would change once tilefit has been on and off.
    _set_triton_ptxas_path()
    return torch.compile(function)


def _flex_attention(head: int, window: int) -> None:
    from torch.nn.attention import flex_attention as flex

    def sees(batch: Any, head: Any, query: Any, key: Any) -> Any:
        return (key <= query) & (query - key < window)

    mask = flex.create_block_mask(sees, None, None, TOKENS, TOKENS, device="cuda")
    inputs = [_noise(BATCH, HEADS, TOKENS, head) for _ in "qkv"]
    _differentiate(_compile(flex.flex_attention), *inputs, block_mask=mask)


def _feed_forward_loss(x: Any, gain: Any, up: Any, down: Any, labels: Any) -> Any:
    from torch.nn import functional

    gate, value = (functional.rms_norm(x, gain.shape, gain) @ up).chunk(2, dim=-1)
    x = x + (functional.silu(gate) * value) @ down
    return functional.cross_entropy(x.float(), labels)


def _compiled_model(width: int) -> None:
    import torch

    up, down = _noise(width, 6 * width) / 64, _noise(3 * width, width) / 64
    inputs = _noise(TOKENS, width), _noise(width), up, down
    labels = torch.randint(width, (TOKENS,), device="cuda")
    _differentiate(_compile(_feed_forward_loss), *inputs, labels=labels)


for _kind in ["attn", "delta_rule", "gla", "kda"]:
    _add(f"fla-{_kind}", _linear_attention, _kind)
for _width in [4096, 16384]:
    _add(f"liger-norms-{_width}", _norms, _width)
for _width in [14336, 28672]:
    _add(f"liger-gates-{_width}", _gated_units, _width)
_add("liger-losses", _losses, 151936)
_add("sage-128", _quantized_attention, 128)
for _width, _window in [(64, TOKENS), (128, TOKENS), (256, 1024)]:
    _add(f"flex-{_width}", _flex_attention, _width, _window)
_add("inductor", _compiled_model, 4096)
