"""How the clusters differ, column by column: their averages, and which columns separate them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints, centred
from clustering_core.cache import cached
from clustering_core.explaining.places import regions, spread_variable
from clustering_core.explaining.rows import MOST_DESCRIBED
from clustering_core.explaining.variables import (
    Measured,
    Variable,
    all_variables,
    percent,
    variables,
)
from clustering_core.numerics import blocks, group_means, taken, weighed
from clustering_core.points import effective_size
from clustering_core.run import Run
from clustering_core.shortening import abridged
from clustering_core.wording import shortened

RAREST_DESCRIBING = 0.01
MOST_LEVELS = 8
NOISE_BELOW = 0.05
STRONG_FROM = 0.4


@dataclass(frozen=True)
class Line:
    """What has one average: a variable, or one level of a column of categories."""

    variable: Variable
    level: int | None = None

    @property
    def title(self) -> str:
        variable = self.variable
        if variable.kind == "categories" or (variable.kind == "yes_no" and not variable.item):
            return f"{variable.title}: {variable.levels[self.place]}"
        return variable.title

    def shortened(self, longest: int) -> str:
        """The title. A long name gives way to its category, and alike on each of its lines."""
        name = self.variable.title
        level = self.title.removeprefix(name)
        label = abridged(name, self.variable.short, longest * 3 // 5 if level else longest)
        return label + shortened(level, longest - len(label))

    @property
    def place(self) -> int:
        """Of the level whose share is the average."""
        return 1 if self.level is None else self.level


@dataclass(frozen=True, eq=False)
class Contrast:
    """Arrays are (k + 1, lines), with noise in row 0. Empty cells take no part."""

    lines: tuple[Line, ...]
    counts: Floats  # real rows with a value
    sizes: Floats  # how many rows those count as, by weight
    squared_weights: Floats  # their sum
    means: Floats  # NaN for a cluster with no value
    differences: Floats  # from the overall mean, in overall standard deviations
    variances: Floats  # as shares of the overall variance
    overall: Floats  # (lines,)
    holders: Floats  # (lines,): real rows with a value or, for a category, in it

    def apart(self) -> Floats:
        """The standardised mean difference between each cluster and all the other rows.

        It counts the cluster's own spread, so a mean that one giant drags along scores little.
        """
        total = self.sizes.sum(axis=0)
        others = np.where(self.counts < self.counts.sum(axis=0), total - self.sizes, 1).clip(1e-12)
        their_mean = -self.differences * self.sizes / others
        own_squares = self.sizes * (self.variances + self.differences**2)
        their_variance = np.maximum((total - own_squares) / others - their_mean**2, 0)
        spread = np.sqrt((self.variances + their_variance) / 2 + 0.01)
        # Rounded, so that the last bits of a sum never choose between equal traits.
        return np.asarray(np.round((self.differences - their_mean) / spread, 9))

    def beyond_chance(self) -> Flags:
        """Whether a random group of the same effective size would rarely differ as much."""
        total, effective = self.sizes.sum(axis=0), self.sizes**2 / self.squared_weights.clip(1e-300)
        return np.asarray(self.differences**2 * effective * total > 9 * (total - self.sizes))

    def shared_by(self, fewest: int) -> Flags:
        """Lines with this many values or, for a category, this many rows in it."""
        return self.holders >= fewest

    def telling(self) -> Flags:
        """Lines to speak of. A series' average and stretches stand for its columns if neighbours
        say much the same about the clusters, as weeks do and x1, x2, x3 may not.
        """
        scores = np.sqrt(self.sizes / self.sizes.sum(axis=0)) * self.differences
        blocks = np.array([line.variable.block or "" for line in self.lines], object)
        single = np.array([line.variable.part == "column" for line in self.lines], bool)
        telling = (scores**2).sum(axis=0) > 1e-12
        for block in set(blocks) - {""}:
            columns, made = (blocks == block) & single, (blocks == block) & ~single
            own = scores[:, columns]
            smooth = np.sum(own[:, 1:] * own[:, :-1]) >= 0.4 * np.sum(own**2)
            telling[columns if smooth and made.any() else made] = False
        return np.asarray(telling)


def full_contrast(run: Run) -> Contrast:
    """The variables clustered on, then those that only describe."""
    first, second = contrast(run, True), contrast(run, False)
    names = [each.name for each in fields(Contrast)[1:]]
    arrays = (np.hstack([getattr(first, name), getattr(second, name)]) for name in names)
    return Contrast(first.lines + second.lines, *arrays)


@cached
def contrast(run: Run, clustered: bool) -> Contrast:
    measured = variables(run.features, clustered)
    if clustered:
        return contrast_of(run, measured)
    return contrast_of(run, {**spread_variable(run), **measured}, RAREST_DESCRIBING)


def contrast_of(run: Run, measured: Measured, rarest: float = 0) -> Contrast:
    """One pass over every value. A category with under `rarest` of the rows gets no line."""
    labels, weights = run.clustering.labels.astype(np.intp), run.features.points.weights
    whole = _bases(labels, weights, labels.max() + 1)
    found = [
        moments
        for variable, values in measured.items()
        for moments in _moments(variable, values, labels, weights, whole, rarest)
    ]
    lines = tuple(line for line, *_ in found)
    table = np.array([arrays for *_, arrays in found], float).reshape(-1, 5, len(whole[0]))
    counts, sizes, squared_weights, sums, squares = table.transpose(1, 2, 0)
    overall, spread, holders = np.array([totals for _, totals, _ in found]).reshape(-1, 3).T
    means = sums / np.where(counts > 0, sizes, np.nan)
    differences = np.nan_to_num((means - overall) / np.where(spread > 0, spread, np.inf), posinf=0)
    variances = np.maximum(squares / np.where(counts > 0, sizes, 1) - differences**2, 0)
    for at, line in enumerate(lines):  # the average of degrees is not the middle on the globe
        if line.variable.axis and (where := regions(run)):
            axis = int(line.variable.axis == "longitude")
            means[:, at], overall[at] = where.centres[:, axis], where.middle[axis]
            gaps = np.nan_to_num((means[:, at] - overall[at] + 180) % 360 - 180)
            differences[:, at] = gaps / (line.variable.spread or np.inf)
    return Contrast(
        lines, counts, sizes, squared_weights, means, differences, variances, overall, holders
    )


def _bases(labels: Ints, weights: Floats | None, groups: int) -> list[Floats | Ints]:
    """By cluster: the rows, their weights added up, and the same of the weights' squares."""
    counts = np.bincount(labels, minlength=groups)
    if weights is None:
        return [counts] * 3
    return [counts, *(np.bincount(labels, each, groups) for each in (weights, weights**2))]


def _moments(
    variable: Variable,
    values: Floats,
    labels: Ints,
    weights: Floats | None,
    base: list[Floats | Ints],
    rarest: float,
) -> Iterator[tuple[Line, tuple[float, float, int], tuple[Floats | Ints, ...]]]:
    """A line; its overall mean, spread and rows; and by cluster, its `_bases`, its sum and its sum
    of squared z-scores.
    """
    groups = len(base[0])
    if (empty := np.isnan(values)).any():
        values, labels, weights = values[~empty], labels[~empty], taken(weights, ~empty)
        base = _bases(labels, weights, groups)
    if variable.kind != "categories":
        scores = values - variable.mean
        scores /= variable.spread or np.inf
        squares = np.bincount(labels, weighed(np.square(scores, out=scores), weights), groups)
        sums = np.bincount(labels, weighed(values, weights), groups)
        yield Line(variable), (variable.mean, variable.spread, len(values)), (*base, sums, squares)
        return
    places = len(variable.levels) + 1
    pairs = labels * places + values.astype(np.intp)
    table, sizes = np.bincount(pairs, weights, groups * places).reshape(groups, places), base[1]
    rows = table.sum(axis=0) if weights is None else np.bincount(pairs % places, minlength=places)
    hits = table.T[:-1]
    shares = np.minimum(hits.sum(axis=1, keepdims=True) / sizes.sum(), 1)
    variances = shares * (1 - shares)
    squares = hits * (1 - shares) ** 2 + (sizes - hits) * shares**2
    squares /= np.where(variances, variances, np.inf)
    for level, (share, spread) in enumerate(np.hstack([shares, variances**0.5]).tolist()):
        if share >= rarest:
            totals = share, spread, rows[level]
            yield Line(variable, level), totals, (*base, hits[level], squares[level])


@dataclass(frozen=True, eq=False)
class Profile:
    """Arrays are (lines, clusters). Columns clustered on come first, each part in file order."""

    lines: tuple[Line, ...]
    clusters: tuple[int, ...]  # 1 to k, then any noise as 0
    values: Floats  # means in the file's units (dates in days since 1970), or shares
    differences: Floats  # from `overall`, in standard deviations of all rows
    overall: Floats
    bases: Mapping[Variable, Ints] = field(default_factory=dict)  # as `bases` gives them

    def figures(self, line: int, places: Sequence[int], brief: bool = False) -> list[str]:
        """One line's values as they are printed, at these places in `clusters`, then overall."""
        values = [*self.values[line, list(places)], self.overall[line]]
        return [self.lines[line].variable.figure(value, brief) for value in values]


@cached
def profile(run: Run) -> Profile:
    """Of categories, the commonest levels, and any other that makes up half of some cluster."""
    found = full_contrast(run)
    noisy = run.clustering.sizes.sum() < len(run.features.points)
    clusters = [*range(1, run.clustering.k + 1), *[0] * int(noisy)]
    kept = [
        at
        for at, line in enumerate(found.lines)
        if line.variable.part != "stretch"
        and ((line.level or 0) < MOST_LEVELS or (found.means[:, at] >= 0.5).any())
    ]
    kept.sort(key=lambda at: _place(found.lines[at]))
    cells = np.ix_(clusters, kept)
    return Profile(
        tuple(found.lines[at] for at in kept),
        tuple(clusters),
        found.means[cells].T,
        found.differences[cells].T,
        found.overall[kept],
        bases(run),
    )


@cached
def bases(run: Run) -> dict[Variable, Ints]:
    """For a survey's questions that not everyone answered: how many did in each cluster, from 0."""
    labels, groups = run.clustering.labels, run.clustering.k + 1
    return {
        variable: np.bincount(labels[~np.isnan(values)], minlength=groups)
        for variable, values in all_variables(run.features).items()
        if variable.base
    }


def _place(line: Line) -> tuple[bool, bool]:
    return not line.variable.clustered, line.variable.part == "column"


@cached
def centres(run: Run) -> dict[str, list[str]]:
    """By column, for the largest clusters: the average, or the commonest category and its share.

    A block's average comes before the columns.
    """
    found = contrast(run, True)
    lines_of = defaultdict(list)
    for part in ("average", "column"):
        for place, line in enumerate(found.lines):
            if line.variable.part == part:
                lines_of[line.variable].append(place)
    means = found.means[1 : MOST_DESCRIBED + 1]
    table = {
        v.heading or v.name: list(_printed(v, means[:, places])) for v, places in lines_of.items()
    }
    if where := regions(run):
        for variable in spread_variable(run):
            table[variable.name] = list(map(variable.figure, where.spreads[1 : MOST_DESCRIBED + 1]))
    return table


def _printed(variable: Variable, means: Floats) -> Iterator[str]:
    for row in means:
        if variable.kind in ("categories", "yes_no") and not np.isnan(row).any():
            shares = row if variable.kind == "categories" else np.r_[1 - row, row]
            yield f"{variable.levels[shares.argmax()]} ({percent(shares.max())})"
        elif variable.axis:  # as a map's search box takes it
            yield f"{row[0]:.5f}"
        else:
            yield variable.figure(row[0])


@dataclass(frozen=True)
class Separation:
    column: str
    explained: float  # the share of its variance that lies between clusters, beyond chance
    marks_a_cluster: bool  # some cluster, however small, is over a standard deviation out
    title: str = ""  # the column's, for a person

    @property
    def is_noise(self) -> bool:
        return self.explained < NOISE_BELOW and not self.marks_a_cluster

    @property
    def words(self) -> str:
        if self.explained >= NOISE_BELOW:
            return "separates well" if self.explained >= STRONG_FROM else "helps"
        return "marks a small cluster" if self.marks_a_cluster else "only noise"


@cached
def separating_columns(run: Run) -> tuple[Separation, ...]:
    """The best first, by epsilon squared on the prepared values. Noise rows take no part.

    Empty unless there are two clusters, and a cluster with two rows.
    """
    points, labels, k = run.features.points, run.clustering.labels, run.clustering.k
    sizes, weights = points.sizes(labels)[1:], taken(points.weights, labels > 0)
    rows = sizes.sum() if weights is None else effective_size(weights)
    if not 1 < k < rows:
        return ()
    matrix = run.features.encoded(np.flatnonzero(labels))
    matrix = centred(matrix, matrix[0])  # so that a constant column is exactly zero
    means = group_means(matrix, labels[labels > 0] - 1, k, weights)
    mean, counts = sizes @ means / sizes.sum(), np.ones(len(matrix)) if weights is None else weights
    total = np.zeros(len(mean))
    for part in blocks(len(matrix), len(mean)):
        total += counts[part] @ np.square(matrix[part] - mean)
    between, sources = sizes[:, None] * (means - mean) ** 2, defaultdict(list)
    for at, column in enumerate(run.features.fitted.sources):
        sources[column.name].append(at)
    found = []
    for name in run.analysis.preparation.clustered:
        own = sources[name]
        shares = between[:, own].sum(axis=1) / (total[own].sum() or np.inf)
        explained = max(0.0, 1 - (1 - shares.sum()) * (rows - 1) / (rows - k))
        # A share times the rows is a cluster's squared z-score; chance rarely takes it past 16.
        marks = (shares * rows > np.maximum(sizes * rows / sizes.sum(), 16)).any()
        title = run.table.codebook.title(name)
        found.append(Separation(name, float(explained), bool(marks), title))
    return tuple(sorted(found, key=lambda separation: -round(separation.explained, 9)))
