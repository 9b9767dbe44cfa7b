"""CSV that Excel opens correctly and that runs no formula."""

import codecs
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.exporting.rows import Field
from clustering_core.progress import report
from clustering_core.reading import digits

# A spreadsheet runs text that starts with one of these. A number or a bare dash does nothing.
_FORMULA = r"^[\s\x00]*[=+\-@＝＋－＠]|^[\t\r]"
_HARMLESS = r"^(?:-+|\+|[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?%?)$"


def csv_bytes(fields: list[Field]) -> bytes:
    columns = []
    for done, field in enumerate(fields):
        report("Writing the CSV file", done / len(fields))
        columns.append(_cells(field))
    header = ",".join(_as_text(pa.array([field.name for field in fields])).to_pylist())
    lines = pc.binary_join_element_wise(*columns, _large(","), null_handling="replace")
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return codecs.BOM_UTF8 + "\r\n".join([header, *lines.to_pylist(), ""]).encode()


def _cells(field: Field) -> Any:
    match field.kind:
        case "number":
            cells = digits(field.values.to_numpy())
        case "date":
            cells = pa.array(field.values).cast(pa.string())
            unneeded = r"\.0+$" if field.has_clock else " .*"
            cells = pc.replace_substring_regex(cells, unneeded, "")
        case "yes_no":
            cells = pc.if_else(pa.array(field.values), "TRUE", "FALSE")
        case _:
            cells = _as_text(pa.array(field.values))
    cells = cells.cast(pa.large_string())
    if field.written is None or field.written.empty:
        return cells
    written = field.written.reindex(np.arange(len(cells)))
    return pc.coalesce(_as_text(pa.array(written)), cells)


def _as_text(text: Any) -> Any:
    text = text.cast(pa.large_string())
    live = pc.and_not(*(pc.match_substring_regex(text, sign) for sign in (_FORMULA, _HARMLESS)))
    text = pc.if_else(live, _joined(_large("'"), text), text)
    quoted = _joined(_large('"'), pc.replace_substring(text, '"', '""'), _large('"'))
    # Semicolons and tabs too: in some countries Excel splits at those.
    return pc.if_else(pc.match_substring_regex(text, r'[",;\t\r\n]'), quoted, text)


def _joined(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*parts, _large(""))


def _large(text: str) -> Any:
    return pa.scalar(text, pa.large_string())
