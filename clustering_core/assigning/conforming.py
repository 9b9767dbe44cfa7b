"""A new table's clustered columns under the model's names, spellings and units."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clustering_core.assigning.baselines import Baseline
from clustering_core.assigning.matching import required_columns
from clustering_core.assigning.model import Model
from clustering_core.assigning.ranges import known_answers
from clustering_core.assigning.settling import misfit
from clustering_core.problems import Notice, Problem
from clustering_core.reading import Table
from clustering_core.wording import quote


def conformed(model: Model, table: Table) -> Table:
    """For a table that is `settled`. Its notices are only those of this step."""
    found = required_columns(model.columns, table)
    columns, notices = {}, []
    for fitted, baseline, (name, own) in zip(
        model.fitted.columns, model.baselines, found.items(), strict=True
    ):
        cells = table.frame[own].reset_index(drop=True)
        if baseline.kind in ("text", "code"):
            cells = _respelled(cells, table.written[own], known_answers(fitted))
        elif (unit := table.units.get(own, "")).casefold() != baseline.unit.casefold():
            factor = _factor(own, cells, unit, baseline)
            if factor != 1 and fitted.column.treat_as == "number":
                coded = cells.isin(fitted.column.missing_codes)
                cells = cells.where(coded, cells * 100 if factor > 1 else cells / 100)
                message = f"{quote(own)} is taken as percentages, written as in the original."
                notices.append(Notice("percentages", message))
        columns[name] = cells
    kinds = {name: table.kinds[own] for name, own in found.items()}
    frame = pd.DataFrame(columns, copy=False)
    return replace(table, frame=frame, kinds=kinds, notices=tuple(notices))


def _factor(name: str, cells: "pd.Series[Any]", unit: str, baseline: Baseline) -> float:
    """45% is read as 0.45, and a bare 45 may mean the same."""
    if unit and baseline.unit:
        raise Problem(
            "other_unit",
            f"{quote(name)} is in {quote(unit)}, but the original was in {quote(baseline.unit)}. "
            "Convert the column, and try again.",
        )
    factor = 100 if unit == "%" else 0.01 if baseline.unit == "%" else 1
    return factor if misfit(cells * factor, baseline) < misfit(cells, baseline) else 1


def _respelled(
    cells: "pd.Series[Any]", written: "pd.Series[str]", known: Sequence[str]
) -> "pd.Series[Any]":
    """A reader merges spellings and spots "NA" from the whole column, and a short one differs."""
    exact = set(known)
    if len(restored := written[written.isin(exact)]):
        cells = cells.copy()
        cells.iloc[restored.index.to_numpy(np.intp)] = restored.to_numpy()
    strange = [level for level in cells.dropna().unique() if level not in exact]
    if not strange:
        return cells
    usual = {spelling(level): level for level in reversed(known)}
    changes: dict[str, str | None] = {"NA": None} if "NA" in strange else {}
    changes |= {level: usual[key] for level in strange if (key := spelling(level)) in usual}
    return cells.mask(cells.isin(changes), cells.map(changes)) if changes else cells


def spelling(level: str) -> str:
    """The same for "North." and "north", and for what a spreadsheet makes of 007 and 1.50."""
    text = re.sub(r"\s+|\.$", "", unicodedata.normalize("NFKD", level).casefold())
    if number := re.fullmatch(r"0*(\d+?)(?:[.,](?!\d{3}$)(\d*?)0*)?", text):
        return f"{number[1]}.{number[2] or ''}"
    return text
