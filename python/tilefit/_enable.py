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


def _finish(process: int, folder: str, command: list[str]) -> None:
    if os.getpid() != process:
        return  # A fork has the exit handlers too.
    _tuner.stop()
    with contextlib.suppress(OSError, KeyboardInterrupt):
        subprocess.run(command)
    shutil.rmtree(folder, ignore_errors=True)


def _begin(report: str | None, command: list[str]) -> None:
    root = "/tmp" if "\n" in tempfile.gettempdir() else None
    folder = tempfile.mkdtemp(prefix="tilefit-", dir=root)
    if report is not None:
        Path(folder, "report").write_bytes(os.fsencode(report))
    atexit.register(_finish, os.getpid(), folder, [*command, f"--summarize={folder}"])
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
    tool = tool_path("tilefit")
    summary = [str(tool), "run", *["--quiet"] * quiet]
    target = None
    if report:
        target = "" if report is True else str(Path(report).absolute())
        summary.append(f"--report={target}")
    # A bad value gets its message now, and not from each compile.
    run([*summary, "--summarize=", *flags, *["--tune"] * tune])

    was_active = _run.is_active()
    # A spawned worker repeats its parent's call.
    if not was_active or (target is not None and not _run.has_report(target)):
        try:
            _begin(target, summary)
        except OSError as error:
            _run.warn(f"the call of tilefit.enable has no effect: {error}")
            return
    if not was_active:
        # The program may change its folder.
        os.environ.update(settings, TILEFIT_ROOT=str(tool.parents[1]))
    elif any(os.environ.get(name) != value for name, value in settings.items()):
        _run.warn("tilefit is on already, and keeps the settings that it has")
    os.environ.update(_children.reach())
    _front_ends.install()
