# REQUIRES: pytest, ptxas, nvdisasm, numpy
# RUN: %{pytest} %s

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tilefit
from tilefit._candidates import profile_key

UTILS = Path(__file__).parents[1] / "utils"
MORE = "recompute=10/2,park=10,blocks=+1"


def make_kernel(held, waits=False):
    """Holds so many loaded words, and as many halves, across a loop."""
    each = lambda text: "\n".join(text.format(i=i, at=8 * i) for i in range(held))  # noqa: E731
    poll = "poll: ld.acquire.gpu.global.u32 %x, [%row]; setp.eq.u32 %p, %x, 0; @%p bra poll;"
    return f""".version 8.8
.target sm_90
.address_size 64
.visible .entry k(.param .u64 data, .param .u32 n) .reqntid 256 {{
.reg .b32 %t, %n, %x, %v<{held}>;
.reg .b16 %h<{held}>;
.reg .b64 %row;
.reg .pred %p;
ld.param.u64 %row, [data];
ld.param.u32 %n, [n];
mov.u32 %t, %tid.x;
mad.wide.u32 %row, %t, 512, %row;
{poll * waits}
{each("ld.global.b32 %v{i}, [%row+{at}];")}
{each("ld.global.b16 %h{i}, [%row+{at}+4];")}
mov.u32 %x, %t;
trip:
.pragma "nounroll";
{"mad.lo.u32 %x, %x, %x, %n;" * 24}
st.global.u32 [%row+508], %x;
sub.u32 %n, %n, 1;
setp.ne.u32 %p, %n, 0;
@%p bra trip;
{each("st.global.b16 [%row+{at}], %h{i};")}
{each("st.global.b32 [%row+{at}+4], %v{i};")}
}}
"""


ROOMY = make_kernel(36)


@pytest.fixture(scope="module")
def builds():
    return {c.recipe: c for c in tilefit.candidates(ROOMY, dynamic_smem=0)}


def run(*command, check=True, **variables):
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env=os.environ | variables,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def emulate(folder, before, after):
    paths = [folder / "before.ptx", folder / "after.ptx"]
    for path, text in zip(paths, [before, after], strict=True):
        path.write_text(text)
    run("tilefit", "verify", "--dynamic-smem=0", *paths)
    flags = ["--schedules", 1, "--dynamic-shared", 0]
    run(
        sys.executable,
        "-m",
        "emulator",
        "compare",
        *paths,
        *flags,
        PYTHONPATH=str(UTILS),
    )


def test_stock_is_first_and_all_differ(builds):
    stock, *others = builds.values()
    assert (stock.recipe, stock.ptx, stock.dynamic_smem) == ("stock", ROOMY, None)
    assert "default" not in builds and len(others) >= 3
    assert len({c.cubin for c in builds.values()}) == len(builds)


def test_a_candidate_is_what_ptxas_makes_of_its_text(builds, tmp_path):
    for c in builds.values():
        (tmp_path / "k.ptx").write_text(c.ptx)
        flags = ["-v", "-arch=sm_90", *c.ptxas_options]
        log = run(
            "ptxas", *flags, tmp_path / "k.ptx", "-o", tmp_path / "k.cubin"
        ).stderr
        assert f"Used {c.registers} registers" in log
        assert f" {c.spill_bytes} bytes spill stores" in log


def test_parking_makes_room_for_a_block(builds, tmp_path):
    parked = builds[MORE]
    assert parked.registers < builds["stock"].registers
    assert parked.dynamic_smem == parked.ptx.dynamic_smem["k"] > 0
    assert [f.code for f in parked.ptx.findings] == ["values-parked", "cap-lowered"]
    emulate(tmp_path, ROOMY, parked.ptx)


def test_halves_are_parked_too(tmp_path):
    [c] = tilefit.candidates(ROOMY, dynamic_smem=0, recipes=["park=60"])
    assert "st.volatile.shared.v4.b16" in c.ptx
    emulate(tmp_path, ROOMY, c.ptx)


def test_named_recipes_that_do_not_apply_are_left_out():
    asked = ["park=10", "blocks=+1,l1", "stock,level=0"]
    found = tilefit.candidates(ROOMY, recipes=asked, ptxas_options=["-lineinfo"])
    assert [c.recipe for c in found] == ["blocks=+1", "stock,level=0"]
    assert found[1].ptxas_options == ("--register-usage-level=0",)
    for flags, text in [
        ([], make_kernel(36, waits=True)),
        (["--maxrregcount=96"], ROOMY),
    ]:
        assert not tilefit.candidates(text, recipes=["blocks=+1"], ptxas_options=flags)


def test_a_split_with_no_fixed_pool_is_left_alone():
    split = "setmaxnreg.dec.sync.aligned.u32 96;\nmov.u32 %x, %t;"
    loose = ROOMY.replace("sm_90", "sm_90a").replace("mov.u32 %x, %t;", split)
    fixed = loose.replace(".reqntid 256", ".reqntid 256 .maxnreg 128")
    asked = {"recipes": ["park=60", "stock,level=0"], "dynamic_smem": 0}
    assert len(tilefit.candidates(fixed, **asked)) == 2
    assert not tilefit.candidates(loose, **asked)


@pytest.mark.parametrize(
    "recipe", ["blocks=2", "park=91", "recompute=10", "stock,park=0", "level=11", "a,"]
)
def test_bad_recipes(recipe):
    with pytest.raises(tilefit.Error, match="is no recipe"):
        tilefit.candidates(ROOMY, recipes=[recipe])


def test_bad_input():
    with pytest.raises(tilefit.Error, match="ptxas rejects"):
        tilefit.candidates(ROOMY.replace("sub.u32", "sub.b32"))
    with pytest.raises(tilefit.Error, match="need a ptxas"):
        tilefit.candidates(ROOMY, measure=False)


def test_the_key_ignores_what_differs_between_machines():
    moved = ROOMY.replace("trip:", "trip: // here\n\t.loc 1 2 3").replace("\n", "\r\n")
    assert profile_key(moved + '.file 1 "/a/k.py"\n') == profile_key(ROOMY)
    assert profile_key(ROOMY + ".global .b8 file[2] = {47, 97};") == profile_key(ROOMY)
    assert profile_key(ROOMY.replace("508", "504")) != profile_key(ROOMY)


class TestProfile:
    @pytest.fixture(autouse=True)
    def files(self, tmp_path):
        self.ptx, self.profile = tmp_path / "k.ptx", tmp_path / "profile.json"
        self.ptx.write_text(ROOMY)

    def write(self, *changes):
        version = re.search(r", V(\S+)", run("ptxas", "--version").stdout)[1]
        entry = {"key": profile_key(ROOMY), "kernel": "k", "gpu": "A", "ptxas": version}
        entries = [entry | {"recipe": "blocks=+1"} | change for change in changes]
        self.profile.write_text(json.dumps({"schema": 1, "entries": entries}))

    def is_followed(self, *flags, **variables):
        return (
            "minnctapersm"
            in run("tilefit", "opt", self.ptx, *flags, **variables).stdout
        )

    def test_only_a_named_one_is_followed(self):
        self.write({})
        assert not self.is_followed()
        assert self.is_followed(f"--profile={self.profile}")
        assert self.is_followed(TILEFIT_PROFILE=str(self.profile))
        assert not self.is_followed("--profile=off", TILEFIT_PROFILE=str(self.profile))

    @pytest.mark.parametrize(
        "change",
        [{"key": "0"}, {"ptxas": "1.2.3"}, {"kernel": "j"}, {"recipe": "new=1"}],
    )
    def test_a_stale_entry_is_passed_over(self, change):
        self.write(change)
        assert not self.is_followed(f"--profile={self.profile}")

    def test_a_recipe_that_does_not_apply_says_so(self):
        self.write({"recipe": "park=10"})
        done = run("tilefit", "opt", self.ptx, f"--profile={self.profile}")
        assert done.stdout == ROOMY and "[recipe-passed-over]" in done.stderr

    def test_gpus_that_disagree_need_a_name(self):
        self.write({}, {"gpu": "B", "recipe": "stock"})
        flag = f"--profile={self.profile}"
        assert self.is_followed(flag, "--gpu=A")
        assert not self.is_followed(flag, "--gpu=B") and not self.is_followed(flag)

    @pytest.mark.parametrize(
        ("text", "why"),
        [
            ('{"schema": 1, "entr', "is no JSON"),
            ('{"schema": 2}', "needs a later tilefit"),
            ('{"schema": 1, "entries": [{"key": 1}]}', "entries[0].key"),
        ],
    )
    def test_a_bad_file_is_named_and_left_alone(self, text, why):
        self.profile.write_text(text)
        done = run("tilefit", "opt", self.ptx, f"--profile={self.profile}", check=False)
        assert done.returncode and why in done.stderr and not done.stdout
        # A build goes on.
        assert why in self.assemble().stderr and self.profile.read_text() == text

    def assemble(self, *flags):
        flags = [*flags, f"--tilefit-profile={self.profile}", "-arch=sm_90", self.ptx]
        return run("tilefit-ptxas", *flags, "-o", self.ptx.with_suffix(".cubin"))

    def test_the_stand_in_passes_the_level_and_changes_its_version(self):
        self.write({})
        before = self.assemble("--version").stdout
        self.write({"recipe": "blocks=+1,level=0"})
        assert self.assemble("--version").stdout != before
        self.assemble()
        [c] = tilefit.candidates(ROOMY, recipes=["blocks=+1,level=0"])
        [plain] = tilefit.candidates(ROOMY, recipes=["blocks=+1"])
        assert self.ptx.with_suffix(".cubin").read_bytes() == c.cubin != plain.cubin
