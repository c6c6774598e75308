"""Prints a module with one copy of a kernel for each variant that its comments list.

    VARIANT name: text for <<1>> | text for <<2>>

The kernel follows a comment that ends in KERNEL, and calls itself NAME. A `~` starts a line.
"""

import re
import sys

head, kernel = re.split(r"KERNEL\n", sys.stdin.read())
print(re.sub(r".*VARIANT .*\n", "", head))
for name, texts in re.findall(r"VARIANT (\w+):(.*)", head):
    copy = kernel.replace("NAME", name)
    for number, text in enumerate([*texts.split("|"), "", "", ""], 1):
        copy = copy.replace(f"<<{number}>>", text.replace("~", "\n"))
    print(copy)
