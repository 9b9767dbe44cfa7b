"""CSV that Excel opens correctly and that runs no formula."""

import codecs
import io

import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.exporting.batches import in_batches, joined, with_written
from clustering_core.exporting.rows import Field
from clustering_core.reading import Texts, anywhere, digits

# A spreadsheet runs text that starts with one of these. A number or a bare dash does nothing.
_SIGNS = r"[=+\-@＝＋－＠]"
_FORMULA = rf"^[\s\x00]*{_SIGNS}|^[\t\r]"
_HARMLESS = r"^(?:-+|\+|[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?%?)$"
# Semicolons and tabs too: in some countries Excel splits at those.
_NEEDS_QUOTES = r'[",;\t\r\n]'


def csv_bytes(fields: list[Field]) -> bytes:
    def lines(rows: range) -> Texts:
        *cells, last = (_cells(field, rows) for field in fields)
        ended = joined(last, "\r\n", null_handling="replace")
        return joined(*cells, ended, between=",", null_handling="replace")

    file = io.BytesIO()
    header = ",".join(_as_text(pa.array([field.name for field in fields])).to_pylist())
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    file.write(codecs.BOM_UTF8 + f"{header}\r\n".encode())
    file.writelines(in_batches("Writing the CSV file", fields, range(len(fields[0].values)), lines))
    return file.getvalue()


def _cells(field: Field, rows: range) -> Texts:
    values = field.values.iloc[rows.start : rows.stop]
    match field.kind:
        case "number":
            cells = digits(values.to_numpy())
        case "date" if field.has_clock:
            cells = pc.replace_substring(pa.array(values).cast(pa.string()), ".000000", "")
        case "date":
            cells = pa.array(values).cast(pa.date32()).cast(pa.string())
        case "yes_no":
            cells = pc.if_else(pa.array(values), "TRUE", "FALSE")
        case _:
            cells = _as_text(pa.array(values))
    return with_written(cells, field, rows, _as_text)


def _as_text(text: Texts) -> Texts:
    if anywhere(text, rf"{_SIGNS}|[\t\r]"):
        live = pc.and_not(*(pc.match_substring_regex(text, sign) for sign in (_FORMULA, _HARMLESS)))
        text = pc.if_else(live, joined("'", text), text)
    if anywhere(text, _NEEDS_QUOTES):
        quoted = joined('"', pc.replace_substring(text, '"', '""'), '"')
        text = pc.if_else(pc.match_substring_regex(text, _NEEDS_QUOTES), quoted, text)
    return text
