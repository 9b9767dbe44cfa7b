"""What the slides and the report lead with: the headline, and a survey's strongest differences."""

import math
from dataclasses import dataclass

import numpy as np

from clustering_core import explaining
from clustering_core.explaining import percent
from clustering_core.exporting.summary import Group, Summary
from clustering_core.exporting.text import readable
from clustering_core.shortening import capitalised
from clustering_core.wording import count, quote, shortened, unnumbered

LEAST_EXCESS = 0.05  # of a segment's part of an amount over its share of the rows
LEAST_SHARE = 0.05  # of the rows, for a segment's trait to make the headline
LONGEST_SUBJECT = 60
MOST_OF_A_QUESTION = 2
MARKS = {1: " ▲", 0: "", -1: " ▼"}
CLAIMS = {
    "natural": "Natural groups: real gaps in the data separate them.",
    "reproducible": "Reproducible segments: they come back on resampling, but their borders "
    "are not gaps in the data.",
    "arbitrary": "Arbitrary cuts: a way to divide the data, and not groups found in it.",
}


@dataclass(frozen=True)
class Finding:
    headline: str
    detail: str  # which segment it is about


def finding(summary: Summary) -> Finding:
    """The most disproportionate fact: of the amount if there is one, and else of a trait."""
    groups = [g for g in summary.clusters(explaining.MOST_DESCRIBED) if not g.withheld]
    kinds = (_of_amount, _of_regions, _of_trait) if len(summary.groups) > 1 else ()
    found = next(filter(None, (kind(summary, groups) for kind in kinds)), None)
    return found or Finding(overview(summary), "")


def overview(summary: Summary) -> str:
    clustering = summary.run.clustering
    if not clustering.k:
        return f"No segments were found among {summary.noise:,} {summary.noun}"
    return f"{clustering.sizes.sum():,} {summary.noun} in {count(clustering.k, 'segment')}"


def claim(summary: Summary) -> str:
    """One honest line on what kind of result it is."""
    verdict = summary.verdict
    words = CLAIMS[verdict.kind] if verdict.testable else f"{verdict.title}: nothing is proven."
    if verdict.testable and verdict.kind == "natural":
        if len(verdict.groups) < len(verdict.judged):
            words = (
                f"Real gaps part the data into {count(len(verdict.groups), 'natural group')}, "
                "which the segments divide further."
            )
        elif shaky := sum(
            each.reading not in ("stable", "highly stable") for each in verdict.judged
        ):
            words += f" Unstable: {count(shaky, 'segment')}."
    if verdict.edited:
        words += " Edited by hand."
    cautions = f", with {count(len(summary.cautions), 'caution')}" * bool(summary.cautions)
    return f"{words} The appendix has the evidence{cautions}."


def base(summary: Summary) -> str:
    run = summary.run
    words = f"Base: {len(run.features.points):,} {summary.noun}"
    if run.weights is not None:
        words += (
            f" (effective base {run.effective_size:,.0f}). Figures are weighted; counts are not"
        )
        if any(group.withheld for group in summary.groups.values()):
            words += ". A very small group is not weighted, so the shares are approximate"
    if left_out := len(run.features.left_out):
        words += f". Left out: {left_out:,}"
    return f"{words}."


def of_base(answered: int | None) -> str:
    """To follow a question that not everyone answered."""
    return f" (base {answered:,})" if answered else ""


def value_headline(summary: Summary) -> str:
    """Of size against value."""
    known = [group for group in summary.groups.values() if group.mean is not None]
    low, high = (pick(group.mean or 0 for group in known) for pick in (min, max))
    return (
        f"The segments average from {summary.in_units(low)} to {summary.in_units(high)} in "
        f"{amount_words(summary)}"
    )


def amount_words(summary: Summary) -> str:
    """For the middle of a sentence: "profit" of "Total Profit"."""
    title = summary.amount_title
    words = title.removeprefix("Total ") if explaining.is_takings(title) else title
    plain = explaining.is_takings(title) and all(w.istitle() or w.islower() for w in words.split())
    return words.lower() if plain and "_" not in words else quote(title)


def _of_amount(summary: Summary, groups: list[Group]) -> Finding | None:
    if not (known := [group for group in groups if group.total is not None]):
        return None
    what, noun, title = amount_words(summary), summary.noun, summary.amount_title
    verb = "bring" if explaining.is_takings(title) else "account for"
    whole = sum(abs(group.total or 0) for group in summary.groups.values()) or math.inf

    def excess(group: Group) -> tuple[bool, float]:
        """By how many times, among those that are far enough ahead to matter."""
        part = (group.total or 0) / whole
        return part - group.share >= LEAST_EXCESS, part / group.share

    best = max(known, key=excess)
    worst = min(known, key=lambda group: group.total or 0)
    gain, loss = best.total or 0, worst.total or 0
    if best.part is not None:
        if not excess(best)[0]:
            return None
        words = f"{percent(best.share)} of {noun} {verb} {percent(best.part)} of {what}"
        return Finding(words, f"They are {_named(best)}, with {summary.in_units(gain)} in all.")
    if loss >= 0:
        return None
    # Shares of a sum with losses in it would pass 100%, so these are totals.
    lose = f"{verb} {summary.in_units(loss)}"
    if explaining.is_gain(title):
        lose = f"lose {summary.in_units(-loss)}"
    if gain <= 0:
        words = f"{percent(worst.share)} of {noun} {lose}"
        return Finding(words + f" of {what}" * (not explaining.is_gain(title)), _they(worst))
    return Finding(
        f"{percent(best.share)} of {noun} {verb} {summary.in_units(gain)} of {what}, while "
        f"{percent(worst.share)} {lose}",
        f"The first are {_named(best)}, and the second {_named(worst)}.",
    )


def _of_regions(summary: Summary, groups: list[Group]) -> Finding | None:
    """That regions differ in where they are is no finding."""
    if not groups or not summary.run.analysis.preparation.distance_unit:
        return None
    first, regions = max(groups, key=lambda g: g.share), count(summary.run.clustering.k, "region")
    words = f"Of {regions}, the largest holds {percent(first.share)} of {summary.noun}"
    return Finding(words, f"That is {_named(first)}.")


def _of_trait(summary: Summary, groups: list[Group]) -> Finding | None:
    pairs = [(group, trait) for group in groups for trait in group.traits if trait.direction]
    pairs = [pair for pair in pairs if not pair[1].line.variable.axis]
    if not pairs:
        return None
    group, trait = max(
        pairs,
        key=lambda pair: (
            pair[0].share >= LEAST_SHARE,
            pair[1].line.variable.clustered,
            pair[1].line.variable.part == "column",
            round(abs(pair[1].apart), 6),
            -pair[0].share,  # of two segments, each is as far from the other
        ),
    )
    variable, subject = trait.line.variable, readable(trait.line.shortened(LONGEST_SUBJECT))
    words = f"{percent(group.share)} of {summary.noun} stand apart on “{subject}”"
    here, overall = (variable.figure(value, brief=True) for value in (trait.value, trait.overall))
    figures = f"{here} against {overall} overall"
    if variable.kind != "ordered" or variable.offset is not None:
        return Finding(f"{words}: {figures}", _they(group))
    if (nearest := round(trait.value)) != round(trait.overall):
        answer = quote(variable.levels[nearest - 1])
        size = f"{percent(group.share)} of {summary.noun}"
        words = f"One segment, {size}, averages {answer} on “{subject}”"
    return Finding(words, f"{_they(group)} They average {figures}. {scale_key(variable.levels)}")


def scale_key(levels: tuple[str, ...]) -> str:
    if not levels:
        return ""
    low, high = (quote(unnumbered(levels[end])) for end in (0, -1))
    return f"Answers run from 1, {low}, to {len(levels)}, {high}."


def _they(group: Group) -> str:
    return f"They are {_named(group)}."


def _named(group: Group) -> str:
    return f"segment {group.cluster}" if "“" in group.name else quote(group.name)


@dataclass(frozen=True)
class CrosstabLine:
    """A line of the crosstab, as printed. The last figure is that of all rows."""

    title: str
    figures: dict[int, str]  # by cluster
    marks: dict[int, int]
    overall: str
    base: int


def differences(summary: Summary, most: int) -> list[CrosstabLine]:
    """In a survey, the answers that were not clustered on and tell the segments apart best."""
    run, fewest = summary.run, summary.fewest
    if not explaining.is_survey(run) or not explaining.has_crosstab(run):
        return []
    table, weights = explaining.crosstab(run), run.features.points.weights
    # An answer has `fewest` rows for sure if it outweighs the heaviest that fewer could be.
    ordered = np.ones(len(run.features.points)) if weights is None else np.sort(weights)
    lightest, too_few = np.r_[0, ordered.cumsum()], ordered[::-1][: fewest - 1].sum()
    picked = []
    for section in table.sections("top_two", by_difference=True):
        usable = [
            (line, label)
            for line, label in zip(section.lines, section.labels, strict=True)
            if not section.clustered
            and table.marks[line].any()
            and (
                table.stubs[line].is_mean
                or table.values[line, -1] * lightest[table.bases[line, -1]] > too_few + 1e-9
            )
        ]
        usable.sort(key=lambda pair: -table.explained[pair[0]])
        # One answer of a question says much of the others.
        several = len({table.stubs[line].variable for line, _ in usable}) > 1
        picked += [(section, *pair) for pair in usable[: MOST_OF_A_QUESTION if several else 1]]
    picked.sort(key=lambda each: -table.explained[each[1]])
    found = []
    for section, line, label in picked[:most]:
        stub, bases = table.stubs[line], table.bases[line]
        shown = np.where(bases >= fewest, table.values[line], np.nan)
        if 0 < bases[:-1][bases[:-1] < fewest].sum() < fewest:  # they would follow from it
            shown[-1] = np.nan
        marks = np.where(np.isnan(shown), 0, table.marks[line]).tolist()
        *figures, overall = (
            stub.printed(value) + "*" * bool(small and not math.isnan(value)) + MARKS[mark]
            for value, small, mark in zip(shown, table.small[line], marks, strict=True)
        )
        question = shortened(section.title, 90).rstrip(":")
        found.append(
            CrosstabLine(
                f"{capitalised(question)}{':' * (not question.endswith('?'))} {label}",
                dict(zip(table.clusters, figures, strict=True)),
                dict(zip(table.clusters, marks, strict=False)),
                overall,
                int(bases[-1]),
            )
        )
    return found


def how_to_read_differences(summary: Summary, lines: list[CrosstabLine]) -> str:
    words = (
        "Of those who answered. ▲ and ▼ are above and below the other "
        f"{summary.noun} by more than chance, allowing for the number of tests."
    )
    small = any("*" in figure for line in lines for figure in line.figures.values())
    return words + " * is a small base." * small
