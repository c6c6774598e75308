"""Wheels and folders, files that cannot be read, and the overview of many kernels."""

# REQUIRES: ptxas
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import io
import os
import pty
import struct
import subprocess
import zipfile
from pathlib import Path

from files import assemble, command, entries, shell
from kernels import COPY, kernel, load, module, store

DEEP = "_Z4deepI" + "5OuterI" * 20 + "i" + "E" * 21 + "vv"
names = ["k", "k2", "_ZN2ns4gemmILi64EEEvPf", "_ZN2ns4gemmILi128EEEvPf", DEEP]
parts = [kernel("", name=name) for name in names]
parts += [kernel(load(n) + store(n), ".maxnreg 32", f"spills{n}") for n in (40, 50)]
cubin = assemble("many", module(*parts))
one = assemble("one", module(kernel("")))

# The worst comes first, names are short, and like findings are said once.
text = command("many.cubin").stdout
rows = [line.split()[-1] for line in text.split("\n\n")[0].splitlines()]
assert rows[:3] == ["kernel", "spills50", "spills40"] and "ns::gemm<64>" in rows, text
assert "deep<Outer<Outer<Outer<Outer<...>>>>>" in rows, rows
assert text.count("[sass-spill]\n  and likewise in 1 more") == 1, text
assert "ns::gemm<64> on sm_90a: fits" in command("many.cubin", "--details").stdout
assert "spills50" in command("many.cubin", "--html=-").stdout

Path("copies.ptx").write_text(module(kernel(COPY * 9), target="sm_120a"))
text = command("copies.ptx").stdout
assert text.count("[syscall]") == 3 and "likewise at 6 more places" in text, text

for pattern, count in [("k", 1), ("spills", 2), ("ns::gemm", 2), ("gemm<64>", 1)]:
    assert len(entries("many.cubin", "--kernel", pattern)) == count, pattern

# Only a terminal gets progress.
assert command("many.cubin").stderr == ""
reader, writer = pty.openpty()
subprocess.run(
    ["tilefit", "report", "one.ptx"],
    stdout=subprocess.DEVNULL,
    stderr=writer,
    check=True,
)
assert b"0 of 1 kernels" in os.read(reader, 4096)


def pack(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return data.getvalue()


def write(name, data):
    Path(name).write_bytes(data)
    return name


shell(
    "cp one.cubin a-rather-long-name.cubin && llvm-ar rc one.a a-*.cubin && llvm-ar rcT thin.a one.cubin"
)
members = {
    "p/a.cubin": one,
    "p/b.ptx": Path("one.ptx").read_text(),
    "p/c.a": Path("one.a").read_bytes(),
    "p/__init__.py": "pass",
}
inside = [
    "w.whl(p/a.cubin)",
    "w.whl(p/b.ptx)",
    "w.whl(p/c.a)(a-rather-long-name.cubin)",
]
for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
    assert [
        k["input"] for k in entries(write("w.whl", pack(members, method)))
    ] == inside
bzip2 = pack(members, zipfile.ZIP_BZIP2)
zipfile.ZIP64_LIMIT = 100
assert [k["input"] for k in entries(write("w.whl", pack(members)))] == inside

# No member is written under its own name.
os.mkdir("out")
escapes = {"../out/a.cubin": one, f"{os.getcwd()}/out/b.cubin": one}
assert len(entries(write("e.whl", pack(escapes)))) == 2 and not os.listdir("out")

nested = pack({"k.cubin": one})
for _ in range(3):
    nested = pack({"inner.zip": nested})
assert len(entries(write("four.whl", nested))) == 1


def declare(size):
    """A wheel whose one member claims this size."""
    data = pack({"k.cubin": one})
    at = data.rindex(struct.pack("<Q", len(one)))
    return data[:at] + struct.pack("<Q", size) + data[at + 8 :]


fat = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 64) + struct.pack(
    "<IIQ40xQ", 2, 64, 0, 1 << 40
)
for name, data, message in [
    ("five.whl", pack({"inner.zip": nested}), "nested more than 4 deep"),
    ("huge.whl", declare(17 << 30), "more than 16 GiB"),
    ("liar.whl", declare(100), "size or checksum"),
    ("cut.whl", pack(members)[:-30], "damaged"),
    ("bz2.whl", bzip2, "another method"),
    ("huge.fatbin", fat, "more than 16 GiB"),
    ("cut.fatbin", fat[:-8], "damaged"),
    ("cut.cubin", cubin[:2000], "cannot read it"),
    ("empty.cubin", b"", "no cubin"),
    ("cut.a", Path("one.a").read_bytes()[:-100], "cannot read it"),
    ("thin.a", Path("thin.a").read_bytes(), "thin archive"),
    ("bad.ptx", b"not code", "bad.ptx:1:1: error"),
]:
    result = command(write(name, data), status=1)
    assert result.stderr.startswith(name) and message in result.stderr, result
    assert not result.stdout

# In a folder, a bad file stops no other, and links lead nowhere twice.
os.makedirs("tree/sub")
write("tree/a.cubin", cubin[:2000])
write("tree/notes.txt", b"not code")
write("tree/sub/b.cubin", one)
os.symlink("b.cubin", "tree/sub/link.cubin")
os.symlink("..", "tree/sub/up")
os.mkfifo("tree/pipe.ptx")
assert [k["input"] for k in entries("tree", "absent", status=1)] == ["tree/sub/b.cubin"]
errors = command("tree", "absent", status=1).stderr.splitlines()
assert [line.split(":")[0] for line in errors] == ["tree/a.cubin", "absent"], errors
assert command("out").stdout == "out: no kernel\n"
