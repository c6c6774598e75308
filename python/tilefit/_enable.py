"""`tilefit run`, from inside the program."""

import atexit
import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Unpack

from . import _children, _front_ends, _run, _tuner
from ._files import run, tool_path
from ._options import RunOptions, format_options


def _finish(process: int, folder: str, flags: list[str]) -> None:
    if os.getpid() != process:
        return  # A fork has the exit handlers too.
    _tuner.stop()
    with contextlib.suppress(OSError):
        subprocess.run([tool_path("tilefit"), "run", f"--summarize={folder}", *flags])
    shutil.rmtree(folder, ignore_errors=True)


def _begin(report: bool, flags: list[str]) -> None:
    try:
        folder = tempfile.mkdtemp(prefix="tilefit-")
        if report:
            Path(folder, "report").touch()
        atexit.register(_finish, os.getpid(), folder, flags)
    except OSError as error:
        _run.warn(f"kernels are not counted: {error}")
        folder = os.devnull
    outer = os.environ.get(_run.FOLDERS)
    os.environ[_run.FOLDERS] = "\n".join(filter(None, [folder, outer]))


def enable(
    *,
    tune: bool = False,
    report: bool | str | os.PathLike[str] = False,
    quiet: bool = False,
    profile: str | os.PathLike[str] | None = None,
    **options: Unpack[RunOptions],
) -> None:
    """Switches tilefit on for every front end, in this process and later ones.

    The arguments are those of `tilefit run`. It stays on until the process ends,
    so a later call, or one under `tilefit run`, cannot change the settings.
    """
    flags = [f"--{word}" for word in format_options(options, RunOptions)]
    given = shlex.split(os.environ.get("TILEFIT_OPTIONS", ""))
    added = [flag for flag in flags if flag not in given]
    settings = {_run.TUNE: "1"} if tune else {}
    if added:
        settings["TILEFIT_OPTIONS"] = shlex.join(given + added)
    if profile:
        path = profile if profile == "off" else Path(profile).absolute()
        settings["TILEFIT_PROFILE"] = str(path)
    summary = ["--quiet"] * quiet
    if report:
        summary += [
            "--report" if report is True else f"--report={Path(report).absolute()}"
        ]
    # A bad value gets its message now, and not from each compile.
    run(
        [
            tool_path("tilefit"),
            "run",
            "--summarize=",
            *flags,
            *summary,
            *["--tune"] * tune,
        ]
    )

    if not _run.is_active():
        os.environ.update(settings)
    elif any(os.environ.get(name) != value for name, value in settings.items()):
        _run.warn("tilefit is on already, and keeps the settings that it has")
    if report or not _run.is_active():
        _begin(bool(report), summary)
    os.environ.update(_children.reach())
    _front_ends.install()
