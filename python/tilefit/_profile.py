"""The file that keeps tuning's choices. docs/tuning.md gives its format."""

import json
import os
from pathlib import Path
from typing import Any

from ._files import Error, lock, replace_file

SCHEMA = 1
_IDENTITY = ("kernel", "key", "gpu", "ptxas")

Entry = dict[str, Any]


def choose_path(named: str | os.PathLike[str] | None) -> Path | None:
    name = named or os.environ.get("TILEFIT_PROFILE")
    if name == "off":
        return None
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(name or Path(cache, "tilefit", "profile.json")).absolute()


def _identify(entry: Entry) -> tuple[str, ...]:
    return tuple(entry.get(name, "") for name in _IDENTITY)


def _load(path: Path) -> dict[str, Any]:
    def refuse(reason: str) -> Error:
        return Error(f"{path}: the profile is damaged: {reason}. Mend or delete it")

    try:
        profile = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {"schema": SCHEMA, "entries": []}
    except OSError as error:
        raise Error(f"{path}: cannot read the profile: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise refuse(str(error)) from error
    schema = profile.get("schema") if isinstance(profile, dict) else None
    if type(schema) is not int or schema < 1:
        raise refuse('it has no "schema" number')
    if schema > SCHEMA:
        raise Error(
            f"{path}: the profile has schema {schema}, and this tilefit knows "
            f"only {SCHEMA}. Upgrade tilefit, or name another profile"
        )
    if not isinstance(profile.get("entries"), list):
        raise refuse('it has no list of "entries"')
    for number, entry in enumerate(profile["entries"], 1):
        for name in (*_IDENTITY, "recipe"):
            if not isinstance(entry, dict) or not isinstance(entry.get(name), str):
                raise refuse(f'entry {number} has no "{name}"')
    return dict(profile)


class Profile:
    """Its methods raise Error for a file that they cannot use, and leave it be."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: object = None
        self._by_kernel: dict[str, list[Entry]] = {}

    def get_entries(self, kernel: str) -> list[Entry]:
        """As they are now, since another process may have added some."""
        try:
            status = self.path.stat()
            stamp = status.st_ino, status.st_mtime_ns, status.st_size
        except OSError:
            stamp = None
        if stamp is None or stamp != self._stamp:
            by_kernel: dict[str, list[Entry]] = {}
            for entry in _load(self.path)["entries"]:
                by_kernel.setdefault(entry["kernel"], []).append(entry)
            self._stamp, self._by_kernel = stamp, by_kernel
        return self._by_kernel.get(kernel, [])

    def save(self, entry: Entry) -> None:
        """Adds `entry`, in place of one for the same kernel, GPU and ptxas."""
        path = Path(os.path.realpath(self.path))
        try:
            with lock(path, seconds=30):
                profile = _load(path)
                entries = {_identify(e): e for e in [*profile["entries"], entry]}
                profile["entries"] = [entries[name] for name in sorted(entries)]
                replace_file(path, json.dumps(profile, indent=1) + "\n")
        except OSError as error:
            reason = error.strerror or error
            raise Error(f"{path}: cannot write the profile: {reason}") from error
