"""A file asked about other GPUs, and the table of instructions against ptxas."""

# REQUIRES: ptxas
# RUN: %python %s

import os
import re
import subprocess

from kernels import FENCE, codes, expect, kernel, module, report, run

# One kernel's instruction does not cost the other its figures.
ptx = module(kernel(FENCE, name="hopper"), kernel("", name="plain"), version="8.0")
own, new, old, *plain = report(
    ptx, "--arch", "sm_90", "--arch", "sm_120,sm_80", check=1
)
assert (own["arch"], own["assembled_for"], codes(own)) == ("sm_90", "sm_90a", [])
for entry in new, old:
    expect(entry, "instruction-missing", "wgmma.fence")
    assert (entry["fits"], entry["registers"]) == (False, None)
assert [entry["assembled_for"] for entry in plain] == ["sm_90a", "sm_120a", "sm_80"]
assert [codes(entry) for entry in plain] == [[], ["retargeted"], ["retargeted"]]
assert all(entry["fits"] and entry["registers"] for entry in plain)
assert len(report(ptx, "--arch", "sm_120", "--kernel", "plain")) == 1

family = report(module(kernel(""), target="sm_100f"), "--arch", "sm_103,sm_120")
assert [codes(entry) for entry in family] == [[], ["retargeted"]]

# ptxas finds what the table does not hold.
[entry] = report(
    module(kernel("mov.u32 r1, %clusterid.x;")), "--arch", "sm_86", check=1
)
expect(entry, "instruction-missing", "%clusterid")

[entry] = report(module(kernel("")), "--arch", "sm_999", check=2)
assert entry["verdict"] == "unknown" and "arch-unknown" in codes(entry)
assert [entry[key] for key in ("fits", "smem_limit", "blocks_per_sm")] == [None] * 3
assert run(module(kernel("")), "--arch", "sm_999").returncode == 0

bad = run(module(kernel("add.u32 r1, r0;")))
assert bad.returncode == 1 and not bad.stdout
assert bad.stderr.startswith("<stdin>:12: error: ptxas rejects the input"), bad.stderr

# The layout does not decide which kernel, or which line, gets the blame.
ptx = module(
    kernel("mov.u32 r1, 1;", name="plain"),
    kernel("mov.u32 r1, %clusterid.x;"),
    kernel("mov.u32 r1, 2;", name="last"),
)
for layout in [
    ptx.replace(";\n", ";"),
    ptx.replace("\n", " /*# 1 #*/ ").replace(".address", "\n.address"),
    ptx.replace(";\n", ';\n#line 3 "a.cu"\n'),
    ptx.replace("}\n", '}\n# 1 "a.cu"\n'),
]:
    entries = report(layout, "--arch", "sm_86", check=1)
    assert [entry["fits"] for entry in entries] == [True, False, True]
    found = expect(entries[1], "instruction-missing", "%clusterid")
    assert found["text"][found["column"] - 1 :].startswith("mov.u32 r1, %clusterid")
    line = found["line"]
    bad = run(layout.replace("%clusterid.x", "r0, r0"))
    assert bad.stderr.startswith(f"<stdin>:{line}: error: ptxas rejects"), bad.stderr

bad = run(ptx.replace(".version ", ".version\n"))
assert "start of file '<input>'" in bad.stderr, bad.stderr

FOUR = "{f0, f1, f2, f3}"
MMA = f"{FOUR}, {{r0, r1, r2, r3}}, {{r4, r5}}, {FOUR}"
TENSOR_COPY = "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes"
INSTRUCTIONS = [
    "wgmma.fence.sync.aligned",
    "tcgen05.wait::ld.sync.aligned",
    "setmaxnreg.dec.sync.aligned.u32 40",
    "tensormap.replace.tile.global_address.global.b1024.b64 [d0], d0",
    "st.bulk.weak.shared::cta [r0], d0, 0",
    "cp.async.bulk.commit_group",
    "cp.async.commit_group",
    "barrier.cluster.arrive",
    "elect.sync r1|q0, -1",
    "fence.mbarrier_init.release.cluster",
    "fence.proxy.async",
    "getctarank.shared::cluster.u32 r1, r0",
    "griddepcontrol.wait",
    "mapa.shared::cluster.u32 r1, r0, 1",
    "mbarrier.init.shared.b64 [r0], 1",
    "mbarrier.arrive.expect_tx.shared.b64 _, [r0], 16",
    "mbarrier.try_wait.parity.shared.b64 q0, [r0], 0",
    "multimem.st.global.b32 [d0], r0",
    "redux.sync.add.u32 r1, r0, -1",
    "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [r0], r0, [r0]",
    "stmatrix.sync.aligned.m8n8.x1.shared.b16 [r0], {r1}",
    f"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {MMA}",
    f"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {MMA}",
    f"mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32 {MMA}",
    f"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {MMA}",
    *(
        f"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.{narrow}.e4m3.f32 {MMA}"
        for narrow in ("e2m1", "e2m3", "e3m2")
    ),
    "tcgen05.ld.red.sync.aligned.32x32b.x2.max.u32 {r1, r2}, r3, [r0]",
    "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {r1, r2}, [r0]",
    "ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b4x16_p64 {r1}, [r0]",
    "stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [r0], {r1}",
    "mbarrier.complete_tx.relaxed.cta.shared.b64 [r0], 16",
    f"{TENSOR_COPY}.cta_group::2 [r0], [d0, {{r0, r0}}], [r0]",
    f"{TENSOR_COPY}.tile::gather4 [r0], [d0, {{r0, r0, r0, r0, r0}}], [r0]",
    (
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
        ".sync.aligned [d0], [r0], 128"
    ),
]
kernels = [kernel(text + ";", name=f"k{i}") for i, text in enumerate(INSTRUCTIONS)]
for target in [
    "75",
    "80",
    "86",
    "89",
    "90",
    "90a",
    "100",
    "100f",
    "103a",
    "120",
    "120f",
    "121a",
]:
    ptx = module(*kernels, target=f"sm_{target}")
    command = [
        "ptxas",
        f"-arch=sm_{target}",
        "-o",
        os.devnull,
        "--input-as-string",
        ptx,
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    rejected = {int(line) for line in re.findall(r"line (\d+); error", log)}
    findings = [
        f
        for entry in report(ptx, "--arch", f"sm_{target}", check=1)
        for f in entry["findings"]
    ]
    ours = {f["line"] for f in findings if f" sm_{target} lacks" in " " + f["message"]}
    assert rejected and ours == rejected, (target, ours ^ rejected, log)
