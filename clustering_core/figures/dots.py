"""The scatter plot and the map as they are handed over, where a dot can stand for several rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from clustering_core import explaining
from clustering_core.arrays import Floats, Ints
from clustering_core.explaining import members
from clustering_core.figures.axes import axis, axis_names
from clustering_core.figures.colours import (
    MOST_DRAWN,
    Legend,
)
from clustering_core.figures.drawing import Figure, column_ticks, figure, literal, trace
from clustering_core.figures.maps import Basemap, Map, MapProjection, round_length
from clustering_core.run import Run
from clustering_core.wording import count

# At least so many squares, where the rows allow, across a map that must give no row away.
CELLS = 40
SHOWN_IN_CELLS = 0.85  # of the rows, at least
FEWEST_DOTS = 8  # of a small cluster in a large table


@dataclass(frozen=True, eq=False)
class Dots:
    places: Floats  # (dots, 2): each is the average of its rows, or lies in their cell
    rows: list[Ints]


@dataclass(frozen=True, eq=False)
class ClusterMap:
    dots: dict[int, Dots]  # by cluster, the noise first so that it lies underneath
    titles: tuple[str, str] = ("", "")
    basemap: Basemap | None = None
    cell: float = 0  # the side of the map's squares, if dots stand for those

    @classmethod
    def of(cls, run: Run, fewest: int, most_dots: int) -> Self:
        """No dot stands for under `fewest` rows, so a smaller cluster has none."""
        preparation = run.analysis.preparation
        if preparation.clustered_location and len(preparation.clustered) == 2:
            return cls({})  # `by_place` shows all there is
        titles, places = _plane(run)
        return cls(_averages(run, places, fewest, most_dots), titles)

    @classmethod
    def by_place(cls, run: Run, fewest: int, most_dots: int) -> Self:
        """The same on a map, with no dots if the rows have no places.

        An average of near neighbours would be as good as an address. So unless single rows may
        be shown, dots stand for squares of a grid, and even the view is fitted to those alone.
        """
        if not (found := Map.of(run.features)):
            return cls({})
        if fewest == 1:
            return cls(_averages(run, found.places.T, 1, most_dots), basemap=found.basemap)
        drawn, projection, cell = _drawn(run, found.places.T, fewest), found.projection, 0.0
        shown = list(drawn.values())
        for _ in range(2):  # the second time, a lone row far away has no say in the view
            if not shown:
                return cls({})
            degrees = found.degrees[np.concatenate(shown)]
            projection = MapProjection.fitting(degrees, projection.unit)
            span = Basemap.around(projection, projection.project(degrees)).span
            cell, dots = _grid(projection.project(found.degrees), drawn, span, fewest, most_dots)
            shown = [rows for each in dots.values() for rows in each.rows]
        if not dots:
            return cls({})
        places = np.concatenate([each.places for each in dots.values()])
        return cls(dots, basemap=Basemap.around(projection, places, cell), cell=cell)

    @property
    def reading(self) -> str:
        sizes = [len(rows) for dots in self.dots.values() for rows in dots.rows]
        low, high = min(sizes), max(sizes)
        some = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        dot = "a row" if high == 1 else f"the average of {some} similar rows of one cluster"
        if not self.basemap:
            return f"Each dot is {dot}. Clusters that overlap here may be apart in other columns."
        if self.cell:
            side = self.basemap.projection.length(self.cell)
            dot = (
                f"{some} rows of one cluster, somewhere in a square {side} wide. Squares with "
                f"fewer are left out, so the map shows {sum(sizes):,} rows"
            )
        return f"Each dot is {dot}. {self.basemap.caption}"


def _drawn(run: Run, places: Floats, fewest: int) -> dict[int, Ints]:
    """By cluster, the rows that have a place. `places` is (2, rows)."""
    drawable = ~np.isnan(places.sum(axis=0))
    rows = {at: own[drawable[own]] for at, own in sorted(members(run).items()) if at <= MOST_DRAWN}
    return {cluster: own for cluster, own in rows.items() if len(own) >= fewest}


def _averages(run: Run, places: Floats, fewest: int, most_dots: int) -> dict[int, Dots]:
    sides = np.nanmax(places, axis=1) - np.nanmin(places, axis=1)
    scaled, dots = places / np.maximum(sides[:, None], 1e-300), {}
    for cluster, rows in _drawn(run, places, fewest).items():
        least = max(fewest, min(-(-places.shape[1] // most_dots), len(rows) // FEWEST_DOTS))
        parts = list(_neighbours(scaled.take(rows, axis=1), rows, least))
        means = [places.take(part, axis=1).mean(axis=1) for part in parts]
        dots[cluster] = Dots(np.array(means), parts)
    return dots


def _grid(
    places: Floats, drawn: dict[int, Ints], span: float, fewest: int, most_dots: int
) -> tuple[float, dict[int, Dots]]:
    """The finest squares that show most rows, with their side: at least 1 km or mile."""
    cell, wanted = (
        round_length(max(span / CELLS, 1)),
        SHOWN_IN_CELLS * sum(map(len, drawn.values())),
    )
    while True:
        dots = _in_cells(places, drawn, cell, fewest)
        sizes = [len(rows) for each in dots.values() for rows in each.rows]
        if (sum(sizes) >= wanted and len(sizes) <= most_dots) or cell > span / 10:
            return cell, dots
        cell = round_length(2.6 * cell)


def _in_cells(places: Floats, drawn: dict[int, Ints], cell: float, fewest: int) -> dict[int, Dots]:
    """Clusters that share a square stand in a ring about its middle."""
    squares: dict[tuple[float, float], dict[int, Ints]] = {}
    for cluster, rows in drawn.items():
        for square, own in pd.DataFrame(places[rows] // cell).groupby([0, 1]).indices.items():
            if len(own) >= fewest:
                squares.setdefault(cast(Any, square), {})[cluster] = rows[own]
    found: dict[int, list[tuple[Floats, Ints]]] = {cluster: [] for cluster in drawn}
    for square, sharing in squares.items():
        for at, (cluster, rows) in enumerate(sharing.items()):
            angle = 2 * np.pi * at / len(sharing)
            aside = 0.27 * np.array([np.cos(angle), np.sin(angle)]) * (len(sharing) > 1)
            found[cluster].append(((np.add(square, 0.5) + aside) * cell, rows))
    return {
        cluster: Dots(np.array([place for place, _ in own]), [rows for _, rows in own])
        for cluster, own in found.items()
        if own
    }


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
    layout = {"xaxis": x, "yaxis": y, "height": 420}
    if found.basemap:
        layout = found.basemap.layout(1000) | {"height": 480}
    return figure(traces, layout | {"showlegend": True, "legend": {"itemsizing": "constant"}})
