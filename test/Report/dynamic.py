"""Dynamic shared memory whose size the command does not state."""

# REQUIRES: ptxas
# RUN: %python %s

from kernels import codes, expect, kernel, module, report, run

LIMIT = 101376
POOL = ".extern .shared .align 16 .b8 pool[];"
START = "mov.u32 r1, pool;\nld.global.u32 r7, [d0];\n"


def build(body, *before):
    parts = POOL, *before, kernel(body, ".maxntid 128")
    return module(*parts, target="sm_120")


def check(body, least=None, before=()):
    """`least` is the size that is reported as too large, if one is."""
    [entry] = report(build(body, *before), check=1 if least else 2)
    assert entry["dynamic_smem"] is None and entry["max_dynamic_smem"], entry
    if least:
        message = expect(entry, "smem-exceeded", ".entry")["message"]
        assert f"at least {least} bytes" in message, message
        assert (entry["fits"], entry["blocks_per_sm"]) == (False, 0)
    else:
        expect(entry, "smem-unknown", ".entry")
        assert (entry["fits"], entry["blocks_per_sm"]) == (None, None)


def store(offset, address="r1"):
    return f"st.volatile.shared.u32 [{address}+{offset}], r0;\n"


check(store(LIMIT - 4, "pool"))
check(store(LIMIT, "pool"), LIMIT + 4)
check(store(0, "own") + store(LIMIT - 4, "pool"), LIMIT + 16, [".shared .b32 own;"])

# An index that is added leaves the offset a lower bound.
for steps in [
    "mad.lo.u32 r1, r0, 4, r1;",
    "shl.b32 r2, r7, 2; add.u32 r1, r2, r1;",
    "add.u32 r1, r1, 1023; and.b32 r1, r1, -1024;",
    "and.b32 r2, r7, 112; xor.b32 r2, r2, 16; add.u32 r1, r1, r2;",
    "again: add.u32 r1, r1, 4; setp.lt.u32 q0, r1, r7; @q0 bra again; sub.u32 r1, r1, 4;",
]:
    check(START + steps + store(LIMIT), LIMIT + 4)

# One that is taken away counts at its largest.
BACK = "shl.b32 r2, r0, 2; sub.u32 r1, r1, r2;"
check(START + BACK + store(LIMIT + 504))
check(START + BACK + store(LIMIT + 508), LIMIT + 4)
for steps in [
    "sub.u32 r1, r1, r7;",
    "mad.lo.s32 r1, r7, -4, r1;",
    "again: sub.u32 r1, r1, 4; setp.gt.u32 q0, r1, r7; @q0 bra again;",
    "add.u32 r1, r1, 0x1000000;",
]:
    check(START + steps + store(2 * LIMIT))

# Generic addresses, and instructions other than loads and stores.
GENERIC = f"cvta.shared.u64 d1, pool; ld.volatile.u64 d2, [d1+{LIMIT}];"
check(GENERIC, LIMIT + 8)
check(START + f"cp.async.ca.shared.global [r1+{LIMIT}], [d0], 4;", LIMIT + 1)

# What a callee uses counts, and what another kernel uses does not.
CALLEE = f".func far() {{ st.volatile.shared.u32 [pool+{LIMIT}], 1; ret; }}"
check("call far;", LIMIT + 4, [CALLEE])
check("mov.u64 d1, far; t: .callprototype _ (); call d1, t;", None, [CALLEE])
other, plain = report(build("", kernel(store(0, "pool"), name="other")), check=2)
assert (other["fits"], plain["fits"], plain["dynamic_smem"]) == (None, True, 0)

# A stated size is taken as it is.
ptx = build(store(0, "pool"))
for size in 0, 4096:
    [entry] = report(ptx, "--dynamic-smem", size)
    assert (entry["fits"], entry["dynamic_smem"], codes(entry)) == (True, size, [])

assert f"dynamic shared   unknown, and at most {LIMIT} would fit" in run(ptx).stdout
assert "<dt>Dynamic shared<dd>unknown" in run(ptx, "--html", "-").stdout
