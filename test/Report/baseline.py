"""What --baseline shows, and what fails its check."""

# REQUIRES: ptxas
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import json
from pathlib import Path

from files import assemble, command
from kernels import COMMIT, FENCE, WAIT, kernel, load, module, split, store, wgmma

CHAIN = load(8) + FENCE + wgmma() + wgmma(first=4) + COMMIT + WAIT + store(8)
INDIRECT = "ld.global.u64 d1, [d0]; t: .callprototype _ (); call d1, (), t;"
ARRAY = """.local .align 4 .b8 a[64]; cvt.u64.u32 d1, r0; mov.u64 d2, a; add.u64 d2, d2, d1;
st.local.u32 [d2], r0; ld.local.u32 r1, [a+8]; st.global.u32 [d0], r1;"""
SHARED = ".shared .align 4 .b8 s[40000]; st.volatile.shared.u32 [s], r0;"
TIGHT = ".reqntid 128 .maxnreg 32"
GOOD = module(
    kernel(load(8) + store(8), TIGHT, "spills"),
    kernel("", TIGHT, "stack"),
    kernel("", TIGHT, "blocks"),
    kernel(split(), name="split"),
    kernel(CHAIN, name="wgmma"),
)
BAD = module(
    kernel(load(40) + store(40), TIGHT, "spills"),
    kernel(ARRAY, TIGHT, "stack"),
    kernel(SHARED, TIGHT, "blocks"),
    kernel(split(), ".reqntid 384", "split"),
    kernel(CHAIN + INDIRECT, name="wgmma"),
)
LOSSES = {
    "spills": "spill bytes 0 -> ",
    "stack": "stack bytes 0 -> 64",
    "blocks": "blocks per SM 16 -> 5",
    "split": "setmaxnreg is lost",
    "wgmma": "wgmma is serialized",
}
assemble("good", GOOD)
assemble("bad", BAD)


def save(*paths):
    Path("base.json").write_text(command("--json", "--dynamic-smem=0", *paths).stdout)


def compare(*args, status, baseline="base.json"):
    flags = ["--json", "--dynamic-smem=0", "--check", f"--baseline={baseline}"]
    return json.loads(command(*flags, *args, status=status).stdout)["baseline"]


def has(changes, change, name, message=""):
    return any(
        (c["change"], c["name"]) == (change, name) and c["message"].startswith(message)
        for c in changes
    )


for kind in "ptx", "cubin":
    save(f"good.{kind}")
    assert compare(f"good.{kind}", status=0) == []
    changes = compare(f"bad.{kind}", status=1)
    assert all(has(changes, "worse", *loss) for loss in LOSSES.items()), changes
for name in LOSSES:
    changes = compare("bad.cubin", "--kernel", name, status=1)
    assert {c["name"] for c in changes} == {name}, changes
text = command("bad.cubin", "--baseline=base.json").stdout
assert "  worse: stack on sm_90a: stack bytes 0 -> 64 (bad.cubin)\n" in text, text

# A loss that the baseline has already is no failure, nor is a gain.
save("bad.ptx")
assert compare("bad.ptx", status=0) == []
assert has(compare("good.ptx", "--kernel=spills", status=0), "better", "spills")

# Namesakes are told apart by their files, or else paired in order of loss.
save("good.cubin", "bad.cubin")
assemble("copy", BAD)
assert compare("bad.cubin", "good.cubin", status=0) == []
assert compare("copy.cubin", "good.cubin", status=0) == []
assemble("good", BAD)
assert has(compare("bad.cubin", "good.cubin", status=1), "worse", "spills")

# A gate that compares nothing does not pass.
assemble("other", module(kernel("")))
changes = compare("other.cubin", status=2)
assert has(changes, "new", "k") and has(changes, "gone", "split")
Path("future.ptx").write_text(module(kernel("", TIGHT, "stack"), version="99.0"))
assert has(compare("future.ptx", status=2), "unknown", "stack")

# This is GOOD in the first form of schema 1, which had no stack and no input.
first = Path(__file__).with_name("Inputs") / "first-report.json"
changes = compare("bad.ptx", status=1, baseline=first)
for name, message in LOSSES.items():
    assert has(changes, "worse", name, message) == (name != "stack"), changes

for contents, message in [
    ("", "no report in JSON"),
    ("[" * 100000, "nested too deeply"),
    ('{"schema": 2, "kernels": []}', "schema is 2"),
    ('{"schema": 1, "kernels": [{"name": 1}]}', "kernels[0].name"),
]:
    Path("base.json").write_text(contents)
    assert message in command("bad.cubin", "--baseline=base.json", status=1).stderr
