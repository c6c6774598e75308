"""A real wheel from PyPI: 76 MB, with ten builds of one library."""

# REQUIRES: slow-tests, cuobjdump
# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %python -m pip download --no-deps --platform manylinux_2_24_x86_64 bitsandbytes==0.45.5
# RUN: %python %s

import re
import subprocess
import zipfile
from pathlib import Path

from files import entries

[wheel] = Path().glob("*.whl")
found = entries(wheel.name, "--sass")
assert len({k["input"] for k in found}) == 10

for member in "cuda117", "cuda128":
    member = f"bitsandbytes/libbitsandbytes_{member}.so"
    library = zipfile.ZipFile(wheel).extract(member)
    usage = subprocess.check_output(["cuobjdump", "-res-usage", library], text=True)
    expected = {
        (name, part.split()[0], int(registers), int(stack))
        for part in usage.split("arch = ")[1:]
        for name, registers, stack in re.findall(
            r"Function (\S+):\s+REG:(\d+) STACK:(\d+)", part
        )
        if not name.startswith("__")  # Division and the like are no kernels.
    }
    assert len(expected) > 1000 and expected == {
        (k["name"], k["arch"], k["registers"], k["stack_bytes"])
        for k in found
        if k["input"].endswith(f"({member})")
    }
