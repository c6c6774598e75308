"""The few calls of the CUDA driver that tuning needs. None waits for the GPU."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_float, c_int, c_size_t, c_void_p
from time import perf_counter

from ._files import Error

_NOT_READY = 600
_RELAXED_CAPTURE = 2
_MAX_SHARED_PER_BLOCK = 97
_STACK_SIZE = 0
_PREFER_NONE = 0
# Microseconds by which the GPU and the CPU may disagree on a span.
_JITTER = 10


@functools.cache
def _driver() -> ctypes.CDLL:
    # The calls are brief. Getting the GIL back after each could take far longer.
    return ctypes.PyDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_driver(), name)(*arguments):
        raise Error(f"{name} failed with CUDA error {status}")


def get_context() -> int | None:
    context = c_void_p()
    _driver().cuCtxGetCurrent(byref(context))
    return context.value


def _get_device() -> c_int:
    device = c_int()
    _call("cuCtxGetDevice", byref(device))
    return device


def get_gpu_name() -> str:
    name = ctypes.create_string_buffer(256)
    _call("cuDeviceGetName", name, len(name), _get_device())
    return name.value.decode()


def get_shared_limit() -> int:
    size = c_int()
    _call("cuDeviceGetAttribute", byref(size), _MAX_SHARED_PER_BLOCK, _get_device())
    return size.value


def get_reserved_stack() -> int:
    """A launch with a larger stack waits for the GPU, and may run out of memory."""
    size = c_size_t()
    _call("cuCtxGetLimit", byref(size), _STACK_SIZE)
    return size.value


def keep_l1(function: int) -> None:
    _call("cuFuncSetCacheConfig", c_void_p(function), _PREFER_NONE)


def may_time(stream: int | None) -> bool:
    """Not if the stream is being captured into a graph."""
    status = c_int()
    failed = _driver().cuStreamIsCapturing(c_void_p(stream), byref(status))
    return not failed and not status.value


@contextlib.contextmanager
def beside_captures() -> Iterator[None]:
    """Without this, a query would spoil a capture on any other stream."""
    mode = c_int(_RELAXED_CAPTURE)
    _driver().cuThreadExchangeStreamCaptureMode(byref(mode))
    try:
        yield
    finally:
        _driver().cuThreadExchangeStreamCaptureMode(byref(mode))


class Timer:
    """Two events of the current context, for one use."""

    def __init__(self) -> None:
        self._start, self._end = c_void_p(), c_void_p()
        self._idle_since: float | None = None
        self._idle = 0.0
        _call("cuEventCreate", byref(self._start), 0)
        _call("cuEventCreate", byref(self._end), 0)

    def start(self, stream: int | None) -> bool:
        with beside_captures():
            is_idle = not _driver().cuStreamQuery(c_void_p(stream))
        failed = _driver().cuEventRecord(self._start, c_void_p(stream))
        self._idle_since = perf_counter() if is_idle else None
        return not failed

    def stop(self, stream: int | None) -> bool:
        if self._idle_since is not None:
            self._idle = (perf_counter() - self._idle_since) * 1e6
        return not _driver().cuEventRecord(self._end, c_void_p(stream))

    def read(self) -> float | None:
        """The launch's microseconds, once the GPU has passed both events."""
        if _driver().cuEventQuery(self._end) == _NOT_READY:
            return None
        time = c_float()
        _call("cuEventElapsedTime", byref(time), self._start, self._end)
        span = time.value * 1000
        # An idle stream passes the first event at once, and then waits for the CPU
        # to launch. That is tens of microseconds, and most of the noise. A span
        # that is shorter still shows that the GPU was busy with other work.
        return span if span < self._idle - _JITTER else max(span - self._idle, 0.1)

    def close(self) -> None:
        for event in (self._start, self._end):
            _driver().cuEventDestroy_v2(event)
