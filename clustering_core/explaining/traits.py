"""What sets each cluster apart, in the file's own units."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustering_core.arrays import Flags
from clustering_core.cache import cached
from clustering_core.explaining.contrasts import Contrast, Line, full_contrast
from clustering_core.explaining.members import MOST_DESCRIBED
from clustering_core.run import Run

FEWEST, MOST = 3, 5
MOST_DESCRIBING = 2
MARKED = 0.5  # a standardised difference that is worth a word


@dataclass(frozen=True)
class Trait:
    line: Line
    value: float  # the cluster's mean, or the share of its rows in a category
    overall: float
    apart: float  # the standardised difference from the other rows, with its sign

    @property
    def title(self) -> str:
        return self.line.title

    @property
    def direction(self) -> int:
        """1 above the overall figure, -1 below it, 0 close to it."""
        return 0 if abs(self.apart) < MARKED / 2 else 1 if self.apart > 0 else -1

    @property
    def figure(self) -> str:
        return self.line.variable.figure(self.value)

    @property
    def overall_figure(self) -> str:
        return self.line.variable.figure(self.overall)

    @property
    def words(self) -> str:
        """Such as "Income: 73,900, against 52,200 overall"."""
        joint = ", " if self.title != self.line.variable.name.strip() else ": "
        return f"{self.title}{joint}{self.figure}, against {self.overall_figure} overall"


@cached
def traits(run: Run) -> tuple[tuple[Trait, ...], ...]:
    """For clusters 1 to at most `MOST_DESCRIBED`: three to five, if there are as many columns.

    Columns clustered on come first. Up to two that only describe follow, if they differ beyond
    chance.
    """
    contrast = full_contrast(run)
    clustered = np.array([line.variable.clustered for line in contrast.lines], bool)
    telling = contrast.telling()
    defining = ranked(contrast, telling & clustered, MOST)
    describing = ranked(contrast, telling & ~clustered & contrast.beyond_chance(), MOST_DESCRIBING)
    return tuple(map(_strongest, defining, describing))


def _strongest(defining: list[Trait], describing: list[Trait]) -> tuple[Trait, ...]:
    # What was clustered on differs most, and must leave a place for who is in the cluster.
    room = MOST - any(abs(trait.apart) >= MARKED for trait in describing)
    best = sorted(defining[:room] + describing, key=lambda trait: -abs(trait.apart))
    kept = best[:FEWEST] + [trait for trait in best[FEWEST:MOST] if abs(trait.apart) >= MARKED]
    return tuple(sorted(kept, key=lambda trait: not trait.line.variable.clustered))


def ranked(contrast: Contrast, usable: Flags, most: int) -> Iterator[list[Trait]]:
    """Each cluster's strongest traits: one of a column, and one rise and one fall of a series."""
    apart = contrast.apart()
    # Big rows have steady shares, in which 8% against 7% is a sure difference but no season.
    shares = np.array([line.variable.kind == "share" for line in contrast.lines], bool)
    ratios = contrast.means[:, shares] / np.maximum(contrast.overall[shares], 1e-9)
    apart[:, shares] *= np.minimum(np.nan_to_num(ratios - 1) ** 2 / 0.4**2, 1)
    # "Mostly North" says more than "seldom South".
    absent = (apart < 0) & np.array([line.level is not None for line in contrast.lines], bool)
    strength = np.abs(apart) * np.where(absent, 0.6, 1)
    strength[~(usable & (contrast.counts > 0))] = -1
    for cluster in range(1, min(len(apart), MOST_DESCRIBED + 1)):
        found: dict[object, Trait] = {}
        spare: list[Trait] = []
        for at in np.argsort(-strength[cluster], kind="stable").tolist():
            if len(found) == most or strength[cluster, at] < 0:
                break
            line, gap = contrast.lines[at], float(apart[cluster, at])
            variable = line.variable
            topic = (variable.block, gap > 0) if variable.part == "stretch" else variable.name
            value, overall = float(contrast.means[cluster, at]), float(contrast.overall[at])
            trait = Trait(line, value, overall, gap)
            if found.setdefault(topic, trait) is not trait and variable.part == "stretch":
                spare.append(trait)
        yield [*found.values(), *spare][: max(len(found), min(most, FEWEST))]
