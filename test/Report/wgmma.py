"""Each cause of serialized wgmma, provoked with ptxas."""

# REQUIRES: ptxas
# RUN: %python %s

from kernels import (
    COMMIT,
    FENCE,
    WAIT,
    codes,
    expect,
    kernel,
    load,
    module,
    report,
    store,
    wgmma,
)

PIPELINE = load(4) + FENCE + wgmma() + wgmma() + COMMIT + WAIT + store(4)
PRINTF = ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);"
PRINT = """{
.param .b64 a;
.param .b32 c;
st.param.b64 [a], d0;
call (c), vprintf, (a, a);
}"""


def serialize(ptx, text, note):
    expect(report(ptx)[0], "wgmma-serialized", text, note)


assert codes(report(module(kernel(PIPELINE)))[0]) == []
serialize(
    module(".extern .func other();", kernel(PIPELINE + "call other;")), "call", "C7509"
)
serialize(module(PRINTF, kernel(PIPELINE + PRINT)), "call (c)", "C7510")
tight = load(128) + FENCE + wgmma(64) + wgmma(64, 64) + COMMIT + WAIT + store(128)
serialize(module(kernel(tight, ".maxnreg 104")), "wgmma.mma_async", "C7511")
write = (
    load(4) + FENCE + wgmma() + COMMIT + "mov.f32 f0, 0f3F800000;\n" + WAIT + store(4)
)
serialize(module(kernel(write)), "mov.f32 f0", "C7515")

# A wgmma is checked against the count at entry, whatever setmaxnreg gives later.
wide = "setmaxnreg.inc.sync.aligned.u32 136;\n"
wide += load(128) + FENCE + wgmma(128) + COMMIT + WAIT + store(128)
[entry] = report(module(kernel(wide, ".maxntid 512 .minnctapersm 1")), check=1)
found = expect(entry, "too-few-registers", "wgmma.mma_async", "C7602")
assert "the 128 that a thread has at entry, where setmaxnreg" in found["message"]
assert found["tried"][0]["change"] == "with two wgmmas of half the width", found
