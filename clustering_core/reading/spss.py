"""The records of an SPSS file, for what pyreadstat neither reads nor writes.

Its writer would drop the weight, the multiple-response sets and the attributes.
"""

import struct
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np

from clustering_core.arrays import Floats

HEADER = 176  # bytes
VARIABLE, LABELS, LABELLED, DOCUMENT, EXTENSION, END = 2, 3, 4, 6, 7, 999
DISPLAY, LONG_NAMES = 11, 13  # subtypes of extensions
IN_FULL, EMPTY = 253, 255  # codes in packed cases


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


def with_variable(
    file: bytes, encoding: str, name: str, title: str, values: Floats, labels: Mapping[int, str]
) -> bytes:
    """The file with one more variable, and every other record and cell as it was.

    `values` has one for each case, NaN for none. A .zsav file becomes a .sav file.
    """
    order, found = byte_order(file), list(records(file))

    def wholes(*numbers: int) -> bytes:
        return struct.pack(f"{order}{len(numbers)}i", *numbers)

    def text(words: str) -> bytes:
        return words.encode(encoding, "replace")[:120].decode(encoding, "ignore").encode(encoding)

    variables = [record.data for record in found if record.kind == VARIABLE]
    taken = {variable[24:32].rstrip().upper() for variable in variables}
    short = next(own for n in count() if (own := b"CL%d" % n) not in taken)
    shown = 5 << 16 | 8 << 8  # the format F8.0
    new = wholes(VARIABLE, 0, 1, 0, shown, shown) + short.ljust(8) + wholes(len(text(title)))
    new += _padded(text(title), 4) + wholes(LABELS, len(labels))
    for code, label in labels.items():
        new += struct.pack(f"{order}d", code) + _padded(bytes([len(text(label))]) + text(label), 8)
    new += wholes(LABELLED, 1, len(variables) + 1)

    parts = [record.data for record in found]
    if not any(record.subtype == LONG_NAMES for record in found):
        found.insert(-1, Record(EXTENSION, wholes(EXTENSION, LONG_NAMES, 1, 0), LONG_NAMES))
        parts.insert(-1, found[-2].data)
    starts = sum(variable[4:8] != wholes(-1) for variable in variables)  # the rest continue a text
    for at, record in enumerate(found):
        body = record.data[16:]
        if record.subtype == LONG_NAMES:
            body = b"\t".join(filter(None, [body.rstrip(b"\t\0"), short + b"=" + text(name)]))
            parts[at] = wholes(EXTENSION, LONG_NAMES, 1, len(body)) + body
        elif record.subtype == DISPLAY:  # nominal, perhaps a width, and aligned right
            body += wholes(1, 8, 1) if len(body) == 12 * starts else wholes(1, 1)
            parts[at] = wholes(EXTENSION, DISPLAY, 4, len(body) // 4) + body
    last = max(at for at, record in enumerate(found) if record.kind == VARIABLE)
    parts.insert(last + 1, new)

    (packing,) = struct.unpack_from(f"{order}i", file, 72)
    start = HEADER + sum(len(record.data) for record in records(file))
    cases = _with_cells(file[start:], packing, len(variables), values.astype(f"{order}f8"))
    header = b"$FL2" + file[4:68] + wholes(len(variables) + 1, min(packing, 1)) + file[76:HEADER]
    return b"".join([header, *parts, cases])


def _padded(data: bytes, step: int) -> bytes:
    return data + b" " * (-len(data) % step)


def _with_cells(data: bytes, packing: int, width: int, values: Floats) -> bytes:
    """A case is `width` cells of 8 bytes. Packed, 8 one-byte codes precede those of their cells
    that no code stands for."""
    rows, given = len(values), ~np.isnan(values)
    added = np.where(given, values, -sys.float_info.max).astype(values.dtype).view(np.uint64)
    if packing == 2:
        data = _unzipped(data[24:], 16 * rows * (width + 8))
    words = np.frombuffer(data, np.uint64, len(data) // 8)
    if not packing:
        return np.column_stack([words[: rows * width].reshape(rows, width), added]).tobytes()
    following = (words.view(np.uint8).reshape(-1, 8) == IN_FULL).sum(axis=1, dtype=np.uint8)
    is_codes, steps, at = bytearray(len(words)), following.tobytes(), 0
    while at < len(steps):
        is_codes[at] = 1
        at += 1 + steps[at]
    flags = np.frombuffer(is_codes, bool)
    codes = words[flags].view(np.uint8)
    codes = codes[codes != 0][: rows * width].reshape(rows, width)
    ends = np.cumsum((codes == IN_FULL).sum(axis=1))
    full = np.insert(words[~flags][: ends[-1]], ends[given], added[given])

    codes = np.column_stack([codes, np.where(given, IN_FULL, EMPTY).astype(np.uint8)]).ravel()
    codes = np.append(codes, np.zeros(-len(codes) % 8, np.uint8))
    counts = (codes.reshape(-1, 8) == IN_FULL).sum(axis=1)
    return np.insert(full, np.cumsum(counts) - counts, codes.view(np.uint64)).tobytes()


def _unzipped(data: bytes, most: int) -> bytes:
    """Streams follow each other until a trailer, which is none."""
    unpacked = bytearray()
    with suppress(zlib.error):
        while data and len(unpacked) < most:
            stream = zlib.decompressobj()
            unpacked += stream.decompress(data, most - len(unpacked))
            data = stream.unused_data
    return bytes(unpacked)
