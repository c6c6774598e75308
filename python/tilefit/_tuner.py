"""Chooses each loaded kernel's build: by the profile, or else by a trial.

That happens at load time, after every cache, so none can hide a new choice.
"""

import atexit
import os
import threading
import time
from pathlib import Path

from . import _builds, _cuda
from ._candidates import profile_key
from ._files import Error
from ._launches import PROFILE, TUNE
from ._loader import L1, Kernel, Loaded, load
from ._profile import Profile
from ._summary import Result, format_results, is_watched, say, warn
from ._trial import Trial

# With no more than these, registers never limit the blocks of an SM.
_FEW_REGISTERS = 32


class Tuner:
    """What one call of `enable` has asked for, and has found out."""

    def __init__(self, profile: str, tunes: bool) -> None:
        self.lock = threading.RLock()
        self.queue = _builds.Queue()
        # Those that have been launched.
        self.trials: list[Trial] = []
        self.results: list[Result] = []
        self.last_load = time.monotonic()
        self.is_stopped = False
        self._profile = Profile(Path(profile)) if profile else None
        self._tunes = tunes
        self._printed = 0
        self._progress = ("", time.monotonic())

    def may_change(self, name: str) -> bool:
        return self._tunes or bool(self.find_entries(name))

    def find_entries(self, name: str) -> list[dict[str, str]]:
        try:
            return self._profile.get_entries(name) if self._profile else []
        except Error as error:
            self._drop_profile(error)
            return []

    def _drop_profile(self, error: Error) -> None:
        warn(f"{error}. It is left as it is, and this run does without it.")
        self._profile = None

    def add(self, kernel: Kernel) -> Trial | None:
        """Takes a kernel that was just loaded. Its trial needs every launch."""
        with _cuda.beside_captures():
            if chosen := self._follow(kernel):
                kernel.adopt(chosen)
                return None
            if not self._tunes:
                return None
            # Compiling can start while the program loads its other kernels.
            self.count()
            self.last_load = time.monotonic()
            default = kernel.default
            if default.stack or default.registers > _FEW_REGISTERS:
                return Trial(self, kernel)
            return None

    def _follow(self, kernel: Kernel) -> Loaded | None:
        source = kernel.source
        if not (entries := self.find_entries(source.name)):
            return None
        wanted = profile_key(source.ptx), _cuda.get_gpu_name(), source.ptxas
        for entry in entries:
            if (entry["key"], entry["gpu"], entry["ptxas"]) != wanted:
                continue
            if (recipe := entry["recipe"]) == "default":
                return kernel.default
            try:
                for build in _builds.prepare(source, recipe.removesuffix(L1))():
                    return load(kernel, build, recipe.endswith(L1))
            except Error as error:
                warn(f"{source.name}: the profile's entry is passed over: {error}")
        return None

    def _get_undecided(self) -> list[Trial]:
        total = sum(trial.get_load() for trial in self.trials)
        return [t for t in self.trials if not t.is_settled and not t.is_rare(total)]

    def count(self) -> int:
        with self.lock:
            if unsettled := [trial for trial in self.trials if not trial.is_settled]:
                with _cuda.beside_captures():
                    for trial in unsettled:
                        trial.poll()
            if not (undecided := self._get_undecided()):
                self._print_results()
            return len(undecided)

    def finish(self, entry: dict[str, object], result: Result | None) -> None:
        self.results += [result] if result else []
        try:
            if self._profile:
                self._profile.save(entry)
        except Error as error:
            warn(f"{error}. The choices of this run are not kept.")
        if not self._get_undecided():
            self._print_results()

    def show_progress(self) -> None:
        shown, moment = self._progress
        if time.monotonic() - moment < 2:
            return
        text = shown
        if is_watched() and (undecided := self._get_undecided()):
            racing = sum(trial.race is not None for trial in undecided)
            text = (
                f"tilefit: tuning: {len(undecided) - racing} to compile, {racing} "
                f"being timed, {len(self.trials) - len(undecided)} settled"
            )
        if text != shown:
            say(text)
        self._progress = text, time.monotonic()

    def _print_results(self) -> None:
        if new := self.results[self._printed :]:
            self._printed = len(self.results)
            say(format_results(new))

    def stop(self) -> None:
        with self.lock:
            self.count()
            self.is_stopped = True
            for trial in self.trials:
                trial.settle()
            self._print_results()
        _builds.stop_jobs()


# The last one is in force, unless it is stopped.
_tuners: list[Tuner] = []
_creation = threading.Lock()
os.register_at_fork(after_in_child=_tuners.clear)


def get_tuner() -> Tuner:
    with _creation:
        if not _tuners or _tuners[-1].is_stopped:
            _tuners.append(Tuner(os.environ.get(PROFILE, ""), TUNE in os.environ))
        return _tuners[-1]


def count_undecided() -> int:
    return _tuners[-1].count() if _tuners else 0


def get_summary() -> str:
    count_undecided()
    return format_results([result for tuner in _tuners for result in tuner.results])


@atexit.register
def stop() -> None:
    if _tuners:
        _tuners[-1].stop()
