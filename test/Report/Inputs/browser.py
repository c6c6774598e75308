"""Drives a headless Chromium through a pipe, with no network."""

import json
import subprocess
from pathlib import Path
from typing import Any


class Browser:
    def __init__(self, page: Path, profile: Path) -> None:
        command = [
            # It reads commands from descriptor 3, and answers on 4.
            *("sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"),
            *("chromium", "--headless", "--no-sandbox", "--disable-gpu"),
            "--remote-debugging-pipe",
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--window-size=1400,1000",
            f"--user-data-dir={profile}",
            "about:blank",
        ]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.session: dict[str, str] = {}
        self.count = 0
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.navigate", url=page.as_uri())
        while not self.evaluate(
            "location.protocol == 'file:' && document.readyState == 'complete'"
        ):
            pass

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        # It quits when its pipe closes.
        self.process.communicate()

    def call(self, method: str, **params: object) -> Any:
        self.count += 1
        message = dict(id=self.count, method=method, params=params, **self.session)
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            data = bytearray()
            while (byte := self.process.stdout.read(1)) != b"\0":
                assert byte, "the browser has quit"
                data += byte
            if (answer := json.loads(data)).get("id") == self.count:
                assert "result" in answer, answer
                return answer["result"]

    def evaluate(self, script: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def click(self, selector: str) -> None:
        """With the mouse, on the label that is shown in that element."""
        box = self.evaluate(f"""[...document.querySelectorAll('{selector} label')]
            .find(label => label.checkVisibility()).getBoundingClientRect().toJSON()""")
        for event in "mousePressed", "mouseReleased":
            self.call(
                "Input.dispatchMouseEvent",
                type=event,
                x=box["x"] + box["width"] / 2,
                y=box["y"] + box["height"] / 2,
                button="left",
                clickCount=1,
            )
