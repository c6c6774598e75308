"""Finds the fastest of a kernel's builds from one time for each launch.

The builds take turns in rounds. A round belongs to one shape of launch, and gives
each build that is left one launch, in random order, so neither drift nor a pattern
in the program favours any. The field narrows on a fixed schedule. The last
challenger then has to beat the default by more than the noise between the two.

Times may arrive late and in any order. Nothing here knows of GPUs or clocks.
"""

import math
import random
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from statistics import fmean, median, median_high, median_low

DEFAULT = 0

# From so many rounds on: how many challengers stay, and how far behind the best.
_CUTS = [(12, 1, 0.015), (7, 2, 0.015), (4, 4, 0.04), (2, 8, 0.10)]
_FEWEST_ROUNDS, _MOST_ROUNDS = 7, 32
_LEAST_GAIN = 0.005
_STANDARD_ERRORS, _SIGN_TEST = 2.7, 2.3
# A shape takes part if its launches cost this share of what the main one's do.
_LEAST_SHARE = 0.1
# Launches without a finished round, after which their shapes count as all unlike.
_PATIENCE = 1000


@dataclass
class _Shape:
    launches: int = 0
    cost: float | None = None
    waiting: list[int] = field(default_factory=list)
    current: dict[int, float] = field(default_factory=dict)
    rounds: list[dict[int, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Turn:
    build: int
    shape: _Shape
    round: dict[int, float]


@dataclass(frozen=True)
class _Lead:
    gain: float  # A logarithm.
    noise: float
    # The share of the rounds that were won, less that of those lost.
    majority: float
    rounds: float


class Race:
    """Builds are numbered from DEFAULT, which runs to the end."""

    def __init__(self, builds: int, seed: int | None = None) -> None:
        self.left = list(range(builds))
        # The default, unless another build is ahead beyond the noise.
        self.best = DEFAULT
        self.is_over = builds == 1
        self.gave_up = False
        self._shapes: dict[Hashable, _Shape] = {}
        self._main = _Shape()
        self._timed: list[_Shape] = []
        self._since_round = 0
        # The program's own random numbers must stay as they are.
        self._random = random.Random(seed)

    def take_turn(self, key: Hashable) -> Turn | None:
        """Whose launch this is. With None, it is `best`'s and needs no timing."""
        if self.is_over:
            return None
        shape = self._shapes.setdefault(key, _Shape())
        shape.launches += 1
        self._main = max(self._main, shape, key=_get_load)
        if shape.cost and _get_load(shape) < _LEAST_SHARE * _get_load(self._main):
            return None
        self._since_round += 1
        if self._since_round > _PATIENCE:
            self.is_over = self.gave_up = True
            return None
        shape.waiting = [build for build in shape.waiting if build in self.left]
        if not shape.waiting:
            shape.waiting = self._random.sample(self.left, len(self.left))
            shape.current = {}
        return Turn(shape.waiting.pop(), shape, shape.current)

    def record(self, turn: Turn, time: float) -> None:
        if self.is_over or turn.build not in self.left or time <= 0:
            return
        shape = turn.shape
        shape.cost = min(time, shape.cost or time)
        self._main = max(self._main, shape, key=_get_load)
        turn.round[turn.build] = time
        if all(build in turn.round for build in self.left):
            self._timed += [] if shape.rounds else [shape]
            shape.rounds.append(turn.round)
            self._since_round = 0
            if self._main.rounds:
                self._judge()

    def get_time(self, build: int) -> float:
        """Of a mean launch. That of a loser is from the rounds that it ran."""
        count = sum(shape.launches for shape in self._timed)
        default = self._get_total(DEFAULT) / count
        return default * math.exp(-self._compare(build).gain)

    def _get_total(
        self, build: int, middle: Callable[[Iterable[float]], float] = median_low
    ) -> float:
        # Most noise adds time, hence the lower median.
        return sum(
            shape.launches * middle(times[build] for times in shape.rounds)
            for shape in self._timed
        )

    def _compare(self, build: int) -> _Lead:
        """With the default, round by round. Each shape counts by its load."""
        groups = [
            (_get_load(shape), [math.log(r[DEFAULT] / r[build]) for r in rounds])
            for shape in self._timed
            if (rounds := [times for times in shape.rounds if build in times])
        ]
        total = sum(load for load, _ in groups)
        gain = sum(load * median(gains) for load, gains in groups) / total
        rounds_worth = 1 / sum((load / total) ** 2 / len(g) for load, g in groups)
        deviation = median(
            abs(one - (median(gains) if len(gains) > 2 else gain))
            for _, gains in groups
            for one in gains
        )
        votes = sum(load * fmean((x > 0) - (x < 0) for x in g) for load, g in groups)
        # 1.86 leads from the median deviation to the standard error of a median.
        noise = 1.86 * deviation / math.sqrt(rounds_worth)
        return _Lead(gain, noise, votes / total, rounds_worth)

    def _judge(self) -> None:
        rounds = round(self._compare(DEFAULT).rounds)
        totals = {build: self._get_total(build) for build in self.left}
        challengers = sorted(self.left[1:], key=totals.__getitem__)
        for since, count, margin in _CUTS:
            if rounds >= since:
                noise = self._compare(challengers[0]).noise
                # One lucky time must not put all others out.
                best = min(self._get_total(b, median_high) for b in self.left)
                limit = best * (1 + margin + 2 * noise)
                challengers = [c for c in challengers[:count] if totals[c] <= limit]
                break
        self.left = [DEFAULT, *challengers]
        if not challengers:
            self.best, self.is_over = DEFAULT, True
            return
        lead = self._compare(challengers[0])
        # Few rounds give a poor measure of the noise itself.
        doubt = lead.noise * _STANDARD_ERRORS * max(1, 12 / rounds)
        # Where times fall into clusters, only the count of wins shows the noise.
        is_steady = lead.majority > min(0.9, _SIGN_TEST / math.sqrt(lead.rounds))
        wins = rounds >= 3 and is_steady and lead.gain > max(_LEAST_GAIN, doubt)
        self.best = challengers[0] if wins else DEFAULT
        is_clear = wins or lead.gain + doubt < _LEAST_GAIN
        self.is_over = rounds >= _MOST_ROUNDS or (
            rounds >= _FEWEST_ROUNDS and len(challengers) == 1 and is_clear
        )


def _get_load(shape: _Shape) -> float:
    return shape.launches * (shape.cost or 0)


def _blur(number: int) -> tuple[int, int]:
    """To about 5%. Of a huge one, which may be a seed, only the magnitude stays."""
    bits = number.bit_length()
    return bits, number >> max(0, bits - (5 if bits <= 24 else 1))


def get_shape(values: tuple[object, ...]) -> Hashable:
    """Equal for like launches, given their grids and arguments."""
    shape: list[Hashable] = []
    for value in values:
        if isinstance(value, int):
            shape.append(_blur(value))
        elif isinstance(value, tuple):
            shape.append(get_shape(value))
        elif isinstance(sizes := getattr(value, "shape", None), tuple | list):
            shape.append(get_shape(tuple(sizes)))
    return tuple(shape)
