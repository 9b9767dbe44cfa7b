"""How to read a file: the decisions that can be guessed, recorded and overridden."""

import codecs
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from clustering_core.settings import Settings

Kind = Literal["number", "text", "code", "date", "yes_no"]
Decimal = Literal[".", ","]
DateOrder = Literal["day_first", "month_first"]
Notation = Literal["duration", "two_parts", "cr_negative", "dr_negative"]
SIGNS = ("cr_negative", "dr_negative")
Row = Annotated[int, Field(ge=1, le=10**9)]

MOST_HEADER_ROWS = 10

KINDS: Mapping[Kind, str] = {
    "number": "Number",
    "text": "Text",
    "code": "Code",
    "date": "Date",
    "yes_no": "Yes/no",
}
# In order of preference: a tab or a semicolon is seldom part of a value.
SEPARATORS = {"\t": "Tab", ";": "Semicolon", "|": "Bar", ",": "Comma", " ": "Space"}
DECIMALS: Mapping[Decimal, str] = {".": "Point (1,234.5)", ",": "Comma (1.234,5)"}
DATE_ORDERS: Mapping[DateOrder, str] = {"day_first": "Day first", "month_first": "Month first"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, unmarked",
    "cp1252": "Western European",
    "mac-roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
}


class Reading(Settings):
    """Whatever is None, and any column not in `types`, is guessed. Rows count from 1."""

    sheet: str | None = Field(None, title="Sheet", coerce_numbers_to_str=True)
    encoding: str | None = Field(
        None, title="Encoding", description="Change it if letters look garbled."
    )
    separator: str | None = Field(None, title="Separator")
    header_rows: tuple[Row, ...] | None = Field(
        None,
        title="Header rows",
        description="The rows that hold the column names: 1, or 4-5, or none.",
        max_length=MOST_HEADER_ROWS,
    )
    first_row: Row | None = Field(None, title="First row")
    last_row: Row | None = Field(None, title="Last row")
    decimal: Decimal | None = Field(
        None,
        title="Decimal mark",
        description="For columns that read either way, such as 1,234.",
    )
    date_order: DateOrder | None = Field(
        None,
        title="Date order",
        description="For columns that read either way, such as 01/02/2024.",
    )
    keep_totals: bool = Field(False, title="Keep total rows")
    types: Mapping[str, Kind] = Field(default_factory=dict, title="Column types")
    # For columns of numbers: what stands in place of a plain number or its sign.
    notations: Mapping[str, Notation] = Field(default_factory=dict, title="Notations")

    @model_validator(mode="before")
    @classmethod
    def _one_header_row(cls, values: Any) -> Any:
        if isinstance(values, dict) and "header_row" in values:
            values = dict(values)
            values["header_rows"] = values.pop("header_row")
        return values

    @field_validator("header_rows", mode="before")
    @classmethod
    def _rows_as_typed(cls, rows: Any) -> Any:
        if not isinstance(rows, str | int):
            return rows
        typed = str(rows).strip().lower()
        if typed in ("0", "none"):
            return ()
        if span := re.fullmatch(r"(\d+) *[-–] *(\d+)", typed):
            first, last = sorted(map(int, span.groups()))
            return tuple(range(first, last + 1)[: MOST_HEADER_ROWS + 1])
        if not re.fullmatch(r"\d+([ ,]+\d+)*", typed):
            raise ValueError("write row numbers, such as 1 or 4-5, or none")
        return re.findall(r"\d+", typed)

    @field_validator("header_rows")
    @classmethod
    def _in_order(cls, rows: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return rows and tuple(sorted(set(rows)))

    @field_validator("separator", mode="before")
    @classmethod
    def _separator_by_name(cls, separator: Any) -> Any:
        named = {name.lower(): mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}
        mark = named.get(str(separator).lower(), separator)
        if mark is not None and not re.fullmatch(r'[^"\r\n\x00]', str(mark)):
            raise ValueError("give one character, or a name such as tab")
        return mark

    @field_validator("first_row", "last_row", mode="before")
    @classmethod
    def _row_as_typed(cls, row: Any) -> Any:
        if isinstance(row, str) and not (row := re.sub("[, ]", "", row)).isdecimal():
            raise ValueError("write a row number")
        return row

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError("name an encoding such as utf-8 or cp1250") from None
        return codecs.lookup(encoding).name.removesuffix("-sig")

    @model_validator(mode="after")
    def _rows_follow_each_other(self) -> Self:
        header = max(self.header_rows or (0,))
        if self.first_row and self.first_row <= header:
            raise ValueError(f"The first row must be below the header, which is in row {header}.")
        if self.last_row and self.last_row < (self.first_row or header + 1):
            raise ValueError("The last row can't be above the first row of data.")
        return self

    def changed(self, /, **values: Any) -> Self:
        """A column dropped from `types` takes its notation along: a link must not name it."""
        new = super().changed(**values)
        dropped = self.types.keys() - new.types.keys()
        kept = {name: own for name, own in new.notations.items() if name not in dropped}
        return new.model_copy(update={"notations": kept})

    def with_setting(self, name: str, value: object) -> Self:
        """Set one decision, and have those that rested on it guessed again."""
        rested: dict[str, Any] = {}
        if name in ("sheet", "encoding", "separator", "header_rows"):
            rested["types"] = {}
        if name in ("sheet", "header_rows"):
            rested["first_row"] = None
        if name == "sheet":
            rested |= {"header_rows": None, "last_row": None}
        return self.changed(**rested, **{name: value})

    def with_types(self, names: list[str], kind: Kind | None) -> Self:
        """Read these columns as `kind`, or with None as guessed."""
        types = {**self.types, **dict.fromkeys(names, kind)}
        return self.changed(types={name: kind for name, kind in types.items() if kind})
