"""A worksheet's rows as XML, a column at a time: many times quicker than a call for each cell."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.exporting.batches import in_batches, joined, with_written
from clustering_core.exporting.rows import Field
from clustering_core.reading import Texts, anywhere, digits

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# What XML can't hold, Excel spells _x0007_; text that looks like that must be spelled out too.
_FORBIDDEN = [chr(code) for code in (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)]
_UNUSUAL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|_x[0-9A-Fa-f]{4}"


def row_xml(fields: list[Field], styles: list[int], span: range) -> Iterator[memoryview]:
    """These rows of the table, from a sheet's second row on.

    Cells have no addresses, which would double the XML, so an empty one must hold its place.
    """
    tags = [f'<c s="{style}"' if style else "<c" for style in styles]

    def lines(rows: range) -> Texts:
        numbers = digits(np.arange(rows.start, rows.stop) - span.start + 2)
        cells = (_cells(field, tag, rows) for field, tag in zip(fields, tags, strict=True))
        parts = ('<row r="', numbers, '">', *cells, "</row>")
        return joined(*parts, null_handling="replace", null_replacement="<c/>")

    return in_batches("Writing the workbook", fields, span, lines)


def _cells(field: Field, tag: str, rows: range) -> Texts:
    """Null for an empty cell. Text is never a formula here."""
    values = field.values.iloc[rows.start : rows.stop]
    if field.kind == "number":
        cells = _numbers(tag, values.to_numpy(), np.isinf(values.to_numpy()), values)
    elif field.kind == "date":
        days = (values.to_numpy() - np.datetime64("1899-12-30")) / np.timedelta64(1, "D")
        cells = _numbers(tag, days, days < 61, values)  # Excel's calendar is right from March 1900
    elif field.kind == "yes_no":
        cells = joined(f'{tag} t="b"><v>', pc.if_else(pa.array(values), "1", "0"), "</v></c>")
    else:
        cells = _texts(tag, pa.array(values))
    return with_written(cells, field, rows, partial(_texts, tag))


def _numbers(tag: str, numbers: Any, beyond_excel: Any, values: "pd.Series[Any]") -> Texts:
    cells = joined(f"{tag}><v>", digits(numbers), "</v></c>")
    if not beyond_excel.any():
        return cells
    spelled = pa.array(values.where(beyond_excel).astype("str"))
    return pc.if_else(beyond_excel, _texts(tag, spelled), cells)


def _texts(tag: str, text: Texts) -> Texts:
    if anywhere(text, r"[&<>\r]"):
        for sign, entity in _ENTITIES.items():
            text = pc.replace_substring(text, sign, entity)
    if anywhere(text, _UNUSUAL):
        text = pc.replace_substring_regex(text, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
        for sign in _FORBIDDEN:
            text = pc.replace_substring(text, sign, f"_x{ord(sign):04X}_")
    return joined(f'{tag} t="inlineStr"><is><t xml:space="preserve">', text, "</t></is></c>")
