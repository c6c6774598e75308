"""Builds small kernels and reports on them."""

import json
import subprocess

BOUNDS = ".maxntid 384 .minnctapersm 1"
FENCE = "wgmma.fence.sync.aligned;\n"
COMMIT = "wgmma.commit_group.sync.aligned;\n"
WAIT = "wgmma.wait_group.sync.aligned 0;\n"
# Values from one address would be kept once for the warp.
OWN_ADDRESS = "mad.wide.u32 d0, r0, 1024, d0;\n"
COPY = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [r1], [d0], 16, [r1];\n"


def kernel(body, bounds=BOUNDS, name="k"):
    return f""".visible .entry {name}(.param .u64 p) {bounds}
{{
.reg .b32 r<8>;
.reg .b64 d<4>;
.reg .f32 f<256>;
.reg .pred q<2>;
ld.param.u64 d0, [p];
mov.u32 r0, %tid.x;
{body}
ret;
}}
"""


def module(*parts, target="sm_90a", version="8.8"):
    return f".version {version}\n.target {target}\n.address_size 64\n" + "\n".join(
        parts
    )


def split(producer="", low=40, high=232, producers=1):
    """The first warpgroups give up registers, and the rest take them."""
    return f"""shr.u32 r2, r0, 7;
shfl.sync.idx.b32 r3, r2, 0, 31, -1;
setp.lt.u32 q0, r3, {producers};
@q0 bra produce;
setmaxnreg.inc.sync.aligned.u32 {high};
st.global.u32 [d0], r0;
ret;
produce:
setmaxnreg.dec.sync.aligned.u32 {low};
{producer}"""


def load(count):
    return "".join(
        f"ld.volatile.global.f32 f{i}, [d0+{4 * i}];\n" for i in range(count)
    )


def store(count):
    return "".join(
        f"st.volatile.global.f32 [d0+{4 * i}], f{i};\n" for i in range(count)
    )


def loop(body: str, label: str = "again") -> str:
    return f"""ld.volatile.global.u32 r4, [d0];
{label}:
.pragma "nounroll";
{body}sub.u32 r4, r4, 1;
setp.ne.u32 q1, r4, 0;
@q1 bra {label};
"""


def carry(count: int, label: str = "again") -> str:
    """A loop with so many accumulators."""
    body = "ld.volatile.global.f32 f255, [d0];\n"
    body += "".join(f"fma.rn.f32 f{i}, f{i}, f255, f255;\n" for i in range(count))
    return OWN_ADDRESS + load(count) + loop(body, label) + store(count)


def wgmma(count=4, first=0):
    tile = ", ".join(f"f{first + i}" for i in range(count))
    shape = f"m64n{2 * count}k16"
    return f"wgmma.mma_async.sync.aligned.{shape}.f32.f16.f16 {{{tile}}}, d0, d0, 1, 1, 1, 0, 0;\n"


def run(ptx, *options):
    command = ["tilefit", "report", "-", *map(str, options)]
    return subprocess.run(
        command, input=ptx, capture_output=True, text=True, check=False
    )


def report(ptx, *options, check=0):
    """The kernels of the JSON report. `check` is the status that --check must give."""
    result = run(ptx, "--json", "--check", *options)
    assert result.returncode == check, (result.returncode, result.stdout, result.stderr)
    document = json.loads(result.stdout)
    assert document["schema"] == 1
    for entry in document["kernels"]:
        for finding in entry["findings"]:
            assert finding["line"] and finding["remedy"], finding
            finding["text"] = ptx.splitlines()[finding["line"] - 1]
    return document["kernels"]


def codes(entry):
    return [finding["code"] for finding in entry["findings"]]


def expect(entry, code, text, note=None):
    """The one finding with this code, which must be at a line that holds `text`."""
    found = [f for f in entry["findings"] if f["code"] == code]
    assert len(found) == 1, entry["findings"]
    assert text in found[0]["text"] and found[0]["ptxas_note"] == note, found
    return found[0]
