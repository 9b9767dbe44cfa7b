"""The rows that the checks look at, and the coordinates that they see them in."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from clustering_core import libraries
from clustering_core.arrays import Flags, Floats, Ints, by_blocks
from clustering_core.cache import remembered
from clustering_core.numerics import by_differences, effective_sample, even_sample, taken
from clustering_core.points import MOST_ANSWERS, Points
from clustering_core.preparing import Features, values_of

HANDFUL = 8  # fewer rows than this can't show whether they are a group
_ROOMY = 50  # with this many possible rows for each one seen, equal rows are no coincidence
_ROWS_FOR_LEVELS = 2000
_FEWEST_OWNERS = 30
_FEWEST_REPEATED, _MOST_REPEATED = 4, 80  # columns

MOST_DIRECTIONS = 30
_ROWS_PER_DIRECTION = 5
_EXACT_DIRECTIONS = 500  # up to here, exact components take less time than loading scikit-learn
_ROWS_FOR_PILES = 2000
_PILED = 0.03  # of the rows: more than a cap ever moves
_PILE_HEIGHT = 4  # times the rows at the next value
_SHORTEST_SCALE = 4  # plain numbers with fewer values are taken for codes
_UNEVEN = 5  # as are a few values with one step this many times the usual, such as 1, 2, 3, 99


def independent_rows(features: Features) -> Ints:
    """The matrix rows that count as evidence: all but the copies that chance can't explain.

    Where the columns allow few combinations, equal rows are different people who answered alike.
    So they are where one row is far more common than is usual in the table, such as all zeros.
    Lines that repeat most of one thing's figures count once.
    Weighted rows are drawn down to their effective size, the heavier being the likelier to stay.
    """
    points = features.points
    rows = remembered(("independent rows", points), lambda: _independent_rows(features))
    return rows if points.weights is None else rows[np.isin(rows, effective_sample(points)[0])]


def evidence(points: Points, rows: Ints, key: str) -> Points:
    """Some of the `independent_rows`, to be clustered. They count as one row each on average."""
    weights = None if points.weights is None else taken(effective_sample(points)[1], rows)
    if weights is not None:
        weights = weights / weights.mean()
    return replace(points, key=key, cells=points.cells[rows], weights=weights)


def _independent_rows(features: Features) -> Ints:
    points = features.points
    starts = np.flatnonzero(points.first_of_kind)
    if (owners := _owners(features, starts)) is not None:
        return np.sort(np.unique(owners, return_index=True)[1])
    if len(starts) == len(points):
        return starts
    some = features.encoded(starts[:_ROWS_FOR_LEVELS])[:]
    blocks = (some[:, span] for span in features.fitted.spans)
    # Along an axis is far slower, and a lone column has no need of it.
    levels = [len(np.unique(b, axis=0 if b.shape[1] > 1 else None)) for b in blocks]
    if np.log(levels).sum() < np.log(_ROOMY * len(starts)):
        return np.arange(len(points))
    copies = np.diff(starts, append=len(points))
    relative = copies // np.median(copies)
    counted = np.where(relative >= HANDFUL, relative, 1)
    return np.flatnonzero(
        np.arange(len(points)) < np.repeat(starts + counted, copies)  # the first of each kind
    )


def _owners(features: Features, distinct: Ints) -> Floats | None:
    """If most columns repeat together, as a store's figures do on each of its lines: whose row."""
    columns = features.fitted.columns
    if not _FEWEST_REPEATED < len(columns) <= _MOST_REPEATED:
        return None
    some = features.encoded(distinct[:_ROWS_FOR_LEVELS])[:]
    found = {}
    for each, span in zip(columns, features.fitted.spans, strict=True):
        order = np.argsort(some[:, span.start], kind="stable")
        _, firsts, sizes = np.unique(some[order, span.start], return_index=True, return_counts=True)
        # One pair for each value, or a heap of zeros would outvote the rest.
        if len(pairs := firsts[sizes > 1]) >= _FEWEST_OWNERS:
            one, other = some[order[pairs]], some[order[pairs + 1]]
            by_chance = (one == np.roll(other, len(pairs) // 2, axis=0)).mean(axis=0)
            together = np.count_nonzero(((one == other).mean(axis=0) > 0.9) & (by_chance < 0.2))
            if together >= _FEWEST_REPEATED and together > len(columns) / 2:
                found[len(firsts)] = each.column
    if not found:
        return None
    return values_of(features.table, found[max(found)]).take(features.rows).numbers


def some_of(rows: Ints, most: int, random: np.random.Generator) -> Ints:
    """An even sample, in the same order, so that equal rows stay side by side."""
    return rows if len(rows) <= most else np.sort(random.choice(rows, most, replace=False))


def around(features: Features, rows: Ints, cluster: Ints, count: int) -> Ints:
    """The `count` of `rows` that are nearest to the centre of the rows `cluster`."""
    matrix = features.points.cells
    centre = np.median(matrix[cluster], axis=0)[None]
    squares = by_blocks(matrix, lambda block: by_differences(centre, block)[0])[rows]
    # Ties are all kept: taking some would make a thin patch that isn't there.
    last = min(count, len(rows)) - 1
    return np.asarray(rows[squares <= np.partition(squares, last)[last]])


def jittered_view(features: Features, rows: Ints, random: np.random.Generator) -> Floats:
    """These matrix rows as gaps are measured on them."""
    matrix, projection = _jittered(features, rows, random), features.fitted.projection
    return reduced(projection.apply(matrix) if projection else matrix)


def view_without_codes(features: Features, rows: Ints, random: np.random.Generator) -> Floats:
    """The same with only the columns that measure something, of which there may be none."""
    if (coded := codes(features)).all():
        return np.empty((len(rows), 0))
    return reduced(_jittered(features, rows, random)[:, ~coded])


def codes(features: Features) -> Flags:
    """Which columns of `Features.encoded` only say what category a row is in."""
    rows = even_sample(len(features.points), _ROWS_FOR_LEVELS)
    sources = features.fitted.sources
    found = np.array([source.treat_as == "categories" for source in sources])
    if found.all():
        return found
    table, gaps = features.encoded(rows)[:], _estimated(features, rows)
    for at in np.flatnonzero(~found):
        steps = np.diff(np.unique(table[~gaps[:, at], at]))
        few = len(steps) < min(MOST_ANSWERS, len(rows) / HANDFUL)
        plain = sources[at].treat_as == "number"
        found[at] = len(steps) < 2 or (plain and few and _is_no_scale(steps))
    return found


def _is_no_scale(steps: Floats) -> bool:
    return len(steps) + 1 < _SHORTEST_SCALE or bool(steps.max() > _UNEVEN * np.median(steps))


def reduced(matrix: Floats) -> Floats:
    """Centred, and on its widest components if it has too many columns for its rows."""
    centred = matrix - matrix.mean(axis=0)
    most = int(np.clip(len(matrix) // _ROWS_PER_DIRECTION, 2, MOST_DIRECTIONS))
    if matrix.shape[1] <= most:
        return np.asarray(centred)
    if matrix.shape[1] <= _EXACT_DIRECTIONS:
        return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -most - 1 : -1])
    if len(matrix) <= _EXACT_DIRECTIONS:
        sums, vectors = np.linalg.eigh(centred @ centred.T)
        return np.asarray((vectors * np.sqrt(sums.clip(0)))[:, : -most - 1 : -1])
    with libraries.LOCK:
        from sklearn.utils.extmath import randomized_svd

    scores, lengths, _ = randomized_svd(centred, most, random_state=0)
    return np.asarray(scores * lengths)


def _jittered(features: Features, rows: Ints, random: np.random.Generator) -> Floats:
    """These matrix rows, each moved at random within its own step of every column.

    Ratings, counts, yes/no and categories leave gaps between their steps that mean nothing. So does
    an amount that many rows have none of: that is a yes/no and an amount in one column.
    """
    matrix = features.encoded(rows)[:]
    table = cache(lambda: features.encoded(even_sample(len(features.points), _ROWS_FOR_PILES))[:])
    gaps, place = _estimated(features, rows), features.fitted.place
    for span in features.fitted.spans:
        empty = gaps[:, span.start]
        block = matrix[~empty, span]
        if not len(block) or span.start in place:  # a location has no steps
            continue
        if block.shape[1] > 1:
            moved = _within_category(block, random)
        else:
            moved = _within_step(block, random)
            for value, bulk in _piles(table()[:, span]):
                piled = block == value
                moved[piled] = value + (bulk - value) * random.random(piled.sum())
        matrix[~empty, span] = moved
        if empty.any():  # estimates lie closer together than answers do, and would form a ridge
            estimates = matrix[empty, span]
            lacking = (moved.var(axis=0) - estimates.var(axis=0)).clip(0)
            matrix[empty, span] = random.normal(estimates, np.sqrt(lacking))
    return matrix


def _estimated(features: Features, rows: Ints) -> Flags:
    """Which cells of `Features.encoded` stand for an answer that was not given."""
    gaps = np.zeros((len(rows), len(features.fitted.sources)), bool)
    if features.fitted.factors:
        for span, own in zip(features.fitted.spans, features.fitted.columns, strict=True):
            numbers = values_of(features.table, own.column).numbers
            gaps[:, span] = np.isnan(numbers[features.rows[rows], None])
    return gaps


def _piles(column: Floats) -> Iterator[tuple[float, float]]:
    """Any end of a column where rows pile up on one value, and the other rows' nearer quartile."""
    levels, counts = np.unique(column, return_counts=True)
    if len(levels) > MOST_ANSWERS:
        for end, beside, share in ((0, 1, 0.25), (-1, -2, 0.75)):
            if counts[end] >= max(_PILED * len(column), _PILE_HEIGHT * counts[beside]):
                yield levels[end], float(np.quantile(column[column != levels[end]], share))


def _within_step(column: Floats, random: np.random.Generator) -> Floats:
    levels, level = np.unique(column, return_inverse=True)
    if len(levels) == 1:
        return column
    gaps = np.diff(levels)
    below, above = np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]
    # A gap far wider than the step on its other side is a real one, and stays open.
    below, above = np.minimum(below, 2 * above), np.minimum(above, 2 * below)
    return np.asarray(column + random.uniform(-below[level] / 2, above[level] / 2))


def _within_category(block: Floats, random: np.random.Generator) -> Floats:
    """Each row takes a random place in its own level's part of a simplex, so all levels touch."""
    levels, rows = block.shape[1], np.arange(len(block))
    places = random.dirichlet(np.ones(levels), len(block))
    own, top = block.argmax(axis=1), places.argmax(axis=1)
    places[rows, own], places[rows, top] = places[rows, top], places[rows, own]
    # Stretched until the levels' means are as far apart as the levels were.
    largest = np.sum(1 / np.arange(1, levels + 1)) / levels
    lead = largest - (1 - largest) / (levels - 1)
    return np.asarray(places * block.max() / lead)
