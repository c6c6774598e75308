"""Builds mix.cu as a PyTorch extension, in the way that it is told.

It runs the kernel if there is a GPU.
"""

import ctypes
import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

if os.environ.get("ENABLE") == "first":
    __import__("tilefit").enable()

import torch  # noqa: E402
from harness import HERE, measure_spills  # noqa: E402

torch.__version__ = os.environ.get("PRETEND_VERSION", torch.__version__)

from torch.utils import cpp_extension  # noqa: E402

os.environ["TORCH_CUDA_ARCH_LIST"] = "9.0"
os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
os.environ.update(json.loads(os.environ.get("SET_AFTER_IMPORT", "{}")))
if not os.path.exists("mix.cu"):
    shutil.copy(HERE / "mix.cu", ".")


def load(name, **named):
    return cpp_extension.load(name, ["mix.cu"], is_python_module=False, **named)


def load_into_folder(name):
    Path("own").mkdir(exist_ok=True)
    load(name, build_directory="own")
    return f"own/{name}.so"


def load_inline(name):
    source = Path("mix.cu").read_text()
    return cpp_extension.load_inline(
        name, "", source, is_python_module=False, no_implicit_headers=True
    )


def set_up(name, use_ninja=True):
    import setuptools

    build = cpp_extension.BuildExtension.with_options(use_ninja=use_ninja)
    setuptools.setup(
        name=name,
        ext_modules=[cpp_extension.CUDAExtension(name, ["mix.cu"])],
        py_modules=[],
        cmdclass={"build_ext": build},
        script_args=["build_ext", "--inplace"],
    )
    [library] = Path().glob(f"{name}.*.so")
    return library


def set_up_without_ninja(name):
    return set_up(name, use_ninja=False)


build = globals()[sys.argv[1]]
if os.environ.get("ENABLE") == "late":
    early = build("early")
    __import__("tilefit").enable()
    assert build("early") == early
library = Path(build("mix")).absolute()
said = {"spills": measure_spills(library), "built": library.stat().st_mtime_ns}
said["setting"] = os.environ.get("PYTORCH_NVCC")

if torch.cuda.is_available():
    torch.manual_seed(0)
    words = torch.randint(2**31, [256 * 1024], dtype=torch.int32, device="cuda")
    sums = torch.zeros(132 * 1024, dtype=torch.int32, device="cuda")
    addresses = [ctypes.c_void_p(tensor.data_ptr()) for tensor in [words, sums]]
    function = ctypes.CDLL(library).launch

    def launch():
        function(*addresses, 132, 256, 12345)

    launch()
    assert len(sums.unique()) > 100
    said["bits"] = hashlib.sha256(sums.cpu().numpy()).hexdigest()
print(json.dumps(said))
