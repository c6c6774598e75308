import pytest
from check_cute import make
from harness import check_gain


@pytest.mark.parametrize("library", ["quack", "flash_attention", "flashinfer"])
def test_a_library_keeps_both_builds(tmp_path, library):
    program = make(library, tmp_path, FLASH_ATTENTION_CUTE_DSL_CACHE_ENABLED=1)
    stock = program.plain()
    [plain] = tmp_path.rglob("*.o")
    written = plain.stat().st_mtime_ns
    for _ in ["cold", "warm"]:
        outcome = program.under_run()
        check_gain(outcome, stock)
        assert outcome.counts == (1, 1)
    assert program.plain().said == stock.said
    assert plain.stat().st_mtime_ns == written


def test_flashinfer_that_may_not_compile_keeps_its_cache(tmp_path):
    program = make("flashinfer", tmp_path)
    stock = program.plain()
    assert program.under_run(FLASHINFER_DISABLE_JIT=1).said == stock.said
