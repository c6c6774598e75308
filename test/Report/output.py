"""The text and the page, and what happens with bad options or no usable ptxas."""

# REQUIRES: ptxas
# RUN: %python %s

from html.parser import HTMLParser
from pathlib import Path

from kernels import codes, expect, kernel, module, report, run, split

NAME = "<script>alert(1)</script>&.cu"
drain = ".loc 1 7 3\n"
for first in 0, 128:
    tile = ", ".join(f"f{first + i}" for i in range(128))
    drain += f"tcgen05.ld.sync.aligned.32x32b.x128.b32 {{{tile}}}, [r0+{first}];\n"
drain += "tcgen05.wait::ld.sync.aligned;\n"
for i in range(128):
    drain += f"cvt.rn.bf16x2.f32 r1, f{2 * i + 1}, f{2 * i};\nst.global.b32 [d0+{4 * i}], r1;\n"
ptx = module(
    kernel(drain, ".reqntid 128 .maxnreg 168"), f'.file 1 "{NAME}"', target="sm_100a"
)

[entry] = report(ptx)
assert entry["spill_bytes"] > 0 and entry["opt"]["spill_bytes"] == 0, entry
assert expect(entry, "spill-drain", "tcgen05.ld")["source"] == dict(
    file=NAME, line=7, column=3
)

text = run(ptx).stdout
assert text.startswith("k on sm_100a: fits\n"), text
assert f"{entry['spill_bytes']} bytes (after tilefit opt: none)" in text, text


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text, self.plots = set(), "", []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        assert "src" not in attributes and attributes.get("href", "#").startswith("#")
        if tag == "svg":
            self.plots.append(set())
        elif tag == "path":
            self.plots[-1].add(attributes.get("class"))

    def handle_data(self, data):
        self.text += data


page = Page(run(ptx, "--html", "-").stdout)
assert "script" not in page.tags and NAME in page.text
before, after = page.plots
assert (
    {"live", "budget", "over"} <= before
    and {"live", "budget"} <= after
    and "over" not in after
)

# The plot's budget follows --maxrregcount, unless the kernel states its own.
limit = ["--html", "-", "-Xptxas", "--maxrregcount=200"]
assert "a budget of 168" in run(ptx, *limit).stdout
assert "a budget of 200" in run(ptx.replace(".maxnreg 168", ""), *limit).stdout

# A ptxas that is too old for the file leaves the findings that need none.
future = module(kernel(split(), ".reqntid 384"), version="99.0")
[entry] = report(future, check=1)
assert (
    codes(entry) == ["setmaxnreg-no-bound", "not-measured"]
    and entry["registers"] is None
)
assert report(module(kernel(""), version="99.0"), check=2)[0]["fits"] is None
assert report(future, "--dynamic-smem", 232449, check=1)[0]["fits"] is False

# A failed register allocation is a finding of the kernel that causes it.
short = Path(__file__).with_name("Inputs") / "short-ptxas"
two = module(kernel("", name="narrow"), kernel("pmevent 1;", name="wide"))
narrow, wide = report(two, "--ptxas", short, check=1)
assert narrow["fits"] and wide["fits"] is False, (narrow, wide)
expect(wide, "too-few-registers", ".entry wide", "C7600")

# ptxas takes some features only in relocatable code.
unified = ".func .attribute(.unified(1, 2)) f() { ret; }"
assert report(module(unified, kernel("")))[0]["registers"]

# The text counts the changes that say the same.
loads = "ldmatrix.sync.aligned.m8n8.x1.b16 {r1}, [d1];\n" * 3
text = run(module(kernel(f".shared .b8 s[16]; cvta.shared.u64 d1, s;\n{loads}"))).stdout
assert text.count("[access-shared]") == 1 and "(3 sites)" in text, text

assert report(module()) == []
for options, message in [
    (["--arch", "hopper"], "'hopper' is no name of an architecture"),
    (["--threads", "0"], "at least 1"),
    (["--dynamic-smem", "-1"], "invalid"),
    (["--kernel", "absent"], "no kernel named 'absent'"),
    (["--ptxas", "absent-ptxas"], "no such program"),
    (["--json", "--html", "-"], "standard output"),
]:
    result = run(module(kernel("")), *options)
    assert result.returncode == 1 and message in result.stderr and not result.stdout, (
        result
    )
