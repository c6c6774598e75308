"""One kernel's way from its first launch to its choice.

A trial first times a few launches, to learn whether the kernel matters. Then it
has the candidates compiled, and lets them race. All of that advances only inside
the program's own calls, and a failure in it leaves the kernel on its default.
"""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from . import _builds, _cuda
from ._builds import Build
from ._candidates import profile_key
from ._launches import autotuning
from ._loader import Kernel, Loaded, load_all
from ._race import DEFAULT, Race, Turn, get_shape
from ._summary import Result, warn

if TYPE_CHECKING:
    from ._tuner import Tuner

_FIRST_LAUNCHES = 4
# Microseconds. Events cannot rank briefer launches, and one launch of the longer
# kind is reason enough to compile.
_BRIEF, _LONG = 20, 100
# A kernel is rare after a pause of so many seconds, or with so little of the time.
_PAUSE, _LEAST_SHARE = 10, 0.001
_MOST_PENDING = 32


class Trial:
    def __init__(self, tuner: "Tuner", kernel: Kernel) -> None:
        self.kernel = kernel
        self.best = kernel.default
        self.is_settled = False
        self.launches = 0
        self.builds: Future[list[Build]] | None = None
        self.race: Race | None = None
        self._tuner = tuner
        self._context, self._gpu = _cuda.get_context(), _cuda.get_gpu_name()
        self._loaded = [kernel.default]
        self._first_times: list[float] = []
        self._pending: deque[tuple[_cuda.Timer, Turn | None]] = deque()
        self._first_launch = self._last_launch = self._longest_pause = 0.0

    def launch(
        self,
        values: tuple[object, ...],
        stream: int | None,
        send: Callable[[Loaded], None],
    ) -> None:
        """Calls `send` exactly once. `values` are the grid and the arguments."""
        build, timer, turn = self.best, None, None
        if (
            not getattr(autotuning, "depth", 0)
            and _cuda.get_context() == self._context
            and _cuda.may_time(stream)
        ):
            with self._tuner.lock, _cuda.beside_captures():
                try:
                    build, timer, turn = self._choose(values)
                except Exception as error:
                    self._fail(error)
                    build = self.best
        if not timer:
            return send(build)
        is_timed = False
        try:
            has_started = timer.start(stream)
            send(build)
            is_timed = has_started and timer.stop(stream)
        finally:
            with self._tuner.lock:
                if is_timed and not self.is_settled:
                    self._pending.append((timer, turn))
                else:
                    timer.close()

    def poll(self) -> None:
        """Takes in the times that are ready. The caller holds the lock."""
        try:
            if _cuda.get_context() == self._context:
                self._collect()
        except Exception as error:
            self._fail(error)

    def get_cost(self) -> float:
        """The microseconds of all its launches, roughly."""
        times = sorted(self._first_times)
        return self.launches * times[(len(times) - 1) // 2] if times else 0

    def get_load(self) -> float:
        """Its microseconds in each second, for as long as it was watched."""
        end = self._last_launch if self.is_settled else time.monotonic()
        return self.get_cost() / max(end - self._first_launch, _PAUSE)

    def is_rare(self, total_load: float) -> bool:
        """For now. Its trial goes on with whatever launches still come."""
        # While kernels are being loaded, the program is still in its first step.
        since = max(self._last_launch, self._tuner.last_load)
        if time.monotonic() - since > max(_PAUSE, 4 * self._longest_pause):
            return True
        is_known = self._first_times and time.monotonic() - self._first_launch > _PAUSE
        return bool(is_known) and self.get_load() < _LEAST_SHARE * total_load

    def settle(self) -> None:
        """On the best so far."""
        if self.is_settled:
            return
        self.is_settled = True
        if self.builds:
            self.builds.cancel()
        self.builds = None
        while self._pending:
            self._pending.pop()[0].close()
        self.kernel.adopt(self.best)

    def _fail(self, error: Exception) -> None:
        warn(f"{self.kernel.source.name} is not tuned: {error}")
        self.best = self.kernel.default
        self.settle()

    def _choose(
        self, values: tuple[object, ...]
    ) -> tuple[Loaded, _cuda.Timer | None, Turn | None]:
        if self._tuner.is_stopped:
            self.settle()
            return self.best, None, None
        moment = time.monotonic()
        if not self.launches:
            self._first_launch = self._last_launch = moment
            self._tuner.trials.append(self)
        self.launches += 1
        self._longest_pause = max(self._longest_pause, moment - self._last_launch)
        self._last_launch = moment
        self._collect()
        if self.builds and self.builds.done():
            self._loaded = load_all(self.kernel, self.builds.result())
            self.builds, self.race = None, Race(len(self._loaded))
            self._collect()
        self._tuner.show_progress()
        if self.is_settled or len(self._pending) >= _MOST_PENDING:
            return self.best, None, None
        if not self.race:
            wanted = len(self._first_times) + len(self._pending) < _FIRST_LAUNCHES
            return self.best, _cuda.Timer() if wanted else None, None
        if turn := self.race.take_turn(get_shape(values)):
            return self._loaded[turn.build], _cuda.Timer(), turn
        return self.best, None, None

    def _collect(self) -> None:
        while self._pending and (taken := self._pending[0][0].read()) is not None:
            timer, turn = self._pending.popleft()
            timer.close()
            if self.race and turn:
                self.race.record(turn, taken)
            else:
                self._first_times.append(taken)
        if self.is_settled:
            return
        if self.race:
            self.best = self._loaded[self.race.best]
            if self.race.is_over:
                self.settle()
                self._report(self.race)
            return
        times = sorted(self._first_times)
        is_known = len(times) >= _FIRST_LAUNCHES
        # The longest may have waited for the CPU.
        if is_known and times[-2] < _BRIEF:
            self.settle()
        elif not self.builds and (is_known or (times and times[0] >= _LONG)):
            job = _builds.prepare(self.kernel.source)
            self.builds = self._tuner.queue.submit(job, self.get_cost)

    def _report(self, race: Race) -> None:
        source, best = self.kernel.source, self.best
        if race.gave_up:
            warn(f"{source.name} is not tuned in full: too few launches are alike")
            return
        entry: dict[str, object] = {
            "kernel": source.name,
            "key": profile_key(source.ptx),
            "gpu": self._gpu,
            "ptxas": source.ptxas,
            "recipe": "default" if race.best == DEFAULT else best.recipe,
        }
        result = None
        if len(self._loaded) > 1:
            recipes = [one.recipe for one in self._loaded]
            # The stock build runs unless it takes more than a rigid kernel may.
            stock = recipes.index("stock") if "stock" in recipes else DEFAULT
            old, default, new = map(race.get_time, (stock, DEFAULT, race.best))
            times = {"stock_us": old, "default_us": default, "tuned_us": new}
            if "stock" not in recipes:
                del times["stock_us"]
            entry |= {name: round(us, 1) for name, us in times.items()}
            change = _describe(self._loaded[stock], best)
            result = Result(source.name, old, default, new, self.launches, change)
        self._tuner.finish(entry, result)


def _describe(stock: Loaded, best: Loaded) -> str:
    changes = [
        f"{name} {old} -> {new}"
        for name in ("registers", "stack", "shared")
        if (old := getattr(stock, name)) != (new := getattr(best, name))
    ]
    return best.recipe + (f" ({', '.join(changes)})" if changes else "")
