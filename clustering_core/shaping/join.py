"""Adding columns from another sheet or file by a key. Rows are never multiplied or lost."""

from collections.abc import Iterator, Sequence, Set
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from clustering_core.arrays import Ints
from clustering_core.preparing import require, spelled
from clustering_core.problems import Count, Names, Notice, Problem, Quotation
from clustering_core.reading import Reading, Source, Table, distinct, file_format, read, sheet_names
from clustering_core.shaping.step import Applied, Files, Step, with_columns
from clustering_core.wording import listing, quote


class Join(Step):
    step: Literal["join"] = "join"
    on: str
    # Only a name, to find it among the files given: a saved analysis never opens a path.
    file: str | None = None  # None for the file that the rows are in
    sheet: str | None = None
    other_on: str | None = None  # the key's name there, if it differs
    columns: dict[str, str] | None = None  # from their names here to those there; None for all

    @property
    def title(self) -> str:
        return self.sheet or self.file or ""

    def other(self, files: Files) -> Table:
        """The table to look in. Next month's may have another name, so its columns decide."""
        for file in sorted(files, key=lambda each: each.name != self.file):
            named = file.name == self.file
            if isinstance(file, Source):
                sheets = sheet_names(file) if file_format(file) == "workbook" else []
                if self.sheet and self.sheet not in sheets and not named:
                    continue
                file = read(file, Reading(sheet=self.sheet))
            wanted = [self.other_on or self.on, *(self.columns or {}).values()]
            if named or ((self.columns or not self.file) and file.kinds.keys() >= set(wanted)):
                require(wanted, file.kinds)
                return file
        what = f"the {'file' if self.file else 'sheet'} {quote(self.file or self.sheet)}"
        what = what if self.title else f"a file with {quote(self.other_on or self.on)}"
        raise Problem("missing_lookup", f"Columns are added from {what}. Provide it as well.")

    def adding(self, theirs: Sequence[str], table: Table) -> Self:
        """These columns of the other table, under names that are free in this one."""
        return self.changed(columns=dict(zip(distinct(theirs, table.written), theirs, strict=True)))

    def apply(self, table: Table, files: Files) -> Applied:
        other, key = self.other(files), self.other_on or self.on
        if not self.title:
            return self.changed(file=other.name).apply(table, [other])
        require([self.on], table.kinds)
        columns = self.columns
        if columns is None:
            columns = self.adding([name for name in other.kinds if name != key], table).columns
        if not columns:
            raise Problem("nothing_to_add", f"Choose a column of {quote(self.title)} to add.")
        as_numbers = "number" in (table.kinds[self.on], other.kinds[key])
        codes, ours = _keys(table.frame[self.on], as_numbers)
        their_codes, known = _keys(other.frame[key], as_numbers)
        labels = pd.Series(
            known.take(their_codes[filled := np.flatnonzero(their_codes >= 0)]), filled
        )
        first = labels.drop_duplicates()
        found = np.append(first.index, -1)[pd.Index(first).get_indexer(ours)]
        rows = np.append(found, -1)[codes]
        if (rows < 0).all():
            raise Problem(
                "no_match",
                f"No value of {quote(self.on)} is in {quote(key)} of {quote(self.title)}. "
                "Choose two columns that hold the same keys.",
            )
        added = {
            n: other.frame[own].array.take(rows, allow_fill=True) for n, own in columns.items()
        }
        kinds = {name: other.kinds[own] for name, own in columns.items()}
        units = {name: other.units.get(own, "") for name, own in columns.items()}
        # Keys that repeat with the very same values do no harm.
        variants = other.frame[list(columns.values())].iloc[filled].reset_index(drop=True)
        variants = variants.set_axis(range(len(columns)), axis=1).assign(key=labels.array)
        differing = variants.drop_duplicates()["key"]
        repeated = differing[differing.duplicated() & differing.isin(ours)].unique()
        notices = self._notices(rows, ours[found < 0], pd.Index(repeated))
        made = with_columns(table, added, kinds, units)
        return Applied(self.changed(columns=columns), made, notices=tuple(notices))

    def _notices(
        self, rows: Ints, unmatched: "pd.Index[Any]", repeated: "pd.Index[Any]"
    ) -> Iterator[Notice]:
        def such_as(keys: "pd.Index[Any]") -> Quotation:
            return Quotation(f", such as {listing(map(quote, keys[:3]))}" if len(keys) else "")

        if missed := int(np.count_nonzero(rows < 0)):
            yield Notice(
                "unmatched_keys",
                "{other} has no match for {rows}{keys}. Their added columns are empty.",
                "warning" if missed > len(rows) / 10 else "info",
                other=Names([self.title]),
                rows=Count(missed, "row"),
                keys=such_as(unmatched),
            )
        if len(repeated):
            yield Notice(
                "repeated_keys",
                "{other} lists {repeats} more than once, with different values{keys}. The first "
                "row of each is used.",
                "warning",
                other=Names([self.title]),
                repeats=Count(len(repeated), "key"),
                keys=such_as(repeated),
            )

    def sentence(self, before: Table | None = None) -> Notice:
        return Notice(
            "join",
            "Add {columns} from {other}, by {key}",
            columns=Names(self.columns) if self.columns else "the columns",
            other=Names([self.title]),
            key=Names([self.on]),
        )

    def inputs(self, wanted: Set[str]) -> set[str]:
        return {*wanted - {*(self.columns or ())}, *[self.on] * bool(self.only_for(wanted))}

    def only_for(self, wanted: Set[str]) -> Self | None:
        kept = {name: own for name, own in (self.columns or {}).items() if name in wanted}
        return self.changed(columns=kept) if kept else None


def _keys(cells: "pd.Series[Any]", as_numbers: bool) -> tuple[Ints, "pd.Index[Any]"]:
    """Each cell's place among the keys, as text. One file's 007 is another's number 7."""
    codes, found = pd.factorize(cells)
    keys = found if cells.dtype == "str" else found.map(spelled).astype("str")
    return codes, keys.str.replace(r"^0+(\d+)$", r"\1", regex=True) if as_numbers else keys
