#!/usr/bin/env bash
# check_install.sh VENV COPY.ptx: uses the package that is installed in VENV.
set -euxo pipefail
unset PYTHONPATH
venv=$(cd "$1" && pwd)
cd "$venv"

# No LLVM is on this PATH, and none is loaded.
PATH=$venv/bin tilefit opt "$2" | grep shared::cta
bin/tilefit-ptxas -arch=sm_120a "$2" -o out.cubin
if grep __cuda_syscall out.cubin; then exit 1; fi
PATH=$venv/bin python - "$2" <<'END'
import importlib.metadata, os, pathlib, sys
import tilefit

home = pathlib.Path(tilefit.__file__).parent
assert home.is_relative_to(sys.prefix) and (home / "py.typed").exists()
assert tilefit.__version__ == importlib.metadata.version("tilefit")
assert "shared::cta" in tilefit.optimize_ptx(open(sys.argv[1]).read())
assert "LLVM" not in open("/proc/self/maps").read()
assert tilefit.tool_path("tilefit-ptxas").is_relative_to(home)
assert os.access(home / "_ptxas" / "inherited", os.X_OK)
assert (home / "_startup" / "sitecustomize.py").exists()
assert "nvidia-cuda-nvdisasm" in importlib.metadata.requires("tilefit")[0]
assert tilefit.llvm_plugin_path().is_relative_to(home)
END
bin/python -c 'import tilefit; assert "@f" in tilefit.optimize_llvm("declare void @f()")'
