import json

import pytest
from harness import Program, check_caches, check_gain, needs_gpu


def make(home, workload, **variables):
    # PyTorch would otherwise take this from a process that has imported it.
    cache = {"TORCHINDUCTOR_CACHE_DIR": home / "inductor"}
    return Program("inductor_program.py", home, workload, **cache, **variables)


@needs_gpu
@pytest.mark.parametrize(
    "workload, threads", [("attention", 4), ("moments", 1), ("moments", 4)]
)
def test_caches(tmp_path, workload, threads):
    program = make(tmp_path, workload, TORCHINDUCTOR_COMPILE_THREADS=threads)
    stock, cold, warm = check_caches(program)
    assert not stock.said["hits"] and not cold.said["hits"] and warm.said["hits"]
    assert warm.counts[1] > 0


@needs_gpu
def test_a_tag_of_the_programs_own(tmp_path):
    program = make(tmp_path, "moments", TAG="mine")
    stock = program.plain()
    check_gain(program.under_run(), stock)


@needs_gpu
@pytest.mark.parametrize("when", ["first", "late"])
def test_enable(tmp_path, when):
    program = make(tmp_path, "moments")
    stock, outcome = program.plain(), program.enabled(when)
    assert outcome.said["bits"] == stock.said["bits"] and outcome.counts[1] > 0


@needs_gpu
def test_tuning_fills_the_profile(tmp_path):
    program = make(tmp_path, "moments")
    tuned = program.under_run("--tune", "--profile=p.json", SETTLE=1)
    assert tuned.said["bits"] == program.plain().said["bits"]
    entries = json.loads((tmp_path / "p.json").read_text())["entries"]
    assert any("moments" in entry["kernel"] for entry in entries)


@pytest.mark.parametrize("tag", ["", "mine"])
def test_graph_caches_stay_apart(tmp_path, tag):
    program = Program(
        "graph_program.py", tmp_path, tag, TORCHINDUCTOR_CACHE_DIR=tmp_path / "inductor"
    )
    steps = [program.plain, program.under_run, program.under_run, program.plain]
    said = [step().said for step in steps]
    assert [one["hits"] for one in said] == [0, 0, 1, 1]
    assert [one["is_on"] for one in said] == [False, True, True, False]


def test_an_unknown_version_runs_as_stock(tmp_path):
    program = Program(
        "graph_program.py", tmp_path, "", TORCHINDUCTOR_CACHE_DIR=tmp_path / "inductor"
    )
    outcome = program.under_run(PRETEND_VERSION="9.0.0")
    assert not outcome.said["is_on"]
    assert outcome.log.count("warning: PyTorch 9.0.0 runs as stock") == 1
