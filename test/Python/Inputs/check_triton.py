"""Compiles Triton kernels for explicit targets, with tilefit on and off."""

import os
import re
import subprocess
import sys

import pytest
import tilefit
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton_kernels import linear, moments

EMITS_CLUSTER_FORM = triton.__version__.startswith("3.6")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TRITON_DUMP_PTXAS_LOG", "1")
    yield
    tilefit.triton.disable()


def build(sm, tile=64, fused=False):
    operand = f"tensordesc<bf16[{tile},64]>"
    signature = {"x": operand, "w": operand, "y": f"tensordesc<bf16[{tile},{tile}]>"}
    signature |= {"bias": "constexpr", "depth": "i32", "FUSED": "constexpr"}
    source = ASTSource(linear, signature, {"bias": None, "FUSED": fused})
    return triton.compile(
        source, target=GPUTarget("cuda", sm, 32), options={"num_warps": 4}
    )


def has_syscall(kernel):
    return b"__cuda_syscall" in kernel.asm["cubin"]


def test_syscalls_go_and_caches_stay_apart(capsys):
    plain = build(120)
    assert has_syscall(plain) == EMITS_CLUSTER_FORM
    tilefit.triton.enable()
    fixed = build(120)
    assert not has_syscall(fixed) and fixed.hash != plain.hash

    # Each setting finds its own entry again, so ptxas prints nothing more.
    capsys.readouterr()
    tilefit.triton.disable()
    assert build(120).asm["cubin"] == plain.asm["cubin"]
    tilefit.triton.enable()
    assert build(120).hash == fixed.hash
    assert capsys.readouterr().out == ""

    tilefit.triton.enable(localize=False)
    other = build(120)
    assert other.hash not in (plain.hash, fixed.hash)
    assert has_syscall(other) == EMITS_CLUSTER_FORM


def test_a_fused_matmul_stops_spilling(capsys):
    def get_spill():
        build(100, tile=256, fused=True)
        return int(re.search(r"(\d+) bytes spill stores", capsys.readouterr().out)[1])

    assert get_spill() > 0
    tilefit.triton.enable()
    assert get_spill() == 0


def test_idle_sums_are_parked(capsys):
    def build_moments():
        signature = dict.fromkeys(["x", "y", "scales"], "*bf16")
        signature |= {"sums": "*fp32", "rows": "i32", "WIDTH": "constexpr"}
        aligned = {(i,): [["tt.divisibility", 16]] for i in range(4)}
        source = ASTSource(moments, signature, {"WIDTH": 16384}, aligned)
        target = GPUTarget("cuda", 90, 32)
        kernel = triton.compile(source, target=target, options={"num_warps": 32})
        spill = re.search(r"(\d+) bytes spill stores", capsys.readouterr().out)[1]
        return kernel.metadata.shared, int(spill)

    shared, spill = build_moments()
    tilefit.triton.enable()
    raised, left = build_moments()
    assert shared < raised <= 227 * 1024 and left < spill


def test_each_architecture_keeps_its_own_ptxas():
    from triton.backends.nvidia.compiler import get_ptxas_version

    before = {sm: get_ptxas_version(sm) for sm in (80, 90, 100, 120)}
    tilefit.triton.enable(strict=True)
    for sm, version in before.items():
        assert re.fullmatch(
            re.escape(version) + "tilefit .* --strict\n", get_ptxas_version(sm)
        )


def test_a_child_process_shares_the_cache_key():
    from triton.backends.nvidia.compiler import get_ptxas_version

    tilefit.triton.enable()
    show = "import triton.backends.nvidia.compiler as c; print(c.get_ptxas_version(120), end='')"
    for code in [show, f"import tilefit; tilefit.triton.enable(); {show}"]:
        assert subprocess.check_output(
            [sys.executable, "-c", code], text=True
        ) == get_ptxas_version(120)


def test_a_bad_option_changes_nothing():
    with pytest.raises(tilefit.Error, match="chunk width"):
        tilefit.triton.enable(chunk=12)
    assert not tilefit.triton.is_enabled() and "TRITON_PTXAS_PATH" not in os.environ
