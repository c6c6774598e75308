import pytest
from harness import Program, check_gain


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """A compile takes long, so the tests share one cache."""
    return Program("tilelang_program.py", tmp_path_factory.mktemp("home"), "tvm_ffi")


@pytest.fixture(scope="module")
def stock(program):
    return program.plain()


@pytest.mark.parametrize("way", ["tvm_ffi", "cython", "nvrtc", "tvm_ffi nvrtc"])
def test_caches(tmp_path, way):
    program = Program("tilelang_program.py", tmp_path, *way.split())
    cold, stock, warm = program.under_run(), program.plain(), program.under_run()
    check_gain(cold, stock)
    assert warm.said == cold.said
    assert cold.counts == warm.counts == (1, 1)


def test_a_warm_stock_cache_and_a_cached_cubin(program, stock):
    check_gain(program.under_run(), stock)
    other = program.under_run(OUTPUTS="[1]")
    assert other.said["spills"] < stock.said["spills"]
    assert other.counts == (1, 1)
    assert program.plain().said == stock.said


def test_the_autotuners_cache(program, stock):
    assert program.plain(AUTOTUNE=1).said["was_timed"]
    for is_cold in [True, False]:
        outcome = program.under_run(AUTOTUNE=1)
        check_gain(outcome, stock)
        assert outcome.counts == (1, 1)
        assert outcome.said["was_timed"] == is_cold
    assert program.plain(AUTOTUNE=1).said == stock.said | {"was_timed": False}


@pytest.mark.parametrize("when", ["first", "late"])
def test_enable(program, stock, when):
    check_gain(program.enabled(when), stock)


def test_an_unknown_version_runs_as_stock(program, stock):
    outcome = program.enabled("late", PRETEND_VERSION="0.1.99")
    assert outcome.said == stock.said
    assert "warning: TileLang 0.1.99 runs as stock" in outcome.log
