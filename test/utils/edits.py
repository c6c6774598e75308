"""Runs `tilefit verify` on the edits of a PTX file that its comments describe.

`// SAME: EDITS` must be accepted. `// DIFFERS: EDITS => TEXT` must be rejected with TEXT in the
message. EDITS is a script for sed, and those of `// EACH: EDITS` come before it. Further arguments
go to the validator.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def main(path, *flags):
    before = Path(path).read_text()
    cases = re.findall(r"^// (SAME|DIFFERS): (.*?)(?: => (.*))?$", before, re.M)
    assert cases
    each = "\n".join(re.findall(r"^// EACH: (.*)$", before, re.M))

    def edit(edits):
        script = ["sed", "-E", "-e", r"\|^//|b", "-e", each, "-e", edits, path]
        return subprocess.check_output(script, text=True)

    failed, start = 0, edit("")
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        for verdict, edits, message in cases:
            after = edit(edits)
            assert after != start or (each and edits == "b"), (
                f"this changes nothing: {edits}"
            )
            Path(file.name).write_text(after)
            command = ["tilefit", "verify", *flags, path, file.name]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode != (verdict == "DIFFERS") or message not in done.stderr:
                print(
                    f"{verdict}: {edits}\nexit status {done.returncode}\n{done.stderr}"
                )
                failed += 1
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
