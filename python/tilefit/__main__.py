"""`python -m tilefit` is the command `tilefit`."""

import os
import signal
import sys

from . import tool_path

if __name__ == "__main__":
    # Python ignores these, and the command of `tilefit run` would inherit that.
    for number in [signal.SIGPIPE, signal.SIGXFSZ]:
        signal.signal(number, signal.SIG_DFL)
    os.execv(tool_path("tilefit"), ["tilefit", *sys.argv[1:]])
