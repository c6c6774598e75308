# REQUIRES: numpy, pytest
# RUN: %python -m pytest -q -p no:cacheprovider %s
"""Control flow, warp-wide operations, address spaces and copies."""

import math

import numpy as np
import pytest
from harness import execute, per_thread

LANES = range(32)


def test_lanes_reconverge_after_a_loop_and_an_out_of_line_block():
    body = """
      mov.b32 %r1, 0; mov.b32 %r2, 0;
      loop: add.u32 %r1, %r1, %r2; add.u32 %r2, %r2, 1;
      setp.le.u32 %p0, %r2, %t; @%p0 bra loop;
      @%first bra cold;
      join: activemask.b32 %r3; add.u32 %r1, %r1, %r3;
      shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1; bra done;
      cold: mov.b32 %r1, 1000; bra join;
      done:"""
    sums = [999] + [t * (t + 1) // 2 - 1 for t in LANES[1:]]
    assert per_thread(body) == [sums[t ^ 1] for t in LANES]


def test_recursion_keeps_a_frame_for_each_call():
    function = """.func (.param .b32 result) factorial(.param .b32 n) {
      .reg .b32 %r<3>; .reg .b64 %d; .reg .pred %p; .local .b32 saved;
      ld.param.b32 %r0, [n]; cvta.local.u64 %d, saved; st.b32 [%d], %r0;
      st.param.b32 [result], 1; setp.eq.u32 %p, %r0, 0; @%p ret;
      sub.u32 %r0, %r0, 1;
      { .param .b32 a, b; st.param.b32 [a], %r0; call (b), factorial, (a); ld.param.b32 %r1, [b]; }
      ld.local.b32 %r2, [saved]; mul.lo.u32 %r1, %r1, %r2; st.param.b32 [result], %r1; ret; }"""
    body = """and.b32 %r1, %t, 7; mov.u64 %d0, factorial;
      { .param .b32 a, b; st.param.b32 [a], %r1;
        shape: .callprototype (.param .b32 _) _ (.param .b32 _);
        call (b), %d0, (a), shape; ld.param.b32 %r0, [b]; }"""
    assert per_thread(body, function) == [math.factorial(t % 8) for t in LANES]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("shfl.sync.up.b32 %r0, %t, 2, 0, -1;", lambda t: t - 2 if t >= 2 else t),
        (
            "shfl.sync.down.b32 %r0, %t, 2, 0x181F, -1;",
            lambda t: t + 2 if t % 8 < 6 else t,
        ),
        ("shfl.sync.idx.b32 %r0, %t, 3, 0x101F, -1;", lambda t: t // 16 * 16 + 3),
        ("vote.sync.ballot.b32 %r0, !%first, -1;", lambda t: 0xFFFFFFFE),
        ("elect.sync _|%p0, -1; selp.b32 %r0, 1, 0, %p0;", lambda t: t == 0),
        ("redux.sync.add.u32 %r0, %t, -1;", lambda t: 496),
        ("bar.red.popc.u32 %r0, 0, !%first;", lambda t: 31),
        (
            "st.shared.b32 [slot], 5; atom.shared.add.u32 %r0, [slot], 2;",
            lambda t: 5 + 2 * t,
        ),
        ("st.shared.b8 [slot], 0x80; ld.shared.s8 %r0, [slot];", lambda t: 0xFFFFFF80),
        ("mov.b32 %r0, 1; { .reg .b32 %r0; mov.b32 %r0, 2; }", lambda t: 1),
        (
            "list: .branchtargets a, b; and.b32 %r0, %t, 1; brx.idx %r0, list; a: mov.b32 %r0, 7; b:",
            lambda t: 1 if t % 2 else 7,
        ),
    ],
)
def test_across_lanes(code, expected):
    assert per_thread(code) == [expected(t) for t in LANES]


@pytest.mark.parametrize("schedule", range(3))
def test_store_to_a_peer_through_a_generic_address(schedule):
    body = """xor.b32 %r1, %rank, 1; cvta.shared.u64 %d0, slot; mapa.u64 %d1, %d0, %r1;
      add.u32 %r2, %rank, 10; st.b32 [%d1], %r2;
      barrier.cluster.arrive; barrier.cluster.wait;
      ld.shared.b32 %r0, [slot]; mad.wide.u32 %d2, %rank, 4, %out; st.global.b32 [%d2], %r0;"""
    _, final = execute(body, ctas=2, threads=64, schedule=schedule)
    assert final["arg0"][:2].tolist() == [11, 10]


@pytest.mark.parametrize("schedule", range(3))
def test_multicast_completes_each_mbarrier(schedule):
    body = """@%first mbarrier.init.shared.b64 [bar], 1;
      barrier.cluster.arrive; barrier.cluster.wait;
      @%first mbarrier.arrive.expect_tx.shared.b64 _, [bar], 64;
      setp.eq.and.u32 %p0, %rank, 1, %first;
      @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
          [tile+16], [%in], 64, [bar], 3;
      again: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra again;
      ld.shared.b32 %r0, [tile+76]; mad.wide.u32 %d2, %rank, 4, %out; st.global.b32 [%d2], %r0;"""
    initial, final = execute(body, ctas=2, schedule=schedule)
    assert final["arg0"][:2].tolist() == [initial["arg1"][15]] * 2


def test_cp_async_fills_with_zeros_and_may_land_as_late_as_its_wait():
    body = """@%first cp.async.cg.shared.global [tile], [%in], 16, 8; cp.async.commit_group;
      ld.shared.b32 %r0, [tile]; st.global.b32 [%out], %r0; cp.async.wait_group 0;"""
    initial, final = execute(body, schedule=0)
    assert final["tile@0"][:4].tolist() == [*initial["arg1"][:2], 0, 0]
    assert final["arg0"][0] == initial["tile@0"][0]
    assert execute(body, schedule=1)[1]["arg0"][0] == initial["arg1"][0]


def test_every_part_of_a_tensor_copy_counts_but_its_address_form():
    def tile(form="3d.shared::cluster.global", tensor="%in, {1, 2, 3}", extra=""):
        copy = f"cp.async.bulk.tensor.{form}.mbarrier::complete_tx::bytes"
        return execute(f"@%first {copy} [tile], [{tensor}], [bar]{extra};")[1][
            "tile@0"
        ].tobytes()

    im2col, hinted = (
        "3d.shared::cta.global.im2col",
        "3d.shared::cta.global.L2::cache_hint",
    )
    variants = [
        tile(),
        tile(tensor="%out, {1, 2, 3}"),
        tile(tensor="%in, {2, 1, 3}"),
        tile(im2col, extra=", {1}"),
        tile(im2col, extra=", {2}"),
        tile(hinted, extra=", 1"),
        tile(hinted, extra=", 2"),
    ]
    assert len(set(variants)) == len(variants)
    assert tile("3d.tile.shared::cta.global") == tile()


@pytest.mark.parametrize("transposed", [False, True])
def test_ldmatrix_and_stmatrix(transposed):
    body = f"""mad.lo.u32 %r2, %t, 16, %tile;
      ldmatrix.sync.aligned.m8n8.x2{".trans" * transposed}.shared.b16 {{%r1, %r0}}, [%r2];
      stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r2+1024], {{%r0}};
      st.global.b32 [%mine], %r0;"""
    initial, final = execute(body)
    second = initial["tile@0"].view(np.uint16)[64:128].reshape(8, 8)
    expected = (second.T if transposed else second).tobytes()
    assert (
        final["arg0"][:32].tobytes() == final["tile@0"][256:288].tobytes() == expected
    )


def test_wmma_round_trip_transposes():
    fragment = "{%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}"
    body = f"""cvta.shared.u64 %d0, tile;
      wmma.load.c.sync.aligned.row.m16n16k16.f32 {fragment}, [%d0], 32;
      wmma.store.d.sync.aligned.col.m16n16k16.global.f32 [%out], {fragment}, 16;"""
    initial, final = execute(body)
    expected = initial["tile@0"][:512].reshape(16, 32)[:, :16].T
    assert (final["arg0"][:256].reshape(16, 16) == expected).all()


def test_st_bulk_writes_zeros():
    initial, final = execute("@%first st.bulk.weak.shared::cta [tile+8], 16, 0;")
    assert final["tile@0"][:7].tolist() == [
        *initial["tile@0"][:2],
        0,
        0,
        0,
        0,
        initial["tile@0"][6],
    ]
