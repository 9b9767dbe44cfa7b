"""A colour for each cluster, which it keeps while it persists from one k to the next.

Colours follow from the run alone, never from the clicks that led to it. A slot is a place in the
palette, counted on round it when there are more clusters than colours.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from textwrap import wrap
from typing import Self

import numpy as np

from clustering_core.algorithms import Algorithm, Tree, fit
from clustering_core.arrays import Ints
from clustering_core.cache import cached
from clustering_core.choosing import sweep
from clustering_core.explaining import NOISE
from clustering_core.figures.drawing import literal
from clustering_core.points import Points
from clustering_core.run import Run

# The first six are Okabe and Ito's, for colour-blind readers; all show on light and on dark.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#c9c13a", "#8f5bd1", "#8c6239", "#7fd6c2",
)  # fmt: skip
NOISE_COLOUR = "#8a939d"
MOST_MATCHED = 100
MOST_DRAWN = 30
ABOVE, BELOW = (232, 110, 20), (33, 120, 220)
STRONGEST, OPACITY = 1.6, 0.8
STEPS = 20  # a workbook holds a limited number of styles

# See-through in the middle, so that the page's own text colour reads on light and on dark.
SCALE = [
    [0, f"rgba{(*BELOW, OPACITY)}"],
    [0.5, "rgba(138, 147, 157, 0.06)"],
    [1, f"rgba{(*ABOVE, OPACITY)}"],
]


def colour(slot: int) -> str:
    """As "#rrggbb"."""
    return PALETTE[slot % len(PALETTE)]


def colour_slots(run: Run) -> Ints:
    """The slot of each cluster, 1 to k."""
    return swept_slots(run.features.points, run.analysis.algorithm)


@cached
def swept_slots(points: Points, algorithm: Algorithm) -> Ints:
    """The same for a setting that the tuning plot previews."""
    clustering = fit(points, algorithm)
    slots = np.arange(clustering.k)
    if tree := clustering.tree:
        label_of_leaf = np.empty(len(tree.leaf_sizes), int)
        label_of_leaf[tree.leaf_of_row] = clustering.labels
        slots[label_of_leaf[founders(tree)[: clustering.k]] - 1] = np.arange(clustering.k)
        return slots
    coarser = _next_coarser(points, algorithm)
    if coarser is None:
        return slots
    return _carry(swept_slots(points, coarser), fit(points, coarser).labels, clustering.labels)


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


def _next_coarser(points: Points, algorithm: Algorithm) -> Algorithm | None:
    """The swept setting that comes closest with fewer clusters."""
    k = fit(points, algorithm).k
    if algorithm.tuned == "k":  # known without the sweep, which would fit and score every value
        fewer_ks = [value for value in algorithm.tuning_values(points) if value < k]
        return algorithm.with_setting("k", max(fewer_ks)) if fewer_ks else None
    found = sweep(points, algorithm).frame["clusters"].dropna()
    fewer = found[(found < k) & (found > 0)]
    return None if fewer.empty else algorithm.with_setting(algorithm.tuned, fewer.idxmax())


def _carry(old_slots: Ints, old: Ints, new: Ints) -> Ints:
    """Pair the clusters that overlap most; the others take the lowest free slots."""
    from scipy.optimize import linear_sum_assignment

    side = MOST_MATCHED + 2
    pairs = np.minimum(old, side - 1).astype(int) * side + np.minimum(new, side - 1)
    overlap = np.bincount(pairs, minlength=side * side).reshape(side, side)[1:-1, 1:-1]
    slots = np.full(new.max(), -1)
    for before, after in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
        if overlap[before, after]:
            slots[after] = old_slots[before]
    taken = set(slots.tolist())
    free = (slot for slot in count() if slot not in taken)
    return np.array([next(free) if slot < 0 else slot for slot in slots.tolist()], int)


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
