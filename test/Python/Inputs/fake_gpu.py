"""A libcuda with a simulated clock, under Triton's own driver and launchers.

A cubin is either real, or the text that `make_cubin` gives.
"""

import ctypes
import json
import os
import re
import shutil
import subprocess
import threading
from ctypes import c_char_p, c_float, c_int, c_long, c_uint
from pathlib import Path
from types import SimpleNamespace

import tilefit
import triton
from triton.backends.nvidia import driver as nvidia

OPT_IN, SHARED_LIMIT, INVALID, NOT_READY = 49152, 101376, 1, 600


def make_cubin(name, us, registers=64, stack=0, threads=1024):
    return json.dumps(locals()).encode() + b"\0"


def put(address, value, kind=c_long):
    kind.from_address(address).value = value


class GPU:
    """Each method is the driver's function of that name. Others do nothing."""

    def __init__(self):
        self.lock = threading.Lock()
        self.handles, self.host_clock = [None], 0.0
        self.reset()

    def reset(self):
        self.name, self.context = b"Fake GPU", 1
        self.real = {"name": "real", "us": 200, "registers": 64, "stack": 0}
        self.clock, self.launches, self.events, self.records = 0.0, [], 0, 0
        self.capturing, self.mode, self.spoiled = set(), threading.local(), False
        self.is_stalled, self.launch_delay = False, 0

    def add(self, **fields):
        self.handles.append(SimpleNamespace(**fields))
        return len(self.handles) - 1

    def cuCtxGetCurrent(self, result, *_):
        put(result, self.context)

    def cuCtxGetLimit(self, result, *_):
        put(result, 1024)

    def cuDeviceGetName(self, result, *_):
        ctypes.memmove(result, self.name, len(self.name))

    def cuDeviceGetAttribute(self, result, attribute, *_):
        put(result, SHARED_LIMIT if c_int(attribute).value == 97 else 32, c_int)

    def cuModuleLoadData(self, result, image, *_):
        text = ctypes.string_at(image)
        fields = self.real if text.startswith(b"\x7fELF") else json.loads(text)
        fields = {"threads": 1024, "limit": OPT_IN, "keeps_l1": True} | fields
        put(result, self.add(**fields))

    def cuModuleGetFunction(self, result, module, *_):
        put(result, module)

    def cuFuncGetAttribute(self, result, attribute, handle, *_):
        f = self.handles[handle]
        values = {0: f.threads, 3: f.stack, 4: f.registers}
        put(result, values.get(c_int(attribute).value, 0), c_int)

    def cuFuncSetAttribute(self, handle, attribute, value, *_):
        if c_int(attribute).value != 8:
            return INVALID
        self.handles[handle].limit = c_int(value).value

    def cuFuncSetCacheConfig(self, handle, config, *_):
        self.handles[handle].keeps_l1 = not c_int(config).value

    def cuLaunchKernelEx(self, config, handle, *_):
        words = (c_uint * 7).from_address(config)
        return self.launch(handle, words[0], words[6])

    def launch(self, handle, blocks, shared):
        f = self.handles[handle]
        if shared > f.limit:
            return INVALID
        self.clock += self.launch_delay
        self.host_clock += self.launch_delay / 1e6
        self.clock += f.us * blocks * (1 if f.keeps_l1 else 1.05)
        self.launches.append((f.name, shared))

    def cuStreamIsCapturing(self, stream, result, *_):
        put(result, stream in self.capturing, c_int)

    def cuStreamQuery(self, *_):
        """Streams are idle if the CPU is slow."""
        self.spoiled |= bool(self.capturing) and getattr(self.mode, "value", 0) != 2
        return NOT_READY * (not self.launch_delay)

    def cuThreadExchangeStreamCaptureMode(self, mode, *_):
        new = c_int.from_address(mode).value
        put(mode, getattr(self.mode, "value", 0), c_int)
        self.mode.value = new

    def cuEventCreate(self, result, *_):
        self.events += 1
        put(result, self.add(time=None))

    def cuEventDestroy_v2(self, *_):
        self.events -= 1

    def cuEventRecord(self, event, stream, *_):
        self.records += 1
        self.spoiled |= stream in self.capturing
        self.handles[event].time = self.clock

    def cuEventQuery(self, *_):
        self.spoiled |= bool(self.capturing) and getattr(self.mode, "value", 0) != 2
        return NOT_READY * self.is_stalled

    def cuEventElapsedTime(self, result, start, end, *_):
        put(result, (self.handles[end].time - self.handles[start].time) / 1000, c_float)


gpu = GPU()
current = threading.local()


@ctypes.CFUNCTYPE(c_int, c_char_p, *[c_long] * 4)
def _dispatch(name, *arguments):
    with gpu.lock:
        return getattr(gpu, name.decode(), lambda *_: 0)(*arguments) or 0


def install(folder):
    """Only names that Triton or tilefit mention exist, so none of them can wait."""
    sources = [nvidia.__file__, Path(nvidia.__file__).with_suffix(".c")]
    sources.append(Path(tilefit.__file__).with_name("_cuda.py"))
    text = "".join(Path(source).read_text() for source in sources)
    names = {*re.findall(r"\bcu[A-Z]\w+", text), "cuCtxSetCurrent_v2"}
    assert not any("Synchronize" in name for name in names)
    code = "int (*Dispatch)(const char *, long, long, long, long);\n"
    for name in names:
        code += f"int {name}(long A, long B, long C, long D)"
        code += f'{{ return Dispatch("{name}", A, B, C, D); }}\n'
    path = Path(folder, "libcuda.so.1")
    if not path.exists():
        compiler = [shutil.which("cc") or "clang", "-shared", "-fPIC", "-xc", "-"]
        command = [*compiler, "-Wl,-soname,libcuda.so.1", "-o", path]
        subprocess.run(command, input=code.encode(), check=True)
    library = ctypes.CDLL(str(path))
    slot = ctypes.c_void_p.in_dll(library, "Dispatch")
    slot.value = ctypes.cast(_dispatch, ctypes.c_void_p).value
    os.environ["TRITON_LIBCUDA_PATH"] = str(folder)

    driver = object.__new__(nvidia.CudaDriver)
    driver.utils, driver.launcher_cls = nvidia.CudaUtils(), nvidia.CudaLauncher
    driver.get_current_device = lambda: 0
    driver.get_device_capability = lambda _: (8, 6)
    driver.get_current_stream = lambda _: getattr(current, "stream", 0)
    triton.runtime.driver.set_active(driver)
