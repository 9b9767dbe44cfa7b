"""Whether new rows are still like those that the clusters were made from.

Every comparison is of one share, before and now. A change counts only if Fisher's exact test rules
out chance, allowing for all the comparisons made, and Cohen's h says that it is large enough to
matter. So a few rows raise no alarm by luck, and a million raise none over a trifle.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.assigning.assignment import FAR, Assignment
from clustering_core.assigning.baselines import bin_counts, ranges_of, words_for
from clustering_core.cache import cached
from clustering_core.explaining import NOISE, chance_of_at_least, percent
from clustering_core.preparing import values_of
from clustering_core.run import LEFT_OUT
from clustering_core.wording import count, quote

FALSE_ALARMS = 0.01  # the chance of any at all, for rows from the same population
NOTICEABLE, LARGE = 0.2, 0.35  # Cohen's h: from a half to 60%, and to 67%
FEWEST_ROWS, ENOUGH_ROWS = 10, 100
OTHER_PERIOD = (
    "Don’t rely on these clusters, or refit, yet: the file covers a period of another length."
)

Grade = Literal["too_few", "steady", "watch", "refit"]


@dataclass(frozen=True)
class Change:
    """The share of rows of some sort. For a column, the sort whose share changed most clearly."""

    subject: str  # such as "“Income” above 50,500"
    before: float
    now: float
    grade: Grade  # what this change calls for

    @property
    def sentence(self) -> str:
        return f"{self.subject}: {percent(self.now)} of new rows, against {percent(self.before)}."


@dataclass(frozen=True)
class Drift:
    grade: Grade
    message: str
    shares: tuple[Change, ...]  # by label, so the noise comes first
    far: Change
    left_out: Change
    columns: tuple[Change, ...]  # in the model's order

    @property
    def changes(self) -> list[Change]:
        """Those that count, the weightiest first."""
        every = (self.far, self.left_out, *self.shares, *self.columns)
        found = [change for change in every if change.grade != "steady"]
        return sorted(found, key=lambda c: (c.grade != "refit", -_effect(c.before, c.now)))


@cached
def drift(assigned: Assignment) -> Drift:
    model, trial, total = assigned.model, assigned.model.trial, len(assigned.labels)
    counts = np.bincount(assigned.labels - LEFT_OUT, minlength=len(model.sizes) + 1).tolist()
    kept, fitted = total - counts[0], sum(model.sizes)
    # Half of the allowance for false alarms goes to the clusters, and half to the columns.
    chance = FALSE_ALARMS / 2 / (len(model.sizes) + 2) if total >= FEWEST_ROWS else 0
    shares = []
    for name, size, tried, now in zip(
        (NOISE, *model.names), model.sizes, trial.labels, counts[1:], strict=True
    ):
        share = _change(f"In {quote(name)}", size, fitted, now, kept, chance)
        # Fitted rows flatter their clusters, and a rule may be approximate: neither is drift.
        if share.grade != "steady":
            share = replace(share, grade=_change("", tried, trial.rows, now, kept, chance).grade)
        shares.append(share)
    far_now = int(assigned.far.sum())
    far = _rise(FAR, trial.far, trial.rows, far_now, kept, chance)
    left_out = _rise("Left out", model.left_out, fitted + model.left_out, counts[0], total, chance)
    columns = tuple(_columns(assigned, FALSE_ALARMS / 2 / len(model.columns) if chance else 0))
    grades = {change.grade for change in (far, left_out, *shares, *columns)}
    grade: Grade = "refit" if "refit" in grades else "watch" if "watch" in grades else "steady"
    if total < FEWEST_ROWS or not kept:
        grade = "too_few"
    message = _message(grade, kept)
    if grade in ("watch", "refit") and any(n.code == "other_span" for n in assigned.table.notices):
        message = OTHER_PERIOD
    return Drift(grade, message, tuple(shares), far, left_out, columns)


def _message(grade: Grade, rows: int) -> str:
    if grade == "too_few":
        return (
            f"With {count(rows, 'row')} placed, there is no telling whether the data has changed."
        )
    if grade == "refit":
        return "Time to refit: these rows differ clearly from those the clusters were made from."
    if grade == "watch":
        return "These rows have shifted a little. The clusters still serve; check again next time."
    caveat = f" With {count(rows, 'row')}, only a large change would show."
    return "No need to refit: these rows are like the original ones." + caveat * (
        rows < ENOUGH_ROWS
    )


def _columns(assigned: Assignment, chance: float) -> Iterator[Change]:
    model, rows = assigned.model, np.flatnonzero(assigned.labels != LEFT_OUT)
    days = (assigned.as_of - model.day).days if assigned.as_of and model.day else 0
    for fitted, baseline in zip(assigned.fitted.columns, model.baselines, strict=True):
        values = values_of(assigned.columns, fitted.column).take(rows)
        counts = np.array([baseline.counts, bin_counts(fitted, baseline.edges, values)])
        starts, ends = ranges_of(fitted, counts.shape[1])
        running = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
        inside, totals = running[:, ends] - running[:, starts], running[:, -1]
        at = int(_surprise(inside, totals).round(9).argmax())
        (before, now), (old, new) = inside[:, at].tolist(), totals.tolist()
        subject = words_for(fitted, baseline, int(starts[at]), int(ends[at]))
        if days and fitted.column.treat_as == "date" and ends[at] < counts.shape[1]:
            way = "earlier" if days > 0 else "later"
            subject += f" (in the original, {count(abs(days), 'day')} {way})"
        change = _change(subject, before, old, now, new, chance / len(starts))
        # Where rows are grouped by shape, all of them may grow without any changing its cluster.
        if change.grade == "refit" and model.analysis.preparation.is_shaped(fitted.column.name):
            change = replace(change, grade="watch")
        yield change


def _rise(subject: str, before: int, old: int, now: int, new: int, chance: float) -> Change:
    return _change(subject, before, old, now, new, chance * (now * old > before * new))


def _change(subject: str, before: int, old: int, now: int, new: int, chance: float) -> Change:
    """`before` of `old` rows against `now` of `new`; `chance` is the test's two-sided level."""
    shares = before / old, now / max(new, 1)
    effect = _effect(*shares)
    if not (chance and new) or effect < NOTICEABLE:
        return Change(subject, *shares, "steady")
    larger, rows = (now, new) if shares[1] > shares[0] else (before, old)
    if 2 * chance_of_at_least(larger, rows, before + now, old + new) >= chance:
        return Change(subject, *shares, "steady")
    return Change(subject, *shares, "refit" if effect >= LARGE else "watch")


def _effect(before: float, now: float) -> float:
    return float(2 * abs(np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(before))))


def _surprise(inside: Ints, totals: Ints) -> Floats:
    """Half the G statistic of each two-by-two table."""
    cells = np.stack([inside, totals[:, None] - inside])
    expected = cells.sum(axis=1, keepdims=True) * (totals[:, None] / totals.sum())
    ratios = np.divide(cells, expected, out=np.ones(cells.shape), where=cells > 0)
    return np.asarray((cells * np.log(ratios)).sum(axis=(0, 1)))
