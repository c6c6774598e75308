"""Each spill gets its place, its values, its cause and a remedy that was tried."""

# REQUIRES: ptxas, nvdisasm
# RUN: %python %s %t

import sys
from pathlib import Path

from kernels import (
    OWN_ADDRESS,
    carry,
    codes,
    kernel,
    load,
    loop,
    module,
    report,
    run,
    store,
)


def spill(ptx: str, code: str, *options: str, check: int = 0) -> dict:
    [entry] = report(ptx, *options, check=check)
    [found] = [f for f in entry["findings"] if f["code"].startswith("spill-")]
    assert found["code"] == code, found
    found["spills"] = {t["change"]: t["spill_bytes"] for t in found.get("tried", [])}
    return found


def spill_bytes(ptx: str) -> int:
    return report(ptx)[0]["spill_bytes"]


# The figure of a remedy is that of the kernel that follows it.
tight = module(kernel(carry(70), ".maxntid 256 .minnctapersm 4"))
found = spill(tight, "spill-bounds")
assert found["spills"]["with 3 blocks"] == 0 and "3 blocks: no spill" in found["remedy"]
assert spill_bytes(tight.replace("persm 4", "persm 3")) == 0
place = found["spill"]
assert (place["in_loop"], place["role"], place["budget"]) == (True, None, 64), place
assert found["values"][0]["what"] == "accumulators", found
assert found["values"][0]["registers"] == 70 <= place["live"]
assert "smaller tile" not in found["remedy"]
heading = f"peak of {place['live']} at PTX line {found['line']}, with a budget of 64"
assert heading in run(tight, "--html", "-").stdout

# A remedy that ptxas could not try is not advised.
crashing = Path(sys.argv[1])
crashing.write_text("""#!/bin/sh
case "$*" in *--entry*) kill -KILL $$;; esac
exec ptxas "$@"
""")
crashing.chmod(0o755)
[entry] = report(tight, "--ptxas", crashing)
assert codes(entry) == ["spill-unexplained", "not-measured"], entry
assert "(not tried)" in entry["findings"][0]["remedy"]

# A loop in the kernel is not a spill in a loop.
straight = (
    OWN_ADDRESS + load(44) + store(44) + loop("st.volatile.global.u32 [d0], r4;\n" * 8)
)
found = spill(module(kernel(straight, ".maxntid 128 .maxnreg 40")), "spill-bounds")
assert found["spill"]["in_loop"] is False and "raise the cap" in found["remedy"]


def roles(low: int, high: int, producer: str, consumer: str, bounds: str) -> str:
    body = f"""setp.lt.u32 q0, r0, 128;
@q0 bra produce;
setmaxnreg.inc.sync.aligned.u32 {high};
{consumer}ret;
produce:
setmaxnreg.dec.sync.aligned.u32 {low};
{producer}"""
    return module(kernel(body, ".reqntid 384 " + bounds))


# The role that spills is the small one, although the other has more live.
ptx = roles(24, 240, carry(30, "small"), carry(180), ".minnctapersm 1")
found = spill(ptx, "spill-split")
assert (found["spill"]["role"], found["spill"]["budget"]) == ("setmaxnreg.dec 24", 24)
assert found["values"][0]["registers"] == 30, found
change = found["tried"][0]["change"]
low, high = map(int, change.removeprefix("with ").split("/"))
assert low > 24 and low + 2 * high <= 504 and found["spills"][change] == 0, found
# It is the cause even if the other has none to spare.
ptx = roles(24, 240, carry(30, "small"), carry(232), ".minnctapersm 1")
assert spill(ptx, "spill-split")["spill"]["role"] == "setmaxnreg.dec 24"

# ptxas has the last word on what the other role needs: it makes these sums late.
sums = ".reg .b32 s<60>;\n" + "".join(
    f"add.u32 s{i}, r0, {i + 1};\n" for i in range(60)
)
sums += loop(
    "".join(f"st.volatile.shared.u32 [r0], s{i};\n" for i in range(60)), "small"
)
found = spill(roles(56, 224, sums, carry(230), ".minnctapersm 1"), "spill-split")
assert "(with 24/240: no spill" in found["remedy"], found

found = spill(roles(40, 232, "", carry(180), ""), "spill-setmaxnreg", check=1)
assert found["spills"]["with 40/232 and both launch bounds"] == 0, found

# Values are grouped by the line that makes them, in the user's own file.
FILES = """.file 1 "/src/mine.cu"
.file 2 "/opt/cuda/targets/x86_64-linux/include/cuda_bf16.hpp"
.section .debug_str { name: .b8 102, 0 }"""
INLINED = """.loc 1 12 3
.loc 2 600 5, function_name name, inlined_at 1 12 3
.loc 2 300 1, function_name name, inlined_at 2 600 5
"""
row = ".reg .b16 h<48>;\n.reg .b32 w<24>;\n.loc 1 5 1\nmov.f32 f99, 0.0;\n"
for i in range(24):
    row += f".loc 1 11 1\nld.global.b32 w{i}, [d1+{2048 * i}];\n"
    row += f"{INLINED}mov.b32 {{h{2 * i}, h{2 * i + 1}}}, w{i};\n"
    for j in 2 * i, 2 * i + 1:
        row += f"{INLINED}cvt.f32.f16 f{j}, h{j};\n"
        row += f".loc 1 13 1\nfma.rn.f32 f99, f{j}, f{j}, f99;\n"
row += ".loc 1 20 1\nbar.sync 0;\n"
row += "".join(
    f"fma.rn.f32 f{100 + j}, f{j}, f99, f99;\nst.global.f32 [d1+{2048 * j}], f{100 + j};\n"
    for j in range(48)
)
row = "mad.wide.u32 d1, r0, 4, d0;\n" + row
found = spill(module(kernel(row, ".reqntid 128 .maxnreg 48"), FILES), "spill-widened")
group = found["values"][0]
assert (group["what"], group["registers"]) == ("values widened to f32", 48), group
assert (group["source"]["file"], group["source"]["line"]) == ("/src/mine.cu", 12)
assert min(found["spills"].values()) == 0, found

# With room for them, they still cost a block.
[entry] = report(module(kernel(row, ".reqntid 640 .minnctapersm 1"), FILES))
[found] = entry["findings"]
assert found["code"] == "occupancy-step" and "widened" in found["message"], found
assert [t["spill_bytes"] > 0 for t in found["tried"]] == [True, False], found

hoisted = ".reg .b32 o<48>, t<48>, u<48>, v<48>;\nmov.f32 f0, 0.0;\n"
for i in range(48):
    hoisted += f"mul.lo.u32 t{i}, r0, {2 * i + 3};\nshr.u32 u{i}, t{i}, 3;\n"
    hoisted += f"xor.b32 v{i}, u{i}, t{i};\nmul.hi.u32 o{i}, v{i}, 8191;\n"
uses = "".join(
    f"ld.volatile.shared.f32 f1, [o{i}];\nadd.f32 f0, f0, f1;\n" for i in range(48)
)
for body, what in [
    (loop(uses), "addresses and offsets"),
    (
        loop(
            "ld.volatile.global.u32 r5, [d0];\nsetp.eq.u32 q0, r5, 0;\n@q0 bra other;\n"
            + uses
            + "bra joined;\nother:\n"
            + carry(20, "inner").replace("r4", "r6")
            + "joined:\n"
        ),
        "values that only another branch of the loop uses",
    ),
]:
    ptx = module(kernel(hoisted + body + store(1), ".reqntid 128 .maxnreg 40"))
    found = spill(ptx, "spill-hoisted")
    assert f"chiefly {what}" in found["message"], found

# ptxas takes more than it needs, and the cap shows that.
eager = OWN_ADDRESS + load(96).replace("volatile.global", "global.nc")
eager += "".join(f"fma.rn.f32 f0, f0, f{i}, f{i};\n" for i in range(1, 96)) + store(1)
[entry] = report(module(kernel(eager, ".maxntid 512 .minnctapersm 1")))
assert "at 64 registers: 2 blocks" in entry["findings"][0]["remedy"], entry
[entry] = report(module(kernel(eager, ".maxntid 512 .minnctapersm 2")))
assert (entry["blocks_per_sm"], entry["spill_bytes"]) == (2, 0), entry
# There is no advice where the cap would spill.
assert codes(report(module(kernel(carry(70), ".maxntid 512 .minnctapersm 1")))[0]) == []
