"""Expands the repetitive parts of a PTX test.

%f[0:4]                        %f0, %f1, %f2, %f3
FOR(i, 2) st [%d+$(4*i)] ...   one line for each i
"""

import re
import sys


def expand(line, names):
    loop = re.match(r"(\s*)FOR\((\w+), (\d+)\) (.*)", line)
    if loop:
        indent, name, count, rest = loop.groups()
        return "\n".join(
            expand(indent + rest, names | {name: i}) for i in range(int(count))
        )
    line = re.sub(r"\$\((.*?)\)", lambda m: str(eval(m[1], names)), line)
    return re.sub(
        r"(%\w+)\[(\d+):(\d+)\]",
        lambda m: ", ".join(f"{m[1]}{i}" for i in range(int(m[2]), int(m[3]))),
        line,
    )


with open(sys.argv[1]) as source:
    for line in source.read().splitlines():
        if not re.match(r"\s*// (RUN|REQUIRES|[A-Z-]+):", line):
            print(expand(line, {}))
