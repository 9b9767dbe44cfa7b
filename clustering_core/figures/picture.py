"""A still picture that needs no browser: text, lines and blocks of colour, as SVG or PNG.

Lengths are in CSS pixels, 96 to the inch.
"""

import base64
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Literal

import numpy as np

from clustering_core.figures.heat_colours import Pixels
from clustering_core.problems import Problem

INK, PAPER = "#12171d", "#ffffff"
DOTS_PER_INCH = 300
MOST_RECTANGLES = 10_000  # more cells than this go into an SVG as one image
FONTS = "Arial, Helvetica, 'Liberation Sans', 'DejaVu Sans', 'Noto Sans', sans-serif"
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

        if not _has_fonts():
            message = "A PNG needs a font, and this computer has none that Cutline can use."
            raise Problem("no_font", f"{message} Save an SVG, or install DejaVu Sans.")
        image = Image.open(io.BytesIO(_rendered(self.svg(), DOTS_PER_INCH / 96))).convert("RGB")
        image.save(stream := io.BytesIO(), "png", dpi=(DOTS_PER_INCH,) * 2, compress_level=2)
        return stream.getvalue()


def text_width(words: str, size: float) -> float:
    """Enough for it in any of the fonts."""
    wide = sum(unicodedata.east_asian_width(sign) in "WF" or sign in "MWmw…" for sign in words)
    return size * (0.6 * len(words) + 0.4 * wide + 0.1 * sum(map(str.isupper, words)))


def _rendered(svg: str, zoom: float) -> bytes:
    import resvg_py

    return resvg_py.svg_to_bytes(svg, zoom=zoom)


@cache
def _has_fonts() -> bool:
    """Without any, the renderer leaves the text out and says nothing."""
    blank, lettered = (Picture(20, 20, [Text(5, 10, words)], "").svg() for words in ("", "A"))
    return _rendered(blank, 1) != _rendered(lettered, 1)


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
