"""A PowerPoint template: its layouts, the room that they leave, and its fonts and colours.

Lengths are in inches on a slide 7.5 inches high, whatever its real size.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER as HOLDS
from pptx.exc import PythonPptxError
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.util import Inches

from clustering_core.exporting.summary import MOST_TEMPLATE_MB
from clustering_core.problems import Problem
from clustering_core.reading import Source
from clustering_core.wording import quote

HEIGHT = 7.5
MOST_UNPACKED_MB = 200
LEAST_WIDTH, LEAST_HEIGHT = 7.5, 4.0
MARGIN = 0.4

TITLES = (HOLDS.TITLE, HOLDS.CENTER_TITLE)
BODIES = (HOLDS.BODY, HOLDS.OBJECT)
SUBTITLES = (HOLDS.SUBTITLE, *BODIES)
FOOTERS = (HOLDS.DATE, HOLDS.FOOTER, HOLDS.SLIDE_NUMBER)


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    def within(self, other: "Box") -> "Box":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, right - left, bottom - top)

    def above_and_below(self, height: float, gap: float = 0.1) -> tuple["Box", "Box"]:
        rest = Box(self.left, self.top + height + gap, self.width, self.height - height - gap)
        return self._replace(height=height), rest

    def side_by_side(self, share: float, gap: float = 0.3) -> tuple["Box", "Box"]:
        width = share * (self.width - gap)
        rest = Box(self.left + width + gap, self.top, self.width - width - gap, self.height)
        return self._replace(width=width), rest


@dataclass(frozen=True, eq=False)
class Template:
    deck: Any  # without slides
    cover: Any
    layout: Any  # for all other slides
    room: Box  # under its title, clear of logos and footers
    colours: dict[str, str]  # "#rrggbb", by the names that slides use: tx1, bg1, accent1 …
    ink: str  # the name of the one that can be read on the background

    @classmethod
    def of(cls, source: Source | None) -> Self:
        """Cutline's own without a `source`."""
        if source is None:
            return cls._from(_plain_deck(), "")
        try:
            return cls._from(_opened(source), quote(source.name))
        except (
            *(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, PythonPptxError),
            *(LookupError, ValueError, TypeError, AttributeError, SyntaxError, ArithmeticError),
        ):  # python-pptx checks nothing, so a damaged part can fail in any of these ways
            raise Problem(
                "bad_template",
                f"{quote(source.name)} is not a PowerPoint file that can be read. Save it from "
                "PowerPoint as .pptx or .potx, without a password or macros.",
            ) from None

    @classmethod
    def _from(cls, deck: Any, name: str) -> Self:
        layouts = [each for master in deck.slide_masters for each in master.slide_layouts]
        titled = [each for each in layouts if placeholder(each, *TITLES)]
        if not titled:
            raise Problem(
                "template_lacks_title",
                f"{name} has no layout with a title placeholder. In PowerPoint, add a Title Only "
                "layout under View, Slide Master.",
            )
        covers = [
            each
            for each in titled
            if each.element.get("type") == "title" or placeholder(each, HOLDS.CENTER_TITLE)
        ]
        rooms = [(each, _room(deck, each)) for each in titled]
        roomy = [(e, r) for e, r in rooms if r.width >= LEAST_WIDTH and r.height >= LEAST_HEIGHT]
        if not roomy:
            raise Problem(
                "template_lacks_room",
                f"{name} has no layout with room for a chart under its title. In PowerPoint, add "
                "a Title Only layout, on wide slides, with its title at the top.",
            )
        layout, room = min(
            roomy, key=lambda pair: (pair[0] in covers, len(list(_content(pair[0]))))
        )
        theme = parse_xml(layout.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob)
        colours = _colours(layout, theme)
        ground = lightness(_background(layout, colours))
        ink = max(("tx1", "bg1"), key=lambda each: abs(lightness(colours[each]) - ground))
        return cls(deck, next(iter(covers), layout), layout, room, colours, ink)

    @property
    def scale(self) -> float:
        """Real inches, or points, for one of ours."""
        return float(self.deck.slide_height / Inches(HEIGHT))

    def new_slide(self, layout: Any) -> Any:
        """With the layout's footer and slide number, which python-pptx leaves behind."""
        slide = self.deck.slides.add_slide(layout)
        for shape in layout.placeholders:
            if shape.placeholder_format.type in FOOTERS[1:] and shape.text_frame.text:
                copy = deepcopy(shape.element)
                if not copy.xpath(".//@r:id | .//@r:embed"):  # these belong to the layout
                    copy.xpath(".//p:cNvPr")[0].set("id", str(1_000 + shape.shape_id))
                    slide.shapes.element.insert_element_before(copy, "p:extLst")
        return slide


def placeholder(holder: Any, *kinds: Any) -> Any:
    """The first of these kinds that has a place, on a slide or a layout."""
    found = (each for each in holder.placeholders if each.placeholder_format.type in kinds)
    return next((each for each in found if each.width and each.height), None)


def box_of(deck: Any, shape: Any) -> Box:
    lengths = shape.left, shape.top, shape.width, shape.height
    return Box(*((length or 0) * HEIGHT / deck.slide_height for length in lengths))


def inherited(layout: Any, shape: Any, attribute: str) -> str | None:
    """Of the text in a layout's placeholder, such as "sz"."""
    style = "titleStyle" if shape.placeholder_format.type in TITLES else "bodyStyle"
    path = f"a:lvl1pPr/a:defRPr/@{attribute}"
    found = shape.element.xpath(f".//{path}")
    found += layout.slide_master.element.xpath(f".//p:{style}/{path}")
    return str(found[0]) if found else None


def lightness(colour: str) -> float:
    red, green, blue = bytes.fromhex(colour[1:])
    return (0.3 * red + 0.59 * green + 0.11 * blue) / 255


def _opened(source: Source) -> Any:
    """Without its slides, or anything else that tells of them."""
    with zipfile.ZipFile(io.BytesIO(source.data)) as package:
        unpacked = sum(part.file_size for part in package.infolist())
        if len(source.data) > MOST_TEMPLATE_MB * 2**20 or unpacked > MOST_UNPACKED_MB * 2**20:
            raise Problem(
                "template_too_big",
                f"{quote(source.name)} is larger than {MOST_TEMPLATE_MB} MB, or "
                f"{MOST_UNPACKED_MB} MB unpacked. Save a copy without its slides.",
            )
        # A .potx differs from a .pptx in one word, for which python-pptx refuses it.
        words = CONTENT_TYPE.PML_TEMPLATE_MAIN.encode(), CONTENT_TYPE.PML_PRESENTATION_MAIN.encode()
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(package.namelist()):
                data = package.read(name)
                copy.writestr(name, data.replace(*words) if name == "[Content_Types].xml" else data)
    deck: Any = Presentation(stream)
    if deck.part.content_type != CONTENT_TYPE.PML_PRESENTATION_MAIN:
        raise ValueError("it has macros")
    listing = "p:sldIdLst/* | p:custShowLst | p:extLst/*[*[local-name() = 'sectionLst']]"
    for element in deck.element.xpath(listing):
        element.getparent().remove(element)
    telling = ("/slide", "/thumbnail", "/extended-properties", "/commentAuthors", "/viewProps")
    for part in (deck.part, deck.part.package):
        relations = part._rels  # a package has no public way to list them
        for key in [key for key, each in relations.items() if each.reltype.endswith(telling)]:
            relations.pop(key)
    return deck


def _plain_deck() -> Any:
    """python-pptx starts from a 4:3 deck in Calibri, which only Office has."""
    deck: Any = Presentation()
    deck.slide_width, deck.slide_height = Inches(40 / 3), Inches(HEIGHT)
    del deck.element.sldSz.attrib["type"]
    cover, _, _, _, _, only, *_ = layouts = list(deck.slide_layouts)
    for layout in layouts:
        if layout not in (cover, only):
            deck.slide_layouts.remove(layout)
    master = deck.slide_master
    boxes = [(0.5, 0.3, 12.3, 0.95), (0.5, 1.3, 12.3, 5.75)]
    boxes += [(0.5, 7.1, 3, 0.3), (4, 7.1, 5.3, 0.3), (9.8, 7.1, 3, 0.3)]
    boxes += [(0.9, 1.9, 11.5, 1.9), (0.9, 3.9, 11.5, 1.5)]
    for shape, box in zip(
        [*master.placeholders, *list(cover.placeholders)[:2]], boxes, strict=True
    ):
        shape.left, shape.top, shape.width, shape.height = map(Inches, box)
    master.placeholders[0].element.xpath(".//a:bodyPr")[0].set("anchor", "b")
    (title,) = master.element.xpath(".//p:titleStyle/a:lvl1pPr")
    title.set("algn", "l")
    title.find(qn("a:defRPr")).attrib.update({"sz": "2800", "b": "1"})
    (subtitle,) = cover.placeholders[1].element.xpath(".//a:lvl1pPr")
    subtitle.set("algn", "l")
    large = deepcopy(subtitle)
    large.find(qn("a:defRPr")).clear()
    large.find(qn("a:defRPr")).set("sz", "4400")
    cover.placeholders[0].element.xpath(".//a:lstStyle")[0].append(large)
    subtitle.find(qn("a:defRPr")).set("sz", "2200")
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme.blob = theme.blob.replace(b'latin typeface="Calibri"', b'latin typeface="Arial"')
    return deck


def _content(layout: Any) -> Iterator[Any]:
    return (s for s in layout.placeholders if s.placeholder_format.type not in TITLES + FOOTERS)


def _room(deck: Any, layout: Any) -> Box:
    """Where the template puts a slide's text, less what it draws there itself."""
    master, title = layout.slide_master, box_of(deck, placeholder(layout, *TITLES))
    width = HEIGHT * deck.slide_width / deck.slide_height
    top = title.bottom + 0.1
    room = Box(MARGIN, top, width - 2 * MARGIN, HEIGHT - MARGIN - top)
    for body in filter(None, [placeholder(layout, *BODIES), placeholder(master, *BODIES)]):
        own = room.within(box_of(deck, body))
        if own.width >= LEAST_WIDTH and own.height >= LEAST_HEIGHT:
            room = own
            break
    inset = 0.1  # as a placeholder's text has
    room = Box(room.left + inset, room.top, room.width - 2 * inset, room.height)
    shown = master.shapes if layout.element.get("showMasterSp") not in ("0", "false") else ()
    drawn = [shape for shape in (*layout.shapes, *shown) if not shape.is_placeholder]
    drawn += [shape for shape in layout.placeholders if shape.placeholder_format.type in FOOTERS]
    for box in (box_of(deck, shape) for shape in drawn):
        box = Box(box.left - 0.05, box.top - 0.05, box.width + 0.1, box.height + 0.1)
        if 0 < room.within(box).area < 0.6 * room.area:  # a larger one is a backdrop
            sides = (
                Box(0, 0, box.left, HEIGHT),
                Box(box.right, 0, width, HEIGHT),
                Box(0, 0, width, box.top),
                Box(0, box.bottom, width, HEIGHT),
            )
            room = max(map(room.within, sides), key=lambda side: side.area)
    return room


def _colours(layout: Any, theme: Any) -> dict[str, str]:
    scheme = {
        each.tag.rpartition("}")[2]: _code(each[0])
        for each in theme.find(".//{*}clrScheme")
        if len(each)
    }
    mapping = layout.element.xpath(".//a:overrideClrMapping")
    mapping += layout.slide_master.element.xpath("p:clrMap")
    return scheme | {name: scheme[own] for name, own in mapping[0].attrib.items()}


def _code(colour: Any) -> str:
    return f"#{colour.get('lastClr') or colour.get('val')}".lower()


def _background(layout: Any, colours: dict[str, str]) -> str:
    for holder in (layout, layout.slide_master):
        for colour in holder.element.xpath(".//p:bg//a:srgbClr | .//p:bg//a:schemeClr"):
            return colours.get(colour.get("val")) or _code(colour)
    return colours["bg1"]
