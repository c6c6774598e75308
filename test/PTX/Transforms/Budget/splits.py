# REQUIRES: ptxas, numpy, pytest
# RUN: %python -m pytest -q -p no:cacheprovider %s
"""Where a kernel gets another split or an entry bound, and where it must not."""

import re
import subprocess

import pytest
from emulator.compare import compare
from emulator.launch import Options
from emulator.parser import parse
from random_splits import LEAVE, SIGNAL, SYNC, WAIT, Role, write

BOUNDED, UNBOUNDED = ".maxntid 384 .minnctapersm 1", ".maxntid 384"
COPY = (
    "@%leads mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16; @%leads cp.async.bulk"
    ".shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%at], 16, [bar];"
)
POLL = (
    "poll: ld.acquire.gpu.global.u32 %v0, [%at]; setp.eq.u32 %p, %v0, 0; @%p bra poll;"
)
WGMMA = (
    "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n192k16.f32.f16.f16 {"
    + ", ".join(f"%v{i}" for i in range(96))
    + "}, 0, 0, 0, 1, 1, 0, 0; wgmma.commit_group.sync.aligned;"
    "wgmma.wait_group.sync.aligned 0; st.global.u32 [%at+4], %v0;"
)


def producer(count=40, live=8, **steps):
    return Role(1, "dec", count, live, **steps)


def consumers(count=232, live=228, groups=2, **steps):
    return Role(groups, "inc", count, live, **steps)


def optimize(text, *flags):
    command = ["tilefit", "opt", "--no-drain", "--no-recompute", *flags, "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0 and "not-" not in done.stderr, done.stderr
    return done.stdout, done.stderr


def counts(text):
    return "/".join(re.findall(r"setmaxnreg\S+ (\d+)", text))


REWRITTEN = {
    "consumers are short": ("24/240", BOUNDED, [producer(), consumers()]),
    "producer is short": ("40/232", BOUNDED, [producer(24, 28), consumers(240, 216)]),
    "three consumers": (
        "32/160",
        ".reqntid 512 .maxnreg 128",
        [producer(24, 24), consumers(160, 140, groups=3)],
    ),
    "producer is last": ("240/24", BOUNDED, [consumers(), producer()]),
    "blocks wait": ("24/240", BOUNDED, [producer(after=[POLL]), consumers()]),
    "no bound": ("40/232", UNBOUNDED, [producer(), consumers(live=200)]),
    "no bound, too many": ("24/240", UNBOUNDED, [producer(56), consumers(240)]),
    "only a wgmma bounds blocks that wait": (
        "56/224",
        ".reqntid 384",
        [producer(24, 28, after=[POLL]), consumers(240, 120, after=[WGMMA])],
    ),
    "no bound, and a syscall": (
        "40/232",
        UNBOUNDED,
        [producer(after=[COPY]), consumers(live=200, after=[WAIT])],
        "sm_120a",
    ),
}


@pytest.mark.parametrize("name", REWRITTEN)
def test_rewritten(name):
    expected, *kernel = REWRITTEN[name]
    before = write(*kernel)
    after, findings = optimize(before)
    assert counts(after) == expected, findings
    assert ("entry-bound-added" if "no bound" in name else "split-changed") in findings
    target = re.findall(r"sm_\w+", before)[0]
    ptxas = ["ptxas", "-v", f"-arch={target}", "/dev/stdin", "-o", "/dev/null"]
    log = subprocess.run(ptxas, input=after, capture_output=True, text=True).stderr
    assert " 0 bytes spill stores" in log and "C75" not in log, log
    options = Options(arguments={"mode": "2"}, cluster=(1, 1, 1))
    assert compare(parse(before), parse(after), options, schedules=1)


LEFT = {
    "nothing spills": ("", BOUNDED, [producer(), consumers(live=200)]),
    "nothing to spare": ("", BOUNDED, [producer(24), consumers(240, 260)]),
    "no block size": ("its block size", "", [producer(), consumers(live=260)]),
    "dec waits for the inc": (
        "wait forever",
        UNBOUNDED,
        [producer(before=[WAIT]), consumers(after=[SIGNAL])],
    ),
    "dec after a barrier": (
        "wait forever",
        UNBOUNDED,
        [producer(before=[SYNC]), consumers(after=[SYNC])],
    ),
    "dec may not come": (
        "wait forever",
        UNBOUNDED,
        [producer(before=[LEAVE]), consumers()],
    ),
    "a smaller block works": ("of 128 threads", UNBOUNDED, [consumers(), producer()]),
    "one warp may be the producer": (
        "of 128 threads",
        UNBOUNDED,
        [consumers(after=[WAIT]), producer(after=[COPY.replace("cluster", "cta")])],
    ),
    "blocks may wait": (
        "may wait for another",
        UNBOUNDED,
        [producer(after=[POLL]), consumers(live=200)],
    ),
    "two counts": (
        "one setmaxnreg",
        UNBOUNDED,
        [producer(after=[SYNC, "setmaxnreg.dec.sync.aligned.u32 24;"]), consumers()],
    ),
}


@pytest.mark.parametrize("name", LEFT)
def test_left_alone(name):
    reason, *kernel = LEFT[name]
    before = write(*kernel)
    after, findings = optimize(before)
    assert after == before
    assert reason in findings and ("split-" in findings) == bool(reason), findings


def test_without_ptxas_a_split_needs_a_clear_margin():
    close = write(BOUNDED, [producer(), consumers()])
    assert optimize(close, "--no-measure")[0] == close
    clear = write(BOUNDED, [producer(24, 40), consumers(240, 200)])
    after, printed = optimize(clear, "--no-measure", "--print-after=split")
    assert counts(after) == "56/224" and "// After split:\n" + after in printed
    assert optimize(clear, "--no-measure", "--no-split")[0] == clear


def test_without_ptxas_blocks_that_wait_get_no_bound():
    before = write(UNBOUNDED, [producer(after=[POLL]), consumers(live=200)])
    after, findings = optimize(before, "--no-measure")
    assert after == before and "one block may wait for another" in findings


@pytest.mark.parametrize("flag", ["", "--maxrregcount=168", "--minnctapersm=1", "-c"])
def test_a_flag_of_ptxas_is_not_overridden(flag, tmp_path):
    source = tmp_path / "k.ptx"
    source.write_text(write(UNBOUNDED, [producer(), consumers(live=200)]))
    command = ["tilefit-ptxas", "--tilefit-verbose", "-arch=sm_90a", *flag.split()]
    done = subprocess.run(
        [*command, source], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and ("entry-bound-added" in done.stderr) == (not flag)
