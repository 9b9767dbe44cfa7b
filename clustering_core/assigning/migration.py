"""Who changed cluster between an earlier file and a refit, told by a column of IDs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Ints
from clustering_core.assigning.assignment import Assignment
from clustering_core.assigning.refitting import Refit
from clustering_core.comparing import row_numbers
from clustering_core.numerics import counterparts
from clustering_core.preparing import found_columns
from clustering_core.problems import Problem
from clustering_core.reading import Table, digits
from clustering_core.run import LEFT_OUT, Run
from clustering_core.wording import count, quote

SAMPLED_IDS = 2_000


@dataclass(frozen=True, eq=False)
class Moves:
    """Of the IDs that stand once in each table and have a label in both."""

    rows: Ints  # positions in the new table
    before: Ints
    after: Ints
    moved: Ints  # places in the three above
    row_numbers: Ints  # in the new file, of those that moved
    renamed: int  # rows that stayed together in a cluster that no longer has its name
    joined: int
    gone: int
    unclear: int  # new rows with no ID, or with one that repeats in either table

    @property
    def sentence(self) -> str:
        words = (
            f"{len(self.moved):,} of the {count(len(self.rows), 'row')} in both files moved to "
            f"another group. New IDs: {self.joined:,}. Gone: {self.gone:,}."
        )
        if self.renamed:
            words += f" Together still, but under a new name: {self.renamed:,}."
        if self.unclear:
            words += f" Not counted: {count(self.unclear, 'row')} with an empty or repeated ID."
        return words


def id_columns(earlier: Run | Assignment, refitted: Refit) -> list[str]:
    """The new table's columns that could tell who is who, the row name first."""
    table, preparation = refitted.run.table, refitted.run.analysis.preparation
    shared = found_columns(list(table.kinds), earlier.table.kinds)
    usable = []
    for name in shared.keys() - preparation.clustered:
        some = table.frame[name].head(SAMPLED_IDS).dropna()
        whole = table.kinds[name] == "number" and (some % 1 == 0).all()
        if (whole or table.kinds[name] in ("text", "code")) and some.nunique() > 0.9 * len(some):
            usable.append(name)
    first = refitted.run.analysis.shaping.key_columns or [preparation.row_name]
    return sorted(usable, key=lambda name: (name not in first, list(shared).index(name)))


def who_moved(earlier: Run | Assignment, refitted: Refit, column: str) -> Moves:
    """`earlier` has the model's labels: its own run, or any file assigned with it."""
    run = refitted.run
    old, new = _in_one_case(_ids(earlier.table, column), _ids(run.table, column))
    before = earlier.row_labels() if isinstance(earlier, Run) else earlier.labels
    after = run.row_labels()
    once = old[old.notna() & ~old.duplicated(keep=False)]
    known = new.isin(old.dropna())
    places = pd.Index(once).get_indexer(pd.Index(new))
    unclear = (new.isna() | new.duplicated(keep=False) | (known & (places < 0))).to_numpy()
    rows = np.flatnonzero((places >= 0) & ~unclear)
    before, after = before[once.index[places[rows]]], after[rows]
    labelled = (before != LEFT_OUT) & (after != LEFT_OUT)
    rows, before, after = rows[labelled], before[labelled], after[labelled]
    if not len(rows):
        message = f"No value of {quote(column)} stands once in both files. Choose another column."
        raise Problem("no_shared_rows", message)
    continues = np.array([0, *(source or LEFT_OUT for source in refitted.sources)])
    stayed = continues[after] == before
    # Clusters that lost their names are paired by the IDs that they share.
    unnamed = (continues[after] == LEFT_OUT) & ~np.isin(before, continues)
    if unnamed.any():
        was, is_now = before[unnamed], after[unnamed]
        stayed[unnamed] = counterparts(was, is_now)[was] == is_now
    return Moves(
        rows,
        before,
        after,
        moved=np.flatnonzero(~stayed),
        row_numbers=row_numbers(run.table)[rows[~stayed]],
        renamed=int((stayed & unnamed).sum()),
        joined=int((~known & ~unclear).sum()),
        gone=int((~once.isin(new.dropna())).sum()),
        unclear=int(unclear.sum()),
    )


def _ids(table: Table, column: str) -> "pd.Series[Any]":
    """As text, without the leading zeros that a spreadsheet may have dropped."""
    if not (found := found_columns([column], table.kinds)):
        raise Problem("missing_column", f"{quote(table.name)} has no column {quote(column)}.")
    cells = table.frame[found[column]]
    number = table.kinds[found[column]] == "number"
    text = digits(cells.to_numpy()) if number else pa.array(cells.astype("str"))
    return pd.Series(pc.replace_substring_regex(text, r"^0+(\d+)$", r"\1"), dtype="str")


def _in_one_case(*files: "pd.Series[Any]") -> list["pd.Series[Any]"]:
    """C017 is c017, unless one file has both: in some systems those are two people."""
    # Full folding, which ß needs, is many times slower.
    lowered = [ids.str.lower() if ids.str.isascii().all() else ids.str.casefold() for ids in files]
    twins = []
    for ids, lower in zip(files, lowered, strict=True):
        repeated = lower.duplicated(keep=False)
        spellings = lower[repeated][~ids[repeated].duplicated()]
        twins.append(spellings[spellings.duplicated()])
    apart = pd.concat(twins)
    return [ids.where(lower.isin(apart), lower) for ids, lower in zip(files, lowered, strict=True)]
