"""Bars, maps and pictures on a slide, all of which can be edited in PowerPoint."""

import io
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xlsxwriter
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt

from clustering_core.arrays import Floats
from clustering_core.exporting.shapes import (
    ALIGNS,
    BREADTH,
    GREY,
    INK,
    PALE,
    SMALLEST,
    Colour,
    Slide,
    Words,
)
from clustering_core.exporting.sheets import write_text
from clustering_core.exporting.template import Box
from clustering_core.exporting.text import (
    LINE_HEIGHT,
    clipped,
    first_line,
    height_of,
    printable,
    words_fit,
)
from clustering_core.figures import Basemap, ClusterMap, Legend
from clustering_core.figures.picture import PAPER, Blocks, Picture, Text

CHART_HEAD = 0.55  # for a title or a legend
KEY = 0.27  # of a map's width, for its legend


@dataclass(frozen=True)
class Bars:
    """A series: a value and a colour for each category."""

    name: str
    values: Sequence[float]
    colours: Sequence[Colour]
    digits: Sequence[str] = ()  # each figure's number format, if not the chart's


class _ChartData(CategoryChartData):
    @property
    def xlsx_blob(self) -> bytes:
        """python-pptx's own workbook would make a formula of a name such as =1+1."""
        data: Any = self
        with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
            sheet, plain = book.add_worksheet(), book.add_format()
            for row, category in enumerate(data.categories, 1):
                write_text(sheet, row, 0, category.label, plain)
            for column, series in enumerate(data, 1):
                write_text(sheet, 0, column, series.name, plain)
                digits = book.add_format({"num_format": series.number_format})
                sheet.write_column(1, column, series.values, digits)
        return stream.getvalue()


def _reshape(shape: Any, lines: Sequence[Floats], filled: bool) -> None:
    """Points are in shares of its box. python-pptx's builder takes time quadratic in them."""
    steps = []
    for line in lines:
        first, *rest = (f"<a:pt x='{x:.0f}' y='{1e4 - y:.0f}'/>" for x, y in (1e4 * line).tolist())
        steps += [f"<a:moveTo>{first}</a:moveTo>", *(f"<a:lnTo>{at}</a:lnTo>" for at in rest)]
        steps += ["<a:close/>"] * filled
    path = f"<a:path w='10000' h='10000' fill='{'norm' if filled else 'none'}'>{''.join(steps)}"
    own = f"<a:custGeom {nsdecls('a')}><a:pathLst>{path}</a:path></a:pathLst></a:custGeom>"
    shape.element.spPr.replace(shape.element.spPr.prstGeom, parse_xml(own))


def _format_figures(labels: Any, formats: Sequence[str], usual: str) -> None:
    """python-pptx can give a bar its own text, which no longer follows the data, but no format."""
    settings = [each for each in labels if each.tag != qn("c:showLeaderLines")]
    for at, digits in reversed([pair for pair in enumerate(formats) if pair[1] != usual]):
        own = parse_xml(f"<c:dLbl {nsdecls('c')}><c:idx val='{at}'/></c:dLbl>")
        own.extend(map(deepcopy, settings))
        own.find(qn("c:numFmt")).set("formatCode", digits)
        labels.insert(0, own)


def _place_plot(chart: Any, left: float, top: float, right: float = 0.99) -> None:
    """In shares of the chart. Left to themselves, programs give the names too little room."""
    (area,) = chart._chartSpace.xpath("c:chart/c:plotArea")
    for old in area.findall(qn("c:layout")):
        area.remove(old)
    sides = {"x": left, "y": top, "w": right - left, "h": 1 - top}
    area.insert(
        0,
        parse_xml(
            f"<c:layout {nsdecls('c')}><c:manualLayout><c:layoutTarget val='inner'/>"
            "<c:xMode val='edge'/><c:yMode val='edge'/>"
            + "".join(f"<c:{side} val='{share:.4f}'/>" for side, share in sides.items())
            + "</c:manualLayout></c:layout>"
        ),
    )


def add_bars(
    slide: Slide,
    box: Box,
    title: str,
    names: Mapping[int, str],
    series: Sequence[Bars],
    digits: str,
    named: float = 0.42,
) -> None:
    """Lying, so that the names can be read; these get the share `named` of the width.

    The bars fill the box below `CHART_HEAD`, so a table's rows can line up with them.
    """
    each = (box.height - CHART_HEAD) / len(names)
    size = max(min(13, int(each * 72 / LINE_HEIGHT / len(series))), 8)
    room = (named * box.width - 0.25) / BREADTH, min(0.9 * each, 0.7)
    small = size
    while small > SMALLEST and not all(
        height_of(name, room[0], small) <= room[1] and words_fit(name, room[0], small)
        for name in names.values()
    ):
        small -= 1
    data: Any = _ChartData()  # type: ignore[no-untyped-call]
    labels = [clipped(name, *room, small) if named else name for name in names.values()]
    if len(set(labels)) < len(labels):  # shortened, they need their numbers
        labels = [clipped(f"{at} {name}", *room, small) for at, name in names.items()]
    data.categories = labels
    for bars in series:
        # python-pptx doesn't escape a number format, so a unit is kept out of the data's.
        data.add_series(printable(bars.name), bars.values, "0%" if digits == "0%" else None)
    chart = _chart(slide, box, XL_CHART_TYPE.BAR_CLUSTERED, data, title)
    chart.has_legend = len(series) > 1
    if chart.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
    values, across = [value for bars in series for value in bars.values], chart.value_axis
    low, high = min(0, *values), max(0, *values)
    figure = 0.65 + 0.11 * len(f"{max(-low, high):,.0f}")  # inches, with decimals and a unit
    left = (1 - named) * box.width - figure * ((low < 0) + (high > 0))
    spare = (high - low or 1) * figure / max(left, 1)
    across.minimum_scale = low - spare * (low < 0)
    across.maximum_scale = high + spare * (high > 0 or not low)
    across.visible = across.has_major_gridlines = False
    _axis(slide, down := chart.category_axis)
    down.reverse_order, down.tick_labels.font.size = True, slide.points(small)
    down._element.xpath("c:txPr/a:bodyPr")[0].set("rot", "0")
    if not named:
        down.tick_label_position = XL_TICK_LABEL_POSITION.NONE
    _place_plot(chart, named, CHART_HEAD / box.height)
    plot = chart.plots[0]
    plot.gap_width, plot.overlap, plot.vary_by_categories = 50, 0, False
    for drawn, bars in zip(chart.series, series, strict=True):
        drawn.invert_if_negative = False
        figures = drawn.data_labels
        figures.show_value, figures.position = True, XL_LABEL_POSITION.OUTSIDE_END
        figures.number_format, figures.number_format_is_linked = digits, False
        figures.font.size = slide.points(size)
        slide.set_colour(figures.font.color, INK)
        _format_figures(figures._element, bars.digits, digits)
        slide.paint(drawn.format, bars.colours[0])
        if len(set(bars.colours)) > 1:
            for point, colour in zip(drawn.points, bars.colours, strict=True):
                slide.paint(point.format, colour)
        # PowerPoint paints a coloured bar white when it is negative, unless told not to.
        for index in drawn._element.xpath("c:dPt/c:idx"):
            index.addnext(index.makeelement(qn("c:invertIfNegative"), val="0"))


def add_map(
    slide: Slide,
    box: Box,
    found: ClusterMap,
    legend: Legend,
    colours: Mapping[int, Colour],
    key: bool = True,
) -> None:
    data: Any = XyChartData()  # type: ignore[no-untyped-call]
    size = 12 if found.basemap and len(found.dots) <= 12 else 10
    share = KEY if found.basemap else 0.32 if len(found.dots) > 6 else 0.58
    room = (share * box.width - 0.4 * bool(found.basemap)) / BREADTH
    for cluster, dots in found.dots.items():
        # After its number, a name can't be taken for a formula in the chart's workbook.
        series = data.add_series(first_line(legend.title(cluster), room, size))
        for x, y in dots.places.tolist():
            series.add_data_point(x, y)
    plot = box._replace(width=(1 - KEY * key) * box.width)
    if basemap := found.basemap and found.basemap.widened(plot.width / plot.height):
        _basemap(slide, plot, basemap)
    title = "" if basemap else "Where the segments lie"
    chart = _chart(slide, box, XL_CHART_TYPE.XY_SCATTER, data, title)
    chart.has_legend = True
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.RIGHT, False
    chart.legend.font.size = slide.points(size)
    slide.set_colour(chart.legend.font.color, INK)
    chart.has_legend = key
    chart.value_axis.has_major_gridlines = False
    axes, rooms = (chart.category_axis, chart.value_axis), (0.6 * box.width, box.height - 0.6)
    if basemap:
        _place_plot(chart, 0, 0, plot.width / box.width)
        for axis, low, high in zip(axes, basemap.low, basemap.high, strict=True):
            axis.minimum_scale, axis.maximum_scale, axis.visible = low, high, False
    else:
        for axis, title, length in zip(axes, found.titles, rooms, strict=True):
            _axis(slide, axis)
            words = Words(title, quiet=True)
            text = first_line(title, slide.plain_width(length, words), 11)
            slide.write(axis.axis_title.text_frame.paragraphs[0], words, text, 11)
    for series, cluster in zip(chart.series, found.dots, strict=True):
        marker, square = series.marker, legend.is_square(cluster)
        marker.style = XL_MARKER_STYLE.SQUARE if square else XL_MARKER_STYLE.CIRCLE
        marker.size = (
            6 if sum(len(dots.rows) for dots in found.dots.values()) < 60 * box.width else 4
        )
        slide.paint(marker.format, colours[cluster])
        marker.format.line.fill.background()
        slide.paint(series.format, colours[cluster])  # LibreOffice colours the markers by this


def _basemap(slide: Slide, box: Box, basemap: Basemap) -> None:
    """Shapes for a chart to lie over."""
    for layer, opacity in (("land", 0.9), ("states", 0.5)):
        if lines := basemap.framed(layer, int(60 * box.width)):
            shape = _rectangle(slide, box, f"Map: {layer}", PALE)
            _reshape(shape, lines, filled=layer == "land")
            shape.line.width = slide.points(0.5)
            slide.set_colour(shape.line.color, replace(GREY, opacity=opacity))
    length, words = basemap.scale_bar
    width = box.width * length / (basemap.high[0] - basemap.low[0])
    bar = Box(box.left + 0.15, box.top + box.height - 0.15, width, 0.03)
    _rectangle(slide, bar, "Map: scale bar", slide.quiet)
    slide.text(Box(bar.left, bar.top - 0.22, 1.5, 0.2), [Words(words, quiet=True)], 11)


def add_picture(slide: Slide, picture: Picture, name: str) -> None:
    """In the middle of the room, on its own paper. Its text and lines can be edited."""
    room = slide.room
    inch = min(room.width / picture.width, room.height / picture.height, 1 / 72)
    width, height = inch * picture.width, inch * picture.height
    whole = Box(room.left + (room.width - width) / 2, room.top, width, height)

    def box(x: float, y: float, width: float, height: float) -> Box:
        return Box(whole.left + inch * x, whole.top + inch * y, inch * width, inch * height)

    parts = [_rectangle(slide, whole, "Paper", Colour(PAPER))]
    for mark in picture.marks:
        if isinstance(mark, Blocks):
            place = slide.emus(box(mark.x, mark.y, mark.width, mark.height))
            parts.append(slide.shapes.add_picture(io.BytesIO(mark.png()), *place))
        elif isinstance(mark, Text):
            parts.append(_label(slide, mark, box(*mark.box), 72 * inch * mark.size))
        elif mark.paths:
            parts.append(lines := _rectangle(slide, whole, "Lines", PALE))
            shares = (np.divide(path, (picture.width, -picture.height)) for path in mark.paths)
            _reshape(lines, [np.add(path, (0, 1)) for path in shares], filled=False)
            lines.line.width = Pt(72 * inch * mark.width * slide.template.scale)
            lines.line.dash_style = MSO_LINE.DASH if mark.dashed else None
            slide.set_colour(lines.line.color, Colour(mark.colour))
    group = slide.shapes.add_group_shape(parts)
    group.name = name
    group.element.nvGrpSpPr.cNvPr.set("descr", picture.description)


def _label(slide: Slide, text: Text, box: Box, size: float) -> Any:
    shape = slide.shapes.add_textbox(*slide.emus(box))
    frame, shape.rotation = shape.text_frame, 270 * text.upright
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    frame.vertical_anchor = MSO_ANCHOR.MIDDLE
    (paragraph,) = frame.paragraphs
    paragraph.alignment = ALIGNS[{"start": "<", "middle": "^", "end": ">"}[text.anchor]]
    looks = Words("", Colour(text.colour), text.bold)
    slide.write(paragraph, looks, printable(text.words), size)
    return shape


def _rectangle(slide: Slide, box: Box, name: str, colour: Colour) -> Any:
    shape = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *slide.emus(box))
    shape.element.remove(shape.element.find(qn("p:style")))  # the theme's line and shadow
    shape.name = name
    slide.paint(shape, colour)
    return shape


def _chart(slide: Slide, box: Box, kind: Any, data: Any, title: str) -> Any:
    chart = slide.shapes.add_chart(kind, *slide.emus(box), data).chart
    chart.font.size, chart.has_title = slide.points(12), bool(title)
    slide.set_colour(chart.font.color, INK)
    if title:
        words = Words(title, bold=True)
        text = clipped(title, slide.plain_width(0.8 * box.width, words), 0.4, 12)
        slide.write(chart.chart_title.text_frame.paragraphs[0], words, text, 12)
    return chart


def _axis(slide: Slide, axis: Any) -> None:
    slide.set_colour(axis.format.line.color, GREY)
    slide.set_colour(axis.tick_labels.font.color, INK)
    axis.tick_labels.font.size = slide.points(11)
    axis.major_tick_mark = XL_TICK_MARK.NONE
    axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
