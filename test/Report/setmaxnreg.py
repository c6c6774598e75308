"""Each cause of a lost setmaxnreg, provoked with ptxas, and each leftover syscall."""

# REQUIRES: ptxas
# RUN: %python %s

import kernels as k
from kernels import codes, expect, kernel, module, report, split

HELPER = """.global .u32 g;
.func helper() {
.reg .b32 a;
.reg .pred z;
ld.volatile.global.u32 a, [g];
setp.eq.u32 z, a, 0;
%s
st.volatile.global.u32 [g], a;
ret;
}"""


def lose(ptx, code, text, note, *options):
    [entry] = report(ptx, *options, check=1)
    assert entry["fits"] and entry["loses_setmaxnreg"], entry
    expect(entry, code, text, note)
    return entry


[kept] = report(module(HELPER % "", kernel(split("call helper;"))))
assert (kept["registers"], kept["findings"], kept["opt"]) == (168, [], None), kept

plain = module(kernel(split()))
lose(plain, "setmaxnreg-relocatable", "setmaxnreg", "C7504", "-Xptxas", "-c")
lose(plain, "setmaxnreg-debug", "setmaxnreg", "C7505", "-Xptxas", "-g")
ptx = module(".extern .func other();", kernel(split("call other;")))
lose(ptx, "setmaxnreg-relocatable", "call other", "C7504")
ptx = module(HELPER % "", kernel(split("mov.u64 d1, helper;\nst.global.u64 [d0], d1;")))
lose(ptx, "setmaxnreg-relocatable", "d1, helper", "C7504")
ptx = module(
    kernel(split("ld.global.u64 d1, [d0];\nP: .callprototype _ ();\ncall d1, P;"))
)
lose(ptx, "setmaxnreg-call", "call d1", "C7506")
ptx = module(HELPER % "@z call helper;", kernel(split("call helper;")))
lose(ptx, "setmaxnreg-call", "@z call helper", "C7506")
wide = k.load(64) + k.FENCE + k.wgmma(64) + k.COMMIT + k.WAIT + k.store(64)
lose(module(kernel(split(wide, low=24))), "setmaxnreg-too-few", "u32 24", "C7507")
unbounded = module(kernel(split(), bounds=".reqntid 384"))
lose(unbounded, "setmaxnreg-no-bound", "setmaxnreg", "C7508")
# ptxas has the last word.
assert (
    codes(
        report(
            module(kernel(split(), bounds="")),
            "--threads",
            384,
            "-Xptxas",
            "--maxrregcount=168",
        )[0]
    )
    == []
)

# The note names no kernel, and goes to the one that earned it.
good, bad = report(
    module(kernel(split(), name="good"), kernel(split(), "", "bad")), check=1
)
assert not good["loses_setmaxnreg"] and bad["loses_setmaxnreg"], (good, bad)

SHARED = ".shared .align 16 .b8 tile[64];"
local = "mov.u32 r1, tile;\n" + k.COPY
ptx = module(SHARED, kernel(split(local)), target="sm_120a")
entry = lose(ptx, "setmaxnreg-call", "cp.async.bulk", "C7506")
assert "tilefit opt" in expect(entry, "syscall", "cp.async.bulk")["remedy"]
after = entry["opt"]
# So small a kernel would lose blocks to its split, and goes without.
assert (after["syscalls"], after["loses_setmaxnreg"]) == (0, False)
assert after["registers"] < 168
lost = expect(entry, "setmaxnreg-call", "cp.async.bulk", "C7506")
assert "keeps it" not in lost["remedy"]
assert [change["code"] for change in after["changes"]] == ["copy-localized"]
assert "syscall" not in codes(report(ptx, "--arch", "sm_100")[0])

peer = "mapa.shared::cluster.u32 r4, r1, 1;\n" + k.COPY.replace("r1", "r4")
[entry] = report(module(SHARED, kernel(split(local + peer)), target="sm_120a"), check=1)
mended, left = (f for f in entry["findings"] if f["code"] == "syscall")
assert "[r1]" in mended["text"] and "[r4]" in left["text"] and "mapa" in left["message"]
assert entry["opt"]["syscalls"] == 1 and entry["opt"]["loses_setmaxnreg"]

# 384 threads hold 3 x 168 = 504 registers for each thread of a warpgroup.
assert codes(report(module(kernel(split(low=24, high=240))))[0]) == []
assert codes(report(module(kernel(split(low=40, high=256, producers=2))))[0]) == []
# The roles are told apart through any arithmetic, in a register that is reused.
reused = split(low=32, high=240).replace(
    "shr.u32 r2, r0, 7;", "mul.lo.u32 r2, r0, 2;\nbfe.u32 r2, r2, 8, 3;"
)
expect(report(module(kernel(reused)), check=1)[0], "register-split", "u32 240")
[entry] = report(module(kernel(split(low=32, high=240))), check=1)
assert "32 + 240 + 240" in expect(entry, "register-split", "u32 240")["message"]
assert entry["fits"] is False
