"""The lit suite's tools, substitutions and features; see README.md."""

import importlib.util
import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import lit.formats

source = Path(config.tilefit_source_dir)
build = Path(config.tilefit_build_dir)
utils = source / "test" / "utils"

config.name = "tilefit"
config.test_format = lit.formats.ShTest()
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.suffixes = [".ptx", ".ll", ".mlir", ".cu", ".test", ".py"]
config.excludes = ["Inputs", "utils", "lit.cfg.py", "__pycache__"]
if importlib.util.find_spec("psutil"):  # lit needs it to stop a test that hangs.
    config.maxIndividualTestTime = 600

# NVIDIA's wheels come last: they only fill the gaps of an installed toolkit.
wheel_tools = Path(sysconfig.get_path("purelib")) / "nvidia" / "cu13" / "bin"
path = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"], str(wheel_tools)]
)
config.environment["PATH"] = path
config.environment["PYTHONPATH"] = str(utils)
config.environment["TILEFIT_CACHE"] = str(build / "test" / "ptxas-cache")
config.environment["PYTHONPYCACHEPREFIX"] = str(build / "pycache")
for name in ["HOME", "CUDA_HOME", "NVCC_CCBIN"]:
    if name in os.environ:
        config.environment[name] = os.environ[name]

llvm_plugin = build / "lib" / "TileFitLLVM.so"
mlir_plugin = build / "lib" / "TileFitMLIR.so"
substitutions = {
    "%tilefit-opt": ["opt", f"-load-pass-plugin={llvm_plugin}"],
    "%tilefit-clang": ["clang", f"-fpass-plugin={llvm_plugin}"],
    "%tilefit-mlir-opt": ["mlir-opt", f"--load-pass-plugin={mlir_plugin}"],
    "%plugin": [llvm_plugin],
    "%mlir-plugin": [mlir_plugin],
    "%python": [sys.executable],
    "%emulate": [sys.executable, "-m", "emulator"],
    "%expand": [sys.executable, utils / "expand.py"],
    "%{variants}": [sys.executable, utils / "variants.py"],
    "%{inputs}": [source / "test" / "Inputs"],
    "%{utils}": [utils],
    "%cmake": [config.cmake],
    "%cxx": [config.host_cxx],
    "%{llvm-cmake-dir}": [config.llvm_cmake_dir],
    "%{src}": [source],
    "%{build}": [build],
}
if nvcc := shutil.which("nvcc", path=path):
    substitutions["%{cuda-path}"] = [f"--cuda-path={Path(nvcc).resolve().parents[1]}"]
for name, words in substitutions.items():
    config.substitutions.append((name, shlex.join(map(str, words))))
# lit leaves its own paths unquoted.
if " " in f"{source}{build}":
    config.substitutions += [(rf"%{key}\b", f"'%{key}'") for key in "sSt"]

for tool in ["nvcc", "ptxas", "cuobjdump", "nvdisasm", "clang", "mlir-opt", "chromium"]:
    if shutil.which(tool, path=path):
        config.available_features.add(tool)
for module in ["numpy", "pytest", "scikit_build_core"]:
    if importlib.util.find_spec(module):
        config.available_features.add(module)
if config.has_mlir:
    config.available_features.add("mlir-plugin")

# These tests download packages and build the project again.
if os.environ.get("TILEFIT_SLOW_TESTS"):
    config.available_features.add("slow-tests")
    config.maxIndividualTestTime = 0
    for name, value in os.environ.items():
        if name.startswith(("PIP_", "SSL_", "CCACHE_", "CMAKE_", "LLVM_CONFIG")):
            config.environment[name] = value
