"""However a file is laid out, it gets the same findings and the same instructions."""

# RUN: %expand %S/../Transforms/Stream/guards.ptx > %t.guards.ptx
# RUN: %expand %S/../Transforms/Stream/debug-info.ptx > %t.lines.ptx
# RUN: %python %s %t.guards.ptx %t.lines.ptx %S/../Transforms/Localize/[a-e]*.ptx | FileCheck %s
# CHECK: {{[1-9][0-9]+}} variants were rewritten

import re
import subprocess
import sys
from pathlib import Path

COMMENTS = r"//.*|/\*[\s\S]*?\*/"
VARIANTS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "one line": lambda text: text.replace("\n", " "),
    "no spaces": lambda text: re.sub(r"\s*([,;{}\[\]])\s*", r"\1", text),
    "a word a line": lambda text: text.replace(" ", "\n"),
    "line comments": lambda text: text.replace(" ", " // }; ret;\n"),
    "block comments": lambda text: text.replace(" ", " /* }; // \n */ "),
    "parted qualifiers": lambda text: re.sub(r"(?<=\w)\.(?=[a-z]\w)", " /**/ .", text),
    "non-ASCII": lambda text: f'// größe\n{text}.file 9 "/données/核.cu"\n',
    "no final newline": lambda text: text.rstrip() + " // the end",
    "trailing NUL": lambda text: text + "\0",
    "trailing Ctrl-Z": lambda text: text + "\x1a",
}


def optimize(text):
    command = ["tilefit", "opt", "--budget=48", "-"]
    result = subprocess.run(
        command, input=text.encode(), capture_output=True, check=False
    )
    assert result.returncode == 0, result.stderr
    codes = re.findall(r"\[[a-z-]+\]$", result.stderr.decode(), re.MULTILINE)
    return result.stdout.decode(), codes


def get_code(text):
    return re.sub(rf"{COMMENTS}|\.file 9 .*|[\s\0\x1a]", "", text)


rewritten = 0
for path in sys.argv[1:]:
    plain = re.sub(COMMENTS, "", Path(path).read_text())
    expected, findings = optimize(plain)
    for name, change in VARIANTS.items():
        text = change(plain)
        output, codes = optimize(text)
        assert (get_code(output), codes) == (get_code(expected), findings), (path, name)
        assert (output == text) == (expected == plain), (path, name)
        assert output[-1] == text[-1], (path, name)
        assert name != "CRLF" or not re.search(r"(?<!\r)\n", output), path
        rewritten += output != text
print(rewritten, "variants were rewritten")
