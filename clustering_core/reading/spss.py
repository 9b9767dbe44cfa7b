"""The records of an SPSS file, for what pyreadstat neither reads nor writes."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

HEADER = 176  # bytes
VARIABLE, LABELS, LABELLED, DOCUMENT, EXTENSION, END = 2, 3, 4, 6, 7, 999
LONG_NAMES = 13  # an extension's subtype


@dataclass(frozen=True)
class Record:
    kind: int
    data: bytes  # whole, with its kind
    subtype: int = 0


def byte_order(file: bytes) -> str:
    """As `struct` spells it."""
    return "<" if file[64] else ">"


def records(file: bytes) -> Iterator[Record]:
    """Those before the cases, of a file that pyreadstat has read."""
    at, kind, order = HEADER, 0, byte_order(file)

    def whole(offset: int) -> int:
        return int(struct.unpack_from(f"{order}I", file, at + offset)[0])

    while kind != END:
        kind, size = whole(0), 8
        if kind == VARIABLE:
            missing = abs(struct.unpack_from(f"{order}i", file, at + 12)[0])
            size = 32 + (4 + -(-whole(32) // 4) * 4 if whole(8) else 0) + 8 * missing
        elif kind == LABELS:
            for _ in range(whole(4)):
                size += 8 + -(-(file[at + size + 8] + 1) // 8) * 8
        elif kind in (LABELLED, DOCUMENT):
            size += whole(4) * (4 if kind == LABELLED else 80)
        elif kind == EXTENSION:
            size = 16 + whole(8) * whole(12)
        yield Record(kind, file[at : at + size], whole(4) if kind == EXTENSION else 0)
        at += size


def weight_name(file: bytes, encoding: str) -> str | None:
    """The variable that the file is weighted by."""
    (place,) = struct.unpack_from(f"{byte_order(file)}i", file, 76)
    found = list(records(file)) if place else []
    shorts = [record.data[24:32].rstrip() for record in found if record.kind == VARIABLE]
    if not 0 < place <= len(shorts):
        return None
    pairs = b"\t".join(r.data[16:] for r in found if r.subtype == LONG_NAMES).split(b"\t")
    longs = dict(pair.partition(b"=")[::2] for pair in pairs)
    return longs.get(shorts[place - 1], shorts[place - 1]).decode(encoding, "replace")
