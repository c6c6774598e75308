"""Shared memory and threads, on both sides of each boundary."""

# REQUIRES: ptxas
# RUN: %python %s

import json

from kernels import codes, expect, kernel, load, module, report, run, store


def shared(static, align=16, target="sm_75", bounds=""):
    declarations = f".extern .shared .align {align} .b8 dynamic[];\n"
    body = "st.volatile.shared.u32 [dynamic], r0;\n"
    if static:
        declarations += f".shared .align 8 .b8 fixed[{static}];"
        body += "st.volatile.shared.u32 [fixed], r0;"
    return module(declarations, kernel(body, bounds), target=target)


def launch(ptx, arch, dynamic, fits):
    options = ["--arch", arch, "--threads", 128, "--dynamic-smem", dynamic]
    entries = report(ptx, *options, check=int(not fits))
    for entry in entries:
        assert entry["fits"] is fits and (entry["blocks_per_sm"] > 0) is fits, entry
        assert entry["dynamic_smem"] == dynamic
    return entries


launch(shared(0), "sm_100", 131232, True)
[entry] = launch(shared(0), "sm_120", 131232, False)
assert "29856 more" in expect(entry, "smem-exceeded", ".entry")["message"]

for limit, names in {
    65536: "sm_75",
    166912: "sm_80,sm_87",
    101376: "sm_86,sm_88,sm_89,sm_120,sm_121",
    232448: "sm_90,sm_100,sm_103",
}.items():
    for entry in launch(shared(1024), names, limit - 1024, True):
        assert (entry["smem_limit"], entry["max_dynamic_smem"]) == (
            limit,
            limit - 1024,
        ), entry
    launch(shared(1024), names, limit - 1023, False)

# Neither size reaches 48 KiB, but together they need the opt-in.
assert codes(launch(shared(32768), "sm_86", 16384, True)[0]) == []
assert codes(launch(shared(32768), "sm_86", 16385, True)[0]) == ["smem-opt-in"]

# The static size is ptxas's layout, not the sum of the declarations.
assert launch(shared(8), "sm_120", 0, True)[0]["static_smem"] == 16
assert launch(shared(8, align=1024), "sm_120", 100352, True)[0]["static_smem"] == 1024
launch(shared(8, align=1024), "sm_120", 100353, False)

# The static cap depends on the suffix.
launch(shared(49152), "sm_120", 0, True)
assert codes(launch(shared(49168), "sm_120", 0, False)[0]) == ["smem-static-cap"]
launch(shared(49168), "sm_120a", 0, True)

# The reserved kilobyte counts towards occupancy: 2 x (50176 + 1024) = 102400.
assert launch(shared(0), "sm_86", 50176, True)[0]["blocks_per_sm"] == 2
[entry] = launch(shared(0), "sm_86", 50177, True)
assert (entry["blocks_per_sm"], entry["limited_by"]) == (1, ["shared memory"])

# sm_107 has more in its oversized mode. An older ptxas does not know it.
[entry] = json.loads(run(shared(0), "--json", "--arch=sm_107").stdout)["kernels"]
assert entry["smem_limit"] == 334848 and "arch-unknown" not in codes(entry)
assert codes(launch(shared(0), "sm_107", 334849, False)[0])[0] == "smem-exceeded"

barriers = module(kernel("bar.sync 3;", ".reqntid 128"))
entries = report(barriers, "--arch", "sm_100,sm_103")
assert [entry["blocks_per_sm"] for entry in entries] == [16, 8]

PLAIN = module(kernel("", ""), target="sm_75")
[entry] = report(PLAIN)
assert (entry["fits"], entry["blocks_per_sm"], codes(entry)) == (
    True,
    None,
    ["threads-unknown"],
)
assert report(PLAIN, "--threads", 1024)[0]["blocks_per_sm"] == 1
assert codes(report(PLAIN, "--threads", 1025, check=1)[0]) == ["block-size"]
assert report(module(kernel("", ".reqntid 64, 2")))[0]["threads"] == 128
report(module(kernel("", ".reqntid 128")), "--threads", 64, check=1)
report(module(kernel("", ".maxntid 128")), "--threads", 64)
report(module(kernel("", ".maxntid 128")), "--threads", 129, check=1)

hungry = load(100) + store(100)
[entry] = report(module(kernel(hungry, "")), "--threads", 1024, check=1)
assert (codes(entry), entry["limited_by"]) == (["registers-exceeded"], ["registers"])
[entry] = report(module(kernel(hungry, ".maxntid 128 .maxnreg 32")))
assert entry["spill_bytes"] > 0
expect(entry, "spill-unexplained", "f99, [d0")
