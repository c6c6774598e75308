"""Without a GPU, XLA compiles and writes its caches, but cannot load from JAX's."""

import shutil
from importlib.metadata import version

import pytest
from harness import Program, check_caches, check_gain, needs_gpu

HAS_GPU = bool(shutil.which("nvidia-smi"))
VERSION = tuple(map(int, version("jax").split(".")[:2]))

needs_mosaic = pytest.mark.skipif(VERSION < (0, 11), reason="its API was another")
KERNELS = ["triton", pytest.param("mosaic", marks=needs_mosaic)]
NO_CACHE = "jax.config.update('jax_enable_compilation_cache', False)"


def make(home, kernel="triton", **variables):
    return Program("jax_program.py", home / "it's home", kernel, **variables)


def list_cache(program, pattern="*"):
    files = (program.home / "jax cache").rglob(pattern)
    return {file: file.read_bytes() for file in files if file.is_file()}


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return make(tmp_path_factory.mktemp("stock")).plain()


@pytest.mark.parametrize("kernel", KERNELS)
def test_caches(tmp_path, kernel):
    program = make(tmp_path, kernel)
    stock, cold, warm = check_caches(program)
    assert cold.counts == warm.counts == (1, 1)
    assert not cold.said["was_cached"] and not stock.said["was_cached"]
    assert warm.said["was_cached"] == HAS_GPU
    assert len(list_cache(program, "jit_*")) == 2
    assert cold.said["keeps_path"]


@needs_gpu
def test_a_cached_executable_that_has_no_record(tmp_path):
    program = make(tmp_path, TILEFIT_CACHE="off")
    program.under_run()
    log = program.under_run().log
    assert "a cache supplied more" in log and "warning" not in log


def test_other_kernels_are_the_stock_machine_code(tmp_path):
    program = make(tmp_path, "fusion")
    stock, outcome = program.plain(), program.under_run()
    assert stock.said["code"] and outcome.said == stock.said
    assert outcome.counts[0] > 0 and "tilefit: warning" not in outcome.log


@pytest.mark.parametrize("when", ["first", "late"])
def test_enable(tmp_path, stock, when):
    check_gain(make(tmp_path).enabled(when), stock)


def test_the_program_has_settings_of_its_own(tmp_path, stock):
    prelude = """
os.environ["XLA_FLAGS"] = "--xla_gpu_cuda_data_dir=none --xla_dump_to=dump"
jax._src.cache_key.custom_hook = lambda: "the program's"
jax.config.update("jax_persistent_cache_enable_xla_caches", "all")
"""
    program = make(tmp_path, PRELUDE=prelude)
    program.plain()
    before = list_cache(program)
    check_gain(program.under_run(), stock)
    assert before.items() < list_cache(program).items()
    dumps = [file.name for file in (program.home / "dump").iterdir()]
    assert dumps and not any("tilefit" in name for name in dumps)
    # Only XLA's own caches are left.
    for file in list_cache(program, "jit_*"):
        file.unlink()
    assert program.plain().said == stock.said


def test_the_program_names_its_ptxas(tmp_path, stock):
    prelude = """
from jax._src.lib import cuda_path
real = shutil.which("ptxas", path=f"{cuda_path}/bin:{path}")
own = Path("own/bin/ptxas")
own.parent.mkdir(parents=True)
own.write_text(f'#!/bin/sh\\necho "$@" >>calls\\nexec "{real}" "$@"\\n')
own.chmod(0o755)
Path("own/nvvm").symlink_to(Path(real).parents[1] / "nvvm")
compiler_options["xla_gpu_cuda_data_dir"] = "own"
compiler_options["xla_gpu_libnvjitlink_mode"] = "LIB_NV_JIT_LINK_MODE_DISABLED"
"""
    program = make(tmp_path, PRELUDE=prelude)
    check_gain(program.under_run(), stock)
    calls = [line.split() for line in (program.home / "calls").read_text().split("\n")]
    assert any("-v" in call for call in calls)
    assert not any("-c" in call for call in calls)


@pytest.mark.skipif(VERSION < (0, 12), reason="it does not use nvJitLink")
def test_no_ptxas_takes_the_place_of_nvjitlink(tmp_path, stock):
    own = tmp_path / "own" / "bin" / "ptxas"
    own.parent.mkdir(parents=True)
    own.write_text('#!/bin/sh\n[ "$1" = --version ] && echo V12.0.1\n')
    own.chmod(0o755)
    check_gain(make(tmp_path, CUDA_ROOT=own.parents[1]).under_run(), stock)


def test_a_folder_that_others_can_write_is_not_used(tmp_path):
    program = make(tmp_path, "fusion")
    first = program.under_run()
    for folder in (program.home / "tmp").glob("tilefit-*-xla-*"):
        folder.chmod(0o777)
    outcome = program.under_run()
    assert "is not a private folder" in outcome.log
    assert outcome.said == first.said


@pytest.mark.parametrize("link", ["tilefit-ptxas", "python"])
def test_a_tool_that_fails(tmp_path, link):
    program = make(tmp_path, "fusion", PRELUDE=NO_CACHE)
    first = program.under_run()
    if not (links := list((program.home / "tmp").glob(f"tilefit-*-xla-*/{link}"))):
        pytest.skip("it does not use nvJitLink")
    for path in links:
        path.unlink()
        path.symlink_to(shutil.which("false"))
    outcome = program.under_run()
    assert outcome.said == first.said
    assert ("has failed to run ptxas" in outcome.log) == (link == "python")


def test_the_cpu_is_left_alone(tmp_path):
    program = make(tmp_path, "fusion", ON_CPU=1, JAX_PLATFORMS="cpu")
    program.plain()
    assert program.under_run().said["was_cached"]
    assert not list((program.home / "tmp").glob("tilefit-*"))


def test_an_unknown_version_runs_as_stock(tmp_path, stock):
    outcome = make(tmp_path).under_run(PRELUDE="jax.__version__ = '99.0.0'")
    assert outcome.said == stock.said
    assert "warning: JAX 99.0.0 runs as stock" in outcome.log


@needs_gpu
def test_the_autotuner_follows_a_plain_run_and_leaves_it_nothing(tmp_path):
    program = make(tmp_path, "product")
    tuned = program.under_run()
    assert not list_cache(program, "*autotune*/**/*")
    stock = program.plain()
    assert list_cache(program, "*autotune*/**/*")
    for file in list_cache(program, "jit_*"):
        file.unlink()
    followed = program.under_run()
    assert followed.said["bits"] == stock.said["bits"]
    assert followed.counts[0] < tuned.counts[0]
