# The manual lists every finding code, option and environment variable, and no code that is gone.
# RUN: %python %s %{src}
import re
import subprocess
import sys
from pathlib import Path

root = Path(sys.argv[1])
sources = "".join(
    path.read_text()
    for suffix in ["cpp", "h"]
    for path in root.glob(f"lib/**/*.{suffix}")
)

rows = re.findall(
    r"^\| `([a-z-]+)` \|(.*)\|$", (root / "docs/findings.md").read_text(), re.M
)
rows = [
    (code, rest)
    for code, rest in rows
    if code not in {"rewritten", "refused", "warning", "note"}
]
listed = {code for code, _ in rows}
for code, rest in rows:
    cells = rest.split("|")
    assert cells[-2].strip() and cells[-1].strip(), (
        f"{code} needs a meaning and a remedy"
    )

# A code follows a finding's kind, stands in a statement that makes a finding, or begins as
# several others do.
HYPHENATED = r'"([a-z0-9]+(?:-[a-z0-9]+)+)"'
emitted = set(re.findall(r'(?:Finding::Kind|Loss)::\w+,\s*"([a-z0-9-]+)"', sources))
for statement in sources.split(";\n"):
    if re.search(r"Finding::Kind::|Loss::|\brefuse\(|\.Code = ", statement):
        emitted.update(re.findall(HYPHENATED, statement))
FAMILIES = ("access-", "copy-", "drain-", "setmaxnreg-", "smem-", "spill-")
emitted.update(
    word for word in re.findall(HYPHENATED, sources) if word.startswith(FAMILIES)
)
assert emitted == listed, (
    f"not listed: {emitted - listed}; not emitted: {listed - emitted}"
)

for command, page in [
    ("opt", "tilefit-opt.md"),
    ("report", "fit.md"),
    ("run", "run.md"),
]:
    usage = subprocess.check_output(["tilefit", command, "--help"], text=True)
    offered = set(re.findall(r"^  -+([\w-]+)", usage, re.M)) - {"help", "help-list"}
    described = re.findall(r"^\| `-+([\w-]+)", (root / "docs" / page).read_text(), re.M)
    assert offered and offered == set(described), (page, offered ^ set(described))

# These only pass between tilefit's own processes.
INTERNAL = {
    "TILEFIT_CALLED",
    "TILEFIT_DEEP_GEMM",
    "TILEFIT_NVCC_FOLDER",
    "TILEFIT_RUN",
    "TILEFIT_RUN_TUNE",
    "TILEFIT_TRITON_KEY",
    "TILEFIT_TRITON_OFF",
    "TILEFIT_TRITON_CHANGES",
    "TILEFIT_TRITON_OPTIONS",
    "TILEFIT_TRITON_NVDISASM",
    "TILEFIT_TRITON_PROFILE",
    "TILEFIT_TRITON_TOOL",
    "TILEFIT_TRITON_TUNE",
}
sources += "".join(path.read_text() for path in root.glob("python/tilefit/**/*.py"))
manual = "".join(path.read_text() for path in root.glob("docs/*.md"))
for variable in set(re.findall(r'"(TILEFIT_[A-Z_]+)"', sources)) - INTERNAL:
    assert variable in manual, variable
