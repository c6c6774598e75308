"""Reads from a cubin how it was made, and whether it may spill."""

import re
import struct
from collections.abc import Iterator

_SIZED_FORM = 4
_MAX_THREADS, _REQUIRED_THREADS, _FRAME_SIZE = 0x05, 0x10, 0x11


class Cubin:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"\x7fELF\x02"):
            raise ValueError("the code is not a cubin")
        start, size, count, names = struct.unpack_from("<40xQ10xHHH", data)
        headers = [
            struct.unpack_from("<I20xQQ", data, start + size * i) for i in range(count)
        ]
        self._sections: dict[bytes, bytes] = {}
        for name, offset, length in headers:
            name += headers[names][1]
            self._sections[data[name : data.index(0, name)]] = data[
                offset : offset + length
            ]
        # Older releases leave no such note.
        note = re.search(
            rb"\0ptxas\0[^\0]* V(\d+\.\d+\.\d+)\0[^\0]*\0([^\0]*)",
            self._sections.get(b".note.nv.tkinfo", b""),
        )
        self.release = note[1].decode() if note else None
        self.flags = _parse_flags(note[2].decode()) if note else None

    def get_machine_code(self) -> dict[bytes, bytes]:
        return {n: data for n, data in self._sections.items() if n.startswith(b".text")}

    def has_stack(self) -> bool:
        # A symbol's index comes before the size.
        return any(any(value[4:]) for value in self._get_attributes(_FRAME_SIZE))

    def states_block_size(self) -> bool:
        return any(self._get_attributes(_MAX_THREADS, _REQUIRED_THREADS))

    def _get_attributes(self, *names: int) -> Iterator[bytes]:
        for section, data in self._sections.items():
            at = 0
            while section.startswith(b".nv.info") and at < len(data):
                form, name, size = struct.unpack_from("<BBH", data, at)
                start, at = at + 4, at + 4 + (size if form == _SIZED_FORM else 0)
                if name in names:
                    yield data[start:at]


def _parse_flags(text: str) -> list[str]:
    """Makes one word of a flag and its value."""
    return re.sub(r" +(?=[^- ])", "=", text).replace("-O=", "-O").split()
