# Every relative link in the manual leads to a file, and to a heading in it.
# RUN: %python %s %{src}
import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
pages = [*root.glob("*.md"), *root.glob("docs/**/*.md"), *root.glob("test/**/*.md")]


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


links = [
    (page, link)
    for page in pages
    for link in re.findall(
        r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", page.read_text())
    )
]
broken = []
for page, link in links:
    name, _, heading = link.partition("#")
    target = page.parent / name if name else page
    if not target.exists() or (heading and heading not in headings(target)):
        broken.append(f"{page.relative_to(root)}: {link}")
assert len(links) > 20
assert not broken, "\n".join(broken)
