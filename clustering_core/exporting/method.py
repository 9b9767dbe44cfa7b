"""The method in sentences: every step from the file to the verdict."""

import platform
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version

from clustering_core.comparing import spelled_setting
from clustering_core.exporting.summary import Summary
from clustering_core.preparing import decisions
from clustering_core.reading import describe
from clustering_core.run import Run
from clustering_core.shaping import source_of, stages_of
from clustering_core.version import __version__
from clustering_core.wording import count, listing, quote

PACKAGES = ("numpy", "pandas", "scipy", "scikit-learn")
SCALED = {
    "standard": "Each column was turned into z-scores, to give each an equal say.",
    "minmax": "Each column was scaled to run from 0 to 1 (min-max).",
    "robust": "Each column was centred on its median and divided by its interquartile range.",
    "none": "The columns were not scaled, so those with big numbers count for most.",
}
ENCODED = {
    "categories": "Each category became a 0/1 column.",
    "ordered": "Ordered answers were numbered from the lowest.",
    "yes_no": "Yes and no became 1 and 0.",
}


def method(summary: Summary, most: int) -> dict[str, list[str]]:
    """The sentences of each step, by title. A list of columns names up to `most` of them."""
    run = summary.run
    read = [notice for notice in source_of(run.table).notices if notice in run.table.notices]
    steps = {
        "Data": [_read(run), *summary.told(read)],
        "Reshaping": list(_reshaping(summary)),
        "Columns": list(_columns(run, most, summary.include_rows)),
        "Preparation": [*summary.told(run.features.notices), *_encoding(run)],
        "Clustering": [
            _settings(run),
            *summary.told([*filter(None, [run.why_k]), *run.clustering.notices]),
            *_edits(run),
        ],
        "Checks": list(dict.fromkeys(_checks(summary))),
        "Software": [f"{versions()}."],
    }
    return {title: sentences for title, sentences in steps.items() if sentences}


@cache
def versions() -> str:
    installed = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return f"cutline {__version__}, {installed}, Python {platform.python_version()}"


def _read(run: Run) -> str:
    facts = "; ".join(
        f"{label.lower()}: {value}" for label, value in describe(source_of(run.table))
    )
    return f"Read {quote(run.table.name)}. {facts[0].upper()}{facts[1:]}."


def _reshaping(summary: Summary) -> Iterator[str]:
    for stage in stages_of(summary.run.table):
        sentence, *notices = summary.told([stage.sentence, *stage.notices])
        yield sentence + (
            "." if stage.rows is None else f". That gives {count(stage.rows, 'row')}."
        )
        yield from notices


def _columns(run: Run, most: int, include_rows: bool) -> Iterator[str]:
    preparation, alike = run.features.preparation, defaultdict(list)
    clustered, named = set(preparation.clustered), run.table.codebook.named
    for made in decisions(run.table, preparation, with_days=include_rows):
        if made.column in clustered:
            alike[made.treatment].append(quote(named(made.column)))
    parts = (f"{listing(names, most)} ({how[0].lower()}{how[1:]})" for how, names in alike.items())
    yield f"Clustered on {count(len(clustered), 'column')}: {'; '.join(parts)}."
    if described := [*map(named, preparation.described)]:
        yield f"Only to describe the clusters: {listing(map(quote, described), most)}."
    if known := preparation.known_label:
        yield f"Compared with the known label {quote(named(known))}, which took no part."


def _encoding(run: Run) -> Iterator[str]:
    fitted = run.features.fitted
    treatments = {own.column.treat_as for own in fitted.columns}
    if run.features.points.answers:
        yield "The method read the answers themselves. What follows is for the charts and scores."
    yield from (words for treatment, words in ENCODED.items() if treatment in treatments)
    for block in fitted.by_shape:
        first, last = (quote(run.table.codebook.named(block[end])) for end in (0, -1))
        yield (
            f"Across {first} to {last}, each row was scaled on its own, so "
            "that its shape counts and its size does not."
        )
    if unit := run.features.preparation.distance_unit:
        yield f"Distances are those on the globe, in {unit}."
    elif fitted.sphere:
        balance = fitted.sphere.location.balance
        yield f"The location makes {balance:.0%} of the distance, and the other columns the rest."
    if sum(map(len, fitted.by_shape)) + 2 * bool(fitted.sphere) < len(fitted.columns):
        yield SCALED[fitted.scaling]


def _settings(run: Run) -> str:
    algorithm = run.analysis.algorithm
    values = {**dict(algorithm), **run.clustering.used}
    fields = sorted(type(algorithm).model_fields, key=lambda name: name == "seed")
    unit = run.analysis.preparation.distance_unit
    settings = [
        f"{algorithm.title_of(name, unit).lower()}: "
        f"{algorithm.labels.get(value) or spelled_setting(value).lower()}"
        for name in fields
        if name not in ("name", unit and "metric") and (value := values[name]) is not None
    ]
    rows = count(len(run.features.points), "row")
    return f"{algorithm.title} on {rows} ({'; '.join(settings)})."


def _edits(run: Run) -> Iterator[str]:
    if steps := run.analysis.edits.steps:
        yield (
            f"The edits, in order: {'; '.join(step.words for step in steps)}. The clusters were "
            "numbered by size again after each."
        )


def _checks(summary: Summary) -> Iterator[str]:
    verdict = summary.verdict
    if verdict.resamples:
        yield (
            "Stability, from 0 to 1, is how well a cluster came back when the clustering was "
            f"repeated {count(verdict.resamples, 'time')} on a random part of the rows."
        )
    if verdict.by_chance:
        yield (
            "The gaps between clusters were compared with those found in "
            f"{count(len(verdict.by_chance), 'made-up table')} without groups."
        )
    yield from verdict.notes
    yield from (score.note for score in summary.scores if score.note)
