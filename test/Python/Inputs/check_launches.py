"""The size of a launch reaches tilefit-ptxas, and what it asks for comes back.

A script plays tilefit-ptxas and another library libcuda, so any size can be tried.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tilefit
import triton
from programs import compile_sum, run
from triton import knobs

enable, disable = tilefit.triton.enable, tilefit.triton.disable

TOOL = """\
#!/bin/sh
for word; do
  case $word in
  --tilefit-dynamic-smem=*) given=${word#*=} ;;
  --tilefit-launch-sizes=*) sizes=${word#*=} ;;
  esac
done
"$REAL_TOOL" "$@" || exit
[ -z "$sizes" ] || echo "k $((given + MORE))" > "$sizes"
"""

LIBCUDA = """
#include <stdio.h>
int cuFuncGetAttribute(int *Value, int Attribute, long Function) {
  *Value = Attribute == 3 && Function % 2; // Odd handles spill.
  return 0;
}
int cuFuncSetCacheConfig(long Function, int Config) {
  return printf("%ld prefers %d\\n", Function, Config), fflush(stdout);
}
"""


@pytest.fixture(autouse=True)
def asks_for_more(tmp_path, monkeypatch):
    """Every kernel that may asks for $MORE bytes more."""
    root = tmp_path / "root"
    (root / "bin").mkdir(parents=True)
    (root / "lib").symlink_to(tilefit._files.library_path().parent)
    (root / "bin" / "tilefit-ptxas").write_text(TOOL)
    (root / "bin" / "tilefit-ptxas").chmod(0o755)
    monkeypatch.setenv("REAL_TOOL", str(tilefit.tool_path("tilefit-ptxas")))
    monkeypatch.setenv("TILEFIT_ROOT", str(root))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("MORE", "4096")
    yield
    disable()


def get_size(**options):
    kernel = compile_sum(**options)
    assert kernel.packed_metadata[2] == kernel.metadata.shared
    return kernel.metadata.shared


def test_the_size_is_cached_with_its_cubin(monkeypatch):
    stock = get_size()
    assert stock > 0
    enable()
    assert get_size() == stock + 4096
    disable()
    assert get_size() == stock
    monkeypatch.setenv("MORE", "1")
    enable()
    assert get_size() == stock + 4096
    enable(park=False)
    assert get_size() == stock


def test_the_kernels_own_flags_are_kept(tmp_path, monkeypatch, capsys):
    stock = get_size()
    (tmp_path / "a b").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "a b"))
    enable()
    kernel = compile_sum(ptx_options="--fmad=false")
    assert kernel.metadata.shared == stock + 4096
    assert kernel.metadata.ptx_options == "--fmad=false"
    with pytest.raises(triton.runtime.errors.PTXASError, match="no-such-flag"):
        compile_sum(ptx_options="--no-such-flag=1")


def test_some_launches_cannot_grow():
    stock = get_size()
    enable()
    assert get_size(launch_cooperative_grid=True) == stock
    assert get_size(asm="{ .shared .b32 own; st.shared.b32 [own], $0; }") == stock
    assert get_size(asm="{ .reg .b32 r; ld.shared.b32 r, [$0]; }") == stock + 4096


def test_another_ptxas_gets_no_flag_of_tilefits():
    stock, real = get_size(), knobs.nvidia.ptxas.path
    enable()
    with knobs.nvidia.scope():
        knobs.nvidia.ptxas = real
        assert get_size(num_stages=1) == stock


def test_children_raise_it_or_keep_out_of_the_cache():
    stock = get_size()
    enable()
    show = "from programs import *; print(compile_sum().metadata.shared)"
    unhooked = f"import sys; sys.path[:0] = {sys.path!r}; {show}"
    assert int(subprocess.check_output([sys.executable, "-E", "-c", unhooked])) == stock
    assert run(show) == str(stock + 4096)
    assert run("enable();" + show, MORE=1) == str(stock + 4096)
    # As Inductor starts its workers.
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    worker = subprocess.check_output([sys.executable, "-c", show], env=env)
    assert int(worker) == stock + 4096


def test_a_child_keeps_its_own_sitecustomize(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("mine = True")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    enable()
    show = (
        "import sitecustomize, sys; print(sitecustomize.mine, 'triton' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", show], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True False\n", "")
    disable()
    assert not any("_startup" in folder for folder in sys.path)


def test_l1_is_kept(tmp_path, monkeypatch):
    build = [shutil.which("cc") or "clang", "-shared", "-fPIC", "-xc", "-", "-o"]
    subprocess.run(
        [*build, tmp_path / "libcuda.so.1"], input=LIBCUDA.encode(), check=True
    )
    waits = "{ .reg .b32 r; ld.acquire.gpu.shared.b32 r, [$0]; }"
    enable()
    files = []
    for more, options in [
        (4096, {}),  # Under the limit, so Triton prefers nothing.
        (65536, {"asm": waits}),
        (0, {"large": True}),
        (4096, {"large": True, "asm": waits}),
    ]:
        monkeypatch.setenv("MORE", str(more))
        files.append(compile_sum(**options).metadata_group)
    code = f"""
        import triton
        for i, files in enumerate({json.dumps(files)}):
            for function in [10 * i, 10 * i + 1]:
                triton.knobs.runtime.kernel_load_end_hook(0, function, "k", files, "")
    """
    printed = run(code, LD_LIBRARY_PATH=tmp_path)
    assert printed.split("\n") == ["10 prefers 0", "11 prefers 0", "21 prefers 0"]


def test_the_newest_nvdisasm_is_used(tmp_path, monkeypatch):
    def write(release):
        path = tmp_path / release / "bin" / "nvdisasm"
        path.parent.mkdir(parents=True)
        path.write_text(f"#!/bin/sh\necho Cuda compilation tools, release {release}\n")
        path.chmod(0o755)
        monkeypatch.setenv("CUDA_HOME", str(path.parents[1]))
        return path

    def choose(**options):
        enable(**options)
        return Path(os.environ["TILEFIT_TRITON_NVDISASM"])

    old = write("9.2")
    assert choose().is_file() and choose() != old
    assert choose(nvdisasm=old) == old
    assert write("99.0") == choose()
    with pytest.raises(tilefit.Error, match="no/nvdisasm: no such program"):
        enable(nvdisasm="no/nvdisasm")
    assert not tilefit.triton.is_enabled()


def test_a_kernel_with_nothing_to_gain_is_assembled_once(tmp_path):
    ptxas, log = tmp_path / "ptxas", tmp_path / "log"
    ptxas.write_text(
        f'#!/bin/sh\necho "$@" >> "{log}"\nexec "{knobs.nvidia.ptxas.path}" "$@"\n'
    )
    ptxas.chmod(0o755)
    enable(ptxas=ptxas)
    compile_sum()
    assert log.read_text().count("--gpu-name") + log.read_text().count("-arch") == 1
