"""A program that acts as ptxas, with the one inside NVRTC or nvJitLink.

Their wheels come with no ptxas, and another release makes other code.

    --nvrtc=LIB                       assembles as NVRTC does
    --nvrtc=LIB --nvjitlink=LIB       as nvJitLink does after LTO
    --nvjitlink=LIB [--link=FILE]...  as nvJitLink does for PTX, and links

nvJitLink makes only relocatable code of PTX, which is slower, and NVRTC takes
no PTX. So in the first two forms the text goes in as one inline asm statement.
"""

import ctypes
import os
import re
import sys
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

# Of nvJitLinkInputType.
_PTX, _LTO_IR, _ANY = 2, 3, 10


class _Library:
    """One program of NVRTC, or one link."""

    def __init__(self, path: str, prefix: str) -> None:
        self.library, self.prefix, self.handle = ctypes.CDLL(path), prefix, c_void_p()

    def call(self, name: str, *arguments: object) -> int:
        return int(self.library[self.prefix + name](*arguments))

    def get(self, name: str) -> bytes:
        size = c_size_t()
        self.call(f"Get{name}Size", self.handle, byref(size))
        data = ctypes.create_string_buffer(size.value + 1)
        self.call(f"Get{name}", self.handle, data)
        return data.raw[: size.value]

    def finish(self, status: int, result: str, *logs: str) -> bytes:
        log = b"".join(map(self.get, logs)).replace(b"\0", b"")
        lines = [line for line in log.splitlines(True) if status or b"ptxas" in line]
        sys.stderr.buffer.writelines(lines)
        if status:
            sys.exit(f"{self.prefix} ended with {status}")
        return self.get(result)


def _to_array(words: Sequence[str]) -> tuple[int, object]:
    return len(words), (c_char_p * len(words))(*map(os.fsencode, words))


def _to_source(ptx: bytes) -> bytes:
    """The text closes the function around it, and opens another for its brace.

    ptxas drops both. The header is NVRTC's own, and names the newest ISA it knows.
    """
    body = re.sub(rb"(?m)^\s*\.(version|target|address_size)\s.*", b"", ptx)
    text = b"ret; }\n" + body.rstrip(b"\0") + b"\n.func __tilefit_end() {\n"
    literal = re.sub(rb'[^ -~]|["\\?]', lambda c: b"\\%03o" % ord(c[0]), text)
    return (
        b'extern "C" __device__ __attribute__((used)) void __tilefit_begin() '
        b'{ asm volatile("' + literal + b'"); }'
    )


def _compile(path: str, ptx: bytes, options: Sequence[str], result: str) -> bytes:
    # NVRTC opens this by its bare name.
    for builtins in Path(path).parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    nvrtc = _Library(path, "nvrtc")
    status = nvrtc.call(
        "CreateProgram", byref(nvrtc.handle), _to_source(ptx), b"ptx.cu", 0, None, None
    ) or nvrtc.call("CompileProgram", nvrtc.handle, *_to_array(options))
    return nvrtc.finish(status, result, "ProgramLog")


def _link(
    path: str, inputs: Sequence[tuple[int, bytes]], options: Sequence[str]
) -> bytes:
    linker = _Library(path, "nvJitLink")
    status = linker.call("Create", byref(linker.handle), *_to_array(options))
    for kind, data in inputs:
        status = status or linker.call(
            "AddData", linker.handle, kind, data, c_size_t(len(data)), b"input"
        )
    status = status or linker.call("Complete", linker.handle)
    return linker.finish(status, "LinkedCubin", "InfoLog", "ErrorLog")


def main(arguments: list[str]) -> None:
    def take(name: str) -> list[str]:
        found = [word for word in arguments if word.startswith(name)]
        arguments[:] = [word for word in arguments if word not in found]
        return [word.removeprefix(name) for word in found]

    if "--version" in arguments:
        print("Cuda compilation tools, in a library")
        return
    nvrtc, nvjitlink, others = take("--nvrtc="), take("--nvjitlink="), take("--link=")
    # tilefit gives them in this order.
    arch, *flags, source, _, output = arguments
    ptx = Path(source).read_bytes()
    # A hit in the driver's cache has no log, and neither library needs a GPU.
    os.environ.update(CUDA_CACHE_DISABLE="1", CUDA_VISIBLE_DEVICES="")
    options = [arch, *(f"-Xptxas={flag}" for flag in flags if nvrtc or flag != "-c")]
    if not nvjitlink:
        cubin = _compile(nvrtc[0], ptx, options, "CUBIN")
    elif nvrtc:
        ir = _compile(nvrtc[0], ptx, [arch.replace("sm", "compute"), "-dlto"], "LTOIR")
        cubin = _link(nvjitlink[0], [(_LTO_IR, ir)], [*options, "-lto"])
    else:
        files = [(_ANY, Path(file).read_bytes()) for file in others]
        cubin = _link(nvjitlink[0], [(_PTX, ptx + b"\0"), *files], options)
    Path(output).write_bytes(cubin)


if __name__ == "__main__":
    main(sys.argv[1:])
