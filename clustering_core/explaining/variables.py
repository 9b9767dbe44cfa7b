"""The variables that describe a run's rows, with their values in the file's own units."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.explaining.blocks import Span, range_title, row_averages, row_totals, spans
from clustering_core.explaining.options import ticked_options
from clustering_core.explaining.variable import Variable
from clustering_core.preparing import Column, Features, Values, treatments_for, values_of
from clustering_core.shortening import LONGEST, short_names
from clustering_core.wording import shortened

Measured = Mapping[Variable, Floats]  # values in the order of the matrix rows

MOST_LEVELS = 40
_PLAIN = re.compile(r"[A-Z][a-z]+")
_YEAR = re.compile(r"year|yr|born|birth|jahr|ann[ée]e|año", re.IGNORECASE)


def all_variables(features: Features) -> Measured:
    return {**variables(features, True), **variables(features, False)}


@cached
def variables(features: Features, clustered: bool) -> Measured:
    """Those clustered on, or else those that only describe. Empty columns are passed over."""
    preparation, table = features.preparation, features.table
    roles = ("cluster",) if clustered else ("describe", "known_label")
    # A saved analysis can describe with a column that this file lacks, or holds as another kind.
    columns = [
        column
        for column in preparation.columns
        if column.role in roles
        and column.name in table.kinds
        and column.treat_as in treatments_for(table, column.name)
    ]
    blocks = spans(features)
    span_of = {name: span for span in blocks for name in span.names}
    shorts = short_names([column.name for column in columns])
    found: dict[Variable, Floats] = {}
    for column in columns:
        cells = values_of(table, column).take(features.rows)
        if len(cells.present):
            span = span_of.get(column.name)
            values, fields = _interpreted(column, cells, alone=span is None)
            fields |= {
                "name": column.name,
                "short": _uncapitalised(shorts[column.name]),
                "clustered": clustered,
            }
            fields["unit"] = table.units.get(column.name, "")
            block = span.title if span and span.is_series else None
            # Where the combinations were clustered on as categories, they are what to describe.
            several = column.treat_as == "categories" and not clustered
            options = ticked_options(cells) if several else {}
            for option, ticked in options.items():
                own = {"kind": "yes_no", "levels": ("Not ticked", option), "option": True}
                found[Variable.of(ticked, **fields | own)] = ticked
            if not options:
                found[Variable.of(values, block=block, **fields)] = values
    for span in blocks:
        if span.clustered == clustered and span.noun != "counts":
            for values, fields in _made_from(span, block_values(features, span)):
                if not np.isnan(values).all():
                    found[Variable.of(values, **fields)] = values
    return found


def block_values(features: Features, span: Span) -> list[Floats]:
    columns = features.preparation.by_name
    return [values_of(features.table, columns[n]).numbers.take(features.rows) for n in span.names]


def _interpreted(column: Column, cells: Values, alone: bool) -> tuple[Floats, dict[str, Any]]:
    values, present = cells.numbers, cells.present
    if column.treat_as == "categories":
        return _commonest_first(cells)
    if column.treat_as == "ordered":
        return values, {"kind": "ordered", "levels": column.order}
    if column.treat_as == "yes_no":
        return values, {"kind": "yes_no", "levels": ("No", "Yes")}
    if column.treat_as == "date" and column.days_before:
        return (column.days_before - date(1970, 1, 1)).days - values, {"kind": "date"}
    low, high = present.min(), present.max()
    if alone and (low, high) == (0, 1) and ((present == 0) | (present == 1)).all():
        return values, {"kind": "yes_no", "levels": ("0", "1")}
    whole_years = 1500 <= low <= high <= 2200 and not (present % 1).any()
    return values, {"kind": "year" if whole_years and _YEAR.search(column.name) else "number"}


def _uncapitalised(words: str) -> str:
    """For the middle of a name: "high annual income", but "high GDP"."""
    return " ".join(word.lower() if _PLAIN.fullmatch(word) else word for word in words.split(" "))


def _commonest_first(cells: Values) -> tuple[Floats, dict[str, Any]]:
    counts = np.bincount(cells.present.astype(np.intp), minlength=len(cells.levels))
    kept = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(counts))]
    places = np.append(np.full(len(counts), float(len(kept))), np.nan)
    places[kept] = np.arange(len(kept))
    values = places[np.nan_to_num(cells.numbers, nan=-1).astype(np.intp)]
    return values, {"kind": "categories", "levels": tuple(cells.levels[at].strip() for at in kept)}


def _made_from(span: Span, columns: list[Floats]) -> Iterator[tuple[Floats, dict[str, Any]]]:
    """A row's average across the block and, of a series, the part that falls in each stretch."""

    def fields(name: str, short: str, kind: str, part: str) -> dict[str, Any]:
        return {
            "name": name,
            "short": shortened(short, LONGEST),
            "kind": kind,
            "part": part,
            "clustered": span.clustered and not (span.by_shape and part == "average"),
            "block": span.title if span.is_series else None,
        }

    short = span.title if span.is_series else span.noun
    yield row_averages(columns), fields(f"Average of {span.title}", short, "number", "average")
    if not span.is_series:
        return
    total = row_totals(columns)[0]
    amounts = not any((values < 0).any() for values in columns)
    for stretch in span.stretches():
        title = range_title(span.names[stretch])
        if amounts:
            share = row_totals(columns[stretch])[0] / np.where(total > 0, total, np.nan)
            yield share, fields(f"Each row’s share in {title}", title, "share", "stretch")
        elif len(columns[stretch]) > 1:
            average = row_averages(columns[stretch])
            yield average, fields(f"Average of {title}", title, "number", "stretch")
