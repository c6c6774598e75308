"""How a cubin was made, and whether its kernels may be short of registers."""

import json
import re

from .._files import run, tool_path


class Cubin:
    def __init__(self, data: bytes) -> None:
        facts = json.loads(run([tool_path("tilefit"), "describe-cubin"], data)[0])
        self.has_stack: bool = facts["has_stack"]
        self.states_block_size: bool = facts["states_block_size"]
        # Older releases leave no note of themselves.
        found = facts["tool"] == "ptxas" and re.search(r" V([\d.]+)", facts["version"])
        self.release = found[1] if found else None
        self.flags = _parse_flags(facts["arguments"]) if found else None


def _parse_flags(text: str) -> list[str]:
    """Makes one word of a flag and its value."""
    return re.sub(r" +(?=[^- ])", "=", text).replace("-O=", "-O").split()
