"""Reading the cells of a database's table or a sheet, as the original's were read."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from clustering_core.exporting.scorecard.terms import (
    AsOf,
    Term,
    call,
    case,
    column,
    constant,
    day_number,
    folded,
    when,
)
from clustering_core.preparing import Categories, Column, Fitted
from clustering_core.preparing.values import LARGEST
from clustering_core.reading import Kind, Table

NO_ANSWER = ("na", "n/a", "#n/a", "null", "nan", "-", "?")
ANSWERS = {True: ("1", "1.0", "true", "yes", "y"), False: ("0", "0.0", "false", "no", "n")}


@dataclass(eq=False)
class CellReader:
    """The columns at some point of the shaping."""

    kinds: dict[str, Kind]
    table: Table  # the original, for its words for yes and no
    made: set[str] = field(default_factory=set)  # by a step, so they hold values as `read` gives
    spellings: dict[str, set[str]] = field(default_factory=dict)

    def add(self, name: str, kind: Kind) -> None:
        self.kinds[name] = kind
        self.made.add(name)

    def read(self, name: str) -> Term:
        """A float, text, days since 1970, or 1 and 0 for yes and no."""
        kind, cell = self.kinds[name], column(name)
        if name in self.made:
            return cell
        if kind == "yes_no":
            words = folded(call("TEXT", cell))
            return case((words.among(self._words(name, yes)), int(yes)) for yes in ANSWERS)
        return call({"number": "NUMBER", "date": "DAYS"}.get(kind, "TEXT"), cell)

    def _words(self, name: str, yes: bool) -> list[Term]:
        words = dict.fromkeys(ANSWERS[yes])
        if self.table.kinds.get(name) == "yes_no":
            written = self.table.written[name].drop_duplicates()
            meant = self.table.frame[name].iloc[written.index].eq(yes).fillna(False)
            words |= dict.fromkeys(written[meant.to_numpy(bool)].str.lower())
        return [folded(word) for word in words]

    def key(self, name: str) -> Term:
        """What `keys` are compared with."""
        return folded(self.read(name)) if self.folds(name) else self.read(name)

    def folds(self, name: str) -> bool:
        """Whether it is text in which case means nothing. Among codes, a1 and A1 can differ."""
        if self.kinds[name] not in ("text", "code"):
            return False
        return len({*map(str.lower, self._spellings(name))}) == len(self._spellings(name))

    def _spellings(self, name: str) -> set[str]:
        if name not in self.spellings:
            cells = self.table.frame[name].dropna().unique() if name in self.table.kinds else ()
            self.spellings[name] = set(map(str, cells))
        return self.spellings[name]

    def keys(self, name: str, levels: Iterable[str]) -> list[Term | float]:
        """Of categories as a model spells them. One that no cell could hold has none."""
        keys: list[Term | float] = []
        for level in levels:
            with suppress(ValueError):
                match self.kinds[name]:
                    case "number":
                        keys.append(float(level))
                    case "yes_no":
                        keys.append(int(level == "True"))
                    case "date":
                        keys.append(call("DAYS", level))
                    case _:
                        ways = [level, *self._codes(name, level)]
                        keys += map(folded if self.folds(name) else constant, ways)
        return keys

    def _codes(self, name: str, level: str) -> list[str]:
        """A survey's answer may come as its code, unless a code could be another answer."""
        bare = level.lstrip("0")  # a spreadsheet makes 7 of 007
        if bare.isdecimal() and bare != level and bare not in self._spellings(name):
            return [bare]
        labels = self.table.codebook.entry(name).labels
        if any(code != label and code in labels.values() for code, label in labels.items()):
            return []
        codes = [code for code, label in labels.items() if label == level != code]
        return [*codes, *(f"{code}.0" for code in [*codes, level] if labels and code.isdecimal())]

    def answer(self, own: Column, known: Sequence[str]) -> Term:
        """As `key`, but empty for whatever stands for no answer."""
        key = self.key(own.name)
        if self.kinds[own.name] == "number":
            return without(key, own.missing_codes)
        real = {level.lower() for level in known}
        marks = [*own.missing_answers, *(mark for mark in NO_ANSWER if mark not in real)]
        return without(key, self.keys(own.name, marks))

    def amount(self, own: Column, day: Term | None, since: date | None) -> Term:
        """A date counts back from `day`, which stands where the model's had `since`."""
        value = self.read(own.name)
        if day and since and own.days_before:
            return day + float((own.days_before - since).days) - value
        if own.treat_as == "yes_no":
            return call("FLOAT", value)
        usable = call("ABS", value) <= LARGEST
        return when(
            usable & ~value.among(own.missing_codes) if own.missing_codes else usable, value
        )

    def counting_day(self, fitted: Fitted, ahead: int | None) -> Term | None:
        """The model's day, moving on with the rows unless `ahead` is None."""
        if not (day := fitted.day):
            return None
        if ahead is None:
            return day_number(day)
        columns = (each.column for each in fitted.columns if not isinstance(each, Categories))
        dated = (c for c in columns if c.treat_as == "date" and c.days_before == day)
        dates = tuple(self.read(c.name) for c in dated)
        return AsOf("AS_OF", day=day, dates=dates, after=day, ahead=ahead)


def without(value: Term, marks: Sequence[Term | float]) -> Term:
    return when(~value.among(marks), value) if marks else value
