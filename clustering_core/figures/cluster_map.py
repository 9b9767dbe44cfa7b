"""A scatter plot to hand over, in which a dot can stand for several rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering_core import explaining
from clustering_core.arrays import Floats, Ints
from clustering_core.explaining import members
from clustering_core.figures.axes import axis, axis_names
from clustering_core.figures.legend import MOST_DRAWN, Legend
from clustering_core.figures.text import Figure, column_ticks, figure, literal, trace
from clustering_core.run import Run
from clustering_core.wording import count

FEWEST_DOTS = 8  # of a small cluster in a large table


@dataclass(frozen=True, eq=False)
class Dots:
    places: Floats  # (dots, 2): each is the average of its rows
    rows: list[Ints]


@dataclass(frozen=True, eq=False)
class ClusterMap:
    titles: tuple[str, str]
    dots: dict[int, Dots]  # by cluster, the noise first so that it lies underneath

    @classmethod
    def of(cls, run: Run, fewest: int, most_dots: int) -> Self:
        """No dot stands for under `fewest` rows, so a smaller cluster has none."""
        titles, places = _plane(run)
        drawable = ~np.isnan(places.sum(axis=0))
        scaled = places / np.maximum(np.ptp(places[:, drawable], axis=1, keepdims=True), 1e-300)
        dots = {}
        for cluster, own in sorted(members(run).items()):
            rows = own[drawable[own]]
            if cluster <= MOST_DRAWN and len(rows) >= fewest:
                least = max(fewest, min(-(-len(drawable) // most_dots), len(rows) // FEWEST_DOTS))
                parts = list(_neighbours(scaled.take(rows, axis=1), rows, least))
                means = [places.take(part, axis=1).mean(axis=1) for part in parts]
                dots[cluster] = Dots(np.array(means), parts)
        return cls(titles, dots)

    @property
    def reading(self) -> str:
        sizes = [len(rows) for dots in self.dots.values() for rows in dots.rows]
        low, high = min(sizes), max(sizes)
        some = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        dot = "a row" if high == 1 else f"the average of {some} similar rows of one cluster"
        return f"Each dot is {dot}. Clusters that overlap here may be apart in other columns."


def _plane(run: Run) -> tuple[tuple[str, str], Floats]:
    """The screen's first axes, unless they would show categories or a column not clustered on."""
    clustered = run.analysis.preparation.clustered
    plain = len(clustered) <= 2 and all(
        run.table.kinds[name] == "number" and run.features.column(name).notna().all()
        for name in clustered
    )
    components = [name for name in axis_names(run.table, run.features) if name in (1, 2)]
    x, *others = (axis(run.features, name) for name in (clustered if plain else components))
    if not others:
        return (x.title, "Cluster"), np.stack([x.placed, run.clustering.labels])
    return (x.title, others[0].title), np.stack([x.placed, others[0].placed])


def _neighbours(places: Floats, rows: Ints, least: int) -> Iterator[Ints]:
    """Halve along the wider side, down to parts of at least `least` rows. `places` is (2, rows)."""
    if len(rows) < 2 * least:
        yield rows
        return
    middle = len(rows) // least // 2 * len(rows) // (len(rows) // least)
    order = np.argpartition(places[np.ptp(places, axis=1).argmax()], middle)
    for half in (order[:middle], order[middle:]):
        yield from _neighbours(places.take(half, axis=1), rows[half], least)


def map_figure(run: Run, found: ClusterMap, legend: Legend) -> Figure:
    """A dot that is one row is named on hover."""
    total = sum(len(dots.rows) for dots in found.dots.values())
    traces = []
    for cluster, dots in found.dots.items():
        words = [count(len(rows), "row") for rows in dots.rows]
        single = [at for at, rows in enumerate(dots.rows) if len(rows) == 1]
        rows = np.array([dots.rows[at][0] for at in single], int)
        for at, name in zip(single, explaining.row_names(run, rows), strict=True):
            words[at] = literal(name, 70)
        traces.append(
            trace(
                "scatter",
                x=dots.places[:, 0].tolist(),
                y=dots.places[:, 1].tolist(),
                mode="markers",
                name=legend.label(cluster, 44)
                if len(found.dots) > 8
                else legend.label(cluster, 30, 3),
                legendrank=cluster or MOST_DRAWN + 1,
                marker={
                    "color": legend.colour(cluster, 0.8),
                    "size": 5 if total > 1000 else 7 if total > 100 else 10,
                    "symbol": "square" if legend.is_square(cluster) else "circle",
                },
                text=words,
                hovertemplate=f"{legend.label(cluster, 70)}<br>%{{text}}<extra></extra>",
            )
        )
    x, y = ({"title": title, "exponentformat": "none"} for title in column_ticks(found.titles, 60))
    layout = {"xaxis": x, "yaxis": y, "height": 420, "showlegend": True}
    return figure(traces, layout | {"legend": {"itemsizing": "constant"}})
