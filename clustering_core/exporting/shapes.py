"""A slide with its text and tables. Lengths are in inches, fonts in points.

A colour is "#rrggbb", or the name of one of the template's, with any change of brightness.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Inches, Pt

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
    clipped,
    height_of,
    printable,
    words_fit,
)

GAP = 0.08  # between paragraphs
PADDING = 0.06  # around a cell's text
SMALLEST = 9
BREADTH = 1.15  # against Arial: Verdana, or what stands in where a font is missing
BOLD = 1.11  # in breadth
ALIGNS = {"<": PP_ALIGN.LEFT, "^": PP_ALIGN.CENTER, ">": PP_ALIGN.RIGHT}
PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"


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
            run.font.size = self.points(size)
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
        heights = (
            height_of(f"{p.lead} {p.text}", self.plain_width(width, p), size) for p in paragraphs
        )
        return sum(heights) + GAP * (len(paragraphs) - 1)

    def text(self, box: Box, paragraphs: Sequence[Words], size: float) -> None:
        """In smaller type if it must, down to 10 points. Past that, each paragraph is shortened."""
        while size > 10 and self.text_height(paragraphs, box.width, size) > box.height + 1e-6:
            size -= 1
        fits = self.text_height(paragraphs, box.width, size) <= box.height + 1e-6
        each = 99 if fits else (box.height + GAP) / len(paragraphs) - GAP
        frame = self.shapes.add_textbox(*self.emus(box)).text_frame
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        for at, words in enumerate(paragraphs):
            paragraph = frame.add_paragraph() if at else frame.paragraphs[0]
            paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, self.emu(GAP * bool(at))
            text = clipped(
                f"{words.lead} {words.text}", self.plain_width(box.width, words), each, size
            )
            if words.lead and text.startswith(lead := f"{printable(words.lead)} "):
                self.write(paragraph, replace(words, bold=True), lead, size)
                text = text.removeprefix(lead)
            self.write(paragraph, words, text, size)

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
        frame = self.emus(box._replace(height=sum(heights)))
        table = self.shapes.add_table(len(rows), len(shares), *frame).table
        table._tbl.tblPr[0].text = PLAIN_TABLE  # python-pptx has no setting for the style
        for column, width in zip(table.columns, widths, strict=True):
            column.width = self.emu(width)
        for at, (row, height) in enumerate(zip(rows, heights, strict=True)):
            table.rows[at].height = self.emu(height)
            for column, (words, align) in enumerate(zip(row, aligns, strict=True)):
                cell, width = table.cell(at, column), self.plain_width(inner[column], words)
                cell.margin_left = cell.margin_right = self.emu(PADDING)
                cell.margin_top = cell.margin_bottom = 0
                cell.vertical_anchor = MSO_ANCHOR.MIDDLE
                if fill := words.fill or (PALE if at % 2 else None):
                    self.paint(cell, fill)
                if words.fill:
                    words = replace(words, colour=self._lettering(words.fill))
                own = size
                while own > SMALLEST and (
                    height_of(words.text, width, own) > height
                    or not words_fit(words.text, width, own)
                ):
                    own -= 1
                paragraph = cell.text_frame.paragraphs[0]
                self.write(paragraph, words, clipped(words.text, width, height, own), own)
                paragraph.alignment = ALIGNS[align]

    def _row_heights(
        self, room: float, rows: Sequence[Sequence[Words]], widths: Sequence[float], size: float
    ) -> tuple[float, list[float]]:
        """With the size of type at which they fit. Failing that, the highest rows give way."""
        while True:
            cells = (zip(row, widths, strict=True) for row in rows)
            heights = [
                max(
                    height_of(words.text, self.plain_width(width, words), size)
                    for words, width in row
                )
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

    def plain_width(self, width: float, words: Words) -> float:
        """The width as it is to plain Arial."""
        return width / BREADTH / (BOLD if words.bold else 1)

    def write(self, paragraph: Any, words: Words, text: str, size: float) -> None:
        run = paragraph.add_run()
        run.text = text or " "  # an empty cell would fall back to a larger size, and grow its row
        run.font.size, run.font.bold, run.font.italic = self.points(size), words.bold, words.italic
        self.set_colour(run.font.color, self.quiet if words.quiet else words.colour)

    # Colours and lengths

    @property
    def quiet(self) -> Colour:
        is_dark = lightness(self.template.colours[self.template.ink]) < 0.5
        return Colour(brightness=0.33 if is_dark else -0.15)

    def _lettering(self, fill: Colour) -> Colour:
        light = lightness(self.template.colours.get(fill.name, fill.name))
        light += fill.brightness * (1 - light if fill.brightness > 0 else light)
        return Colour("#ffffff" if light < 0.5 else "#12171d")

    def set_colour(self, target: Any, colour: Colour) -> None:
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

    def paint(self, shape: Any, colour: Colour) -> None:
        shape.fill.solid()
        self.set_colour(shape.fill.fore_color, colour)

    def points(self, size: float) -> int:
        return Pt(max(int(2 * size * self.template.scale) / 2, 1))

    def emu(self, length: float) -> int:
        return Inches(length * self.template.scale)

    def emus(self, box: Box) -> list[int]:
        return [self.emu(length) for length in box]
