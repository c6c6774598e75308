# REQUIRES: numpy, pytest
# RUN: %python -m pytest -q -p no:cacheprovider %s
"""setmaxnreg draws on its block's pool, wherever ptxas would honour it."""

import pytest
from emulator.errors import Fault
from emulator.launch import Launch, Options
from emulator.machine import run
from emulator.parser import parse
from random_splits import SYNC, Role, write

BOUNDED = ".maxntid 384 .minnctapersm 1"


def launch(bounds, low, high, threads=384, late=False):
    sync = [SYNC] * late
    roles = [Role(1, "dec", low, 0, before=sync), Role(2, "inc", high, 0, after=sync)]
    return run(Launch(parse(write(bounds, roles)), Options(block=(threads, 1, 1))))


def test_splits_that_run():
    assert launch(BOUNDED, 40, 232).contents
    assert launch(BOUNDED, 56, 240, threads=256).contents
    assert launch(".maxntid 384", 56, 240).contents


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("deadlock", (BOUNDED, 40, 240)),
        ("deadlock", (BOUNDED, 40, 232, 384, True)),
        ("deadlock", (".maxntid 384 .maxnreg 128", 40, 232)),
        ("wrong way", (BOUNDED, 176, 232)),
    ],
)
def test_splits_that_fail(message, arguments):
    with pytest.raises(Fault, match=message):
        launch(*arguments)
