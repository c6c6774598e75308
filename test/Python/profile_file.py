# REQUIRES: pytest
# RUN: %{pytest} %s

"""Reading and writing the profile."""

import json
import multiprocessing
import os
import signal

import pytest
from tilefit import Error
from tilefit._profile import Profile, choose_path

fork = multiprocessing.get_context("fork")


def entry(key="0", recipe="stock", **rest):
    return {
        "kernel": "k",
        "key": key,
        "gpu": "G",
        "ptxas": "1",
        "recipe": recipe,
    } | rest


@pytest.fixture
def path(tmp_path):
    return tmp_path / "profile.json"


def test_where_it_is(tmp_path, monkeypatch):
    monkeypatch.delenv("TILEFIT_PROFILE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert choose_path(None) == tmp_path / "tilefit" / "profile.json"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TILEFIT_PROFILE", "a.json")
    assert choose_path(None) == tmp_path / "a.json"
    assert choose_path("b.json") == tmp_path / "b.json"
    assert choose_path("off") is None


def test_an_entry_replaces_only_its_like(path):
    path.write_text(json.dumps({"schema": 1, "note": "ours", "entries": [entry("1")]}))
    reader = Profile(path)
    assert reader.get_entries("k") == [entry("1")]
    for new in [entry(), entry(gpu="H"), entry(recipe="default")]:
        Profile(path).save(new)
    assert reader.get_entries("k") == [
        entry("0", "default"),
        entry(gpu="H"),
        entry("1"),
    ]
    assert json.loads(path.read_text())["note"] == "ours"


def test_links_and_modes_stay(path):
    target = path.parent / "new" / "team.json"
    path.symlink_to(target)
    Profile(path).save(entry())
    target.chmod(0o664)
    Profile(path).save(entry("1"))
    assert path.is_symlink() and target.stat().st_mode & 0o777 == 0o664
    assert os.listdir(target.parent) == ["team.json"]


def test_many_writers(path):
    def write(rank):
        for kernel in range(8):
            Profile(path).save(entry(f"{rank}.{kernel}"))

    ranks = [fork.Process(target=write, args=[rank]) for rank in range(8)]
    for rank in ranks:
        rank.start()
    while any(rank.is_alive() for rank in ranks):
        Profile(path).get_entries("k")  # A reader never sees half a file.
        ranks[-1].join(0.01)
    assert len(Profile(path).get_entries("k")) == 64


@pytest.mark.parametrize("call", ["fstat", "fsync", "replace", "unlink"])
def test_a_kill_loses_nothing(path, call):
    def write():
        setattr(os, call, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
        Profile(path).save(entry("lost"))

    Profile(path).save(entry())
    writer = fork.Process(target=write)
    writer.start()
    writer.join()
    assert writer.exitcode == -signal.SIGKILL
    assert Profile(path).get_entries("k") == [entry()]
    Profile(path).save(entry("1"))
    assert Profile(path).get_entries("k") == [entry(), entry("1")]
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize(
    "text,message",
    [
        (b'{"schema": 1,\n "entries": [', "damaged: Expecting value: line 2"),
        (b"", "damaged"),
        (b"\xff\x00\x80", "damaged"),
        (b"[]", 'no "schema" number'),
        (b'{"schema": 1}', 'no list of "entries"'),
        (b'{"schema": 1, "entries": [{"kernel": "k"}]}', 'entry 1 has no "key"'),
        (b'{"schema": 2}', "has schema 2, and this tilefit knows only 1"),
    ],
)
def test_a_damaged_or_newer_file_is_left_alone(path, text, message):
    path.write_bytes(text)
    for use in (lambda p: p.get_entries("k"), lambda p: p.save(entry())):
        with pytest.raises(Error, match=f"^{path}: .*{message}"):
            use(Profile(path))
    assert path.read_bytes() == text


def test_a_place_that_cannot_be_written(path):
    path.touch()
    with pytest.raises(Error, match="cannot write the profile"):
        Profile(path / "profile.json").save(entry())
