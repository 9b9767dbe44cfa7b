"""Flow diagrams: a bar for each group, and ribbons as wide as the rows that pass between."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.cache import cached
from clustering_core.choosing import sweep
from clustering_core.comparing import agreement
from clustering_core.figures.colours import (
    NOISE_COLOUR,
    Slots,
    colour,
    colour_slots,
    default_slots,
    matched_slots,
    swept_slots,
    with_free_slots,
)
from clustering_core.figures.drawing import Figure, figure, literal
from clustering_core.numerics import overlap
from clustering_core.run import LEFT_OUT, Run
from clustering_core.wording import count, number

MOST_GROUPS = 40
OTHERS = MOST_GROUPS + 1  # the label of all smaller clusters together
GAPS = 0.16  # of the height, between the bars of the stage that has most
THINNEST = 0.004
_ALONG = np.linspace(0, 1, 13)
_EASED = (1 - np.cos(np.pi * _ALONG)) / 2
_SPECIAL = {0: "Noise", LEFT_OUT: "Left out", OTHERS: "Smaller clusters"}


@dataclass(frozen=True, eq=False)
class FlowStage:
    """One grouping. Its groups are in drawing order, so that few flows cross."""

    title: str
    labels: Ints  # a cluster's number, 0 for noise, LEFT_OUT or OTHERS
    sizes: Ints
    slots: Ints  # the colours of clusters 1 to k


@dataclass(frozen=True, eq=False)
class Flows:
    stages: tuple[FlowStage, ...]
    counts: tuple[Ints, ...]  # rows from each group of a stage to each group of the next


@cached
def moves(first: Run, second: Run, slots: Sequence[Slots] | None = None) -> Flows:
    """Who went where from one result to the other. `slots` are theirs of `matched_slots`."""
    found = agreement(first, second)
    used = (found.before != LEFT_OUT) | (found.after != LEFT_OUT)
    colours = [np.array(own) for own in slots or matched_slots([first, second])]
    return _flows(["", ""], [found.before[used], found.after[used]], colours)


@cached
def splits(run: Run, values: list[float], slots: Slots | None = None) -> Flows:
    """From few clusters to many over these values of the tuned setting, one value for a count.

    Colours are swapped throughout so that the run's clusters have `slots`, or else their own.
    """
    points, algorithm = run.features.points, run.analysis.algorithm
    swept = sweep(points, algorithm, values)
    found = swept.frame["clusters"].dropna().drop_duplicates().sort_values()
    values = found.index.tolist()
    colours = [swept_slots(points, algorithm.with_setting(swept.setting, v)) for v in values]
    swapped = np.full(np.concatenate([default_slots(run), *colours]).max(initial=0) + 1, -1)
    swapped[default_slots(run)] = slots or colour_slots(run)
    colours = [with_free_slots(swapped)[own] for own in colours]
    return _flows([number(v) for v in values], [swept.labelings[v] for v in values], colours)


def _flows(titles: Sequence[str], labelings: Sequence[Ints], slots: Sequence[Ints]) -> Flows:
    # Counted from 0 here, which is LEFT_OUT.
    groupings = [np.minimum(labels, OTHERS, dtype=np.int32) - LEFT_OUT for labels in labelings]
    between = [overlap(old, new).toarray() for old, new in pairwise(groupings)]
    stages: list[FlowStage] = []
    counts = []
    for at, groups in enumerate(groupings):
        sizes = np.bincount(groups)
        present = np.flatnonzero(sizes)
        place = present.astype(float)
        if stages:
            inflow = between[at - 1][stages[-1].labels - LEFT_OUT]
            place = np.arange(len(inflow)) @ inflow[:, present] / sizes[present]
        below_clusters = np.maximum(1 - (present + LEFT_OUT), 0)
        order = present[np.lexsort((place, below_clusters))]
        if stages:
            counts.append(inflow[:, order])
        stages.append(FlowStage(titles[at], order + LEFT_OUT, sizes[order], slots[at]))
    return Flows(tuple(stages), tuple(counts))


def move_diagram(flows: Flows, titles: Sequence[str], names: Sequence[Sequence[str]]) -> Figure:
    """Two stages, with each group's name and size beside it. `names` are of clusters 1 to k."""
    diagram, tops = _diagram(flows, bar=0.02)
    for at, (stage, own) in enumerate(zip(flows.stages, names, strict=True)):
        words = [
            f"{_SPECIAL.get(label) or literal(own[label - 1], 34)} ({size:,})"
            for label, size in zip(stage.labels.tolist(), stage.sizes, strict=True)
        ]
        middles = tops[at] + _heights(stage) / 2
        legible = _spaced(middles, 0.03)
        diagram.layout[f"yaxis{at + 1}"] = {
            "tickvals": middles[legible].tolist(),
            "ticktext": [words[place] for place in legible],
            "side": ("left", "right")[at],
            **({"overlaying": "y"} if at else {}),
            **_UPRIGHT,
        }
    diagram.add_scatter(x=[1], y=[0], yaxis="y2", marker_opacity=0, hoverinfo="skip")
    ticks = [f"<b>{literal(title, 36)}</b>" for title in titles]
    return diagram.update_xaxes(tickvals=[0, 1], ticktext=ticks, side="top")


def split_diagram(flows: Flows, setting: str) -> Figure:
    """Any number of stages, with each cluster's number on its bar."""
    diagram, tops = _diagram(flows, bar=0.11)
    numbered = [
        (at, top + height / 2, label)
        for at, stage in enumerate(flows.stages)
        for top, height, label in zip(tops[at], _heights(stage), stage.labels.tolist(), strict=True)
        if height > 0.028 and label not in _SPECIAL
    ]
    if numbered and len(flows.stages) <= 20:
        x, y, text = zip(*numbered, strict=True)
        font = {"color": "#fff", "weight": 600, "shadow": "0 0 2px #000"}
        diagram.add_scatter(x=x, y=y, text=text, mode="text", textfont=font, hoverinfo="skip")
    diagram.update_yaxes(visible=False, **_UPRIGHT)
    ticks = [stage.title for stage in flows.stages]
    return diagram.update_xaxes(title=setting, tickvals=list(range(len(ticks))), ticktext=ticks)


_UPRIGHT = {"range": [1.02, -0.02], "showgrid": False, "fixedrange": True}


def _diagram(flows: Flows, bar: float) -> tuple[Figure, list[Floats]]:
    """One trace for each colour, however many flows there are. Also gives each bar's top."""
    gap = GAPS / max(*(len(stage.sizes) - 1 for stage in flows.stages), 4)
    tops = [_tops(stage, gap) for stage in flows.stages]
    outlines: dict[tuple[float, str], list[tuple[float, float] | tuple[None, None]]]
    outlines, hovers = defaultdict(list), []

    def band(xs: Floats, ys: Floats, height: float, colour: str, opacity: float) -> None:
        edge = zip(np.r_[xs, xs[::-1]].round(4), np.r_[ys, ys[::-1] + height].round(4), strict=True)
        outlines[opacity, colour] += [*edge, (None, None)]

    for at, stage in enumerate(flows.stages):
        for label, size, top, height in zip(
            stage.labels, stage.sizes, tops[at], _heights(stage), strict=True
        ):
            xs = np.array([at - bar, at + bar])
            band(xs, np.full(2, top), max(height, THINNEST), _colour(stage, label), 1)
            hovers.append((at, top + height / 2, f"{_name(label)}: {count(size, 'row')}"))
    for at, counts in enumerate(flows.counts):
        old, new = flows.stages[at : at + 2]
        shares = counts * (1 - GAPS) / counts.sum()
        starts = tops[at][:, None] + shares.cumsum(axis=1) - shares
        ends = tops[at + 1] + shares.cumsum(axis=0) - shares
        for a, b in np.argwhere(counts):
            ys = starts[a, b] + (ends[a, b] - starts[a, b]) * _EASED
            xs = at + bar + (1 - 2 * bar) * _ALONG
            band(xs, ys, max(shares[a, b], THINNEST / 3), _colour(old, old.labels[a]), 0.4)
            way = f"{_name(old.labels[a])} → {_name(new.labels[b])}: {count(counts[a, b], 'row')}"
            hovers += [(xs[step], ys[step] + shares[a, b] / 2, way) for step in (3, 6, 9)]

    traces = [
        {"x": x, "y": y, "fill": "toself", "fillcolor": colour, "opacity": opacity}
        | {"mode": "none", "hoverinfo": "skip"}
        for (opacity, colour), outline in sorted(outlines.items())
        for x, y in [zip(*outline, strict=True)]
    ]
    x, y, text = zip(*hovers, strict=True)
    # A line of no width can be hovered over as markers can, without an element for each point.
    traces.append(
        {"x": x, "y": y, "text": text, "mode": "lines", "line": {"width": 0}, "hoverinfo": "text"}
    )
    across = {"range": [-bar, len(flows.stages) - 1 + bar], "showgrid": False, "fixedrange": True}
    return figure(traces, {"showlegend": False, "xaxis": across, "hoverdistance": 60}), tops


def _heights(stage: FlowStage) -> Floats:
    return np.asarray(stage.sizes * (1 - GAPS) / stage.sizes.sum())


def _tops(stage: FlowStage, gap: float) -> Floats:
    steps = _heights(stage) + gap
    return np.asarray(steps.cumsum() - steps + (1 - steps.sum() + gap) / 2)


def _spaced(places: Floats, least: float) -> list[int]:
    """Those that leave room for a line of text."""
    kept: list[int] = []
    for at, place in enumerate(places):
        if not kept or place - places[kept[-1]] >= least:
            kept.append(at)
    return kept


def _name(label: int) -> str:
    return _SPECIAL.get(label, f"Cluster {label}")


def _colour(stage: FlowStage, label: int) -> str:
    if label in _SPECIAL:
        return NOISE_COLOUR
    return colour(int(stage.slots[label - 1]))
