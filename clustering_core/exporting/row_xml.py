"""A worksheet's rows as XML, a column at a time: many times quicker than a call for each cell."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

from clustering_core.exporting.rows import Field
from clustering_core.progress import report
from clustering_core.reading import digits

BATCH_CELLS = 200_000

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# What XML can't hold, Excel spells _x0007_; text that looks like that must be spelled out too.
_FORBIDDEN = [chr(code) for code in (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)]
_UNUSUAL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|_x[0-9A-Fa-f]{4}"


def row_xml(fields: list[Field], styles: list[int], first: int, end: int) -> Iterator[bytes]:
    """These rows of the table, from a sheet's second row on."""
    step = max(BATCH_CELLS // len(fields), 1)
    for start in range(first, end, step):
        report("Writing the workbook", start / len(fields[0].values))
        stop = min(start + step, end)
        numbers = pa.array(np.arange(start, stop) - first + 2).cast(pa.string())
        cells = [
            _joined(
                f'<c r="{xl_col_to_name(at)}', numbers, f'" s="{style}"', _cells(field, start, stop)
            )
            for at, (field, style) in enumerate(zip(fields, styles, strict=True))
        ]
        rows = _joined('<row r="', numbers, '">', *cells, "</row>", null_handling="replace")
        yield "".join(rows.to_pylist()).encode()


def _cells(field: Field, start: int, stop: int) -> Any:
    """What follows each cell's address; null for an empty one. Text is never a formula here."""
    values = field.values.iloc[start:stop]
    if field.kind == "number":
        cells = _numbers(values.to_numpy(), np.isinf(values.to_numpy()), values)
    elif field.kind == "date":
        days = (values.to_numpy() - np.datetime64("1899-12-30")) / np.timedelta64(1, "D")
        cells = _numbers(days, days < 61, values)  # Excel's calendar is right from March 1900
    elif field.kind == "yes_no":
        cells = _joined(' t="b"><v>', pc.if_else(pa.array(values), "1", "0"), "</v></c>")
    else:
        cells = _texts(values)
    if field.written is None or not len(written := field.written.loc[start : stop - 1]):
        return cells
    return pc.coalesce(_texts(written.reindex(np.arange(start, stop))), cells)


def _numbers(numbers: Any, beyond_excel: Any, values: "pd.Series[Any]") -> Any:
    cells = _joined("><v>", digits(numbers), "</v></c>")
    if not beyond_excel.any():
        return cells
    return pc.if_else(beyond_excel, _texts(values.where(beyond_excel).astype("str")), cells)


def _texts(values: "pd.Series[Any]") -> Any:
    text = pa.array(values)
    if pc.any(pc.match_substring_regex(text, "[&<>\r]")).as_py():
        for sign, entity in _ENTITIES.items():
            text = pc.replace_substring(text, sign, entity)
    if pc.any(pc.match_substring_regex(text, _UNUSUAL)).as_py():
        text = pc.replace_substring_regex(text, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
        for sign in _FORBIDDEN:
            text = pc.replace_substring(text, sign, f"_x{ord(sign):04X}_")
    return _joined(' t="inlineStr"><is><t xml:space="preserve">', text, "</t></is></c>")


def _joined(*parts: Any, **options: str) -> Any:
    large = (pc.cast(part, pa.large_string()) for part in (*parts, ""))
    return pc.binary_join_element_wise(*large, **options)
