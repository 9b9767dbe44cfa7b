"""Each cluster's average of every variable, against the other rows'."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Flags, Floats, Ints
from clustering_core.cache import cached
from clustering_core.explaining.variable import Variable
from clustering_core.explaining.variables import variables
from clustering_core.run import Run
from clustering_core.shortening import abridged
from clustering_core.wording import shortened

RAREST_DESCRIBING = 0.01
FEWEST = 3  # rows behind a figure that is handed over; of two, either could work out the other


@dataclass(frozen=True)
class Line:
    """What has one average: a variable, or one level of a column of categories."""

    variable: Variable
    level: int | None = None

    @property
    def title(self) -> str:
        variable = self.variable
        if variable.kind in ("categories", "yes_no"):
            return f"{variable.name.strip()}: {variable.levels[self.place]}"
        return variable.name.strip()

    def shortened(self, longest: int) -> str:
        """The title. A long name gives way to its category, and alike on each of its lines."""
        name = self.variable.name.strip()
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
    counts: Floats
    means: Floats  # NaN for a cluster with no value
    differences: Floats  # from the overall mean, in overall standard deviations
    variances: Floats  # as shares of the overall variance
    overall: Floats  # (lines,)

    def apart(self) -> Floats:
        """The standardised mean difference between each cluster and all the other rows.

        It counts the cluster's own spread, so a mean that one giant drags along scores little.
        """
        total = self.counts.sum(axis=0)
        others = np.maximum(total - self.counts, 1)
        their_mean = -self.differences * self.counts / others
        own_squares = self.counts * (self.variances + self.differences**2)
        their_variance = np.maximum((total - own_squares) / others - their_mean**2, 0)
        spread = np.sqrt((self.variances + their_variance) / 2 + 0.01)
        # Rounded, so that the last bits of a sum never choose between equal traits.
        return np.asarray(np.round((self.differences - their_mean) / spread, 9))

    def beyond_chance(self) -> Flags:
        """Whether a random group of the same size would rarely differ as much."""
        total = self.counts.sum(axis=0)
        return np.asarray(self.differences**2 * self.counts * total > 9 * (total - self.counts))

    def shared_by(self, fewest: int) -> Flags:
        """Lines with this many values or, for a category, this many rows in it."""
        shares = np.where([line.level is None for line in self.lines], 1, self.overall)
        return np.asarray(np.round(self.counts.sum(axis=0) * shares) >= fewest)

    def telling(self) -> Flags:
        """Lines to speak of. A series' average and stretches stand for its columns if neighbours
        say much the same about the clusters, as weeks do and x1, x2, x3 may not.
        """
        scores = np.sqrt(self.counts / self.counts.sum(axis=0)) * self.differences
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
    names = ("counts", "means", "differences", "variances", "overall")
    arrays = (np.hstack([getattr(first, name), getattr(second, name)]) for name in names)
    return Contrast(first.lines + second.lines, *arrays)


@cached
def contrast(run: Run, clustered: bool) -> Contrast:
    """One pass over every value."""
    labels = run.clustering.labels.astype(np.intp)
    sizes = np.bincount(labels)
    found = [
        moments
        for variable, values in variables(run.features, clustered).items()
        for moments in _moments(variable, values, labels, sizes)
    ]
    lines = tuple(line for line, *_ in found)
    table = np.array([arrays for *_, arrays in found], float).reshape(len(lines), 3, len(sizes))
    counts, sums, squares = table.transpose(1, 2, 0)
    overall, spread = np.array([scale for _, scale, _ in found]).reshape(-1, 2).T
    means = sums / np.where(counts > 0, counts, np.nan)
    differences = np.nan_to_num((means - overall) / np.where(spread > 0, spread, np.inf), posinf=0)
    variances = np.maximum(squares / np.maximum(counts, 1) - differences**2, 0)
    return Contrast(lines, counts, means, differences, variances, overall)


def _moments(
    variable: Variable, values: Floats, labels: Ints, counts: Ints
) -> Iterator[tuple[Line, tuple[float, float], tuple[Floats | Ints, ...]]]:
    """A line, its overall mean and spread, and by cluster: count, sum, sum of squared z-scores."""
    groups = len(counts)
    if (empty := np.isnan(values)).any():
        values, labels = values[~empty], labels[~empty]
        counts = np.bincount(labels, minlength=groups)
    if variable.kind != "categories":
        scores = values - variable.mean
        scores /= variable.spread or np.inf
        squares = np.bincount(labels, np.square(scores, out=scores), groups)
        sums = np.bincount(labels, values, groups)
        yield Line(variable), (variable.mean, variable.spread), (counts, sums, squares)
        return
    places = len(variable.levels) + 1
    pairs = labels * places + values.astype(np.intp)
    table = np.bincount(pairs, minlength=groups * places).reshape(groups, places)
    for level, hits in enumerate(table.T[:-1]):
        share = hits.sum() / len(values)
        if variable.clustered or share >= RAREST_DESCRIBING:
            variance = share * (1 - share)
            squares = (hits * (1 - share) ** 2 + (counts - hits) * share**2) / (variance or np.inf)
            yield Line(variable, level), (share, variance**0.5), (counts, hits, squares)
