"""PowerPoint slides, with charts and tables that can be edited: what each slide says."""

import io
import math
from dataclasses import replace
from typing import Any

from clustering_core.explaining import NOISE, Trait, percent
from clustering_core.exporting.shapes import (
    BOTTOM,
    LEFT,
    QUIET,
    TOP,
    WIDTH,
    Box,
    Words,
    add_bars,
    add_map,
    add_slide,
    add_table,
    add_text,
    new_deck,
    rgb,
    text_height,
)
from clustering_core.exporting.summary import FEW, WITHHELD, Group, Summary, method
from clustering_core.exporting.text import average_format
from clustering_core.figures import MOST_DRAWN, ClusterMap, shade
from clustering_core.wording import number

MOST_COMPARED = 12  # clusters side by side
MOST_LINES = 10
MOST_DOTS = 500
NAMED_COLUMNS = 4
ARROWS = {1: Words("▲", "#d55e00"), 0: Words("•", QUIET), -1: Words("▼", "#2178dc")}
TABLE = 7.1  # wide, beside a chart
CHART = Box(LEFT + TABLE + 0.3, TOP, WIDTH - TABLE - 0.3, 4.3)


def slides_bytes(summary: Summary) -> bytes:
    deck, stream = new_deck(summary.title), io.BytesIO()
    compared = [group for group in summary.groups.values() if group.cluster <= MOST_COMPARED]
    _overview(deck, summary, compared)
    _comparison(deck, summary, compared)
    for group in summary.clusters(MOST_DRAWN):
        _cluster(deck, summary, group, compared)
    _evidence(deck, summary)
    _method(deck, summary)
    deck.save(stream)
    return stream.getvalue()


def _overview(deck: Any, summary: Summary, groups: list[Group]) -> None:
    subtitle, k = summary.headline, summary.run.clustering.k
    if k > MOST_COMPARED:
        subtitle += f" Listed: the largest {MOST_COMPARED}."
    if k > MOST_DRAWN:
        subtitle += f" The largest {MOST_DRAWN} have a slide."
    slide = add_slide(deck, summary.title, subtitle)
    rows = [_header("", "Cluster", "Rows", "Share")] + [
        [_badge(summary, g), Words(g.name), Words(f"{g.size:,}"), Words(percent(g.share))]
        for g in groups
    ]
    box = Box(LEFT, TOP, TABLE, min(0.55 * len(rows), 4.5))
    add_table(slide, box, rows, (1, 10, 2.7, 2.1), "^<>>", 16 if len(groups) <= 8 else 13)
    if parts := {g.cluster: g.part for g in groups if g.part is not None}:
        add_bars(slide, CHART, summary, f"Share of {summary.amount}", parts, "0%")
    else:
        add_bars(slide, CHART, summary, "Rows", {g.cluster: g.size for g in groups}, "#,##0")
    verdict = summary.verdict
    words = [Words(verdict.sentence, lead=f"{verdict.title}.")]
    if most := summary.most_of_amount:
        words.insert(0, Words(most, bold=True))
    add_text(slide, Box(LEFT, 6.2, WIDTH, BOTTOM - 6.1), words, 16)


def _comparison(deck: Any, summary: Summary, groups: list[Group]) -> None:
    profile, lines = summary.profile, summary.telling_lines(MOST_LINES)
    if not lines or len(groups) < 2:
        return
    places, few = [profile.clusters.index(group.cluster) for group in groups], len(groups) <= FEW
    slide = add_slide(deck, "Where the clusters differ most", summary.shading(places))
    heads = [
        replace(_badge(summary, g), text=g.title if few else str(g.cluster or NOISE))
        for g in groups
    ]
    rows = [[Words(""), *heads, *_header("All rows")]]
    for at in lines:
        line, fills = profile.lines[at], [*map(shade, profile.differences[at, places]), None]
        figures = zip(summary.figures(at, places), fills, strict=True)
        title = Words(line.title, italic=not line.variable.clustered)
        rows.append([title, *(Words(figure, fill=fill) for figure, fill in figures)])
    box = Box(LEFT, TOP, WIDTH, min(0.7 * len(rows), BOTTOM - TOP))
    shares = [(len(groups) + 1) * (0.5 if few else 0.3), *[1] * (len(groups) + 1)]
    add_table(
        slide, box, rows, shares, "<" + "^" * (len(groups) + 1), 13 if few else 11, 1 + 0.6 * few
    )


def _cluster(deck: Any, summary: Summary, group: Group, compared: list[Group]) -> None:
    subtitle = f"{summary.size_words(group)} · Stability: {group.stability}"
    slide = add_slide(deck, group.title, subtitle, summary.colour(group.cluster))
    rows = [_header("", "What sets it apart", "Here", "Overall"), *map(_trait, group.traits)]
    if group.traits:
        box = Box(LEFT, TOP, TABLE, 0.65 * len(rows))
        add_table(slide, box, rows, (0.7, 7.4, 3.5, 3.1), "^<>>", 15)
    _compare_trait(slide, summary, group, compared)
    notes = [Words(rule) for rule in summary.rules(group.cluster)[:1]]
    if group.typical:
        notes.append(Words(", ".join(group.typical), lead="Most typical:"))
    if not all(trait.line.variable.clustered for trait in group.traits):
        notes.append(Words("The clusters were made without the columns in italics.", QUIET))
    if group.withheld:
        add_text(slide, Box(LEFT, TOP + 0.2, TABLE, 1), [Words(WITHHELD)], 16)
    elif notes:
        add_text(slide, Box(LEFT, 6.0, WIDTH, BOTTOM - 5.9), notes, 14)


def _compare_trait(slide: Any, summary: Summary, group: Group, others: list[Group]) -> None:
    """The first trait that bars from zero can show, or else the sizes."""
    title, digits, values = "Rows", "#,##0", {g.cluster: float(g.size) for g in (*others, group)}
    for trait in group.traits:
        if trait.line.variable.kind not in ("date", "year"):
            averages = summary.averages(trait.line)
            title, digits = trait.line.shortened(72), average_format(trait.line.variable)
            values = {at: float(averages[at]) for at in values if math.isfinite(averages[at])}
            break
    add_bars(slide, CHART, summary, title, values, digits, group.cluster)


def _evidence(deck: Any, summary: Summary) -> None:
    verdict = summary.verdict
    slide = add_slide(deck, verdict.title, verdict.evidence)
    words = [Words(verdict.sentence)]
    words += [
        Words(score.reading, lead=f"{score.title} {number(score.value)}.")
        for score in summary.scores
        if score.name in ("silhouette", "adjusted_rand") and score.value is not None
    ]
    words += [Words(caution, lead="Caution.") for caution in summary.cautions]
    add_text(slide, Box(LEFT, TOP + 0.15, 4.3, BOTTOM - TOP - 0.15), words, 16)
    found = ClusterMap.of(summary.run, summary.fewest, MOST_DOTS)
    if found.dots:
        add_map(slide, Box(5.2, TOP, 7.5, 5), summary, found)
        add_text(slide, Box(5.4, 6.7, 7.3, 0.45), [Words(found.reading, QUIET)], 12)


def _method(deck: Any, summary: Summary) -> None:
    """Nothing is dropped: the sentences that don't fit go on to another slide."""
    box, pages = Box(LEFT, 1.3, WIDTH, BOTTOM - 1.3), [list[Words]()]
    for title, sentences in method(summary, NAMED_COLUMNS).items():
        pages[-1].append(Words("", lead=f"{title}."))
        for sentence in sentences:
            *done, last = pages[-1]
            longer = replace(last, text=f"{last.text} {sentence}")
            if text_height([*done, longer], box.width, 12) <= box.height:
                pages[-1][-1] = longer
            else:
                pages[-1] = pages[-1] if last.text else done
                pages.append([replace(last, text=sentence)])
    for at, page in enumerate(pages):
        add_text(add_slide(deck, "Method, continued" if at else "Method"), box, page, 16)


def _header(*titles: str) -> list[Words]:
    return [Words(title, QUIET, bold=True) for title in titles]


def _badge(summary: Summary, group: Group) -> Words:
    colour = summary.colour(group.cluster)
    red, green, blue = rgb(colour)
    lettering = "#ffffff" if 0.3 * red + 0.59 * green + 0.11 * blue < 128 else "#12171d"
    return Words(str(group.cluster or "–"), lettering, bold=True, fill=colour)


def _trait(trait: Trait) -> list[Words]:
    title = Words(trait.title, italic=not trait.line.variable.clustered)
    return [
        ARROWS[trait.direction],
        title,
        Words(trait.figure, bold=True),
        Words(trait.overall_figure),
    ]
