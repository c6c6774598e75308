"""Runs Triton 3.6's kernels on a Hopper GPU, with tilefit off and on."""

import pytest
import tilefit
import torch
import triton
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_kernels import linear, moments, softmax


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    """Checks `launch`, which gives a result, against itself and `expected`."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TRITON_DUMP_PTXAS_LOG", "1")
    triton.set_allocator(
        lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda")
    )
    torch.manual_seed(0)

    def check(launch, expected):
        off = launch()
        tilefit.triton.enable(verbose=True)
        on = launch()
        assert "[copy-localized]" in capsys.readouterr().out
        assert torch.equal(off.view(torch.int16), on.view(torch.int16))
        torch.testing.assert_close(on.float(), expected, atol=0.02, rtol=0.02)

    yield check
    tilefit.triton.disable()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(
    "rows,columns,warps,ctas",
    [(64, 64, 4, 1), (128, 256, 4, 1), (128, 256, 8, 1), (128, 128, 4, 2)],
)
def test_linear(compare, dtype, fused, rows, columns, warps, ctas):
    m, n, k = 1000, 1024, 456
    x, w = (torch.randn(size, k, device="cuda").mul(0.3).to(dtype) for size in (m, n))
    bias = torch.randn(n, device="cuda")

    def launch():
        y = torch.full((m, n), torch.nan, dtype=dtype, device="cuda")
        boxes = [(x, [rows, 64]), (w, [columns, 64]), (y, [rows, columns])]
        operands = [TensorDescriptor.from_tensor(*box) for box in boxes]
        grid = triton.cdiv(m, rows), triton.cdiv(n, columns)
        linear[grid](*operands, bias, k, fused, num_warps=warps, num_ctas=ctas)
        return y

    product = x.float() @ w.float().T
    compare(launch, torch.sigmoid(product + bias) if fused else product)


def test_softmax(compare):
    x = torch.randn(1000, 256, dtype=torch.float16, device="cuda")

    def launch():
        y = torch.full_like(x, torch.nan)
        softmax[(triton.cdiv(1000, 16),)](x, y, 1000, 256)
        return y

    compare(launch, torch.softmax(x.float(), 1))


def add_moments(x, y, scales):
    y, sums = y.clone(), x.new_empty(132, 2, x.shape[1], dtype=torch.float32)
    moments[(132,)](x, y, scales, sums, x.shape[0], x.shape[1], num_warps=32)
    return y, sums


@pytest.mark.parametrize("by_inductor", [False, True])
def test_parking(tmp_path, monkeypatch, by_inductor):
    """A launch that kept its old size would fault, or give other bits."""
    from torch._inductor import async_compile, config
    from torch._inductor.runtime.static_triton_launcher import (
        StaticallyLaunchedTritonKernel as Static,
    )

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TORCHINDUCTOR_STATIC_LAUNCH_USER_DEFINED_TRITON_KERNELS", "1")
    monkeypatch.setattr(config, "static_launch_user_defined_triton_kernels", True)
    monkeypatch.setattr(config, "compile_threads", 2)
    inputs = [
        torch.randn(*rows, 16384, device="cuda", dtype=torch.bfloat16)
        for rows in [[1000], [1000], []]
    ]
    launched, run = [], Static.run
    monkeypatch.setattr(Static, "run", lambda k, *a: launched.append(k) or run(k, *a))

    def launch():
        if by_inductor:
            results = torch.compile(add_moments)(*inputs)
            kernel = [k for k in launched if "moments" in k.name][-1]
            return results, kernel.shared, kernel.n_spills
        results = add_moments(*inputs)
        [kernel] = moments.device_caches[0][0].values()
        return results, kernel.metadata.shared, kernel.n_spills

    try:
        tilefit.triton.enable()
        if by_inductor:
            async_compile.AsyncCompile.wait_pool_ready()
            assert async_compile.AsyncCompile.use_process_pool()
        cold = launch()
        tilefit.triton.disable()
        expected, shared, spills = launch()
        tilefit.triton.enable()
        for results, raised, left in [cold, launch()]:
            assert raised > shared and left < spills
            assert all(map(torch.equal, results, expected))
    finally:
        tilefit.triton.disable()
