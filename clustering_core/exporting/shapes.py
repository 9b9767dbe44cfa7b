"""What slides are made of: text, tables and charts. Lengths are in inches, fonts in points.

Each chart carries a workbook, in which python-pptx would turn text that starts with = into a
formula: so users' text gets into one only after a cluster's number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Inches, Pt

from clustering_core.explaining import NOISE
from clustering_core.exporting.summary import Summary
from clustering_core.exporting.text import clipped, height_of, printable
from clustering_core.figures import ClusterMap
from clustering_core.wording import shortened

INK, QUIET, PALE, RULE = "#12171d", "#56616c", "#f2f5f7", "#d9dfe5"
LEFT, WIDTH, TOP, BOTTOM = 0.6, 12.1, 1.65, 7.15
GAP = 0.08  # between paragraphs
PADDING = 0.06  # beside a cell's text
ALIGNS = {"<": PP_ALIGN.LEFT, "^": PP_ALIGN.CENTER, ">": PP_ALIGN.RIGHT}
TITLE_ONLY = "Title Only"
PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"

FADED = 0.65  # the white in the bars of other clusters


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def emus(self) -> list[int]:
        return [Inches(length) for length in self]


TITLE = Box(LEFT, 0.3, WIDTH, 0.8)


@dataclass(frozen=True)
class Words:
    """A paragraph or a cell."""

    text: str
    colour: str = INK
    bold: bool = False
    italic: bool = False
    lead: str = ""  # in bold, before the text
    fill: str | None = None


def rgb(colour: str) -> Any:
    return RGBColor.from_string(colour[1:])  # type: ignore[no-untyped-call]


def _paint(shape: Any, colour: str) -> None:
    shape.fill.solid()
    shape.fill.fore_color.rgb = rgb(colour)


def new_deck(title: str) -> Any:
    """python-pptx starts from a 4:3 deck; this widens it and keeps one layout."""
    deck: Any = Presentation()
    deck.slide_width, deck.slide_height = Inches(40 / 3), Inches(7.5)
    del deck.element.sldSz.attrib["type"]
    for layout in list(deck.slide_layouts):
        if layout.name != TITLE_ONLY:
            deck.slide_layouts.remove(layout)
    heading, *others = deck.slide_master.placeholders
    heading.left, heading.top, heading.width, heading.height = TITLE.emus
    for shape in others:
        box = (shape.left * 4 // 3, shape.top, shape.width * 4 // 3, shape.height)
        shape.left, shape.top, shape.width, shape.height = box
    about = deck.core_properties
    about.title, about.author, about.last_modified_by, about.comments = title[:255], "", "", ""
    about.created = about.modified = datetime.now(UTC)
    return deck


def add_slide(deck: Any, title: str, subtitle: str = "", colour: str | None = None) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    size = 28 if height_of(title, 0.92 * WIDTH, 28) <= TITLE.height else 20
    words = Words(clipped(title, 0.92 * WIDTH, TITLE.height, size), bold=True)
    _fill_frame(slide.shapes.title.text_frame, [words], size, MSO_ANCHOR.BOTTOM)
    if subtitle:
        add_text(slide, Box(LEFT, 1.12, WIDTH, 0.4), [Words(subtitle, QUIET)], 16)
    if colour:
        band = slide.shapes.add_textbox(0, 0, Inches(0.22), deck.slide_height)
        _paint(band, colour)
    return slide


def text_height(paragraphs: Sequence[Words], width: float, size: float) -> float:
    return sum(height_of(f"{p.lead} {p.text}", width, size) + GAP for p in paragraphs) - GAP


def add_text(slide: Any, box: Box, paragraphs: Sequence[Words], size: float) -> None:
    """In smaller type if it must, down to 10 points. Past that, every paragraph is shortened."""
    while size > 10 and text_height(paragraphs, box.width, size) > box.height:
        size -= 1
    if text_height(paragraphs, box.width, size) > box.height:
        each = box.height / len(paragraphs) - GAP
        paragraphs = [
            Words(clipped(f"{p.lead} {p.text}", box.width, each, size), p.colour, p.bold)
            for p in paragraphs
        ]
    _fill_frame(slide.shapes.add_textbox(*box.emus).text_frame, paragraphs, size, MSO_ANCHOR.TOP)


def add_table(
    slide: Any,
    box: Box,
    rows: Sequence[Sequence[Words]],
    shares: Sequence[float],
    aligns: str,
    size: float,
    header: float = 1,
) -> None:
    """For each column: a share of the width, and "<", "^" or ">". `header` is in rows' heights."""
    table = slide.shapes.add_table(len(rows), len(shares), *box.emus).table
    table._tbl.tblPr[0].text = PLAIN_TABLE  # python-pptx has no setting for the style
    widths = [box.width * share / sum(shares) for share in shares]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(width)
    for at, row in enumerate(rows):
        height = box.height / (len(rows) - 1 + header) * (1 if at else header)
        table.rows[at].height = Inches(height)
        for column, (words, width, align) in enumerate(zip(row, widths, aligns, strict=True)):
            cell, room = table.cell(at, column), (width - 2 * PADDING, height)
            cell.margin_left = cell.margin_right = Inches(PADDING)
            cell.margin_top = cell.margin_bottom = 0
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            if fill := words.fill or (PALE if at % 2 else None):
                _paint(cell, fill)
            own = size
            while own > 9 and height_of(words.text, room[0], own) > room[1]:
                own -= 1
            paragraph = cell.text_frame.paragraphs[0]
            _write(paragraph, words, clipped(words.text, *room, own), own)
            paragraph.alignment = ALIGNS[align]


def _fill_frame(frame: Any, paragraphs: Sequence[Words], size: float, anchor: Any) -> None:
    frame.word_wrap, frame.auto_size, frame.vertical_anchor = True, MSO_AUTO_SIZE.NONE, anchor
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    for at, words in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if at else frame.paragraphs[0]
        paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, Inches(GAP if at else 0)
        if words.lead:
            _write(paragraph, Words("", words.colour, bold=True), f"{words.lead} ", size)
        _write(paragraph, words, printable(words.text), size)


def _write(paragraph: Any, words: Words, text: str, size: float) -> None:
    run = paragraph.add_run()
    run.text = text or " "  # an empty cell would fall back to a larger size, and grow its row
    run.font.size, run.font.bold, run.font.italic = Pt(size), words.bold, words.italic
    run.font.color.rgb = rgb(words.colour)


def add_bars(
    slide: Any,
    box: Box,
    summary: Summary,
    title: str,
    values: Mapping[int, float],
    digits: str,
    chosen: int | None = None,
) -> None:
    """A bar for each cluster, in its colour. All but the `chosen` one are faded."""
    data: Any = CategoryChartData()  # type: ignore[no-untyped-call]
    data.categories = [str(cluster or NOISE) for cluster in values]
    data.add_series("Value", list(values.values()))
    chart = _chart(slide, box, XL_CHART_TYPE.COLUMN_CLUSTERED, data, title)
    chart.has_legend = chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
    if min(values.values()) >= 0:
        chart.value_axis.minimum_scale = 0
    _axis(chart.category_axis, "Cluster", box.width)
    chart.plots[0].gap_width, chart.plots[0].vary_by_categories = 45, False
    (series,) = chart.series
    series.invert_if_negative = False
    labels = series.data_labels
    labels.show_value, labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
    labels.number_format, labels.number_format_is_linked = digits, False
    labels.font.size = Pt(12 if len(values) <= 8 else 9)
    for point, cluster in zip(series.points, values, strict=True):
        colour = np.array(rgb(summary.colour(cluster)))
        colour = colour + (255 - colour) * (0 if chosen in (None, cluster) else FADED)
        _paint(point.format, "#" + bytes(colour.astype(np.uint8)).hex())
    # PowerPoint paints a coloured bar white when it is negative, unless the bar itself says not to.
    for index in series._element.xpath("c:dPt/c:idx"):
        index.addnext(index.makeelement(qn("c:invertIfNegative"), val="0"))


def add_map(slide: Any, box: Box, summary: Summary, found: ClusterMap) -> None:
    data: Any = XyChartData()  # type: ignore[no-untyped-call]
    for cluster, dots in found.dots.items():
        series = data.add_series(shortened(summary.legend.title(cluster), 32))
        for x, y in dots.places.tolist():
            series.add_data_point(x, y)
    chart = _chart(slide, box, XL_CHART_TYPE.XY_SCATTER, data, "Where the clusters lie")
    chart.has_legend = True
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.RIGHT, False
    chart.value_axis.has_major_gridlines = False
    _axis(chart.category_axis, found.titles[0], box.width - 2)
    _axis(chart.value_axis, found.titles[1], box.height - 1)
    for series, cluster in zip(chart.series, found.dots, strict=True):
        square = summary.legend.is_square(cluster)
        marker = series.marker
        marker.style, marker.size = XL_MARKER_STYLE.SQUARE if square else XL_MARKER_STYLE.CIRCLE, 6
        _paint(marker.format, summary.colour(cluster))
        marker.format.line.fill.background()
        _paint(series.format, summary.colour(cluster))  # LibreOffice colours the markers by this


def _chart(slide: Any, box: Box, kind: Any, data: Any, title: str) -> Any:
    chart = slide.shapes.add_chart(kind, *box.emus, data).chart
    chart.font.size, chart.font.color.rgb = Pt(12), rgb(INK)
    _title(chart.chart_title, clipped(title, 0.8 * box.width, 0.5, 14), 14, INK)
    return chart


def _axis(axis: Any, title: str, room: float) -> None:
    _title(axis.axis_title, clipped(title, room, 0.2, 12), 12, QUIET)
    axis.format.line.color.rgb = rgb(RULE)
    axis.major_tick_mark, axis.tick_label_position = XL_TICK_MARK.NONE, XL_TICK_LABEL_POSITION.LOW


def _title(holder: Any, text: str, size: float, colour: str) -> None:
    run = holder.text_frame.paragraphs[0].add_run()
    run.text, run.font.size, run.font.bold = text, Pt(size), colour == INK
    run.font.color.rgb = rgb(colour)
