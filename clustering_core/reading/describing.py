"""The reading decisions in plain words, for the Data page and `cutline inspect` alike."""

from collections import Counter

import pandas as pd

from clustering_core.cache import cached
from clustering_core.reading.options import DATE_ORDERS, DECIMALS, ENCODINGS, KINDS, SEPARATORS
from clustering_core.reading.table import Table
from clustering_core.wording import quote


def describe(table: Table) -> list[tuple[str, str]]:
    """A label and a value for each decision that arose, then the table's size."""
    used = table.in_effect
    header = None if used.header_rows is None else ", ".join(map(str, used.header_rows)) or "none"
    decisions = {
        "sheet": used.sheet,
        "encoding": used.encoding and ENCODINGS.get(used.encoding, used.encoding),
        "separator": used.separator and SEPARATORS.get(used.separator, quote(used.separator)),
        "header_rows": header,
        "first_row": used.first_row and f"{used.first_row:,}",
        "last_row": used.last_row and f"{used.last_row:,}",
        "decimal": used.decimal and DECIMALS[used.decimal],
        "date_order": used.date_order and DATE_ORDERS[used.date_order],
    }
    fields = type(used).model_fields
    kinds = Counter(table.kinds.values())
    types = ", ".join(
        f"{kinds[kind]:,} {word.lower()}" for kind, word in KINDS.items() if kinds[kind]
    )
    columns = describe_columns(table)
    return [
        *((str(fields[name].title), value) for name, value in decisions.items() if value),
        ("Rows", f"{len(table.frame):,}"),
        ("Columns", f"{len(table.kinds):,} ({types})"),
        ("Empty cells", f"{columns['Empty'].sum():,}"),
    ]


@cached
def describe_columns(table: Table) -> pd.DataFrame:
    """By column: its type, its empty cells, and how many of those held something, with examples."""
    rows = []
    for name, kind in table.kinds.items():
        empty, cells = table.frame[name].isna().to_numpy(), table.written[name]
        lost = cells[empty[cells.index]] if len(cells) else cells
        examples = ", ".join(map(quote, lost.unique()[:5])) if len(lost) else ""
        rows.append((name, KINDS[kind], int(empty.sum()), len(lost), examples))
    return pd.DataFrame(rows, columns=["Column", "Type", "Empty", "Read as missing", "Such as"])
