"""Packs the benchmark, the libraries and tilefit into a folder that runs offline."""

import argparse
import shutil
import sys
from pathlib import Path

from ..harness import ROOT, run

LIBRARIES = ["fla-core==0.6.0", "liger-kernel==0.8.5", "sageattention==1.0.6"]
BINARIES = ["bin/tilefit", "bin/tilefit-ptxas", "lib/libtilefit.so.0"]
SCRIPT = """\
#!/bin/sh
here=$(cd "$(dirname "$0")" && pwd)
unset TILEFIT_ROOT
PYTHONPATH=$here:$here/site${PYTHONPATH:+:$PYTHONPATH} exec python3 -P -m libraries "$@"
"""


def _replace(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench-bundle", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    folder, site = args.folder, args.folder / "site"
    script = folder / "run"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not script.is_file():
            parser.error(f"{folder} is neither empty nor an earlier bundle")
        script.write_text(SCRIPT)
        script.chmod(0o755)
        _replace(Path(__file__).parent, folder / "libraries")
        _replace(ROOT / "python" / "tilefit", folder / "tilefit")
        for binary in BINARIES:
            (folder / "tilefit" / binary).parent.mkdir(exist_ok=True)
            shutil.copy(args.build / binary, folder / "tilefit" / binary)
    except OSError as error:
        parser.error(str(error))

    # They are pure Python, and use the PyTorch of the machine that runs them.
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile"]
    for library in LIBRARIES:
        name = library.replace("-", "_").replace("==", "-")
        if not (site / f"{name}.dist-info").exists():
            print(f"installing {library} from PyPI into {site}", file=sys.stderr)
            run(*pip, "--upgrade", "--target", site, library)


if __name__ == "__main__":
    main()
