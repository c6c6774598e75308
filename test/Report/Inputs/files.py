"""Makes files in the working directory, and reports on them."""

import json
import os
import subprocess
from pathlib import Path


def shell(line):
    subprocess.run(line, shell=True, check=True)


def assemble(stem, ptx, *flags):
    """Writes STEM.ptx and STEM.cubin, and gives the cubin."""
    Path(f"{stem}.ptx").write_text(ptx)
    target = ptx.split(".target ")[1].split()[0]
    shell(f"ptxas -arch={target} {' '.join(flags)} {stem}.ptx -o {stem}.cubin")
    return Path(f"{stem}.cubin").read_bytes()


def command(*args, status=0):
    """Runs `tilefit report`, which must leave no temporary file."""
    scratch = Path("scratch").absolute()
    scratch.mkdir(exist_ok=True)
    result = subprocess.run(
        ["tilefit", "report", *args],
        env={**os.environ, "TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    assert result.returncode == status and not os.listdir(scratch), result
    return result


def entries(*args, status=0):
    return json.loads(command("--json", *args, status=status).stdout)["kernels"]
