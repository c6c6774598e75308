"""Print several copies of the one GPU module in each file."""

import sys
from pathlib import Path

modules = []
for file in sys.argv[1:]:
    aliases, body = Path(file).read_text().split("gpu.module @m")
    print(aliases)
    modules += [body] * 6
for number, body in enumerate(modules):
    print(f"gpu.module @m{number}{body}")
