"""Where each part of a heat map goes, and the whole as a still picture."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import wrap
from typing import Self

import numpy as np

from clustering_core.algorithms import Tree
from clustering_core.arrays import Floats, Ints
from clustering_core.figures.colours import NOISE_COLOUR, Legend
from clustering_core.figures.heat_colours import Pixels, pixels, round_ticks
from clustering_core.figures.heat_map import HeatMap, letters
from clustering_core.figures.picture import (
    INK,
    PAPER,
    Blocks,
    Lines,
    Mark,
    Picture,
    Point,
    Text,
    text_width,
)
from clustering_core.wording import count, number, shortened

NAME_ROOM = 8  # that a row or a column needs to be named
MOST_NAMED = 250  # rows or columns, for which a saved picture grows
BAND = 14  # the breadth of a strip, and of the bars of clusters and of column groups
LONGEST, LONGEST_ON_SCREEN = 36, 24  # letters of a name
LINE = 14
KEY_BAR = 90
MOST_LISTED = 12
MOST_PIXELS = 2_300  # across the cells; past that, neighbouring rows are averaged


@dataclass(frozen=True)
class Margins:
    """The room around the cells, on screen as in a picture."""

    left: float  # for the columns' tree
    tree: float  # on top, for the rows' tree; the clusters' bar and the strips come under it
    labels: float  # on the right, for the names of the columns and strips
    key: float  # right of those
    names: float  # below, for the rows' names
    band: float = BAND

    @classmethod
    def of(cls, heat: HeatMap, legend: Legend | None = None) -> Self:
        """With room for the clusters' names in the key, if there is a `legend`."""
        lists, longest = _lists(heat, legend), LONGEST if legend else LONGEST_ON_SCREEN
        names = [heat.extent, *heat.leaf_names[:MOST_NAMED]]
        listed = [f"MM{level}" for _, levels in lists for level, _ in levels]
        titles = [shortened(strip.title, 20) for strip in heat.strips]
        return cls(
            108 if heat.column_tree else 44,
            90 if heat.row_tree and len(heat.across) > 1 else 0,
            _room(["Cluster", *titles, *heat.column_labels(longest)]) + 8,
            _room([heat.colour_key.title, *(title for title, _ in lists), *listed]) + 12,
            _room([shortened(name, LONGEST if legend else 16) for name in names]) + 6,
        )


def _room(texts: Sequence[str]) -> float:
    return round(max(text_width(words, 10) for words in texts))


def heat_picture(
    heat: HeatMap, legend: Legend, cut: float | None = None, size: Point | None = None
) -> Picture:
    """Without a `size`, it is as large as its names need, and has a caption."""
    around, leaves, columns = Margins.of(heat, legend), len(heat.across), len(heat.down)
    left, top = around.left, 10 + around.tree + BAND * (1 + len(heat.strips)) + 6
    beside, key = left + around.labels + around.key, key_picture(heat, legend)
    if size:
        width = min(max(size[0] - beside, 300), 120 * leaves)
        height = max(size[1] - top - around.names, NAME_ROOM * columns)
    else:
        width = leaves * np.clip(560 / leaves, 10, 48) if leaves <= MOST_NAMED else 760
        height = columns * np.clip(480 / columns, 10, 20) if columns <= MOST_NAMED else 620
    across, down, right, bottom = width / leaves, height / columns, left + width, top + height
    marks: list[Mark] = [Blocks(left, top, width, height, _cells(heat))]

    if heat.row_tree and around.tree:
        marks += _row_tree(heat, legend, cut, left, across, around.tree)
    clusters, y = heat.leaf_clusters[heat.across], 12 + around.tree
    colours = pixels([legend.code(at) for at in range(clusters.max() + 1)])
    bands = [("Cluster", colours[clusters])]
    bands += [(s.title, pixels(s.colours)[s.of_leaf[heat.across]]) for s in heat.strips]
    for at, (title, band) in enumerate(bands):
        marks.append(Blocks(left, y + at * BAND, width, BAND - 2, band[None]))
        marks.append(Text(right + 5, y + (at + 0.45) * BAND, shortened(title, 20), bold=True))
    for start, end in pairwise([0, *_breaks(clusters), leaves]):
        if (end - start) * across > text_width(words := str(clusters[start]), 9) + 4:
            x = left + (start + end) / 2 * across
            marks.append(
                Text(
                    x,
                    y + BAND / 2 - 1,
                    words,
                    9,
                    "middle",
                    bold=True,
                    colour=_on(colours[clusters[start]]),
                )
            )
    gaps = [[(left + at * across, y), (left + at * across, bottom)] for at in _breaks(clusters)]
    gaps = gaps if 12 * len(gaps) < width else []

    if heat.column_tree:
        groups = heat.group_of[heat.down]
        marks += _column_tree(heat, left, top, down)
        breaks = [top + at * down for at in _breaks(groups)]
        gaps += [[(left, at), (right, at)] for at in breaks if 12 * len(breaks) < height]
    marks.append(Lines(gaps, PAPER, 2))

    # Every few names tell much of columns in the file's order, and nothing of a tree's.
    if named := down >= NAME_ROOM or not heat.column_tree:
        every = 1 if down >= NAME_ROOM else math.ceil(LINE / down)
        for at, label in list(enumerate(heat.column_labels(LONGEST)))[::every]:
            marks.append(Text(right + 5, top + (at + 0.5) * down, label, min(10, every * down)))
    else:
        words = count(columns, "column")
        marks.append(Text(right + 12, top + height / 2, words, anchor="middle", upright=True))
    if across >= NAME_ROOM:
        for at, leaf in enumerate(heat.across):
            name, x = shortened(heat.leaf_names[leaf], LONGEST), left + (at + 0.5) * across
            marks.append(Text(x, bottom + 5, name, min(10, across), "end", upright=True))
    else:
        marks.append(Text(left + width / 2, bottom + 12, heat.extent, anchor="middle"))
    x = right + (around.labels if named else _room([t[:20] for t, _ in bands]) + 16)
    marks += _key(heat, legend, x, 10)

    width = x + around.key
    height = max(bottom + (around.names if across >= NAME_ROOM else 24), key.height + 10)
    for line in () if size else wrap(caption(heat), int((width - left) / 5.6)):
        marks.append(Text(left, height + 10, line))
        height += LINE
    return Picture(width, height + 8, marks, f"Clustered heat map. {caption(heat)}")


def caption(heat: HeatMap) -> str:
    empty = "Grey cells have no value." * bool(np.isnan(heat.cells.values).any())
    return " ".join(filter(None, [heat.method, heat.cells.note, empty]))


def key_picture(heat: HeatMap, legend: Legend | None = None) -> Picture:
    marks = list(_key(heat, legend, 0, 0))
    height = max(mark.y for mark in marks if isinstance(mark, Text)) + LINE
    return Picture(Margins.of(heat, legend).key, height, marks, f"Key: {heat.colour_key.title}")


def _lists(heat: HeatMap, legend: Legend | None) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each list's title, and its levels with their colours."""
    lists = [
        (
            shortened(s.title, 20),
            [(shortened(a, 24), b) for a, b in zip(s.levels, s.colours, strict=True)],
        )
        for s in heat.strips
    ]
    if not legend:
        return lists
    k = len(legend.names)
    listed = range(1, min(k, MOST_LISTED) + 1)
    title = "Cluster" if k <= MOST_LISTED else f"Largest of {k:,} clusters"
    return [(title, [(shortened(legend.title(at), 34), legend.code(at)) for at in listed]), *lists]


def _key(heat: HeatMap, legend: Legend | None, x: float, y: float) -> Iterator[Mark]:
    key, x = heat.colour_key, x + 8
    yield Text(x, y + 6, key.title, bold=True)
    y += LINE + 6
    yield Blocks(x, y, 12, KEY_BAR, key.painted(np.linspace(1, -1, KEY_BAR)[:, None]))
    levels = y + KEY_BAR * (1 - key.place(np.array(key.ticks, float))) / 2
    yield Lines([[(x + 12, at), (x + 15, at)] for at in levels])
    yield from (
        Text(x + 18, at, number(tick, 4)) for tick, at in zip(key.ticks, levels, strict=True)
    )
    y += KEY_BAR + 4
    for title, entries in _lists(heat, legend):
        y += LINE + 6
        yield Text(x, y, title, bold=True)
        for level, colour in entries:
            y += LINE
            yield Blocks(x, y - 5, 10, 10, pixels([colour])[None])
            yield Text(x + 15, y, level)


def _cells(heat: HeatMap) -> Pixels:
    shades = np.clip(heat.shades, -1, 1)
    if (leaves := shades.shape[1]) > MOST_PIXELS:
        starts = np.arange(MOST_PIXELS) * leaves // MOST_PIXELS
        known = np.add.reduceat(~np.isnan(shades), starts, axis=1, dtype=float)
        shades = np.add.reduceat(np.nan_to_num(shades), starts, axis=1)
        shades /= np.where(known, known, np.nan)
    return heat.colour_key.painted(shades)


def _on(colour: Pixels) -> str:
    """For lettering on it."""
    return PAPER if colour[:3] @ (0.3, 0.59, 0.11) < 128 else INK


def _breaks(groups: Ints) -> list[int]:
    """The places where another group starts."""
    return [int(at) + 1 for at in np.flatnonzero(np.diff(groups))]


def _row_tree(
    heat: HeatMap, legend: Legend, cut: float | None, left: float, across: float, room: float
) -> Iterator[Mark]:
    assert heat.row_tree
    highest = max(heat.row_tree.heights.max(), cut or 0) or 1

    def point(place: float, height: float) -> Point:
        return left + place * across, 10 + room * (1 - height / highest)

    branches = _branches(heat.row_tree, heat.across, heat.leaf_clusters, point, across)
    for cluster, paths in branches.items():
        yield Lines(paths, legend.code(cluster) if cluster else NOISE_COLOUR, 1.2)
    ticks = {tick: point(0, tick)[1] for tick in round_ticks(0, highest)}
    marked = [[(left - 9, y), (left - 6, y)] for y in ticks.values()]
    yield Lines([[(left - 6, 10), (left - 6, 10 + room)], *marked], width=0.7)
    yield from (Text(left - 12, y, number(tick), 9, "end") for tick, y in ticks.items())
    if cut is not None:
        yield Lines([[point(0, cut), point(len(heat.across), cut)]], width=0.8, dashed=True)


def _column_tree(heat: HeatMap, left: float, top: float, down: float) -> Iterator[Mark]:
    assert heat.column_tree
    groups, columns, is_cut = heat.group_of[heat.down], len(heat.down), heat.groups > 1
    base, highest = left - (BAND + 4 if is_cut else 3), heat.column_tree.heights.max() or 1

    def point(place: float, height: float) -> Point:
        return base - (base - 8) * height / highest, top + place * down

    (paths,) = _branches(heat.column_tree, heat.down, np.zeros(columns, int), point, down).values()
    yield Lines(paths, INK, 0.8)
    for start, end in pairwise([0, *_breaks(groups), columns]) if is_cut else ():
        y, height = top + start * down, (end - start) * down
        bar = pixels([f"{NOISE_COLOUR}55"])[None]
        yield Blocks(
            left - BAND - 2, y + min(1, height / 4), BAND, max(height - 2, height / 2), bar
        )
        if height >= NAME_ROOM:
            yield Text(
                left - BAND / 2 - 2, y + height / 2, letters(groups[start]), 9, "middle", bold=True
            )


def _branches(
    tree: Tree, order: Ints, groups: Ints, point: Callable[[float, float], Point], room: float
) -> dict[int, list[list[Point]]]:
    """The lines of each group's branches; 0 has those of several. A leaf has `room` pixels."""
    places: Floats = np.argsort(order) + 0.5
    middles, group_of = places.tolist(), groups.tolist()
    heights, spans = [0.0] * len(order), [room] * len(order)
    found: dict[int, list[list[Point]]] = defaultdict(list)
    for (a, b), height in zip(tree.merges[:, :2].astype(int).tolist(), tree.heights, strict=True):
        middles.append((middles[a] + middles[b]) / 2)
        group_of.append(group_of[a] if group_of[a] == group_of[b] else 0)
        spans.append(spans[a] + spans[b])
        heights.append(float(height) if spans[-1] >= 1 else 0.0)  # too narrow to see: one line
        if spans[-1] < 1:
            continue
        legs = [[point(middles[at], heights[at]), point(middles[at], height)] for at in (a, b)]
        if group_of[a] == group_of[b]:
            found[group_of[a]].append([*legs[0], *legs[1][::-1]])
        else:
            found[0].append([legs[0][1], legs[1][1]])
            found[group_of[a]].append(legs[0])
            found[group_of[b]].append(legs[1])
    return found
