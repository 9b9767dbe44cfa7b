"""Results side by side: the settings that differ, their scores, and how far their labels agree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core import validating
from clustering_core.algorithms import Algorithm
from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.numerics import adjusted_rand, counterparts
from clustering_core.preparing import EMPTY_CELLS, EXTREMES, SCALINGS, Preparation, decisions
from clustering_core.problems import Problem
from clustering_core.reading import KINDS, Reading, Table
from clustering_core.run import LEFT_OUT, Run
from clustering_core.scoring import Score, external_scores, scores_of
from clustering_core.shaping import shaping_of, stages_of
from clustering_core.wording import count, listing, number, quote

ABSENT = "–"
MOST_COLUMNS = 6

Facts = Mapping[str, str]
LOWER_IS_BETTER = ("davies_bouldin", "inertia")
# For the higher of the two scores that allow for chance.
IN_PART, CLOSELY = 0.15, 0.65
READINGS = (
    (0.9, "They are nearly the same"),
    (0.65, "They mostly agree"),
    (0.25, "They agree in part"),
    (-1.0, "They have little in common"),
)


@dataclass(frozen=True)
class Difference:
    title: str
    values: tuple[str, ...]  # one for each run


def differences(runs: Sequence[Run]) -> list[Difference]:
    def compare(facts: Callable[[Run], Facts]) -> list[Difference]:
        return list(_differing([facts(run) for run in runs]))

    shared = set.intersection(*(set(run.analysis.preparation.clustered) for run in runs))
    by_column = compare(lambda run: _treatments(run, shared)) + compare(
        lambda run: _types(run, shared)
    )
    if (unlisted := len(by_column) - MOST_COLUMNS) > 0:
        rest = Difference(count(unlisted, "more column"), ("…",) * len(runs))
        by_column[MOST_COLUMNS:] = [rest]
    return [
        *compare(lambda run: _method(run.analysis.algorithm)),
        *compare(_edits),
        *compare(lambda run: _preparation(run, shared)),
        *by_column,
        *compare(_reading),
    ]


def method_of(algorithm: Algorithm) -> str:
    """Such as "Agglomerative (Ward), k = 7": a tree's kind, unusual choices, the main number."""
    fields = type(algorithm).model_fields
    chosen = [
        algorithm.labels[value].rpartition("(")[2].rstrip(")")  # of "Round (spherical)", the term
        for at, (name, value) in enumerate(_choices(algorithm))
        if value != fields[name].default or (at == 0 and algorithm.grows_tree)
    ]
    if components := getattr(algorithm, "components", None):
        chosen.append(count(components, "component"))
    words = f"{algorithm.title} ({', '.join(chosen)})" if chosen else algorithm.title
    for name in (algorithm.tuned, *algorithm.rivals):
        if (value := getattr(algorithm, name)) is not None:
            return f"{words}, {name.replace('_', ' ')} = {number(value)}"
    return words


def _choices(algorithm: Algorithm) -> list[tuple[str, str]]:
    return [(n, v) for n, v in algorithm if n != "name" and v in algorithm.labels]


def _differing(facts: Sequence[Facts]) -> Iterator[Difference]:
    for title in dict.fromkeys(title for each in facts for title in each):
        values = tuple(each.get(title, ABSENT) for each in facts)
        if len(set(values)) > 1:
            yield Difference(title, values)


def _method(algorithm: Algorithm) -> Facts:
    facts = {"Method": algorithm.title}
    for name, field in type(algorithm).model_fields.items():
        value = getattr(algorithm, name)
        minor = name in algorithm.marked("advanced") or isinstance(value, bool)
        if field.title and value is not None and not (minor and value == field.default):
            facts[field.title] = algorithm.labels.get(value) or spelled_setting(value)
    return facts


def _edits(run: Run) -> Facts:
    return {"Edited by hand": "; ".join(step.words for step in run.analysis.edits.steps) or "No"}


def _named(run: Run, column: str) -> str:
    return quote(run.table.codebook.named(column))


def _preparation(run: Run, shared: set[str]) -> Facts:
    preparation = run.analysis.preparation
    own = [_named(run, name) for name in preparation.clustered if name not in shared]
    columns = count(len(preparation.clustered), "column")
    kept = preparation.variance_kept
    settings = {
        "scaling": SCALINGS[preparation.scaling],
        "empty_cells": EMPTY_CELLS[preparation.empty_cells],
        "extremes": EXTREMES[preparation.extremes],
        "outlier_rounds": count(preparation.outlier_rounds, "time"),
        "variance_kept": f"Keep {kept:.0%}" if kept else "Off",
    }
    location, where = preparation.clustered_location, "Not clustered on"
    if location:
        alone = preparation.distance_unit
        where = f"Alone, in {alone}" if alone else f"{location.balance:.0%} of the distance"
    return {
        "Location": where,
        "Clustered on": f"{columns}, with {listing(own)}" if own else columns,
        "Weighted by": _named(run, preparation.weights) if preparation.weights else "Nothing",
        **{str(Preparation.model_fields[name].title): words for name, words in settings.items()},
    }


def _treatments(run: Run, shared: set[str]) -> Facts:
    made = decisions(run.table, run.analysis.preparation)
    return {_named(run, each.column): each.treatment for each in made if each.column in shared}


def _types(run: Run, shared: set[str]) -> Facts:
    kinds = run.table.kinds
    return {f"{_named(run, name)} read as": KINDS[kinds[name]] for name in kinds if name in shared}


def _reading(run: Run) -> Facts:
    steps = "; ".join(stage.sentence.message for stage in stages_of(run.table))
    return {"Reshaping": steps or "None"} | {
        str(Reading.model_fields[name].title): spelled_setting(value)
        for name, value in run.table.in_effect
        if name != "types" and value is not None
    }


def spelled_setting(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, tuple):
        return listing(map(spelled_setting, value)) or "None"
    return number(value, 4) if isinstance(value, int | float) else quote(value)


@dataclass(frozen=True)
class ScoreRow:
    scores: tuple[Score, ...]  # one for each result
    comparable: bool

    @property
    def lower_is_better(self) -> bool:
        return self.scores[0].name in LOWER_IS_BETTER

    @property
    def best(self) -> float | None:
        """None unless some result does worse."""
        values = {score.value for score in self.scores if score.value is not None}
        if not self.comparable or len(values) < 2:
            return None
        return min(values) if self.lower_is_better else max(values)


@dataclass(frozen=True)
class Scoreboard:
    internal: tuple[ScoreRow, ...]
    external: tuple[ScoreRow, ...]  # empty without a known label
    same_features: bool
    tracking: str  # whether any result tracks the known label
    circular: tuple[str, ...]  # the results that clustered on the known label
    notes: tuple[str, ...]


def scoreboard(runs: Mapping[str, Run], known: str | None = None, beta: float = 1.0) -> Scoreboard:
    """`runs` are by name. `known` applies to all, whatever role it had in each."""
    same = len({run.features.points.key for run in runs.values()}) == 1
    # Inertia falls with every cluster added and every row called noise.
    alike = len({(r.clustering.k, r.clustering.sizes.sum()) for r in runs.values()}) == 1
    inside = [scores_of(run.features.points, run.clustering) for run in runs.values()]
    internal = tuple(
        ScoreRow(scores, same and (alike or scores[0].name != "inertia"))
        for scores in zip(*inside, strict=True)
    )
    if known is None:
        return Scoreboard(internal, (), same, "", (), _notes(runs, inside))
    outside = [_against(run, known, beta) for run in runs.values()]
    circular = tuple(n for n, run in runs.items() if known in run.analysis.preparation.clustered)
    return Scoreboard(
        internal,
        tuple(ScoreRow(scores, not circular) for scores in zip(*outside, strict=True)),
        same,
        _tracking(dict(zip(runs, outside, strict=True)), known),
        circular,
        _notes(runs, [a + b for a, b in zip(inside, outside, strict=True)]),
    )


@cached
def _against(run: Run, known: str, beta: float) -> list[Score]:
    labels = run.clustering.labels
    if known not in run.table.kinds:  # the result is of another sheet
        return external_scores(labels, pd.Series(index=range(len(labels)), dtype=float), beta)
    weights = run.features.points.weights
    return external_scores(labels, run.features.column(known), beta, weights=weights)


def _tracking(scores: Mapping[str, Sequence[Score]], known: str) -> str:
    adjusted = {
        name: [s.value for s in own if s.name.startswith("adjusted") and s.value is not None]
        for name, own in scores.items()
    }
    match = {name: max(values) for name, values in adjusted.items() if values}
    label = quote(known)
    if not match:
        reason = next(iter(scores.values()))[0].reason
        return f"The clusters can’t be checked against {label}. {reason}"
    best = max(match, key=match.__getitem__)
    figure = f"{match[best]:z.2f}, where 0 is chance and 1 is perfect"
    if match[best] < IN_PART:
        subject = {1: "This result does not track", 2: "Neither result tracks"}.get(
            len(scores), "None of these results tracks"
        )
        return f"{subject} {label}: the best adjusted score is {figure}."
    how = "closely" if match[best] >= CLOSELY else "only in part"
    words = f"{quote(best)} tracks {label} {how}: its best adjusted score is {figure}."
    if unrelated := [quote(name) for name, value in match.items() if value < IN_PART]:
        words += f" {listing(unrelated)} {'does' if len(unrelated) == 1 else 'do'} not."
    return words


def _notes(runs: Mapping[str, Run], scores: Sequence[Sequence[Score]]) -> tuple[str, ...]:
    """What qualifies the figures, each said once with the results that it is about."""
    about: dict[str, list[str]] = {}
    for (name, run), own in zip(runs.items(), scores, strict=True):
        lopsided = [t.message for t in validating.traps(run) if t.code == "one_cluster_holds_all"]
        for note in dict.fromkeys([*lopsided, *(score.note for score in own if score.note)]):
            about.setdefault(note, []).append(quote(name))
    return tuple(
        note if len(names) == len(runs) else f"{listing(names)}: {note}"
        for note, names in about.items()
    )


@dataclass(frozen=True, eq=False)
class Overlap:
    """Labels and positions are of the first result's table."""

    before: Ints
    after: Ints
    moved: Ints  # rows in both that are not in their cluster's counterpart
    row_numbers: Ints  # of those, in the file
    shared: int  # rows in both
    in_one_only: int
    adjusted_rand: float

    @property
    def sentence(self) -> str:
        if not len(self.moved):
            words = f"They group all {count(self.shared, 'row')} in the same way."
        else:
            reading = next(words for least, words in READINGS if self.adjusted_rand >= least)
            words = (
                f"{reading}: {len(self.moved):,} of {count(self.shared, 'row')} moved. Adjusted "
                f"Rand index {self.adjusted_rand:z.2f}, where 1 is identical and 0 is chance."
            )
        if self.in_one_only:
            words += f" Not counted: {count(self.in_one_only, 'row')} that only one of them uses."
        return words


@cached
def agreement(first: Run, second: Run) -> Overlap:
    """Noise counts as one more group."""
    before, after = labels_on(first.table, first), labels_on(first.table, second)
    both = np.flatnonzero((before != LEFT_OUT) & (after != LEFT_OUT))
    if not len(both):
        raise Problem("no_shared_rows", "These two results share no rows. Choose another pair.")
    old, new = before[both], after[both]
    moved = both[counterparts(old, new)[old] != new]
    return Overlap(
        before,
        after,
        moved,
        row_numbers(first.table)[moved],
        shared=len(both),
        in_one_only=len(first.features.rows) + len(second.features.rows) - 2 * len(both),
        adjusted_rand=adjusted_rand(old, new),
    )


def labels_on(table: Table, run: Run) -> Ints:
    """The run's label for each row of `table`, which may be its file read in another way."""
    labels = run.row_labels()
    if run.table.key == table.key:
        return labels
    found = np.full(len(table.frame), LEFT_OUT, np.int32)
    keys = list(run.analysis.shaping.key_columns)
    if keys != list(shaping_of(table).key_columns):  # customers are not order lines
        return found
    if keys and all(key in each.kinds for key in keys for each in (table, run.table)):
        theirs, ours = (pd.MultiIndex.from_frame(each.frame[keys]) for each in (run.table, table))
        return np.append(labels, np.int32(LEFT_OUT))[theirs.get_indexer(ours)]
    if run.table.in_effect.sheet == table.in_effect.sheet:
        _, here, there = np.intersect1d(
            row_numbers(table), row_numbers(run.table), assume_unique=True, return_indices=True
        )
        found[here] = labels[there]
    return found


def row_numbers(table: Table) -> Ints:
    """In the file, from 1. A table that has no lines of its own counts its rows."""
    return np.arange(len(table.frame)) + 1 if table.row_numbers is None else table.row_numbers
