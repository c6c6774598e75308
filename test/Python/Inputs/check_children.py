"""What tilefit.triton leaves in the environment, and what children make of it."""

import os

import pytest
import tilefit
from programs import count_layers, get_release, get_version, run

enable, disable = tilefit.triton.enable, tilefit.triton.disable


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("TORCHINDUCTOR_CACHE_DIR", raising=False)
    yield
    disable()


def write_ptxas(path, release):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho Cuda compilation tools, release {release}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    "then",
    [
        "print(is_enabled(), is_fixed())",
        "print(run('print(is_enabled(), is_fixed())'))",
    ],
)
def test_an_orphan_and_its_child_keep_tilefit(then):
    code = f"""
        enable()
        reader, writer = os.pipe()
        if os.fork() == 0:
            os.close(writer)
            os.read(reader, 1)  # Returns when the parent has gone.
            {then}
    """
    assert run(code) == "True True"


def test_a_child_can_switch_for_itself():
    enable(strict=True)
    code = """
        assert is_enabled() and count_layers() == [1, 1] and "--strict" in get_version()
        enable(chunk=16)
        assert count_layers() == [1, 1] and get_version().endswith(": --chunk=16\\n")
        disable()
        assert not is_enabled() and count_layers() == [0, 0]
        print(run("print(is_enabled(), is_fixed())"))
        print([text for text in os.environ.values() if "tilefit-" in text])
    """
    assert run(code) == "False False\n[]"
    assert count_layers() == [1, 1]


def test_the_users_settings_are_kept_and_come_back(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_PTXAS_PATH", write_ptxas(tmp_path / "a b" / "p", "12.3"))
    monkeypatch.setenv("TORCH_COMPILE_CACHE_KEY_TAG", "mine")
    monkeypatch.setenv("VLLM_CACHE_ROOT", "/models")
    before = dict(os.environ)
    keys = set()
    for options in [{}, {"strict": True}, {}]:
        enable(**options)
        own, key = os.environ["TORCH_COMPILE_CACHE_KEY_TAG"].split(",")
        assert own == "mine" and os.environ["VLLM_CACHE_ROOT"] == f"/models/{key}"
        assert get_release() == "12.3"
        keys.add(key)
    assert len(keys) == 2
    assert run("print(get_release())", TORCHINDUCTOR_CACHE_DIR=tmp_path) == "12.3"
    disable()
    assert dict(os.environ) == before


def test_options_from_the_environment_stay_as_the_keys_have_them(monkeypatch):
    monkeypatch.setenv("TILEFIT_OPTIONS", "--strict")
    enable()
    assert get_version().endswith(": --strict\n")
    assert run("print(get_version())", TILEFIT_OPTIONS="--no-drain").endswith(
        ": --strict"
    )


def test_no_folder_has_to_be_writable(tmp_path):
    code = "import tempfile; tempfile.tempdir = os.devnull; enable(); print(count_layers())"
    assert run(code, HOME=os.devnull, TMPDIR=os.devnull) == "[1, 1]"


def test_inductors_ptxas_is_found_without_importing_torch(tmp_path, monkeypatch):
    write_ptxas(tmp_path / "torch" / "bin" / "ptxas", "13.7")
    (tmp_path / "torch" / "__init__.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    own = get_release()
    enable()
    assert get_release() == run("print(get_release())") == own
    assert run("print(get_release())", TORCHINDUCTOR_CACHE_DIR=tmp_path) == "13.7"

    # PTX that was written for that ptxas reaches it in any case.
    (tmp_path / "new.ptx").write_text(".version 9.7\n.target sm_90\n")
    call = f"subprocess.run([os.environ['TRITON_PTXAS_PATH'], {str(tmp_path / 'new.ptx')!r}])"
    assert run(call).endswith("release 13.7")
