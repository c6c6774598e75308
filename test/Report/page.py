"""The page in a real browser: its order, its layout, and hostile names."""

# REQUIRES: ptxas, chromium
# RUN: rm -rf %t && mkdir %t && %python %s %t

import base64
import sys
from pathlib import Path

from browser import Browser
from kernels import carry, kernel, module, run

folder = Path(sys.argv[1])
HOSTILE = "<img src=x onerror=alert(1)>&amp;'"
source = folder / f"{HOSTILE}.cu"
source.write_text(
    "// first\n</span></div><script>alert(2)</script>\nsum[i] = fma(sum[i], x, x);\n"
)
secret = folder / "secret.txt"
secret.write_text("hunter2\n" * 9)
(folder / "link.cu").symlink_to(secret)

TIGHT = ".maxntid 256 .minnctapersm 4"
ptx = module(
    kernel(".loc 1 3 1\n" + carry(70), TIGHT, name="middle"),
    kernel("", TIGHT, name="_Z6scriptI6iframeEvv"),
    kernel(".loc 2 3 1\n" + carry(90), TIGHT, name="worst"),
    kernel(".loc 3 3 1\n" + carry(8), TIGHT, name="linked"),
    f'.file 1 "{source}"\n.file 2 "{secret}"\n.file 3 "{folder}/link.cu"',
)
page = folder / "page.html"
result = run(ptx, "--html", page)
assert result.returncode == 0, result.stderr

with Browser(page, folder / "profile") as browser:
    ask = browser.evaluate

    def rows() -> list[str]:
        """The kernels of the overview, from the top as they are drawn."""
        return ask("""[...document.querySelectorAll('td:first-child')]
            .sort((a, b) => a.getBoundingClientRect().y - b.getBoundingClientRect().y)
            .map(cell => cell.innerText)""")

    browser.click("th:nth-child(5)")
    assert rows()[:2] == ["worst", "middle"], rows()
    browser.click("th:nth-child(5)")
    assert rows()[2:] == ["middle", "worst"], rows()
    browser.click("th:nth-child(1)")
    assert rows() == ["linked", "middle", "script<iframe>", "worst"], rows()

    # Names and source are text, and a file that is no source is not shown.
    assert ask("document.querySelectorAll('script, img, iframe').length") == 0
    text = ask("document.body.innerText")
    assert HOSTILE in text and "<script>alert(2)</script>" in text
    assert "void script<iframe>()" in ask("document.querySelector('.name').textContent")
    assert "hunter2" not in page.read_text()

    def get(name: str, selector: str, what: str) -> object:
        return ask(f"""[...document.querySelectorAll('section[id]')]
            .find(s => s.querySelector('h2').innerText.startsWith('{name}'))
            .querySelector('{selector}').{what}""")

    assert "sum[i] = fma" in get("middle", ".peak", "innerText")
    assert "ld.volatile" in get("worst", ".listing", "innerText")
    plot = get("middle", "svg", "getBoundingClientRect().toJSON()")
    listing = get("middle", ".listing", "getBoundingClientRect().toJSON()")
    assert plot["right"] <= listing["left"] and listing["top"] < plot["bottom"]
    assert ask("document.documentElement.scrollWidth <= innerWidth")
    picture = browser.call("Page.captureScreenshot", captureBeyondViewport=True)
    (folder / "page.png").write_bytes(base64.b64decode(picture["data"]))

# Among several inputs, a kernel names its own.
other = folder / "<b>.ptx"
other.write_text(module(kernel("")))
assert "/&lt;b&gt;.ptx</small>" in run(module(), other, "--html", "-").stdout
