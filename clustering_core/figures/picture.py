"""A still picture that needs no browser: text, lines and blocks of colour, as SVG or PNG.

Lengths are in CSS pixels, 96 to the inch.
"""

import base64
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from clustering_core.figures.heat_colours import Pixels
from clustering_core.problems import Problem
from clustering_core.wording import quote

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFont import FreeTypeFont as Font

INK, PAPER = "#12171d", "#ffffff"
DOTS_PER_INCH = 300
ZOOM = DOTS_PER_INCH / 96
MOST_RECTANGLES = 10_000  # more cells than this go into an SVG as one image
FONTS = "Arial, Helvetica, 'Liberation Sans', 'DejaVu Sans', 'Noto Sans', sans-serif"
# For a PNG, as Windows, macOS and Linux name them. East Asian scripts come last.
FONT_FILES = (
    "arial.ttf", "Arial.ttf", "LiberationSans-Regular.ttf", "DejaVuSans.ttf", "Arial Unicode.ttf",
    "NotoSansCJK-Regular.ttc", "msyh.ttc", "msgothic.ttc", "malgun.ttf",
)  # fmt: skip
BOLD_FILES = ("arialbd.ttf", "Arial Bold.ttf", "LiberationSans-Bold.ttf", "DejaVuSans-Bold.ttf")
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

Point = tuple[float, float]


@dataclass(frozen=True)
class Text:
    """One line, whose middle is at `y`; or if `upright`, at `x`, reading upwards."""

    x: float
    y: float
    words: str
    size: float = 10
    anchor: Literal["start", "middle", "end"] = "start"
    upright: bool = False
    bold: bool = False
    colour: str = INK

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, width and height, before any turn about its middle."""
        width = text_width(self.words, self.size) + self.size
        ahead = width * {"start": 0.5, "middle": 0, "end": -0.5}[self.anchor]
        x, y = (self.x, self.y - ahead) if self.upright else (self.x + ahead, self.y)
        return x - width / 2, y - self.size / 2, width, self.size


@dataclass(frozen=True)
class Lines:
    """Each stretch runs across or down."""

    paths: Sequence[Sequence[Point]]
    colour: str = INK
    width: float = 1
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Blocks:
    """A box divided evenly among its pixels, which have shape (down, across, 4)."""

    x: float
    y: float
    width: float
    height: float
    pixels: Pixels

    def png(self) -> bytes:
        """With each pixel repeated, since some programs blur an image that they enlarge."""
        from PIL import Image

        down, across, _ = self.pixels.shape
        sides = ((across, self.width), (down, self.height))
        width, height = (cells * max(1, round(2 * length / cells)) for cells, length in sides)
        image = Image.fromarray(self.pixels).resize((width, height), Image.Resampling.NEAREST)
        image.save(stream := io.BytesIO(), "png", compress_level=1)
        return stream.getvalue()


Mark = Text | Lines | Blocks


@dataclass(frozen=True, eq=False)
class Picture:
    width: float
    height: float
    marks: Sequence[Mark]
    description: str

    def svg(self, on_paper: bool = True) -> str:
        """Off paper, it takes the colour and font of the page that it is put in."""
        size = f'width="{self.width:.0f}" height="{self.height:.0f}"'
        paper = f' font-family="{FONTS}" color="{INK}"><rect {size} fill="{PAPER}"/' * on_paper
        head = (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'{size} viewBox="0 0 {self.width:.0f} {self.height:.0f}" fill="currentColor" '
            f'role="img" aria-label="{_literal(self.description)}"{paper}>'
        )
        return "\n".join([head, *(line for mark in self.marks for line in _svg(mark)), "</svg>"])

    def png(self) -> bytes:
        from PIL import Image

        size = round(ZOOM * self.width), round(ZOOM * self.height)
        image = Image.new("RGB", size, PAPER)
        for mark in self.marks:
            _paint(image, mark)
        image.save(stream := io.BytesIO(), "png", dpi=(DOTS_PER_INCH,) * 2, compress_level=1)
        return stream.getvalue()


def text_width(words: str, size: float) -> float:
    """Enough for it in any of the fonts."""
    wide = sum(unicodedata.east_asian_width(sign) in "WF" or sign in "MWmw…" for sign in words)
    return size * (0.6 * len(words) + 0.4 * wide + 0.1 * sum(map(str.isupper, words)))


def _paint(image: "Image", mark: Mark) -> None:
    from PIL import Image, ImageDraw

    if isinstance(mark, Blocks):
        sides = mark.x, mark.y, mark.x + mark.width, mark.y + mark.height
        left, top, right, bottom = (round(ZOOM * side) for side in sides)
        cells = Image.fromarray(mark.pixels)
        (block := Image.new("RGB", cells.size, PAPER)).paste(cells, mask=cells)
        size = max(right - left, 1), max(bottom - top, 1)
        image.paste(block.resize(size, Image.Resampling.NEAREST), (left, top))
    elif isinstance(mark, Lines):
        pen, dots = ImageDraw.Draw(image), round(ZOOM * mark.width)
        for path in mark.paths:
            for (x0, y0), (x1, y1) in _dashes(*path) if mark.dashed else pairwise(path):
                ends = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
                left, top, right, bottom = (round(ZOOM * end - dots / 2) for end in ends)
                pen.rectangle((left, top, right + dots - 1, bottom + dots - 1), mark.colour)
    else:
        x, y, width, height = (ZOOM * length for length in mark.box)
        words = _NOT_XML.sub(" ", mark.words)
        mask = Image.new("L", (round(width), round(2 * height)))
        share, anchor = {"start": (0, "lm"), "middle": (0.5, "mm"), "end": (1, "rm")}[mark.anchor]
        font = _font_for(words, height, mark.bold)
        ImageDraw.Draw(mask).text((share * width, height), words, 255, font, anchor)
        mask = mask.transpose(Image.Transpose.ROTATE_90) if mark.upright else mask
        corner = x + (width - mask.width) / 2, y + (height - mask.height) / 2
        image.paste(mark.colour, (round(corner[0]), round(corner[1])), mask)


def _dashes(start: Point, end: Point) -> list[tuple[Point, Point]]:
    ends = np.linspace(start, end, 2 * round(math.dist(start, end) / 9) + 2).tolist()
    return list(zip(ends[::2], ends[1::2], strict=True))


def _font_for(words: str, size: float, bold: bool) -> "Font":
    """The first that has every letter, or a name would be saved as empty boxes."""
    for file in (*(BOLD_FILES if bold else ()), *FONT_FILES, ""):
        if _font(file) and all(_has_letter(file, letter) for letter in words.replace(" ", "")):
            return _sized(file, size)
    message = f"No font that Cutline knows on this computer can write {quote(words)} in a PNG."
    raise Problem("no_font", f"{message} Save an SVG, or install DejaVu Sans or Noto Sans CJK.")


@cache
def _font(file: str) -> "Font | None":
    """Pillow looks for a file in the system's folders, and without one has plain Latin letters."""
    from PIL import ImageFont

    with suppress(OSError):
        return ImageFont.truetype(file) if file else cast("Font", ImageFont.load_default())
    return None


@lru_cache(16)
def _sized(file: str, size: float) -> "Font":
    return cast("Font", _font(file)).font_variant(size=size)


@lru_cache(4096)
def _has_letter(file: str, letter: str) -> bool:
    """A font draws every letter that it lacks alike."""
    own, lacking = (_sized(file, 20).getmask(sign) for sign in (letter, "\U0010fffd"))
    return letter.isspace() or bytes(own) != bytes(lacking)


def _literal(words: str) -> str:
    return escape(_NOT_XML.sub(" ", words))


def _svg(mark: Mark) -> Iterator[str]:
    if isinstance(mark, Text):
        turn, weight = " rotate(-90)" * mark.upright, ' font-weight="bold"' * mark.bold
        fill = f' fill="{mark.colour}"' * (mark.colour != INK)
        yield (
            f'<text transform="translate({mark.x:.1f} {mark.y:.1f}){turn}" '
            f'y="{0.35 * mark.size:.1f}" font-size="{mark.size:.3g}" '
            f'text-anchor="{mark.anchor}"{weight}{fill}>{_literal(mark.words)}</text>'
        )
    elif isinstance(mark, Lines):
        path = "".join("M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in own) for own in mark.paths)
        colour = "currentColor" if mark.colour == INK else mark.colour
        dashes = ' stroke-dasharray="5 4"' * mark.dashed
        stroke = f'stroke="{colour}" stroke-width="{mark.width}"{dashes}'
        yield f'<path d="{path}" fill="none" {stroke}/>'
    elif mark.pixels.size > 4 * MOST_RECTANGLES:
        yield (
            f'<image x="{mark.x:.2f}" y="{mark.y:.2f}" width="{mark.width:.2f}" '
            f'height="{mark.height:.2f}" preserveAspectRatio="none" '
            'image-rendering="optimizeSpeed" style="image-rendering:pixelated" '
            f'xlink:href="data:image/png;base64,{base64.b64encode(mark.png()).decode()}"/>'
        )
    else:
        down, across, _ = mark.pixels.shape
        yield (
            f'<g transform="translate({mark.x:.2f} {mark.y:.2f}) scale({mark.width / across:.6g} '
            f'{mark.height / down:.6g})" shape-rendering="crispEdges">'
        )
        for y, row in enumerate(mark.pixels):
            starts = np.flatnonzero(np.r_[True, (row[1:] != row[:-1]).any(axis=1)])
            for x, width in zip(starts, np.diff(starts, append=across), strict=True):
                *colour_, opacity = row[x].tolist()
                clear = f' fill-opacity="{opacity / 255:.2f}"' * (opacity < 255)
                fill = f'fill="#{bytes(colour_).hex()}"{clear}'
                yield f'<rect x="{x}" y="{y}" width="{width}" height="1" {fill}/>'
        yield "</g>"
