"""A survey's questions: the columns that belong together, and which are best to cluster on."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from os.path import commonprefix
from typing import Literal

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.preparing import vocabulary as hints
from clustering_core.preparing.blocks import FEWEST_QUESTIONS, Orders, rating_scale
from clustering_core.preparing.column_types import ColumnStats, ColumnType
from clustering_core.preparing.imputation import Moments
from clustering_core.preparing.preparation import Column, Preparation
from clustering_core.preparing.values import values_of
from clustering_core.reading import Table

FEWEST_ITEMS = 3
MOST_ITEMS = 120
_JUDGED_ROWS = 5_000
_FAINT = 1.0  # a pattern that holds less than one rating does
_TICKS = "ticks"
# Q5 of "Q5_1" or "q5a", Q5b of "Q5b_1"; or the words before "[item]", "- item" or ": item".
_STEM = re.compile(r"([A-Za-z]{1,4}\d+(?:[a-z](?=_))?)(?=[._]+\w|[a-z])|(.+?)(?= \[| [-–] |: )")
_NUMBERED = re.compile(r"[a-z]?(q|question|frage|item)[ _]?\d", re.IGNORECASE)
_ATTITUDE = re.compile(
    r"agree|import[ae]n|describ|attitud|statement|opinion|consider|prefer|\bneeds?\b|stimme|trifft|"
    r"wichtig|accord|acuerdo|cord[oa]\b|eens\b|belangrijk|согла"
)
_RECORDS = (ColumnType.SURVEY_RECORD, ColumnType.SURVEY_WEIGHT)
_NO_ITEMS = (ColumnType.ID, ColumnType.COUNTER, ColumnType.NAME, ColumnType.FREE_TEXT, *_RECORDS)

Kind = Literal["ratings", "ticks", "grid"]


@dataclass(frozen=True)
class Question:
    """A battery of ratings, a multiple-response set, or a grid of amounts or choices."""

    title: str
    names: tuple[str, ...]
    kind: Kind

    @property
    def ticks(self) -> bool:
        return self.kind == "ticks"

    @property
    def noun(self) -> str:
        """What its columns are."""
        return {"ratings": "ratings", "ticks": "tick boxes", "grid": "columns"}[self.kind]


def find_questions(
    table: Table, stats: Mapping[str, ColumnStats], types: Mapping[str, ColumnType], orders: Orders
) -> list[Question]:
    """In file order, with no column in two. None unless the table is a survey."""
    forms = {
        name: _form(table, column, orders)
        for name, column in stats.items()
        if types[name] not in _NO_ITEMS and name not in table.purposes
    }
    found: list[Question] = []
    for declared in table.codebook.sets:
        if len(names := [name for name in declared.names if name in forms]) > 1:
            found.append(_question(table, names, [forms.pop(n) for n in names], declared.title))
    found += [_question(table, names, [forms[n] for n in names]) for names in _alike(table, forms)]
    asked = {name for question in found for name in question.names}
    measures = [n for n, kind in types.items() if kind is ColumnType.MEASURE and n not in asked]
    signs = bool(table.codebook) or any(kind in _RECORDS for kind in types.values())
    alone = all(map(_is_who, measures))
    if len(asked) < len(measures) or not any(_was_asked(q, stats, signs, alone) for q in found):
        return []
    place = {name: at for at, name in enumerate(stats)}
    return sorted(found, key=lambda question: place[question.names[0]])


def _form(table: Table, column: ColumnStats, orders: Orders) -> Hashable:
    """What the columns of one question share: ticks, an order, a scale's top, or else a list."""
    if column.kind == "yes_no" or _is_box(column):
        return _TICKS
    if scale := rating_scale(column, orders):
        return scale
    return column.kind, frozenset(table.codebook.answers(column.name))


def _is_box(column: ColumnStats) -> bool:
    return column.filled > 0 and column.whole and column.low >= 0 and column.high <= 1


def _is_scale(form: Hashable) -> bool:
    return isinstance(form, int) or (isinstance(form, tuple) and isinstance(form[-1], str))


def _alike(table: Table, forms: Mapping[str, Hashable]) -> Iterator[list[str]]:
    """Neighbours that are named as one question's, and then long runs of one scale."""

    def stem(name: str) -> str | None:
        found = _STEM.match(name) or _STEM.match(table.codebook.text(name))
        return found[0] if found else None

    def family(name: str) -> Hashable:
        # In one item nobody may have chosen the top of the scale, or any but 0 and 1.
        return "number" if table.kinds[name] == "number" else forms[name]

    loose = []
    for (own, _), run in groupby(forms, lambda name: (stem(name), family(name))):
        if len(names := list(run)) >= FEWEST_ITEMS and own:
            yield names
        else:
            loose += names
    usual = dict(forms)
    for numbered, run in groupby(loose, lambda name: isinstance(forms[name], int)):
        ((top, times),) = Counter(map(forms.__getitem__, names := list(run))).most_common(1)
        if numbered and len(names) - times <= max(2, len(names) / 5):
            usual |= dict.fromkeys(names, top)
    by_form = defaultdict(list)
    for form, run in groupby(loose, usual.__getitem__):
        if form == _TICKS or _is_scale(form):
            by_form[form].append(list(run))
    for form, runs in by_form.items():
        long = [run for run in runs if len(run) >= FEWEST_QUESTIONS]
        if form == _TICKS:
            yield from long
        elif long:  # a question of another kind may stand in the middle of a battery
            yield [name for run in runs for name in run if run in long or not _is_who(name)]


def _is_who(name: str) -> bool:
    return not hints.DEMOGRAPHIC.isdisjoint(hints.words_of(name))


def _question(table: Table, names: list[str], forms: list[Hashable], title: str = "") -> Question:
    kind: Kind = "grid"
    if set(forms) == {_TICKS}:
        kind = "ticks"
    elif sum(map(_is_scale, forms)) >= 0.8 * len(forms) and _has_ends(table, names):
        kind = "ratings"
    return Question(_title(table, names, title), tuple(names), kind)


def _title(table: Table, names: list[str], declared: str) -> str:
    """From what the items' texts start and end with, or else from their names."""
    texts = [table.codebook.text(name) for name in names]
    head, tail = map(commonprefix, (texts, [text[::-1] for text in texts]))
    start = re.match(r"(.{8,})( \[| [-–] |: )", head)
    end = re.search(r" [-–] (.+)", tail[::-1])
    stem = _STEM.match(names[0])
    title = declared or (start and start[1])
    if not title and stem and names[-1].startswith(stem[0]):
        title = stem[0]
    if not title:
        worded = " " in names[0]
        title = f"{names[0]} and {len(names) - 1} more" if worded else f"{names[0]} to {names[-1]}"
    return f"{title}: {end[1]}" if end and end[1] not in title else title


def _has_ends(table: Table, names: Sequence[str]) -> bool:
    """Counts are small numbers too, but they thin out where a scale ends."""
    if table.kinds[names[0]] != "number" or not (ends := scale_ends(table, names)):
        return table.kinds[names[0]] != "number"
    cells = _pooled(table, names)
    cells = cells[(ends[0] <= cells) & (cells <= ends[1])]
    return bool(np.mean(cells > cells.min() + 1) > 0.15)


def _pooled(table: Table, names: Sequence[str]) -> Floats:
    numeric = [name for name in names if table.kinds[name] == "number"]
    cells = table.frame[numeric].to_numpy(np.float64).ravel()
    return np.asarray(cells[np.isfinite(cells)])


def scale_ends(table: Table, names: Sequence[str]) -> tuple[int, int] | None:
    """Of ratings in bare numbers, judged together. What lies outside is a code or a slip."""
    values, counts = np.unique(_pooled(table, names), return_counts=True)
    usual = (counts > counts.sum() / 300) & (values % 1 == 0) & (np.abs(values) <= 11)
    if not usual.any():
        return None
    stretch = np.cumsum(np.diff(values[usual], prepend=-99) > 1)
    points = values[usual][stretch == np.bincount(stretch, counts[usual]).argmax()]
    low, high = int(points[0]), int(points[-1])
    top = high if low < -1 else next(top for top in (5, 7, 10, 11) if high <= top)
    bottom = min(low, 0 if top == 10 else 1)
    outside = counts[(values < bottom) | (values > top)].sum()
    return (bottom, top) if outside < counts.sum() / 3 else None


def _was_asked(
    question: Question, stats: Mapping[str, ColumnStats], other_signs: bool, alone: bool
) -> bool:
    """Flags look like ticks, and gauges like ratings. `alone`: no measure stands beside it."""
    items = [stats[name] for name in question.names if stats[name].filled]
    if question.kind == "grid" or len(items) <= FEWEST_ITEMS:
        return False
    if other_signs or all(map(_NUMBERED.match, question.names)):
        return True
    if items[0].kind != "number" or np.median([n.count(" ") for n in question.names]) >= 3:
        return not question.ticks
    # An end of the scale that nobody chose for some item is still the others'.
    ends = np.array([(item.low, item.high) for item in items if item.kind == "number"])
    shared = (np.abs(ends - np.median(ends, axis=0)) <= 1).all(axis=1).mean() >= 0.6
    return not question.ticks and bool(alone and shared)


def best_question(
    table: Table, columns: Mapping[str, Column], found: Sequence[Question]
) -> Question:
    """Ratings before ticks, attitudes before the rest, and many answers before few."""

    def merit(question: Question) -> tuple[bool, float]:
        answers = _answers(table, [columns[name] for name in question.names])
        answered = float((~np.isnan(answers)).any(axis=1).mean())
        if not answered:
            return False, 0.0
        items = len(question.names)  # far more are one list asked about many things
        worth = answered * (items if items <= MOST_ITEMS else FEWEST_ITEMS) ** 0.5
        if question.ticks:  # boxes that all or none tick, or that go as one, tell little
            ticks = answers == np.nanmax(answers)
            shares = ticks.sum(axis=0) / (~np.isnan(answers)).sum(axis=0).clip(1)
            level = Moments.of(answers).sizes[0] / items
            worth *= 4 * np.mean(shares * (1 - shares)) * (1 - level)
        words = hints.folded(" ".join([question.title, *columns[question.names[0]].order]))
        enough = not question.ticks and answered > 0.3 and items > FEWEST_ITEMS
        return enough, round(worth * (2 if _ATTITUDE.search(words) else 1), 9)

    return max((question for question in found if question.kind != "grid"), key=merit)


def with_question(table: Table, preparation: Preparation, question: Question) -> Preparation:
    """Clustering on this question alone, in the way that suits it."""
    names = [name for name in question.names if table.frame[name].nunique() > 1]
    chosen = preparation.with_only(names, "cluster").changed(
        # As z-scores, the boxes that few tick would decide everything.
        scaling="minmax" if question.ticks else "standard",
        empty_cells="estimate",
        by_shape=[block for block in preparation.by_shape if set(block).isdisjoint(names)],
    )
    columns = [column for column in chosen.columns if column.role == "cluster"]
    if question.kind == "ratings" and _only_yea_and_nay(_answers(table, columns)):
        return chosen.with_shape(names)
    return chosen


def _only_yea_and_nay(answers: Floats) -> bool:
    """Whether how high each person rates everything drowns a pattern that lies beneath it."""
    if answers.shape[1] < FEWEST_QUESTIONS:
        return False
    found = Moments.of(answers)
    level = abs(found.axes[:, 0].sum()) / len(found.axes) ** 0.5
    first, second = found.sizes[:2]
    return bool(level > 0.9 and first > 2 * second and found.factors > 1 and second > _FAINT)


def _answers(table: Table, columns: Sequence[Column]) -> Floats:
    every = slice(None, None, len(table.frame) // _JUDGED_ROWS + 1)
    cells = [values_of(table, column).numbers[every] for column in columns]
    return np.column_stack(cells) if cells else np.empty((0, 0))
