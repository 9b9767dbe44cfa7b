"""What slides are made of: text, tables and charts. Lengths are in inches, fonts in points.

A colour is "#rrggbb", or the name of one of the template's, with any change of brightness.
"""

import io
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xlsxwriter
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
from pptx.enum.dml import MSO_LINE, MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Inches, Pt

from clustering_core.arrays import Floats
from clustering_core.exporting.sheets import write_text
from clustering_core.exporting.template import (
    FOOTERS,
    SUBTITLES,
    TITLES,
    Box,
    Template,
    box_of,
    inherited,
    lightness,
    placeholder,
)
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

GAP = 0.08  # between paragraphs
PADDING = 0.06  # around a cell's text
SMALLEST = 9
BREADTH = 1.15  # against Arial: Verdana, or what stands in where a font is missing
BOLD = 1.11  # in breadth
ALIGNS = {"<": PP_ALIGN.LEFT, "^": PP_ALIGN.CENTER, ">": PP_ALIGN.RIGHT}
PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"
CHART_HEAD = 0.55  # for a title or a legend
KEY = 0.27  # of a map's width, for its legend


@dataclass(frozen=True)
class Colour:
    name: str = ""  # the template's colour of text, if empty
    brightness: float = 0  # from -1 to 1
    opacity: float = 1


INK, PALE, GREY = Colour(), Colour(opacity=0.06), Colour("#a3abb3")


@dataclass(frozen=True)
class Words:
    """A paragraph or a cell."""

    text: str
    colour: Colour = INK
    bold: bool = False
    italic: bool = False
    quiet: bool = False
    lead: str = ""  # in bold, before the text
    fill: Colour | None = None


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


class Slide:
    """`room` is what the title and subtitle leave."""

    def __init__(self, template: Template, title: str, subtitle: str = "", cover: bool = False):
        layout = template.cover if cover else template.layout
        self.template, self.room = template, template.room
        slide = template.new_slide(layout)
        self.shapes = slide.shapes
        used = [self._fill(slide, layout, TITLES, title)]
        if cover:
            used.append(self._fill(slide, layout, SUBTITLES, subtitle))
        for shape in list(slide.placeholders):
            if shape not in used and shape.placeholder_format.type not in FOOTERS:
                shape.element.getparent().remove(shape.element)
        if subtitle and (not cover or (used[-1] is None and layout is template.layout)):
            self.head([Words(subtitle, quiet=True)], 15, 0.55)

    def _fill(self, slide: Any, layout: Any, kinds: tuple[Any, ...], text: str) -> Any:
        """In the template's own style, and only smaller if it must be."""
        if not (source := placeholder(layout, *kinds)):
            return None
        shape = slide.placeholders[source.placeholder_format.idx]
        box, scale = box_of(self.template.deck, source), self.template.scale
        capitals = inherited(layout, source, "cap") == "all"
        width = (box.width - 0.2 / scale) / (BOLD * BREADTH * (1 + 0.3 * capitals))
        height = box.height - 0.1 / scale
        size = usual = int(inherited(layout, source, "sz") or 1800) / 100 / scale
        while size > 14 and (
            height_of(text, width, size) > height or not words_fit(text, width, size)
        ):
            size -= 1
        run = shape.text_frame.paragraphs[0].add_run()
        run.text = clipped(text, width, height, size)
        if size < usual:
            run.font.size = self._points(size)
        return shape

    # Text

    def head(self, paragraphs: Sequence[Words], size: float, most: float) -> None:
        """At the top of the room, which it takes up to `most` of."""
        height = min(self.text_height(paragraphs, self.room.width, size), most)
        box, self.room = self.room.above_and_below(height, 0.16)
        self.text(box, paragraphs, size)

    def foot(self, paragraphs: Sequence[Words], size: float, most: float) -> None:
        height = min(self.text_height(paragraphs, self.room.width, size), most)
        self.room, box = self.room.above_and_below(self.room.height - height - 0.12, 0.12)
        self.text(box, paragraphs, size)

    def text_height(self, paragraphs: Sequence[Words], width: float, size: float) -> float:
        heights = (height_of(f"{p.lead} {p.text}", self._in(width, p), size) for p in paragraphs)
        return sum(heights) + GAP * (len(paragraphs) - 1)

    def text(self, box: Box, paragraphs: Sequence[Words], size: float) -> None:
        """In smaller type if it must, down to 10 points. Past that, each paragraph is shortened."""
        while size > 10 and self.text_height(paragraphs, box.width, size) > box.height + 1e-6:
            size -= 1
        fits = self.text_height(paragraphs, box.width, size) <= box.height + 1e-6
        each = 99 if fits else (box.height + GAP) / len(paragraphs) - GAP
        frame = self.shapes.add_textbox(*self._emus(box)).text_frame
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        for at, words in enumerate(paragraphs):
            paragraph = frame.add_paragraph() if at else frame.paragraphs[0]
            paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, self._emu(GAP * bool(at))
            text = clipped(f"{words.lead} {words.text}", self._in(box.width, words), each, size)
            if words.lead and text.startswith(lead := f"{printable(words.lead)} "):
                self._write(paragraph, replace(words, bold=True), lead, size)
                text = text.removeprefix(lead)
            self._write(paragraph, words, text, size)

    def table(
        self,
        box: Box,
        rows: Sequence[Sequence[Words]],
        shares: Sequence[float],
        aligns: str,
        size: float,
        heights: Sequence[float] = (),
    ) -> None:
        """For each column: a share of the width, and "<", "^" or ">".

        Rows are as high as their text needs, unless given `heights`.
        """
        widths = [box.width * share / sum(shares) for share in shares]
        inner = [width - 2 * PADDING for width in widths]
        if not heights:
            size, heights = self._row_heights(box.height, rows, inner, size)
        frame = self._emus(box._replace(height=sum(heights)))
        table = self.shapes.add_table(len(rows), len(shares), *frame).table
        table._tbl.tblPr[0].text = PLAIN_TABLE  # python-pptx has no setting for the style
        for column, width in zip(table.columns, widths, strict=True):
            column.width = self._emu(width)
        for at, (row, height) in enumerate(zip(rows, heights, strict=True)):
            table.rows[at].height = self._emu(height)
            for column, (words, align) in enumerate(zip(row, aligns, strict=True)):
                cell, width = table.cell(at, column), self._in(inner[column], words)
                cell.margin_left = cell.margin_right = self._emu(PADDING)
                cell.margin_top = cell.margin_bottom = 0
                cell.vertical_anchor = MSO_ANCHOR.MIDDLE
                if fill := words.fill or (PALE if at % 2 else None):
                    self._paint(cell, fill)
                if words.fill:
                    words = replace(words, colour=self._lettering(words.fill))
                own = size
                while own > SMALLEST and (
                    height_of(words.text, width, own) > height
                    or not words_fit(words.text, width, own)
                ):
                    own -= 1
                paragraph = cell.text_frame.paragraphs[0]
                self._write(paragraph, words, clipped(words.text, width, height, own), own)
                paragraph.alignment = ALIGNS[align]

    def _row_heights(
        self, room: float, rows: Sequence[Sequence[Words]], widths: Sequence[float], size: float
    ) -> tuple[float, list[float]]:
        """With the size of type at which they fit. Failing that, the highest rows give way."""
        while True:
            cells = (zip(row, widths, strict=True) for row in rows)
            heights = [
                max(height_of(words.text, self._in(width, words), size) for words, width in row)
                + PADDING
                for row in cells
            ]
            if sum(heights) <= room or size <= SMALLEST + 1:
                break
            size -= 1
        highest = max(heights)
        while sum(heights) > room:
            highest *= 0.97
            heights = [min(height, highest) for height in heights]
        air = min((room - sum(heights)) / len(rows), 0.4)
        return size, [height + air for height in heights]

    def _in(self, width: float, words: Words) -> float:
        """The width as it is to plain Arial."""
        return width / BREADTH / (BOLD if words.bold else 1)

    def _write(self, paragraph: Any, words: Words, text: str, size: float) -> None:
        run = paragraph.add_run()
        run.text = text or " "  # an empty cell would fall back to a larger size, and grow its row
        run.font.size, run.font.bold, run.font.italic = self._points(size), words.bold, words.italic
        self._colour(run.font.color, self._quiet if words.quiet else words.colour)

    # Charts

    def bars(
        self,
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
        chart = self._chart(box, XL_CHART_TYPE.BAR_CLUSTERED, data, title)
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
        self._axis(down := chart.category_axis)
        down.reverse_order, down.tick_labels.font.size = True, self._points(small)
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
            figures.font.size = self._points(size)
            self._colour(figures.font.color, INK)
            _format_figures(figures._element, bars.digits, digits)
            self._paint(drawn.format, bars.colours[0])
            if len(set(bars.colours)) > 1:
                for point, colour in zip(drawn.points, bars.colours, strict=True):
                    self._paint(point.format, colour)
            # PowerPoint paints a coloured bar white when it is negative, unless told not to.
            for index in drawn._element.xpath("c:dPt/c:idx"):
                index.addnext(index.makeelement(qn("c:invertIfNegative"), val="0"))

    def map(
        self,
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
            self._basemap(plot, basemap)
        title = "" if basemap else "Where the segments lie"
        chart = self._chart(box, XL_CHART_TYPE.XY_SCATTER, data, title)
        chart.has_legend = True
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.RIGHT, False
        chart.legend.font.size = self._points(size)
        self._colour(chart.legend.font.color, INK)
        chart.has_legend = key
        chart.value_axis.has_major_gridlines = False
        axes, rooms = (chart.category_axis, chart.value_axis), (0.6 * box.width, box.height - 0.6)
        if basemap:
            _place_plot(chart, 0, 0, plot.width / box.width)
            for axis, low, high in zip(axes, basemap.low, basemap.high, strict=True):
                axis.minimum_scale, axis.maximum_scale, axis.visible = low, high, False
        else:
            for axis, title, length in zip(axes, found.titles, rooms, strict=True):
                self._axis(axis)
                words = Words(title, quiet=True)
                text = first_line(title, self._in(length, words), 11)
                self._write(axis.axis_title.text_frame.paragraphs[0], words, text, 11)
        for series, cluster in zip(chart.series, found.dots, strict=True):
            marker, square = series.marker, legend.is_square(cluster)
            marker.style = XL_MARKER_STYLE.SQUARE if square else XL_MARKER_STYLE.CIRCLE
            marker.size = (
                6 if sum(len(dots.rows) for dots in found.dots.values()) < 60 * box.width else 4
            )
            self._paint(marker.format, colours[cluster])
            marker.format.line.fill.background()
            self._paint(series.format, colours[cluster])  # LibreOffice colours the markers by this

    def _basemap(self, box: Box, basemap: Basemap) -> None:
        """Shapes for a chart to lie over."""
        for layer, opacity in (("land", 0.9), ("states", 0.5)):
            if lines := basemap.framed(layer, int(60 * box.width)):
                shape = self._rectangle(box, f"Map: {layer}", PALE)
                _reshape(shape, lines, filled=layer == "land")
                shape.line.width = self._points(0.5)
                self._colour(shape.line.color, replace(GREY, opacity=opacity))
        length, words = basemap.scale_bar
        width = box.width * length / (basemap.high[0] - basemap.low[0])
        bar = Box(box.left + 0.15, box.top + box.height - 0.15, width, 0.03)
        self._rectangle(bar, "Map: scale bar", self._quiet)
        self.text(Box(bar.left, bar.top - 0.22, 1.5, 0.2), [Words(words, quiet=True)], 11)

    def picture(self, picture: Picture, name: str) -> None:
        """In the middle of the room, on its own paper. Its text and lines can be edited."""
        room = self.room
        inch = min(room.width / picture.width, room.height / picture.height, 1 / 72)
        width, height = inch * picture.width, inch * picture.height
        whole = Box(room.left + (room.width - width) / 2, room.top, width, height)

        def box(x: float, y: float, width: float, height: float) -> Box:
            return Box(whole.left + inch * x, whole.top + inch * y, inch * width, inch * height)

        parts = [self._rectangle(whole, "Paper", Colour(PAPER))]
        for mark in picture.marks:
            if isinstance(mark, Blocks):
                place = self._emus(box(mark.x, mark.y, mark.width, mark.height))
                parts.append(self.shapes.add_picture(io.BytesIO(mark.png()), *place))
            elif isinstance(mark, Text):
                parts.append(self._label(mark, box(*mark.box), 72 * inch * mark.size))
            elif mark.paths:
                parts.append(lines := self._rectangle(whole, "Lines", PALE))
                shares = (np.divide(path, (picture.width, -picture.height)) for path in mark.paths)
                _reshape(lines, [np.add(path, (0, 1)) for path in shares], filled=False)
                lines.line.width = Pt(72 * inch * mark.width * self.template.scale)
                lines.line.dash_style = MSO_LINE.DASH if mark.dashed else None
                self._colour(lines.line.color, Colour(mark.colour))
        group = self.shapes.add_group_shape(parts)
        group.name = name
        group.element.nvGrpSpPr.cNvPr.set("descr", picture.description)

    def _label(self, text: Text, box: Box, size: float) -> Any:
        shape = self.shapes.add_textbox(*self._emus(box))
        frame, shape.rotation = shape.text_frame, 270 * text.upright
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        (paragraph,) = frame.paragraphs
        paragraph.alignment = ALIGNS[{"start": "<", "middle": "^", "end": ">"}[text.anchor]]
        looks = Words("", Colour(text.colour), text.bold)
        self._write(paragraph, looks, printable(text.words), size)
        return shape

    def _rectangle(self, box: Box, name: str, colour: Colour) -> Any:
        shape = self.shapes.add_shape(MSO_SHAPE.RECTANGLE, *self._emus(box))
        shape.element.remove(shape.element.find(qn("p:style")))  # the theme's line and shadow
        shape.name = name
        self._paint(shape, colour)
        return shape

    def _chart(self, box: Box, kind: Any, data: Any, title: str) -> Any:
        chart = self.shapes.add_chart(kind, *self._emus(box), data).chart
        chart.font.size, chart.has_title = self._points(12), bool(title)
        self._colour(chart.font.color, INK)
        if title:
            words = Words(title, bold=True)
            text = clipped(title, self._in(0.8 * box.width, words), 0.4, 12)
            self._write(chart.chart_title.text_frame.paragraphs[0], words, text, 12)
        return chart

    def _axis(self, axis: Any) -> None:
        self._colour(axis.format.line.color, GREY)
        self._colour(axis.tick_labels.font.color, INK)
        axis.tick_labels.font.size = self._points(11)
        axis.major_tick_mark = XL_TICK_MARK.NONE
        axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW

    # Colours and lengths

    @property
    def _quiet(self) -> Colour:
        is_dark = lightness(self.template.colours[self.template.ink]) < 0.5
        return Colour(brightness=0.33 if is_dark else -0.15)

    def _lettering(self, fill: Colour) -> Colour:
        light = lightness(self.template.colours.get(fill.name, fill.name))
        light += fill.brightness * (1 - light if fill.brightness > 0 else light)
        return Colour("#ffffff" if light < 0.5 else "#12171d")

    def _colour(self, target: Any, colour: Colour) -> None:
        name = colour.name or self.template.ink
        if name.startswith("#"):
            target.rgb = RGBColor.from_string(name[1:])  # type: ignore[no-untyped-call]
        else:
            target.theme_color = MSO_THEME_COLOR.from_xml(name)
        if colour.brightness:
            target.brightness = colour.brightness
        if colour.opacity < 1:
            own = target._color._xClr  # python-pptx has no setting for it
            own.append(own.makeelement(qn("a:alpha"), val=str(round(colour.opacity * 100_000))))

    def _paint(self, shape: Any, colour: Colour) -> None:
        shape.fill.solid()
        self._colour(shape.fill.fore_color, colour)

    def _points(self, size: float) -> int:
        return Pt(max(int(2 * size * self.template.scale) / 2, 1))

    def _emu(self, length: float) -> int:
        return Inches(length * self.template.scale)

    def _emus(self, box: Box) -> list[int]:
        return [self._emu(length) for length in box]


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
