"""The heat map's cells: which columns it shows, and their values and z-scores for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached, digest
from clustering_core.explaining import Variable
from clustering_core.preparing import Categories, Features, Measure, mean_and_deviation, values_of
from clustering_core.preparing.varying import mostly_logged, spreads


@dataclass(frozen=True, eq=False)
class HeatCells:
    """Shape (columns, leaves), with NaN where there is no value."""

    key: str
    places: tuple[int, ...]  # among the prepared columns, before any PCA
    names: tuple[str, ...]
    answers: tuple[tuple[str, ...], ...]  # of a scale in words, which its values 1, 2... stand for
    values: Floats  # in the file's units
    scores: Floats  # z-scores of the columns as prepared
    logged: bool  # most of them
    unit: str  # if they share one
    note: str  # says which columns, unless they are all there

    @classmethod
    def of(
        cls, features: Features, shown: Sequence[int], leaf_of_row: Ints, fewest: int, key: str
    ) -> Self:
        """Averages of the cells that aren't empty, where a leaf has `fewest` of those."""
        fitted, table, weights = features.fitted, features.table, features.points.weights
        matrix, leaves = features.points.cells, int(leaf_of_row.max()) + 1
        if fitted.projection:  # a component means nothing to the reader
            matrix = features.encoded(np.arange(len(matrix)))
        owners = [(each, name) for each in fitted.columns for name in each.names]

        names, values, scores = dict[int, str](), list[Floats](), list[Floats]()
        answers = []
        for at in shown:
            (each, name), prepared = owners[at], np.ascontiguousarray(matrix[:, at])
            given = values_of(table, each.column).numbers[features.rows]
            known = ~np.isnan(given)
            if isinstance(each, Categories):
                given = (prepared > 0).astype(float)
                if np.count_nonzero(given[known]) < fewest:  # its name is a cell
                    continue
            elif each.axes:
                name, prepared = each.column.name, given
            order = each.column.order if each.column.treat_as == "ordered" else ()
            scale = Variable(name, name, "ordered", True, 0, 1, order)
            if offset := scale.offset:  # such as 0 to 10
                given = given + offset
            answers.append(() if offset is not None else order)
            known &= (np.bincount(leaf_of_row, known, leaves) >= fewest)[leaf_of_row]
            leaf, own = leaf_of_row[known], None if weights is None else weights[known]
            middle, spread = mean_and_deviation(prepared[known], own) if len(leaf) else (0, 0)
            totals = np.bincount(leaf, own, leaves).astype(float)
            shares = (1 if own is None else own) / totals[leaf]
            for found, cells in ((values, given), (scores, (prepared - middle) / (spread or 1))):
                means = np.bincount(leaf, shares * cells[known], leaves)
                found.append(np.where(totals, means, np.nan))
            names[at] = table.codebook.title(name) + ", days ago" * (each.column.treat_as == "date")

        logged = mostly_logged([f.column for f in fitted.columns if isinstance(f, Measure)])
        unit, *other_units = {table.units.get(owners[at][0].column.name, "") for at in shown}
        total, how = len(_showable(features)), " on a log scale" * logged
        note = f"Shown: the {len(names):,} of {total:,} columns that vary most{how}."
        return cls(
            digest(key, *names),
            tuple(names),
            tuple(names.values()),
            tuple(answers),
            np.reshape(values, (-1, leaves)),
            np.reshape(scores, (-1, leaves)),
            logged,
            "" if other_units else unit,
            note * (len(shown) < total),
        )


def most_varying(features: Features, most: int) -> list[int]:
    """The places of up to `most` prepared columns, in the file's order."""
    places = _showable(features)
    if len(places) <= most:
        return places
    ranks = _ranks(features)
    return sorted(sorted(places, key=ranks.__getitem__)[:most])


def _showable(features: Features) -> list[int]:
    """A location is three prepared columns, and is shown as its two of degrees."""
    third = features.fitted.place[2:]
    return [at for at in range(len(features.fitted.sources)) if at not in third]


@cached
def _ranks(features: Features) -> list[tuple[int, float]]:
    """For each prepared column, lowest for the most varying. Numbers come before categories."""
    fitted, weights = features.fitted.columns, features.points.weights
    values = [values_of(features.table, f.column).take(features.rows, weights) for f in fitted]
    numbers = [at for at, each in enumerate(fitted) if isinstance(each, Measure)]
    found = spreads([fitted[at].column for at in numbers], [values[at] for at in numbers])
    spread_of, ranks = dict(zip(numbers, found.tolist(), strict=True)), []
    for at, each in enumerate(fitted):
        if isinstance(each, Categories):
            sizes = np.bincount(each.places(values[at]), minlength=len(each.names))
            ranks += [(1, -own * (len(features.rows) - own)) for own in sizes.tolist()]
        else:
            ranks += [(0, -spread_of[at])] * len(each.names)
    return ranks
