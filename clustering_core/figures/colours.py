"""A colour for each cluster, which it keeps while it persists from one k to the next.

Colours follow from the run alone, never from the clicks that led to it. A slot is a place in the
palette, counted on round it when there are more clusters than colours.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import wrap
from typing import Self

import numpy as np

from clustering_core.algorithms import Algorithm, Tree, fit
from clustering_core.arrays import Ints
from clustering_core.cache import cached, keeping
from clustering_core.comparing import labels_on
from clustering_core.explaining import NOISE
from clustering_core.figures.drawing import literal
from clustering_core.numerics import counterparts
from clustering_core.points import Points
from clustering_core.problems import Problem
from clustering_core.run import LEFT_OUT, Run

# The first six are Okabe and Ito's, for colour-blind readers; all show on light and on dark.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#c9c13a", "#8f5bd1", "#8c6239", "#7fd6c2",
)  # fmt: skip
NOISE_COLOUR = "#8a939d"
MOST_DRAWN = 30

# A profile's shades: how far a cluster is from all rows, in standard deviations.
ABOVE, BELOW = (232, 110, 20), (33, 120, 220)
STRONGEST, OPACITY = 1.6, 0.8
STEPS = 20  # a workbook holds a limited number of styles

# See-through in the middle, so that the page's own text colour reads on light and on dark.
SCALE = [
    [0, f"rgba{(*BELOW, OPACITY)}"],
    [0.5, "rgba(138, 147, 157, 0.06)"],
    [1, f"rgba{(*ABOVE, OPACITY)}"],
]

Slots = tuple[int, ...]  # of clusters 1 to k


def colour(slot: int) -> str:
    """As "#rrggbb"."""
    return PALETTE[slot % len(PALETTE)]


def colour_slots(run: Run) -> Ints:
    """The slot of each of the run's clusters, 1 to k. A refit records those of its model."""
    recorded = run.analysis.colours_of(run.clustering)
    return np.array(recorded) if recorded else default_slots(run)


@cached
def default_slots(run: Run) -> Ints:
    """Each cluster takes the slot of the one that it matches: before the last edit, or else of the
    algorithm's own. A tree holds those; otherwise they are the fits that the tuning plot previews.
    """
    points, algorithm, clustering = run.features.points, run.analysis.algorithm, run.clustering
    if before := clustering.before:
        slots = colour_slots(replace(run, clustering=before))
        return _inherited(slots, before.labels, clustering.labels)
    if tree := clustering.tree:
        k = int(clustering.used["k"])
        return _inherited(_branch_slots(tree, k), tree.cut(k), clustering.labels)
    with keeping():
        unedited = fit(points, algorithm).labels
        return _inherited(swept_slots(points, algorithm), unedited, clustering.labels)


@cached
def swept_slots(points: Points, algorithm: Algorithm) -> Ints:
    """The same for a setting that the tuning plot previews."""
    with keeping():
        clustering = fit(points, algorithm)
        if clustering.tree:
            return _branch_slots(clustering.tree, clustering.k)
        coarser = _next_coarser(points, algorithm, clustering.k)
        if coarser is None:
            return np.arange(clustering.k)
        before = fit(points, coarser).labels
        return _inherited(swept_slots(points, coarser), before, clustering.labels)


@cached
def matched_slots(runs: Sequence[Run], anchor: int = 0) -> list[Slots]:
    """Colours for results shown together, alike for matching groups. `runs[anchor]` keeps its own.

    Each in turn takes colours from those before it, the closest matches first.
    """
    labelings = [labels_on(runs[anchor].table, run) for run in runs]
    found = {anchor: colour_slots(runs[anchor])}
    for at in (at for at in range(len(runs)) if at != anchor):
        offers = [
            (closeness, cluster, int(slots[other - 1]))
            for earlier, slots in found.items()
            for closeness, cluster, other in _matches(labelings[at], labelings[earlier])
        ]
        own, taken = np.full(runs[at].clustering.k, -1), set()
        for _, cluster, slot in sorted(offers, key=lambda offer: -offer[0]):
            if own[cluster - 1] < 0 and slot not in taken:
                own[cluster - 1] = slot
                taken.add(slot)
        found[at] = with_free_slots(own)
    return [tuple(found[at].tolist()) for at in range(len(runs))]


def _matches(first: Ints, second: Ints) -> list[tuple[float, int, int]]:
    """The Jaccard overlap of each cluster with its counterpart, and the two clusters."""
    both = (first != LEFT_OUT) & (second != LEFT_OUT)
    if not both.any():
        return []
    first, second = first[both], second[both]
    others = counterparts(first, second)
    own = np.flatnonzero(others > 0)
    shared = np.bincount(first, others[first] == second)[own]
    either = np.bincount(first)[own] + np.bincount(second)[others[own]] - shared
    return list(zip((shared / either).tolist(), own.tolist(), others[own].tolist(), strict=True))


def _branch_slots(tree: Tree, k: int) -> Ints:
    return np.argsort(tree.cut_leaves(k)[founders(tree)[:k]])


def founders(tree: Tree) -> Ints:
    """One leaf for each slot: at a split, the larger branch keeps the colour."""
    leaves = len(tree.leaf_sizes)
    sizes, heir, losers = tree.leaf_sizes.tolist(), list(range(leaves)), []
    for first, second in tree.merges[:, :2].astype(int).tolist():
        larger, smaller = (first, second) if sizes[first] >= sizes[second] else (second, first)
        sizes.append(sizes[first] + sizes[second])
        heir.append(heir[larger])
        losers.append(heir[smaller])
    return np.array([heir[-1], *reversed(losers)])


def _next_coarser(points: Points, algorithm: Algorithm, k: int) -> Algorithm | None:
    """The swept setting that comes closest with fewer clusters than `k`."""
    tuned, counts = algorithm.tuned, {}
    for value in sorted(algorithm.tuning_values(points)):
        with suppress(Problem):
            trial = algorithm.with_setting(tuned, value)
            counts[value] = value if tuned == "k" else fit(points, trial).k
    fewer = [value for value, clusters in counts.items() if 0 < clusters < k]
    return algorithm.with_setting(tuned, max(fewer, key=counts.__getitem__)) if fewer else None


def _inherited(slots: Ints, old: Ints, new: Ints) -> Ints:
    """Each new cluster takes the slot of its counterpart among the old, if it has one."""
    if np.array_equal(old, new):
        return slots
    others = counterparts(new, old)[1:]
    return with_free_slots(np.r_[-1, slots][np.maximum(others, 0)])


def with_free_slots(slots: Ints) -> Ints:
    """Each -1 becomes the lowest slot that is still free."""
    filled = slots.copy()
    filled[slots < 0] = np.setdiff1d(np.arange(len(slots)), slots)[: np.sum(slots < 0)]
    return filled


@dataclass(frozen=True, eq=False)
class Legend:
    """Cluster 0 is noise."""

    names: tuple[str, ...]
    slots: Ints

    @classmethod
    def of(cls, run: Run, names: tuple[str, ...]) -> Self:
        return cls(names, colour_slots(run))

    def title(self, cluster: int) -> str:
        """Plain text, such as "2 · High income"."""
        return f"{cluster} · {self.names[cluster - 1]}" if cluster else NOISE

    def label(self, cluster: int, width: int = 40, lines: int = 1) -> str:
        """The title, ready for Plotly."""
        if lines == 1:
            return literal(self.title(cluster), width)
        wrapped = wrap(self.title(cluster), width, max_lines=lines, placeholder="…")
        return "<br>".join(map(literal, wrapped))

    def code(self, cluster: int) -> str:
        """The colour as "#rrggbb"."""
        return colour(self.slots[cluster - 1]) if cluster else NOISE_COLOUR

    def colour(self, cluster: int, opacity: float = 1) -> str:
        red, green, blue = bytes.fromhex(self.code(cluster)[1:])
        return f"rgba({red},{green},{blue},{opacity})"

    def is_square(self, cluster: int) -> bool:
        """Every second time round the palette, dots change their shape."""
        return bool(cluster and self.slots[cluster - 1] // len(PALETTE) % 2)

    def drawn(self, clusters: Iterable[int]) -> list[int]:
        """The largest of these clusters, and the noise."""
        return [int(cluster) for cluster in clusters if cluster <= MOST_DRAWN]


def shade(difference: float) -> str:
    """As it looks on white, for a table's cell."""
    cover = OPACITY * round(STEPS * min(abs(difference) / STRONGEST, 1)) / STEPS
    colour = 255 + cover * (np.array(ABOVE if difference > 0 else BELOW) - 255)
    return "#" + bytes(colour.round().astype(np.uint8)).hex()
