"""Blocks of like columns, and the figures that sum one up for each row."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, permutations, takewhile

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.preparing import SERIES, Block, Features, blocks_of, questions_of
from clustering_core.preparing.vocabulary import DATE_WORD, calendar_place
from clustering_core.reading import Table
from clustering_core.shortening import LONGEST, labels
from clustering_core.wording import listing, quote

FEWEST = 4
MOST_STRETCHES = 13
MOST_RANGES = 4
# The names in other blocks differ in a number or a month.
_BY_NOUN = ("ratings", "counts", "measurements")
_STEP = re.compile(rf"(\d+)(?:st|nd|rd|th)?|({DATE_WORD.pattern})")


@dataclass(frozen=True)
class Span:
    """Some or all of a block. Columns of a series, such as weeks, follow each other."""

    names: tuple[str, ...]
    block: Block
    alike: tuple[str, ...]  # the table's columns that a range of these would take in, in order
    rivals: tuple[str, ...]  # the first columns of the other blocks with the same noun
    clustered: bool = False
    by_shape: bool = False
    titles: tuple[str, ...] = ()  # of its columns, for a person
    question: str = ""  # which of a survey's several batteries it is

    @property
    def is_series(self) -> bool:
        return self.block.noun == SERIES

    @cached_property
    def title(self) -> str:
        """Says exactly which columns: "Week 1–52", "Week 1–6, Week 8–52" or "30 ratings"."""
        if self.question and self.names == self.block.names:
            return f"the {len(self.names)} ratings in {quote(self.question)}"
        held = set(self.names)
        if self.alike:
            runs = [list(run) for inside, run in groupby(self.alike, held.__contains__) if inside]
            if len(runs) <= MOST_RANGES:
                return ", ".join(_range(run[0], run[-1]) for run in runs)
        every, words = self.block.names, f"{len(self.names)} {self.block.noun}"
        if self.block.noun not in _BY_NOUN and len(self.names) <= MOST_RANGES:
            return ", ".join(_range(name, name) for name in self.names)
        if self.names == every and not self.rivals and self.block.noun in _BY_NOUN:
            return words
        passed = every[every.index(self.names[0]) : every.index(self.names[-1])]
        gaps = [name for name in passed if name not in held]
        shown = [name.strip() for name in (self.names[0], *gaps, *self.rivals)]
        first, *without = map(quote, labels(shown, LONGEST)[: len(gaps) + 1])
        return f"{words} from {first}" + f" without {listing(without, len(gaps))}" * bool(gaps)

    @property
    def short(self) -> str:
        """For a cluster's name."""
        return self.block.noun if self.block.noun in _BY_NOUN else self.title

    def stretches(self) -> list[slice]:
        """Such as 52 weeks in fours."""
        step = -(-len(self.names) // MOST_STRETCHES)
        return [slice(start, start + step) for start in range(0, len(self.names), step)]


def _pattern(name: str) -> str:
    return _STEP.sub("#", name.casefold())


def _in_order(alike: Sequence[str]) -> tuple[str, ...]:
    """In the order of their numbers or months; none if that is unclear.

    The file's own order can be that of the alphabet: 1, 10, 11, 2.
    """
    found = [_STEP.findall(name.casefold()) for name in alike]
    if len(set(map(len, found))) > 1:
        return ()
    steps = []
    for place in zip(*found, strict=True):
        values = [int(digits) if digits else calendar_place(word) for digits, word in place]
        if len(set(values)) > 1:
            steps.append((values, not place[0][0]))
    # Such as a day, a month and a year, whichever comes first.
    for order in permutations([values for values, _ in steps][:MOST_RANGES]):
        keys = list(zip(*order, strict=True))
        if keys and sorted(set(keys)) in (keys, keys[::-1]):
            return tuple(alike)
    if len(steps) != 1 or len(set(steps[0][0])) < len(alike):
        return ()
    ((values, named),) = steps
    start = values[0] if named else 0  # a year can start in April
    ranks = {name: (value < start, value) for name, value in zip(alike, values, strict=True)}
    return tuple(sorted(alike, key=ranks.__getitem__))


def _range(first: str, last: str) -> str:
    """Such as "W0–W51", or "Week 1–52"."""
    start, end = (name.replace("_", " ").split() for name in (first, last))
    shared = sum(takewhile(bool, map(str.__eq__, start[:-1], end[:-1])))
    return " ".join(start) if first == last else f"{' '.join(start)}–{' '.join(end[shared:])}"


@cached
def whole_blocks(table: Table) -> list[Span]:
    blocks = blocks_of(table) if len(table.kinds) >= FEWEST else ()
    columns, places, found = list(table.kinds), defaultdict(list), []
    for at, name in enumerate(columns if blocks else ()):
        places[_pattern(name)].append(at)
    for block in blocks:
        rivals = tuple(b.names[0] for b in blocks if b.noun == block.noun and b is not block)
        patterns = () if block.noun in _BY_NOUN else set(map(_pattern, block.names))
        alike = [columns[at] for at in sorted(at for own in patterns for at in places[own])]
        asked = (q.title for q in questions_of(table) if q.names == block.names and rivals)
        found.append(Span(block.names, block, _in_order(alike), rivals, question=next(asked, "")))
    return found


def spans(features: Features) -> list[Span]:
    """The table's blocks that are in use, each from its first such column to its last."""
    preparation = features.preparation
    clustered, described = set(preparation.clustered), set(preparation.described)
    shaped = {name for block in preparation.shapes for name in block}
    columns = preparation.by_name
    found = []
    for whole in whole_blocks(features.table):
        names = [n for n in whole.names if n in columns and columns[n].treat_as != "categories"]
        for used in (clustered, clustered | described):
            places = [at for at, name in enumerate(names) if name in used]
            if len(places) >= FEWEST:
                own = tuple(names[places[0] : places[-1] + 1])
                by_shape = not shaped.isdisjoint(own)
                titles = tuple(map(features.table.codebook.title, own))
                span = replace(whole, names=own, titles=titles, by_shape=by_shape)
                found.append(replace(span, clustered=used is clustered))
                break
    return sorted(found, key=lambda span: not span.clustered)


def row_totals(columns: list[Floats]) -> tuple[Floats, Floats]:
    """Each row's sum and count of the cells that are filled in. With none, the sum is NaN."""
    total, filled = np.zeros((2, len(columns[0])))
    for values in columns:
        present = ~np.isnan(values)
        np.add(total, values, out=total, where=present)
        filled += present
    return np.where(filled > 0, total, np.nan), filled


def row_averages(columns: list[Floats]) -> Floats:
    total, filled = row_totals(columns)
    return total / np.maximum(filled, 1)
