"""Carries tilefit's hooks into each child Python.

Two ways lead here as a child starts. The folder _startup/ on PYTHONPATH serves any
Python. The wheel's tilefit.pth serves its own environment, even where PYTHONPATH
is replaced or ignored.
"""

import os
import sys

STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup")


def reach() -> dict[str, str]:
    """Gives the variables that the children need."""
    # Inductor starts its workers with sys.path. The first entry is the program's.
    if STARTUP not in sys.path:
        sys.path.insert(1, STARTUP)
    inherited = os.environ.get("PYTHONPATH", "")
    if STARTUP in inherited.split(os.pathsep):
        return {}
    return {"PYTHONPATH": os.pathsep.join(filter(None, [STARTUP, inherited]))}


def start() -> None:
    if "TILEFIT_TRITON_TOOL" in os.environ:
        from . import _launches

        _launches.install()
    if os.environ.get("TILEFIT_RUN"):
        from . import _front_ends

        _front_ends.install()
