"""What a process knows of the run that it is in, and what it tells the run.

lib/Wrappers/Ledger.h describes the run's folder. It is gone for a process that
outlives the run, and so nothing here minds a failure to write.
"""

import contextlib
import functools
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from . import _summary
from ._files import Error, tool_path

# The folders of the runs, one a line, from the innermost outwards.
FOLDERS = "TILEFIT_RUN"
TUNE = "TILEFIT_RUN_TUNE"

# As mkdtemp, Python and LLVM make them.
_TEMPORARY_NAME = re.compile(r"(?<=/)tilefit-(\w{6}|\w{8}|[0-9a-f]{12})\b")


class UnknownVersion(Exception):
    """Its text is a whole warning."""


def is_active() -> bool:
    return bool(os.environ.get(FOLDERS))


def _get_folders() -> list[Path]:
    return [Path(line) for line in os.environ.get(FOLDERS, "").split("\n") if line]


def has_report(path: str) -> bool:
    """Whether a run will write its report there. Standard error is ""."""
    for folder in _get_folders():
        with contextlib.suppress(OSError):
            if (folder / "report").read_bytes() == os.fsencode(path):
                return True
    return False


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def _digest_build() -> str:
    """The hooks decide what is built too."""
    files = [*Path(__file__).parent.glob("_front_ends/*")]
    # What a compile makes without it gets a key of its own.
    with contextlib.suppress(Error):
        files.append(tool_path("tilefit-ptxas"))
    return _digest(b"".join(f.read_bytes() for f in sorted(files) if f.is_file()))


def get_key() -> str:
    """For a cache. It changes with the build of tilefit and with its options."""
    settings = os.fsencode(_digest_build() + os.environ.get("TILEFIT_OPTIONS", ""))
    with contextlib.suppress(KeyError, OSError):
        settings += Path(os.environ["TILEFIT_PROFILE"]).read_bytes()
    return f"tilefit-{_digest(settings)}"


def warn(message: str) -> None:
    """Once among all the processes of the run, whatever temporary file it names."""
    message = _TEMPORARY_NAME.sub("tilefit-*", message)
    for folder in _get_folders()[:1]:
        try:
            (folder / f"warned-{_digest(ascii(message).encode())}").touch(
                exist_ok=False
            )
        except FileExistsError:
            return
        except OSError:
            pass
    _summary.warn(message)


@contextlib.contextmanager
def staying_stock(name: str) -> Iterator[None]:
    """Turns a failure to switch on into a warning."""
    try:
        yield
    except UnknownVersion as error:
        warn(str(error))
    except Exception as error:
        warn(f"{name} runs as stock: {error}")


def check_version(name: str, version: str, oldest: str, newest: str) -> None:
    """Raises unless `version` lies in that range, by as many numbers as it has."""

    def parse(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", text)][
            : newest.count(".") + 1
        ]

    if not parse(oldest) <= parse(version) <= parse(newest):
        known = oldest if oldest == newest else f"{oldest} to {newest}"
        raise UnknownVersion(
            f"{name} {version} runs as stock: this tilefit knows only {known}"
        )


def _note(kind: str, code: bytes | Path) -> None:
    for folder in _get_folders():
        with contextlib.suppress(OSError):
            if isinstance(code, Path):
                target = code.absolute()
                (folder / f"{kind}-{_digest(bytes(target))}").symlink_to(target)
            else:
                with open(folder / f"{kind}-{_digest(code)}", "xb") as file:
                    file.write(code)


def note_cached(code: bytes | Path) -> None:
    """Code that may have come from a cache: any data with cubins in it."""
    _note("cached", code)


def note_unchanged(code: bytes | Path) -> None:
    """The same, for code that never went through tilefit."""
    _note("stock", code)


def mark_log() -> dict[Path, int]:
    """For `note_group`, before a compile."""
    logs = [folder / "log" for folder in _get_folders()]
    return {log: log.stat().st_size if os.path.exists(log) else 0 for log in logs}


def note_group(key: str, mark: dict[Path, int]) -> None:
    """What has been built since `mark` goes into a cache, under `key`.

    This is for code that `note_cached` cannot be given. Compiles that overlap get
    each other's kernels.
    """
    for log, start in mark.items():
        with contextlib.suppress(OSError), open(log, "a+b") as file:
            file.seek(start)
            log.with_name(f"group-{_digest(key.encode())}").write_bytes(file.read())


def note_cached_group(key: str) -> None:
    for folder in _get_folders():
        with contextlib.suppress(OSError):
            (folder / f"recall-{_digest(key.encode())}").touch()
