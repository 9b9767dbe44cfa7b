"""The settings in which results differ, in the words of the controls that set them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from clustering_core.algorithms import Algorithm
from clustering_core.preparing import EMPTY_CELLS, EXTREMES, SCALINGS, Preparation, decisions
from clustering_core.reading import KINDS, Reading
from clustering_core.run import Run
from clustering_core.wording import count, listing, number, quote

ABSENT = "–"
MOST_COLUMNS = 6

Facts = Mapping[str, str]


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
        *compare(lambda run: _preparation(run.analysis.preparation, shared)),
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


def _preparation(preparation: Preparation, shared: set[str]) -> Facts:
    own = [quote(name) for name in preparation.clustered if name not in shared]
    columns = count(len(preparation.clustered), "column")
    kept = preparation.variance_kept
    settings = {
        "scaling": SCALINGS[preparation.scaling],
        "empty_cells": EMPTY_CELLS[preparation.empty_cells],
        "extremes": EXTREMES[preparation.extremes],
        "outlier_rounds": count(preparation.outlier_rounds, "time"),
        "variance_kept": f"Keep {kept:.0%}" if kept else "Off",
    }
    return {
        "Clustered on": f"{columns}, with {listing(own)}" if own else columns,
        **{str(Preparation.model_fields[name].title): words for name, words in settings.items()},
    }


def _treatments(run: Run, shared: set[str]) -> Facts:
    made = decisions(run.table, run.analysis.preparation)
    return {quote(each.column): each.treatment for each in made if each.column in shared}


def _types(run: Run, shared: set[str]) -> Facts:
    kinds = run.table.kinds
    return {f"{quote(name)} read as": KINDS[kinds[name]] for name in kinds if name in shared}


def _reading(run: Run) -> Facts:
    return {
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
