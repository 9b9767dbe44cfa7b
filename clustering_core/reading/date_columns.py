"""Reading a column as dates."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.reading.cells import Cells, levels, matches
from clustering_core.reading.column import Column, Habits, writable, written
from clustering_core.reading.dates import NO_TIME, from_numbers, parse_dates
from clustering_core.reading.vocabulary import no_number


def plain_dates(cells: Cells) -> Column | None:
    """A short cut for dates as programs write them: 2024-01-31, with or without a time."""
    head = cells.text[:200].drop_null()
    if cells.numbers is not None or not len(head) or not matches(head, r"^[12]\d{3}-\d\d-").all():
        return None
    try:
        return Column("date", writable(cells.text.cast(pa.timestamp("us"))))
    except pa.ArrowInvalid:
        return None


def as_dates(cells: Cells, habits: Habits) -> Column:
    distinct, places = levels(cells.as_text())
    counts = np.bincount(places, minlength=len(distinct) + 1)[:-1]
    parsed = parse_dates(distinct)
    days = counts[~np.isnat(parsed.day_first) & np.isnat(parsed.month_first)].sum()
    months = counts[~np.isnat(parsed.month_first) & np.isnat(parsed.day_first)].sum()
    either = (parsed.day_first < parsed.month_first) | (parsed.day_first > parsed.month_first)
    # A column that proves both orders proves neither.
    proven = bool(days) != bool(months)
    order = habits.date_order if not proven else "day_first" if days else "month_first"
    chosen, other = parsed.day_first, parsed.month_first
    if order == "month_first":
        chosen, other = other, chosen
    by_level = np.where(np.isnat(chosen), other, chosen)
    # Dates that lost their format in a spreadsheet are left as counts of days.
    bare = matches(distinct, r"^\d+(?:\.\d+)?$")
    by_level[bare] = from_numbers(np.asarray(pc.cast(distinct.filter(bare), pa.float64())))
    values = np.append(by_level, NO_TIME)[places]
    marked = np.append(no_number(distinct), False)[places]
    undecided = not proven and either.any()
    return Column(
        "date",
        values,
        marked=written(cells, marked),
        unreadable=written(cells, np.isnat(values) & ~marked),
        respelled=written(cells, np.append(parsed.zoned, False)[places] & ~np.isnat(values)),
        shows={"date_order": order} if proven else {},
        needs={"date_order": distinct[int(either.argmax())].as_py()} if undecided else {},
    )
