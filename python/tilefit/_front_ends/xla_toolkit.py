"""Finds the tools that XLA uses, and makes it a CUDA folder with tilefit in it.

XLA takes ptxas, nvlink and libdevice from one folder, so all else in the new one
is a link to the folder of a plain run.
"""

import contextlib
import hashlib
import os
import stat
import sys
import tempfile
from pathlib import Path

from .._files import Error, tool_path
from .._toolkit import get_ptxas_version
from .assembler import find_loaded

Links = dict[str, Path]

_SCRIPTS = Path(__file__).parent.with_name("_ptxas")


def _is_accepted(ptxas: Path) -> bool:
    release = tuple(int(n) for n in get_ptxas_version(ptxas).split(".") if n)
    return release >= (11, 8) and release != (12, 3, 103)


def find_ptxas(plugin: Path, data_dir: str) -> Path | None:
    """By XLA's rules. `plugin` is the folder of its library."""
    wheel = "cuda_nvcc" if plugin.name.endswith("12") else "cu13"
    roots = [os.environ.get("CUDA_HOME"), "/usr/local/cuda", "/opt/cuda"]
    roots += [f"{plugin}/{up}/nvidia/{wheel}" for up in ["..", "../.."]]
    roots += [f"{plugin}/{path}" for path in ["cuda", "../../../..", "../../../../.."]]
    folders = [os.path.join(data_dir, "bin"), *os.environ.get("PATH", "").split(":")]
    for folder in folders + [f"{root}/bin" for root in roots if root]:
        ptxas = Path(folder, "ptxas").absolute()
        is_other = os.path.isfile(ptxas) and not ptxas.samefile(_SCRIPTS / "xla")
        if is_other and _is_accepted(ptxas):
            return ptxas
    return None


def plan_ptxas(ptxas: Path | None, data_dir: str) -> Links:
    """Without tilefit, its ptxas leaves a file named `assembled` in the folder."""
    shared = [*Path(data_dir).glob("bin/*"), *Path(data_dir).glob("nvvm")]
    links = {str(path.relative_to(data_dir)): path.absolute() for path in shared}
    links["bin/ptxas"] = _SCRIPTS / "xla"
    return links | ({"stock/ptxas": ptxas} if ptxas else {})


def plan_nvjitlink(plugin: Path, data_dir: str) -> Links:
    """The same with the library, since a ptxas may be of another release."""
    name = f"libnvJitLink.so.{plugin.name[-2:]}"
    paths = [path for path in find_loaded("nvJitLink") if name in path]
    if len(paths) != 1:
        raise Error(f"it runs no ptxas, and has loaded {len(paths)} of {name}")
    return plan_ptxas(_SCRIPTS / "xla-nvjitlink", data_dir) | {
        "nvjitlink": Path(paths[0]),
        "python": Path(sys.executable).resolve(strict=True),
        "library_ptxas.py": Path(__file__).with_name("library_ptxas.py"),
    }


def fill(root: Path, links: Links) -> None:
    for name, target in links.items():
        (root / name).parent.mkdir(exist_ok=True)
        with contextlib.suppress(FileExistsError):
            (root / name).symlink_to(target)


def make(links: Links) -> Path:
    """Adds tilefit, in a folder that outlasts the run, since processes may."""
    links = links | {"tilefit-ptxas": tool_path("tilefit-ptxas")}
    digest = hashlib.sha256(ascii(sorted(links.items())).encode()).hexdigest()[:16]
    root = Path(tempfile.gettempdir(), f"tilefit-{os.getuid()}-xla-{digest}")
    with contextlib.suppress(FileExistsError):
        root.mkdir(0o700)
    status = root.lstat()
    is_private = status.st_uid == os.geteuid() and not status.st_mode & 0o077
    if not stat.S_ISDIR(status.st_mode) or not is_private:
        raise Error(f"{root} is not a private folder of this user")
    fill(root, links)
    return root
