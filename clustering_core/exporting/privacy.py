"""What a report or a slide may say when it must give no row away."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.explaining import (
    FEWEST,
    Among,
    Curves,
    DecisionRule,
    Line,
    Profile,
    Trait,
    full_contrast,
    rules,
)
from clustering_core.explaining.places import regions
from clustering_core.run import Run

FEWEST_FOR_BAND = 10 * FEWEST


@dataclass(frozen=True, eq=False)
class Screen:
    """Lets through the averages and the categories that enough rows share."""

    averages: dict[Line, Floats]  # by cluster, noise first, or NaN; none for a rare category
    overall: dict[Line, float]
    pinpointed: frozenset[object] = frozenset()  # conditions that would box in a withheld place

    @classmethod
    def of(cls, run: Run, fewest: int) -> Self:
        found = full_contrast(run)
        shared = found.shared_by(fewest)
        means = np.where(found.counts >= fewest, found.means, np.nan)
        overall = _overall(found.means, found.counts, found.sizes, found.overall, fewest)
        pinpointed: set[object] = set()
        placed = [at for at, line in enumerate(found.lines) if line.variable.axis]
        if placed and (where := regions(run)):  # many rows at one address are one position
            few = where.places < fewest
            means[np.flatnonzero(few)[:, None], placed] = np.nan
            overall[placed] = (
                np.nan if 0 < where.places[few].sum() < fewest else found.overall[placed]
            )
            for own in compress(rules(run), few[1:]) if few[1:].any() else ():
                pinpointed.update(c for rule in own for c in rule.conditions if c.variable.axis)
        kept = [(at, line) for at, line in enumerate(found.lines) if shared[at]]
        return cls(
            {line: means[:, at] for at, line in kept},
            {line: overall[at] for at, line in kept},
            frozenset(pinpointed),
        )

    def traits(self, traits: Iterable[Trait], cluster: int) -> tuple[Trait, ...]:
        return tuple(
            replace(trait, overall=self.overall[trait.line])
            for trait in traits
            if trait.line in self.averages and not np.isnan(self.averages[trait.line][cluster])
        )

    def shows_rule(self, rule: DecisionRule) -> bool:
        if self.pinpointed.intersection(rule.conditions):
            return False
        return all(
            Line(condition.variable, place) in self.averages
            for condition in rule.conditions
            if isinstance(condition, Among)
            for place in condition.places
        )

    def profile(self, whole: Profile) -> Profile:
        kept = [at for at, line in enumerate(whole.lines) if line in self.averages]
        lines, clusters = tuple(whole.lines[at] for at in kept), list(whole.clusters)
        values = np.array([self.averages[line][clusters] for line in lines])
        values = values.reshape(len(lines), len(clusters))
        return replace(
            whole,
            lines=lines,
            values=values,
            differences=np.where(np.isnan(values), 0, whole.differences[kept]),
            overall=np.array([self.overall[line] for line in lines]),
        )


def _overall(means: Floats, counts: Floats, sizes: Floats, overall: Floats, fewest: int) -> Floats:
    """Without one or two withheld values, which would follow from it and the clusters' averages."""
    shown = np.where(counts >= fewest, sizes, 0)
    hidden = np.where(counts < fewest, counts, 0).sum(axis=0)
    weights = shown / np.where(shown.any(axis=0), shown.sum(axis=0), np.nan)
    rest = (np.nan_to_num(means) * weights).sum(axis=0)
    return np.where((hidden > 0) & (hidden < fewest), rest, overall)


def shares_shown(run: Run, fewest: int) -> Floats:
    """Of clusters 1 to k. Too few rows get their share of the rows, as their weight is a cell."""
    labels = run.clustering.labels
    rows, weights = np.bincount(labels), run.features.points.sizes(labels)
    few = rows < fewest
    shares = rows / len(labels)
    shares[~few] = weights[~few] * shares[~few].sum() / (weights[~few].sum() or 1)
    return np.asarray(shares[1:])


def without_few(curves: Curves) -> Curves:
    """A band's edges lie among its outer tenths, so each of those must have enough rows too."""
    filled = curves.filled
    overall = _overall(
        curves.mean.to_numpy(), filled.to_numpy(), curves.sizes.to_numpy(), curves.overall, FEWEST
    )
    return replace(
        curves,
        mean=curves.mean.where(filled >= FEWEST).dropna(how="all"),
        low=curves.low.where(filled >= FEWEST_FOR_BAND),
        high=curves.high.where(filled >= FEWEST_FOR_BAND),
        overall=np.where(filled.sum() >= FEWEST, overall, np.nan),
    )
