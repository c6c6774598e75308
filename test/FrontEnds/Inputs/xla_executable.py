"""Finds the cubins in an executable that XLA has serialized.

XLA has no call for that. It stores them whole in protocol buffers, which it may
wrap in Riegeli files, one inside the other:
https://github.com/google/riegeli/blob/master/doc/riegeli_records_file_format.md
"""

import re
import struct
from collections.abc import Iterator

import pyarrow

_RIEGELI = bytes.fromhex("83af70d10d884a3f")
_BLOCK, _BLOCK_HEADER, _CHUNK_HEADER = 1 << 16, 24, 40
_CUBIN = re.compile(rb"\x7fELF\x02.{13}\xbe\0", re.DOTALL)


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    """Gives the number, and where it ends."""
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def _read_records(file: bytes) -> Iterator[bytes]:
    """Those of each chunk, run together."""
    blocks = range(0, len(file), _BLOCK)
    data = b"".join(file[at + _BLOCK_HEADER : at + _BLOCK] for at in blocks)
    at = 0
    while at + _CHUNK_HEADER <= len(data):
        size, kind = struct.unpack_from("<8xQ8xc", data, at)
        at += _CHUNK_HEADER + size
        if kind == b"r" and at <= len(data):
            chunk = data[at - size : at]
            values = chunk[sum(_read_varint(chunk, 1)) :]
            if chunk[0] == ord("s"):
                size, start = _read_varint(values, 0)
                values = pyarrow.decompress(values[start:], size, "snappy", True)
            yield values


def find_cubins(data: bytes) -> Iterator[bytes]:
    head, signature, tail = data.partition(_RIEGELI)
    for match in _CUBIN.finditer(head):
        at = match.start()
        fields = struct.unpack_from("<32xQQ6xHHHH", head, at)
        # The two tables of headers come last.
        ends = fields[0] + fields[2] * fields[3], fields[1] + fields[4] * fields[5]
        yield head[at : at + max(ends)]
    if signature:
        for records in _read_records(signature + tail):
            yield from find_cubins(records)
