"""Tells the run of cached cubins that native code loads, out of Python's sight.

inotify does not say who opens a file, so a cubin also counts if only another run
loads it meanwhile.
"""

import atexit
import ctypes
import functools
import os
import select
import struct
import threading
from collections.abc import Iterable
from pathlib import Path

from .. import _run

_IN_OPEN, _IN_ONESHOT = 0x20, 0x80000000
# The watch and the mask. An event of a file has no name after it.
_EVENT = struct.Struct("iI8x")


class _Watcher:
    """It has a thread, since a server's workers end by a signal."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._events = self._check(self._libc.inotify_init1(os.O_CLOEXEC))
        self._end = os.eventfd(0)
        self._paths: dict[int, Path] = {}
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()
        atexit.register(self._stop)

    @staticmethod
    def _check(result: int) -> int:
        if result < 0:
            raise OSError(f"inotify: {os.strerror(ctypes.get_errno())}")
        return result

    def add(self, path: Path) -> None:
        mask = ctypes.c_uint32(_IN_OPEN | _IN_ONESHOT)
        watch = self._libc.inotify_add_watch(self._events, bytes(path), mask)
        self._paths[self._check(watch)] = path

    def _listen(self) -> None:
        poll = select.poll()
        poll.register(self._events, select.POLLIN)
        poll.register(self._end, select.POLLIN)
        while self._events in dict(poll.poll()):
            for watch, mask in _EVENT.iter_unpack(os.read(self._events, 4096)):
                if mask & _IN_OPEN and watch in self._paths:
                    _run.note_cached(self._paths[watch])

    def _stop(self) -> None:
        # A fork has the exit handlers too, but not the thread.
        if self._thread.is_alive():
            os.eventfd_write(self._end, 1)
            self._thread.join()


_get_watcher = functools.cache(_Watcher)


def note_when_opened(paths: Iterable[Path]) -> None:
    try:
        for path in paths:
            _get_watcher().add(path)
    except OSError as error:
        _run.warn(f"some cached kernels are not counted: {error}")
