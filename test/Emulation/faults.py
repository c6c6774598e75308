# REQUIRES: numpy, pytest
# RUN: %python -m pytest -q -p no:cacheprovider %s
"""Each kind of miscompile that the emulator must catch."""

import pytest
from emulator.compare import Mismatch, compare, compare_traps
from emulator.errors import Fault, Trap, Unsupported
from harness import ALLOCATE, execute, module, options

PEER = "xor.b32 %r1, %tile, 0x1000000;"
COPY = "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes"
LOAD = "tcgen05.ld.sync.aligned.32x32b.x2.b32 {%r0, %r1}, [%r31];"
WAIT = "tcgen05.wait::ld.sync.aligned;"
FREE = "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r31, 64;"
STORE = "st.global.b32 [%mine], %r0;"
SPIN = "again: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra again;"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"{PEER} ld.shared.b32 %r0, [%r1];", "peer's address"),
        (f"{PEER} {COPY} [%r1], [%in], 16, [bar];", "peer's address"),
        (f"{PEER} {COPY} [tile], [%in], 16, [%r1];", "peer's address"),
        (f"{PEER} mbarrier.arrive.shared.b64 _, [%r1];", "peer's address"),
        (
            f"{PEER} ldmatrix.sync.aligned.m8n8.x1.shared.b16 {{%r0}}, [%r1];",
            "peer's address",
        ),
        ("mbarrier.init.b64 [%out], 1;", "not in shared memory"),
        ("ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%in+8];", "misaligned"),
        ("ld.global.b32 %r0, [%in+8192];", "out of bounds"),
        ("st.shared.b32 [tile+4096], 0;", "out of bounds"),
        ("cvt.u64.u32 %d0, %tile; st.b32 [%d0], 0;", "out of bounds"),
        (".local .b32 x; st.local.b32 [x+4], 0;", "out of bounds"),
        (f"{ALLOCATE} {FREE} {LOAD}", "freed"),
        (f"{ALLOCATE} {LOAD} {FREE} {WAIT}", "freed.*when the load on line"),
        (f"{ALLOCATE} {FREE} {FREE}", "freed"),
        (f"{ALLOCATE} add.u32 %r31, %r31, 63; {LOAD}", "out of bounds"),
        (
            f"{ALLOCATE} add.u32 %r31, %r31, 0x200000; {LOAD}",
            "lane 32 is out of bounds",
        ),
        (f"{ALLOCATE} add.u32 %r31, %r31, %t; {LOAD}", "must be uniform"),
        (f"{ALLOCATE} @%first {LOAD}", "under divergence"),
        (f"{ALLOCATE} @%first bra skip; {LOAD} skip:", "under divergence"),
        ("@%first bra other; bar.sync 0; ret; other: bar.sync 0;", "under divergence"),
        ("bar.sync 1, 64;", "deadlock"),
        (f"@%first mbarrier.init.shared.b64 [bar], 1; {SPIN}", "deadlock"),
        ("forever: bra forever;", "still running"),
    ],
)
def test_fault(body, message):
    with pytest.raises(Fault, match=message):
        execute(body, ctas=2, max_steps=2000)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("frob.b32 %r0, 1;", r"<text>:20: .*frob.b32: unknown instruction"),
        ("sub.cc.u32 %r0, 1, 2;", "no modifier '.cc'"),
        ("mov.b32 %r0, %r99;", "unknown name '%r99'"),
        ("bra nowhere;", "undefined label"),
        ("add.u32 %r0, 1 2;", "<text>:20: expected ';'"),
        ("selp.b32 %r0, 1;", "unsupported operands"),
    ],
)
def test_bad_input(body, message):
    with pytest.raises(Unsupported, match=message):
        execute(body)


def test_trap_is_told_from_a_fault():
    guard, store = "@%first trap;", "st.global.b32 [%out+-4], 0;"
    with pytest.raises(Trap):
        execute(guard)
    compare_traps(module(guard + store), module(guard), options())
    with pytest.raises(Fault):
        compare_traps(module(guard + store), module(store + guard), options())
    with pytest.raises(Mismatch, match="does not trap"):
        compare_traps(module(guard), module(""), options())


def drain(*steps):
    """Warp 0 does the steps. Warp 4 overwrites the same lanes once `bar` completes."""
    return module(f"""@%first mbarrier.init.shared.b64 [bar], 32; {ALLOCATE}
      setp.ge.u32 %p0, %t, 128; @%p0 bra refill; @!%p3 ret;
      {" ".join(steps)} ret;
      refill: {SPIN} tcgen05.st.sync.aligned.32x32b.x1.b32 [%r31], {{%t}};""")


def test_load_must_complete_before_the_release():
    release = "mbarrier.arrive.shared.b64 _, [bar];"
    original, launch = drain(LOAD, WAIT, release, STORE), options(threads=160)
    compare(original, drain(LOAD, WAIT, STORE, release), launch, race_free=True)
    compare(original, drain(LOAD, STORE, release), launch, race_free=True)
    for wrong in [drain(release, LOAD, WAIT, STORE), drain(LOAD, release, WAIT, STORE)]:
        with pytest.raises(Mismatch, match="results differ"):
            compare(original, wrong, launch)


def test_release_to_an_owner_outside_the_kernel():
    start, release = (
        "ld.shared.b32 %r31, [slot];",
        "mbarrier.arrive.shared.b64 _, [bar];",
    )
    original = module(start + LOAD + WAIT + release + SPIN + STORE)
    compare(original, module(start + LOAD + WAIT + STORE + release), options())
    with pytest.raises(Mismatch, match="results differ"):
        compare(original, module(start + release + LOAD + WAIT + STORE), options())


def test_store_hoisted_over_a_barrier():
    read = "ld.shared.b32 %r0, [slot];" + STORE
    write = "@%first st.shared.b32 [slot], 1;"
    original, hoisted = (
        module(f"{read} bar.sync 0; {write}"),
        module(f"{read} {write} bar.sync 0;"),
    )
    with pytest.raises(Mismatch, match="results differ"):
        compare(original, hoisted, options(threads=64))
    with pytest.raises(Mismatch, match="depends on the schedule"):
        compare(hoisted, hoisted, options(threads=64), race_free=True)


def test_shared_memory_and_mbarriers_are_results():
    arrive = "mbarrier.arrive.shared.b64 _, [%s];"
    with pytest.raises(Mismatch, match="bar@0"):
        compare(module(arrive % "bar"), module(arrive % "tile"), options())


def test_writing_nothing_proves_nothing():
    with pytest.raises(Mismatch, match="wrote nothing"):
        compare(module(""), module(""), options())
