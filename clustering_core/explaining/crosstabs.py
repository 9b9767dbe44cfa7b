"""Clusters across and questions down, with each figure's base and its test against the others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached
from clustering_core.explaining.profiles import Contrast, contrast_of
from clustering_core.explaining.rows import MOST_DESCRIBED
from clustering_core.explaining.significance import compared, marks_of
from clustering_core.explaining.variables import Measured, Variable, all_variables, percent
from clustering_core.points import few_values
from clustering_core.preparing import Features, places_in, questions_of, values_of
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.wording import count, quote, unnumbered

SMALL_BASE = 30
SHORTEST_SCALE = 4  # with fewer answers, the top two are most of the scale
MOST_CELLS = 2_000_000

Scales = Literal["mean", "top_two", "answers"]
SCALES: dict[Scales, str] = {"mean": "Mean", "top_two": "Top two", "answers": "Each answer"}
# A line's figure: one of a scale's three, a category's share, an amount's mean, or the share of no.
Figure = Literal[Scales, "share", "amount", "no"]


@dataclass(frozen=True)
class Stub:
    """What one line of a crosstab is about."""

    variable: Variable
    figure: Figure
    level: str
    question: str = ""  # the battery or multiple-response set that it is part of

    @property
    def item(self) -> str:
        """Its words within that question."""
        variable = self.variable
        return variable.levels[1] if variable.option else variable.item or variable.title

    @property
    def is_mean(self) -> bool:
        return self.figure in ("mean", "amount")

    def printed(self, value: float) -> str:
        if self.figure == "amount" or np.isnan(value):
            return self.variable.figure(value)
        return f"{value:.2f}" if self.is_mean else percent(value)


@dataclass(frozen=True)
class Section:
    """A question's lines."""

    title: str
    clustered: bool
    lines: tuple[int, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Crosstab:
    """Arrays are (lines, clusters + 1), and the last column is of all rows. NaN where undefined."""

    stubs: tuple[Stub, ...]
    clusters: tuple[int, ...]  # 1 to k, then any noise as 0
    values: Floats  # weighted shares of those who answered, or means
    bases: Ints  # rows with an answer
    effective_bases: Floats
    p_values: Floats  # against all other rows, before correction
    marks: Ints  # 1 higher and -1 lower than the other rows, after correction
    explained: Floats  # (lines,): variance between clusters, times the share that answered

    @property
    def small(self) -> Flags:
        return self.effective_bases.round(9) < SMALL_BASE

    @property
    def indices(self) -> Floats:
        """100 is the figure of all rows. A mean has none if zero is not the least it can be."""
        overall = self.values[:, -1:]
        dated = np.array([stub.variable.kind in ("date", "year") for stub in self.stubs], bool)
        usable = ~dated & ~(self.values < 0).any(axis=1) & (overall[:, 0] > 0)
        return np.asarray(100 * self.values / np.where(usable[:, None], overall, np.nan))

    def sections(self, scales: Scales | None, by_difference: bool) -> list[Section]:
        """Those that only describe come first. `scales` is for batteries; None keeps every line."""
        grouped = defaultdict(list)
        for at, stub in enumerate(self.stubs):
            if stub.figure != "no" and _is_shown(stub, scales):
                brief = stub.variable.kind == "yes_no" or stub.figure == "amount"
                brief |= stub.figure == scales != "answers"
                title, label = stub.variable.title, stub.level
                if stub.question and brief:
                    title = stub.question + f" ({stub.level})" * (stub.figure != "share")
                    label = stub.item
                grouped[title, stub.variable.clustered].append((at, label))
        found = []
        for (title, clustered), lines in grouped.items():
            if by_difference and all(label == self.stubs[at].item for at, label in lines):
                lines.sort(key=lambda line: -self.explained[line[0]])
            found.append(Section(title, clustered, *map(tuple, zip(*lines, strict=True))))
        if by_difference:
            found.sort(key=lambda section: -self.explained[list(section.lines)].max())
        return sorted(found, key=lambda section: section.clustered)

    def frame(self, scales: Scales) -> pd.DataFrame:
        """A row for each line and cluster."""
        figures = (scales, "share", "amount", "no")
        kept = [at for at, stub in enumerate(self.stubs) if stub.figure in figures]
        stubs = [self.stubs[at] for at in kept for _ in self.clusters]
        means = np.array([stub.is_mean for stub in stubs], bool)
        cells = {
            "share": self.values,
            "index": self.indices,
            "p_value": self.p_values,
            "mark": self.marks,
            "mean": self.values,
            "base": self.bases,
            "effective_base": self.effective_bases,
            "small_base": self.small,
        }
        frame = pd.DataFrame(
            {
                "column": pd.array([stub.variable.name for stub in stubs], "str"),
                "level": pd.array([stub.level for stub in stubs], "str"),
                "cluster": np.tile(self.clusters, len(kept)),
                **{name: array[kept, :-1].ravel() for name, array in cells.items()},
            }
        )
        return frame.assign(share=frame["share"].mask(means), mean=frame["mean"].where(means))


def _is_shown(stub: Stub, scales: Scales | None) -> bool:
    """A scale that stands alone may be one of age bands, and always shows its answers."""
    if scales is None or stub.figure not in SCALES:
        return True
    return stub.figure == scales or (stub.figure == "answers" and not stub.question)


def has_crosstab(run: Run) -> bool:
    """Whether there are clusters to compare, and some column that only describes them."""
    describing = (
        not (v.clustered or v.axis) and v.part == "column" for v in all_variables(run.features)
    )
    return 1 < run.clustering.k <= MOST_DESCRIBED and any(describing)


def how_to_read_crosstab(run: Run) -> str:
    words = (
        "▲▼ Significantly higher or lower than the other rows, corrected for the number of tests; "
        "not for columns clustered on. A base is the rows that answered; * marks one"
    )
    if run.features.points.weights is None:
        return f"{words} under {SMALL_BASE}."
    return f"{words} worth under {SMALL_BASE}. Figures are weighted, and tests use effective bases."


@cached
def crosstab(run: Run, names: Sequence[str] | None = None) -> Crosstab:
    """Of these columns; else of all that describe, and the answers that were clustered on.

    The marks are corrected for every test in it. One pass over the values for each figure.
    """
    labels = run.clustering.labels
    clusters = [*range(1, run.clustering.k + 1), *[0] * int(not labels.all())]
    stubs: list[Stub] = []
    parts: list[Floats] = [np.empty((7, 0, len(clusters)))]
    for own, measured in _tabulated(run.features, names):
        stubs += own
        if len(clusters) > MOST_DESCRIBED + 1 and len(stubs) * len(clusters) > MOST_CELLS:
            message = f"With {count(len(clusters), 'cluster')}, the crosstab would be too large."
            raise Problem("too_big", f"{message} Use fewer clusters, or fewer columns.")
        parts.append(_moments(contrast_of(run, measured))[..., clusters])
    means, overall, differences, variances, rows, sizes, squares = np.hstack(parts)

    tested = np.array([not stub.variable.clustered for stub in stubs], bool)
    shares = np.array([not stub.is_mean for stub in stubs], bool)
    tests = compared(differences, variances, sizes, squares, shares)
    p_values = np.where(tested[:, None], tests.p_values, np.nan)

    def with_all(cells: Floats, last: Floats | float) -> Floats:
        return np.column_stack([cells, np.broadcast_to(last, len(cells))])

    return Crosstab(
        tuple(stubs),
        tuple(clusters),
        with_all(means, overall[:, 0]),
        with_all(rows, rows.sum(axis=1)).astype(int),
        with_all(tests.bases, tests.whole_bases),
        with_all(p_values, np.nan),
        with_all(marks_of(tests, p_values, means, overall, shares), 0).astype(int),
        # Or a question put to a handful, whose figures swing most, would head the list.
        tests.explained * rows.sum(axis=1) / len(labels),
    )


def _moments(found: Contrast) -> Floats:
    """Shape (7, lines, k + 1)."""
    figures = found.means, found.overall, found.differences, found.variances
    return np.array(
        np.broadcast_arrays(*figures, found.counts, found.sizes, found.squared_weights)
    ).mT


def _tabulated(
    features: Features, names: Sequence[str] | None
) -> Iterator[tuple[list[Stub], Measured]]:
    """For each column: its lines, and the variables that give them in that order."""
    table, preparation = features.table, features.preparation
    if names is not None:
        others = [name for name in preparation.by_name if name not in preparation.clustered]
        preparation = preparation.with_role(others, "ignore")
        preparation = preparation.with_role(set(names).intersection(others), "describe")
        features = replace(features, preparation=preparation)
    place = {name: at for at, name in enumerate(table.kinds if names is None else names)}
    measured = all_variables(features)
    wanted = [v for v in measured if v.part == "column" and v.name in place]
    wanted = [v for v in wanted if names is not None or not v.axis]  # the profile has the centres
    asked = {name: question for question in questions_of(table) for name in question.names}
    tops: dict[str, float] = defaultdict(float)  # of each battery of ratings in bare numbers
    for variable in wanted:
        if (question := asked.get(variable.name)) and question.kind == "ratings":
            highest = float(np.nanmax(measured[variable]))
            tops[question.title] = max(tops[question.title], highest)
    for number, variable in enumerate(sorted(wanted, key=lambda variable: place[variable.name])):
        progress.report("Making the crosstab", number / len(wanted))
        values, question = measured[variable], asked.get(variable.name)
        stub = Stub(variable, "share", "", question.title if question else "")
        if variable.option:
            lines = [([Stub(variable, "share", stub.item, variable.title)], variable, values)]
        elif variable.kind == "categories":
            lines = [_categories(features, stub, every=names is not None)]
        else:
            # In a grid of counts, each item's mean says enough.
            by_value = names is not None or not question
            lines = list(_of_numbers(stub, values, tops.get(stub.question), by_value))
        stubs = [stub for own, *_ in lines for stub in own]
        if names is not None or not variable.clustered or stubs[0].figure != "amount":
            yield stubs, {variable: values for _, variable, values in lines}


Lines = tuple[list[Stub], Variable, Floats]


def _categories(features: Features, stub: Stub, every: bool) -> Lines:
    """In the file's order of answers. Unless `every`, only the commonest have lines."""
    name, table = stub.variable.name, features.table
    cells = values_of(table, features.preparation.by_name[name]).take(features.rows)
    given = np.unique(cells.present).astype(int).tolist()
    if not every:
        given = [at for at in given if cells.levels[at].strip() in stub.variable.levels]
    elif len(given) > 1_000:
        message = f"{quote(name)} has {len(given):,} different values, too many for a crosstab."
        raise Problem("too_many_categories", f"{message} The most is 1,000.")
    order = places_in(table.codebook.answers(name), [cells.levels[at] for at in given])
    kept = np.array(given)[np.argsort(order, kind="stable")]
    values = cells.places_among(kept)
    return _levels([replace(stub, level=cells.levels[at].strip()) for at in kept], values)


def _levels(stubs: list[Stub], places: Floats) -> Lines:
    levels = tuple(stub.level for stub in stubs)
    return stubs, replace(stubs[0].variable, kind="categories", levels=levels), places


def _of_numbers(stub: Stub, values: Floats, top: float | None, by_value: bool) -> Iterator[Lines]:
    """`top` is that of the column's battery. With `by_value`, few whole numbers are levels."""
    variable, offset = stub.variable, 0
    if variable.kind == "yes_no":
        no, yes = variable.levels
        yield _levels([replace(stub, figure="no", level=no), replace(stub, level=yes)], values)
        return
    if variable.kind == "ordered":
        levels, places, top = variable.levels, values - 1, len(variable.levels)
        offset, best = variable.offset or 0, " or ".join(levels[:-3:-1])
        least, most = unnumbered(levels[0]), unnumbered(levels[-1])
        mean = f"Mean, {1 + offset} = {least} to {top + offset} = {most}"
    else:
        points = np.unique(values[~np.isnan(values)])
        few = by_value and variable.kind != "date" and few_values(points, len(values))
        if not (few or top) or (points % 1).any():
            yield [replace(stub, figure="amount", level="Mean")], variable, values
            return
        levels = tuple(f"{point:.0f}" for point in points)
        places = np.where(np.isnan(values), np.nan, points.searchsorted(values))
        mean, best = "Mean", f"{top:.0f} or {top - 1:.0f}" if top else ""
    if variable.kind == "ordered" and len(levels) < SHORTEST_SCALE:
        top = None
    figure: Figure = "answers" if top else "share"
    yield _levels([replace(stub, figure=figure, level=level) for level in levels], places)
    if variable.kind != "ordered" or top:
        numbered = replace(variable, mean=variable.mean + offset)
        yield [replace(stub, figure="mean", level=mean)], numbered, values + offset
    if top:
        in_top = np.where(np.isnan(values), np.nan, values >= top - 1)
        yield _levels([replace(stub, figure="top_two", level=f"Top two: {best}")], 1 - in_top)
