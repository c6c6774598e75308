"""`python -m tilefit` is the command `tilefit`."""

import os
import sys

from . import tool_path

if __name__ == "__main__":
    os.execv(tool_path("tilefit"), ["tilefit", *sys.argv[1:]])
