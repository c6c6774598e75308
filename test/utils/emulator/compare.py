"""Decides whether two modules compute the same bits."""

import numpy as np

from .errors import EmulatorError, Trap
from .launch import Launch, Options
from .machine import Outcome, run
from .syntax import Module

SCHEDULES = 4


class Mismatch(EmulatorError):
    """The modules differ, or the comparison showed nothing."""


def difference(
    launch: Launch, first: Outcome, second: Outcome, shared: bool = True
) -> str | None:
    initial = {region.name: region.initial for region in launch.regions}
    ignored = set() if shared else first.shared | second.shared
    for name in sorted((first.contents.keys() | second.contents.keys()) - ignored):
        old = first.contents.get(name, initial.get(name))
        new = second.contents.get(name, initial.get(name))
        if old is None or new is None or len(old) != len(new):
            return f"{name} is not written alike by both"
        if len(wrong := np.flatnonzero(old != new)):
            at = int(wrong[0]) & ~3
            words = [data[at : at + 4][::-1].tobytes().hex() for data in (old, new)]
            return f"{len(wrong)} bytes of {name} differ, first at +{at}: {words[0]} != {words[1]}"
    return None


def compare(
    before: Module,
    after: Module,
    options: Options,
    schedules: int = SCHEDULES,
    shared: bool = True,
    race_free: bool = False,
) -> int:
    """Raises unless both agree under every schedule. Returns how many bytes `before` changes.

    With `race_free`, the result of `before` must also be the same under every schedule.
    """
    old = Launch(before, options)
    new = Launch(after, old.options)
    expected = [run(old, schedule) for schedule in range(schedules)]
    if not expected[0].contents.keys() - (set() if shared else expected[0].shared):
        raise Mismatch(f"{before.path} wrote nothing, so there is nothing to compare")
    races = [
        found
        for each in expected[1:]
        if (found := difference(old, expected[0], each, shared))
    ]
    race = f"{before.path} depends on the schedule: {races[0]}" if races else ""
    if race and race_free:
        raise Mismatch(race)
    for schedule, outcome in enumerate(expected):
        if found := difference(old, outcome, run(new, schedule), shared):
            note = f"\nnote: {race}" if race else ""
            raise Mismatch(f"results differ under schedule {schedule}: {found}{note}")
    initial = {region.name: region.initial for region in old.regions}
    return sum(
        int((data != initial[name]).sum()) if name in initial else len(data)
        for name, data in expected[0].contents.items()
    )


def compare_traps(
    before: Module, after: Module, options: Options, schedules: int = SCHEDULES
) -> None:
    """Raises unless both reach a trap or a failed assertion, with no fault on the way."""
    old = Launch(before, options)
    for launch in (old, Launch(after, old.options)):
        for schedule in range(schedules):
            try:
                run(launch, schedule)
            except Trap:
                continue
            raise Mismatch(
                f"{launch.module.path} does not trap under schedule {schedule}"
            )
