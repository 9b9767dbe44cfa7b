"""Slides, text and tables. Lengths are in inches, and font sizes in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Inches, Pt

from clustering_core.exporting.fitting import clipped, height_of
from clustering_core.exporting.text import printable

INK, QUIET, PALE, RULE = "#12171d", "#56616c", "#f2f5f7", "#d9dfe5"
LEFT, WIDTH, TOP, BOTTOM = 0.6, 12.1, 1.65, 7.15
GAP = 0.08  # between paragraphs
PADDING = 0.06  # beside a cell's text
TITLE_ONLY = "Title Only"
PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"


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
        left, top, width, height = shape.left, shape.top, shape.width, shape.height
        shape.left, shape.top, shape.width, shape.height = (
            left * 4 // 3,
            top,
            width * 4 // 3,
            height,
        )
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
        band.fill.solid()
        band.fill.fore_color.rgb = rgb(colour)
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
                cell.fill.solid()
                cell.fill.fore_color.rgb = rgb(fill)
            own = size
            while own > 9 and height_of(words.text, room[0], own) > room[1]:
                own -= 1
            paragraph = cell.text_frame.paragraphs[0]
            _write(paragraph, words, clipped(words.text, *room, own), own)
            paragraph.alignment = (PP_ALIGN.LEFT, PP_ALIGN.CENTER, PP_ALIGN.RIGHT)[
                "<^>".index(align)
            ]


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
