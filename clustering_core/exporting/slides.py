"""PowerPoint slides, with charts and tables that can be edited: what each slide says."""

import io
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

from clustering_core.explaining import Line, Trait, is_survey, percent
from clustering_core.exporting import findings
from clustering_core.exporting.charts import CHART_HEAD, Bars, add_bars, add_map, add_picture
from clustering_core.exporting.findings import scale_key
from clustering_core.exporting.method import method
from clustering_core.exporting.shapes import GREY, Colour, Slide, Words
from clustering_core.exporting.summary import WITHHELD, Group, Summary, reported_heat_map
from clustering_core.exporting.template import Box, Template
from clustering_core.exporting.text import figure_format, fixed_format, printable, readable
from clustering_core.figures import MOST_DRAWN, ClusterMap, shade
from clustering_core.wording import quote

MOST_COMPARED = 12  # segments in a chart or a list
MOST_LINES = 8
MOST_MAPPED = 30  # columns of a heat map, whose names can still be read
MOST_DOTS, MOST_ON_MAP = 500, 3_000
NAMED_COLUMNS = 4
LONG_TITLE = 36  # characters
NARROWEST_COLUMN = 1.85  # for a segment's name, with its part of the lines' titles
TALLEST_BAR = 1.4
ARROWS = {1: Words("▲", Colour("#d55e00")), 0: Words("•"), -1: Words("▼", Colour("#2178dc"))}
ITALICS = "The segments were made without what is in italics."
ACCENTS = 6
TINTS = (0, 0.45, -0.4)  # for each time round them


def slides_bytes(summary: Summary) -> bytes:
    template = Template.of(summary.template)
    groups = [group for group in summary.groups.values() if group.cluster <= MOST_COMPARED]
    slides = Slides(summary, template, groups)
    Slide(template, summary.title, findings.overview(summary), cover=True)
    slides.finding()
    if len(groups) > 1:
        slides.sizes()
        slides.places()
        slides.side_by_side()
        slides.differences()
    slides.heat_map()
    for group in summary.clusters(MOST_DRAWN):
        slides.segment(group)
    slides.evidence()
    slides.stability()
    slides.method()
    about = template.deck.core_properties
    about.title = summary.title[:255]
    about.author = about.last_modified_by = about.comments = about.subject = about.keywords = ""
    about.created = about.modified = datetime.now(UTC)
    template.deck.save(stream := io.BytesIO())
    return stream.getvalue()


@dataclass(frozen=True, eq=False)
class Slides:
    summary: Summary
    template: Template
    groups: list[Group]  # those that are compared, with any noise

    def finding(self) -> None:
        summary, k = self.summary, self.summary.run.clustering.k
        found = findings.finding(summary)
        slide = Slide(self.template, found.headline, found.detail)
        foot = f"{findings.claim(summary)} {findings.base(summary)}"
        if k > MOST_COMPARED:
            foot += f" Listed: the largest {MOST_COMPARED} of {k:,} segments."
        if k > MOST_DRAWN:
            foot += f" The largest {MOST_DRAWN} have a slide."
        slide.foot([Words(foot, quiet=True)], 12, 0.65)
        header = _header("", "Segment", "Share", self._counted, "In short")
        rows = [
            [
                self._badge(group),
                Words(group.name, bold=True),
                Words(percent(group.share)),
                Words(f"{group.size:,}"),
                Words(group.description),
            ]
            for group in self.groups
        ]
        width = slide.room.width - 2.75
        shares = (0.55, 0.38 * width, 0.95, 1.25, 0.62 * width)
        slide.table(slide.room, [header, *rows], shares, "^<^^<", 15)

    def sizes(self) -> None:
        """Against value, if there is an amount."""
        summary, groups = self.summary, self.groups
        valued = [group for group in groups if group.total is not None]
        share = f"Share of {summary.noun}"
        if len(valued) < 2:
            first = max(groups, key=lambda group: (group.cluster > 0, group.share))
            least = min((g.share for g in groups if g.cluster), default=first.share)
            shares = " to ".join(dict.fromkeys(map(percent, (least, first.share))))
            title = f"Each segment holds {shares} of {summary.noun}"
            if summary.run.clustering.k > MOST_COMPARED:
                title = f"The largest segment holds {percent(first.share)} of {summary.noun}"
            slide = Slide(self.template, title, findings.base(summary))
            sizes = Bars(share, [g.share for g in groups], [*map(self._colour, groups)])
            add_bars(
                slide, _for_bars(slide.room, groups), share, _names(groups), [sizes], "0%", 0.35
            )
            return
        subtitle = f"Size against value. {findings.base(summary)}"
        slide = Slide(self.template, findings.value_headline(summary), subtitle)
        header = _header("Total", *summary.value_titles)
        charts, figures = _for_bars(slide.room, valued).side_by_side(1 - 0.13 * len(header), 0.1)
        names, colours = _names(valued), [*map(self._colour, valued)]
        sizes = Bars(share, [group.share for group in valued], [GREY] * len(valued))
        if valued[0].part is not None:
            name = f"Share of {findings.amount_words(summary)}"
            parts = Bars(name, [g.part or 0 for g in valued], [self._accent] * len(valued))
            add_bars(slide, charts, "", names, [sizes, parts], "0%", 0.36)
        else:
            left, right = charts.side_by_side(0.58, 0)
            totals = Bars(summary.amount_title, [g.total or 0 for g in valued], colours)
            decimals = 2 * (max(map(abs, totals.values)) < 100)
            digits = fixed_format(decimals, summary.unit)
            add_bars(slide, left, share, names, [sizes], "0%", 0.6)
            add_bars(slide, right, summary.amount_title, names, [totals], digits, 0)
        rows = [[*map(Words, summary.values(group))] for group in valued]
        heights = [CHART_HEAD, *[(figures.height - CHART_HEAD) / len(rows)] * len(rows)]
        slide.table(figures, [header, *rows], [1] * len(header), ">" * len(header), 14, heights)

    def places(self) -> None:
        if (found := self._map).dots:
            slide = Slide(self.template, "Where the segments are")
            slide.foot([Words(found.reading, quiet=True)], 11, 0.4)
            self._dots(slide, slide.room, found)

    @cached_property
    def _map(self) -> ClusterMap:
        return ClusterMap.by_place(self.summary.run, self.summary.fewest, MOST_ON_MAP)

    def _dots(self, slide: Slide, box: Box, found: ClusterMap, key: bool = True) -> None:
        colours = {at: self._colour(self.summary.groups[at]) for at in found.dots}
        add_map(slide, box, found, self.summary.legend, colours, key)

    def side_by_side(self) -> None:
        summary, profile = self.summary, self.summary.profile
        lines = summary.telling_lines(MOST_LINES, only_clustered=is_survey(summary.run))
        scale = _shared_scale([profile.lines[at] for at in lines])
        for title, groups in self._in_parts("The segments side by side") if lines else ():
            places = [profile.clusters.index(group.cluster) for group in groups]
            slide = Slide(self.template, title)
            keys = f"{summary.shading(places)} {_keys([profile.lines[at] for at in lines])}"
            slide.foot([Words(keys, quiet=True)], 11, 0.4)
            rows = []
            for at in lines:
                line = profile.lines[at]
                fills = [
                    Colour(shade(difference)) for difference in profile.differences[at, places]
                ]
                printed = profile.figures(at, places, brief=line.variable.levels == scale)
                figures = zip(printed, [*fills, None], strict=True)
                first = Words(
                    readable(line.title) + findings.of_base(line.variable.base),
                    italic=not line.variable.clustered,
                )
                rows.append([first, *(Words(figure, fill=fill) for figure, fill in figures)])
            self._across(slide, groups, rows)

    def differences(self) -> None:
        lines = findings.differences(self.summary, MOST_LINES)
        everyone = len(self.summary.run.features.points)
        for title, groups in self._in_parts("Where else they differ most") if lines else ():
            slide = Slide(self.template, title)
            foot = findings.how_to_read_differences(self.summary, lines)
            slide.foot([Words(f"{foot} {findings.base(self.summary)}", quiet=True)], 11, 0.55)
            rows = [
                [
                    Words(line.title + findings.of_base(line.base) * (line.base < everyone)),
                    *(
                        Words(line.figures[at], fill=Colour(shade(mark)) if mark else None)
                        for at, mark in ((g.cluster, line.marks[g.cluster]) for g in groups)
                    ),
                    Words(line.overall),
                ]
                for line in lines
            ]
            self._across(slide, groups, rows)

    def heat_map(self) -> None:
        room = self.template.room
        size = 96 * room.width, 96 * (room.height - 0.5)
        if picture := reported_heat_map(self.summary, MOST_MAPPED, size):
            slide = Slide(self.template, "The segments as a heat map")
            slide.foot([Words(picture.description, quiet=True)], 11, 0.4)
            add_picture(slide, picture, "Heat map")

    def _in_parts(self, title: str) -> Iterator[tuple[str, list[Group]]]:
        """So that every column has room for its segment's name."""
        most = int(self.template.room.width / NARROWEST_COLUMN)
        parts = math.ceil(len(self.groups) / most)
        each = math.ceil(len(self.groups) / parts)
        for at in range(parts):
            numbered = f"{title} ({at + 1} of {parts})" if parts > 1 else title
            yield numbered, self.groups[at * each : (at + 1) * each]

    def _across(self, slide: Slide, groups: list[Group], rows: list[list[Words]]) -> None:
        header = [Words(""), *(replace(self._badge(g), text=g.name) for g in groups)]
        sizes = [f"{percent(group.share)} ({group.size:,})" for group in groups]
        everyone = f"{len(self.summary.run.features.points):,}"
        first = [Words(text) for text in (f"Share ({self._counted.lower()})", *sizes, everyone)]
        # Long questions take what the segments' names can spare.
        spare = slide.room.width / NARROWEST_COLUMN - len(groups) - 1
        long = max(len(row[0].text) for row in rows) > LONG_TITLE
        shares = [1.4 + 0.17 * len(groups) + 0.35 * max(spare, 0) * long, *[1] * len(groups), 0.8]
        aligns = "<" + "^" * (len(groups) + 1)
        slide.table(slide.room, [header + _header("All"), first, *rows], shares, aligns, 14)

    def segment(self, group: Group) -> None:
        summary = self.summary
        slide = Slide(self.template, group.title, summary.size_words(group))
        slide.head([Words(WITHHELD if group.withheld else group.description)], 18, 0.95)
        notes = [Words(rule, quiet=True) for rule in summary.rules(group.cluster)[:1]]
        if group.typical:
            notes.append(Words(", ".join(group.typical), quiet=True, lead="Most typical:"))
        scale = _shared_scale([trait.line for trait in group.traits])
        if keys := _keys([trait.line for trait in group.traits]):
            notes.append(Words(keys, quiet=True))
        if notes and not group.withheld:
            slide.foot(notes, 11, 0.9)
        table, chart = slide.room.side_by_side(0.52)
        if group.traits:
            rows = [_header("", "What sets it apart", "Here", "Overall")]
            rows += [_trait(trait, scale) for trait in group.traits]
            longest = max(len(words.text) for row in rows for words in row[2:])
            figures = 2.2 if longest < 8 else 3.3
            slide.table(table, rows, (0.9, 12.6 - 2 * figures, figures, figures), "^<>>", 14)
        box = chart if group.traits else slide.room
        if summary.run.analysis.preparation.clustered_location and group.cluster in self._map.dots:
            own = {group.cluster: self._map.dots[group.cluster]}
            self._dots(slide, box, replace(self._map, dots=own), key=False)
        else:
            self._compare_trait(slide, box, group)

    def _compare_trait(self, slide: Slide, box: Box, group: Group) -> None:
        """The first trait that bars from zero can show, or else the sizes."""
        groups = list({each.cluster: each for each in (*self.groups, group)}.values())
        title, digits, values = f"Share of {self.summary.noun}", ["0%"], [g.share for g in groups]
        for trait in group.traits:
            variable = trait.line.variable
            if variable.kind not in ("date", "year") and not variable.axis:
                averages = self.summary.averages(trait.line) + (variable.offset or 0)
                groups = [each for each in groups if math.isfinite(averages[each.cluster])]
                values = [float(averages[each.cluster]) for each in groups]
                title = readable(trait.line.shortened(90))
                title += ", on average" * (variable.kind == "number" and variable.part == "column")
                digits = [figure_format(variable, value) for value in values]
                break
        colours = [self._colour(group) if each is group else GREY for each in groups]
        series = [Bars(title, values, colours, digits)]
        add_bars(slide, _for_bars(box, groups), title, _names(groups), series, digits[0], 0.5)

    def evidence(self) -> None:
        summary, verdict = self.summary, self.summary.verdict
        slide = Slide(self.template, f"Appendix: {verdict.title}", verdict.evidence)
        words = [Words(verdict.statement)]
        known = summary.run.table.codebook.title(summary.run.analysis.preparation.known_label or "")
        about = {"silhouette": "", "adjusted_rand": f", against {quote(known)}"}
        words += [
            Words(score.reading, lead=f"{score.title} {score.value:z.2f}{about[score.name]}.")
            for score in summary.scores
            if score.name in about and score.value is not None
        ]
        words += [Words(caution, lead="Caution.") for caution in summary.cautions]
        found = ClusterMap.of(summary.run, summary.fewest, MOST_DOTS)
        left, right = slide.room.side_by_side(0.34)
        slide.text(left if found.dots else slide.room, words, 15)
        if found.dots:
            chart, foot = right.above_and_below(right.height - 0.5)
            self._dots(slide, chart, found)
            slide.text(foot, [Words(found.reading, quiet=True)], 11)

    def stability(self) -> None:
        rows = [
            [self._badge(group), Words(group.name), Words(group.stability)]
            for group in self.groups
            if group.stability
        ]
        if len(rows) > 1:
            subtitle = "How well each comes back when the rows are resampled, from 0 to 1."
            slide = Slide(self.template, "Appendix: Stability of each segment", subtitle)
            header = _header("", "Segment", "Stability")
            slide.table(slide.room, [header, *rows], (0.55, slide.room.width - 4, 3.45), "^<<", 15)

    def method(self) -> None:
        """Nothing is dropped: the sentences that don't fit go on to another slide."""
        slide, pages = Slide(self.template, "Appendix: Method"), [list[Words]()]
        steps = {"Result": [self.summary.headline], **method(self.summary, NAMED_COLUMNS)}
        for title, sentences in steps.items():
            pages[-1].append(Words("", lead=f"{title}."))
            for sentence in sentences:
                *done, last = pages[-1]
                longer = replace(last, text=f"{last.text} {sentence}")
                if slide.text_height([*done, longer], slide.room.width, 11) <= slide.room.height:
                    pages[-1][-1] = longer
                else:
                    pages[-1] = pages[-1] if last.text else done
                    pages.append([replace(last, text=sentence)])
        for at, page in enumerate(pages):
            slide = Slide(self.template, "Appendix: Method, continued") if at else slide
            slide.text(slide.room, page, 11 if len(pages) > 1 else 14)

    @property
    def _counted(self) -> str:
        return "Base" if is_survey(self.summary.run) else "Number"

    @property
    def _accent(self) -> Colour:
        """For a series that is no segment."""
        return Colour("accent1") if self.summary.template else Colour("tx2")

    def _colour(self, group: Group) -> Colour:
        if not self.summary.template or not group.cluster:
            return Colour(self.summary.colour(group.cluster))
        times, accent = divmod(group.cluster - 1, ACCENTS)
        return Colour(f"accent{accent + 1}", TINTS[times % len(TINTS)])

    def _badge(self, group: Group) -> Words:
        return Words(str(group.cluster or "–"), bold=True, fill=self._colour(group))


def _header(*titles: str) -> list[Words]:
    return [Words(title, bold=True, quiet=True) for title in titles]


def _names(groups: Sequence[Group]) -> dict[int, str]:
    return {group.cluster: printable(group.name) for group in groups}


def _for_bars(room: Box, groups: Sequence[Group]) -> Box:
    return room._replace(height=min(room.height, CHART_HEAD + TALLEST_BAR * len(groups)))


def _shared_scale(lines: Sequence[Line]) -> tuple[str, ...]:
    """Answers that several lines have. They are told once, so the figures can go without."""
    worded = (line.variable for line in lines if line.variable.offset is None)
    scales = Counter(variable.levels for variable in worded if variable.kind == "ordered")
    return next((levels for levels, uses in scales.most_common(1) if uses > 1), ())


def _keys(lines: Sequence[Line]) -> str:
    describing = not all(line.variable.clustered for line in lines)
    return f"{scale_key(_shared_scale(lines))} {ITALICS * describing}".strip()


def _trait(trait: Trait, scale: tuple[str, ...]) -> list[Words]:
    variable = trait.line.variable
    here, overall = (
        variable.figure(value, variable.levels == scale) for value in (trait.value, trait.overall)
    )
    title = Words(
        readable(trait.title) + findings.of_base(trait.base), italic=not variable.clustered
    )
    return [ARROWS[trait.direction], title, Words(here, bold=True), Words(overall)]
