# REQUIRES: pytest
# RUN: %{pytest} %s

"""The selection, on a simulated clock."""

import itertools
import random
from collections import Counter, deque
from types import SimpleNamespace

from tilefit._race import DEFAULT, Race, get_shape

SEEDS = range(40)
FIELD = [100, 130, 101, 104, 250, 100, 110, 102, 100.5, 140, 103, 108, 100]


def simulate(get_time, builds, seed, shapes=(0,), noise=0.007, delay=10):
    """Times come `delay` launches late, and one in 20 waited for the CPU."""
    race, dice, pending, turns = (
        Race(builds, seed),
        random.Random(-seed - 1),
        deque(),
        [],
    )
    for launch, shape in enumerate(itertools.cycle(shapes)):
        if turn := race.take_turn(shape):
            time = get_time(turn.build, shape, launch) * dice.gauss(1, noise)
            stall = dice.uniform(0, 200) if dice.random() < 0.05 else 0
            pending.append((launch + delay, turn, time + stall))
            turns.append(turn.build)
        while pending and pending[0][0] <= launch:
            race.record(*pending.popleft()[1:])
        if race.is_over:
            return SimpleNamespace(race=race, launches=launch, turns=Counter(turns))


def count_winners(times, **options):
    runs = [simulate(lambda b, *_: times[b], len(times), s, **options) for s in SEEDS]
    assert max(run.launches for run in runs) <= 150
    return Counter(run.race.best for run in runs)


def test_a_small_win_is_found():
    assert count_winners([*FIELD, 98])[len(FIELD)] >= 39
    assert count_winners([*FIELD, 90], noise=0.03)[len(FIELD)] >= 39


def test_noise_is_no_win():
    assert count_winners([100] * 14)[DEFAULT] >= 38
    assert count_winners([100] * 14, noise=0.05)[DEFAULT] >= 38
    assert count_winners([100, 99.8], noise=0) == {DEFAULT: len(SEEDS)}


def test_losers_leave_early():
    run = simulate(lambda build, *_: [*FIELD, 80][build], 14, 0, delay=0)
    assert run.turns[FIELD.index(250)] == 2
    assert run.launches < 60
    assert 78 < run.race.get_time(13) < 82 and 240 < run.race.get_time(4) < 260


def test_one_lucky_time_puts_none_out():
    def get_time(build, _, launch):
        return 1 if build == 1 and launch < 3 else [100, 120, 90][build]

    assert {simulate(get_time, 3, seed).race.best for seed in SEEDS} == {2}


def test_drift_and_patterns_favour_none():
    def get_time(build, _, launch):
        return [100, 102, 97][build] * (1 + launch / 300)

    assert {simulate(get_time, 3, seed).race.best for seed in SEEDS} == {2}
    # As if every third launch found its data in L2.
    runs = [simulate(lambda *a: 100 - 30 * (a[2] % 3 == 1), 3, s) for s in SEEDS]
    assert Counter(run.race.best for run in runs)[DEFAULT] >= 34


def test_each_shape_counts_by_its_time():
    times = {"small": [100, 80, 99], "large": [1000, 1150, 940]}
    shapes = ["small"] * 5 + ["large"]
    for seed in SEEDS:
        assert simulate(lambda b, s, _: times[s][b], 3, seed, shapes).race.best == 2


def test_unlike_launches_decide_nothing():
    race = simulate(lambda build, *_: 100 - 50 * build, 2, 0, range(5000)).race
    assert race.gave_up and race.best == DEFAULT


def test_the_programs_random_numbers_stay():
    state = random.getstate()
    Race(5).take_turn(0)
    assert random.getstate() == state


def test_which_launches_are_alike():
    def shape(blocks=128, rows=4096, length=1000, seed=2**30 + 5, rate=0.1):
        return get_shape(
            (blocks, SimpleNamespace(shape=(rows, 64)), length, seed, rate)
        )

    assert shape() == shape(length=1001, seed=2**30 + 2**29, rate=0.2)
    others = [
        shape(blocks=256),
        shape(rows=2048),
        shape(length=1200),
        shape(seed=2**27),
    ]
    assert len({shape(), *others}) == 5
