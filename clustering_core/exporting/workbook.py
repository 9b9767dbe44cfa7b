"""The Excel workbook: the rows, then sheets for the clusters, profiles, scores and method."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clustering_core import explaining
from clustering_core.explaining import MOST_DESCRIBED, NOISE, Variable
from clustering_core.exporting.method import method
from clustering_core.exporting.rows import Field, labelled_rows
from clustering_core.exporting.sheets import (
    CELL_LENGTH,
    DAYS_TO_1970,
    FIRST_DAY,
    HEADER,
    LAST_DAY,
    row_height,
    rows_workbook,
    write_text,
)
from clustering_core.exporting.summary import Summary
from clustering_core.exporting.text import average_format, fixed_format
from clustering_core.figures import shade
from clustering_core.numerics import group_means
from clustering_core.preparing import decisions
from clustering_core.wording import shortened

MOST_PROBABILITIES = 12  # clusters, for each to get a column
ARROWS = {1: '"▲ "', 0: "", -1: '"▼ "'}  # in a number's format, so that it stays a number
NAMED_COLUMNS = 8  # in a sentence; the table under the method has them all
GRADES = (
    "How clear the gaps between the clusters are: none, weak, fair or strong. Natural groups need "
    "gaps; reproducible segments don’t."
)


@dataclass(frozen=True)
class Cell:
    value: str | float | None
    num_format: str = "General"
    bg_color: str | None = None


class NoteSheet:
    """Text wraps, and is never a formula. For each column: a width, and "<" or ">"."""

    def __init__(self, book: Any, title: str, widths: Sequence[float], aligns: str) -> None:
        self.book, self.sheet, self.row = book, book.add_worksheet(title), 0
        self.widths, self.aligns = widths, aligns
        self.styles: dict[object, Any] = {}
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)

    def header(self, *titles: str) -> None:
        self.row += self.row > 0
        self.add(titles, **HEADER)

    def add(self, values: Iterable[Cell | str | float | None], **look: Any) -> None:
        cells = [value if isinstance(value, Cell) else Cell(value) for value in values]
        for column, cell in enumerate(cells):
            if isinstance(cell.value, str):
                style = self._style(column, **{"bg_color": cell.bg_color, "text_wrap": True} | look)
                # A sentence may hold several long names. Excel counts some characters twice.
                words = shortened(cell.value, CELL_LENGTH // 2)
                write_text(self.sheet, self.row, column, words, style)
            elif cell.value is not None and math.isfinite(cell.value):
                style = self._style(column, num_format=cell.num_format, bg_color=cell.bg_color)
                self.sheet.write_number(self.row, column, cell.value, style)
        texts = [cell.value if isinstance(cell.value, str) else "" for cell in cells]
        self.sheet.set_row(self.row, row_height(texts, self.widths))
        self.row += 1

    def _style(self, column: int, **look: Any) -> Any:
        align = "left" if self.aligns[column] == "<" else "right"
        if (key := (align, *look.items())) not in self.styles:
            given = {name: value for name, value in look.items() if value is not None}
            self.styles[key] = self.book.add_format(
                {"align": align, "valign": "top", "indent": 1, **given}
            )
        return self.styles[key]


def workbook_bytes(summary: Summary) -> bytes:
    summary = replace(summary, include_rows=True)
    crosstab = [_crosstab] * explaining.has_crosstab(summary.run)
    sheets = (_clusters, _profiles, _scores, _method, *crosstab)
    notes = (partial(add, summary=summary) for add in sheets)
    fields = labelled_rows(summary.run, summary.names, _fits(summary))
    fields = [replace(own, unit=summary.units.get(own.name, own.unit)) for own in fields]
    return rows_workbook(fields, notes)


def _fits(summary: Summary) -> list[Field]:
    run = summary.run
    fields = []
    for title, values in (
        ("cluster_fit", explaining.fits(run).silhouette),
        ("cluster_probability", run.clustering.probabilities),
    ):
        if values is not None:
            by_row = np.full(len(run.labels), np.nan)
            by_row[run.features.rows] = values.astype(float).round(3)
            fields.append(Field(title, "number", pd.Series(by_row)))
    of_people = run.analysis.algorithm.reads_answers and run.clustering.k <= MOST_PROBABILITIES
    chances = run.probabilities() if of_people else None
    for cluster, own in () if chances is None else chances.round(3).items():
        fields.append(Field(f"probability_{cluster}", "number", own.reset_index(drop=True)))
    return fields


def _clusters(book: Any, summary: Summary) -> None:
    sheet = NoteSheet(book, "Clusters", (10, 38, 12, 10, 14, 26, 70, 50, 18, 18, 18), "<<>>><<<>>>")
    amount = [f"{summary.amount_title}: {part}" for part in ("total", "share", "average")]
    points = summary.run.features.points
    share_of = "Share" if points.weights is None else "Share by weight"
    sheet.header(
        "Cluster",
        "Name",
        "Rows",
        share_of,
        "Average fit",
        "Stability",
        "What sets it apart",
        "Description",
        *amount * bool(summary.amount),
    )
    sheet.sheet.freeze_panes(1, 0)
    labels, fits = summary.run.clustering.labels, explaining.fits(summary.run)
    means = group_means(fits.silhouette[:, None], labels, labels.max() + 1, points.weights)
    for cluster, group in summary.groups.items():
        size, share = Cell(group.size, "#,##0"), Cell(group.share, "0.0%")
        fit = Cell(means[cluster, 0], "0.00")
        traits = "\n".join(trait.words for trait in group.traits)
        words = [text or None for text in (group.stability, traits, group.description)]
        total, mean = (
            Cell(value, fixed_format(2 * (abs(value or 0) < 100), summary.unit))
            for value in (group.total, group.mean)
        )
        parts = [total, Cell(group.part, "0.0%"), mean]
        sheet.add([cluster, group.name, size, share, fit, *words, *parts])


def _profiles(book: Any, summary: Summary) -> None:
    profile = summary.profile
    places = [at for at, cluster in enumerate(profile.clusters) if cluster <= MOST_DESCRIBED]
    groups = [summary.groups[profile.clusters[at]] for at in places]
    across = len(places) + 1
    sheet = NoteSheet(book, "Profiles", (52, 17, *[18] * across), "<<" + ">" * across)
    titles = (group.title for group in groups)
    sheet.header("Average, or share of rows", "Role", *titles, "All rows")
    sheet.sheet.freeze_panes(1, 1)
    sizes = [*(group.size for group in groups), len(summary.run.features.points)]
    sheet.add(["Rows", None, *(Cell(size, "#,##0") for size in sizes)])
    if summary.run.weights is not None:
        shares = [*(group.share for group in groups), 1]
        sheet.add(["Share by weight", None, *(Cell(share, "0.0%") for share in shares)])
    for at, line in enumerate(profile.lines):
        variable = line.variable
        cells = [
            _average(variable, profile.values[at, place], shade(profile.differences[at, place]))
            for place in places
        ]
        title = line.title
        if variable.kind == "ordered":
            title += f" (1 = {variable.levels[0]}, {len(variable.levels)} = {variable.levels[-1]})"
        role = "Clustered on" if variable.clustered else "Describes only"
        sheet.add([title, role, *cells, _average(variable, profile.overall[at])])
    sheet.add([])
    sheet.add(["Orange is above all rows, and blue below."])
    if summary.run.clustering.k > MOST_DESCRIBED:
        sheet.add([f"Shown: the largest {MOST_DESCRIBED} clusters."])


def _crosstab(book: Any, summary: Summary) -> None:
    """Each line stands alone, so that Excel can sort and filter them."""
    found = explaining.crosstab(summary.run)
    places = [at for at, cluster in enumerate(found.clusters) if cluster <= MOST_DESCRIBED]
    clusters = [found.clusters[at] for at in places]
    widths = (46, 34, 14, *[18] * len(places), *[11] * (2 * len(places) + 2), 17, 18)
    sheet = NoteSheet(book, "Crosstab", widths, "<<" + ">" * (len(widths) - 4) + "<<")
    sheet.header(
        *("Question", "Answer", "Difference"),
        *(summary.groups[cluster].title for cluster in clusters),
        "All rows",
        *(f"{part} {cluster or NOISE}" for part in ("Index", "Base") for cluster in clusters),
        *("Base of all", "Role", "Column"),
    )
    sheet.sheet.freeze_panes(1, 2)
    indices, small = found.indices, found.small
    for section in found.sections(None, by_difference=False):
        for line, label in zip(section.lines, section.labels, strict=True):
            stub, figures, bases = found.stubs[line], [], []
            for at in (*places, -1):
                value, mark = found.values[line, at], int(found.marks[line, at])
                cell = Cell(value, "0.00" if stub.is_mean else "0.0%")
                if stub.figure == "amount":
                    cell = _average(summary.with_unit(stub.variable), value)
                digits = ARROWS[mark] + cell.num_format
                figures.append(Cell(cell.value, digits, shade(mark) if mark else None))
                bases.append(Cell(found.bases[line, at], "#,##0" + '"*"' * bool(small[line, at])))
            role = "Clustered on" if section.clustered else "Describes only"
            start = section.title, label, Cell(found.explained[line], "0.0%")
            relative = (Cell(indices[line, at], "0") for at in places)
            sheet.add([*start, *figures, *relative, *bases, role, stub.variable.name])
    sheet.sheet.autofilter(0, 0, sheet.row - 1, len(widths) - 1)
    sheet.add([])
    sheet.add([explaining.how_to_read_crosstab(summary.run)])
    sheet.add(["An index of 100 is the figure for all rows."])
    sheet.add(
        ["Difference: the share of variance between clusters, times the share that answered."]
    )


def _average(variable: Variable, value: float, colour: str | None = None) -> Cell:
    if variable.kind != "date" or not math.isfinite(value):
        return Cell(value, average_format(variable), colour)
    day = round(value) + DAYS_TO_1970  # as on the screen: Excel would drop the fraction
    shown = day if FIRST_DAY <= day <= LAST_DAY else variable.figure(value)
    return Cell(shown, average_format(variable), colour)


def _scores(book: Any, summary: Summary) -> None:
    sheet = NoteSheet(book, "Scores", (30, 24, 100), "<><")
    sheet.header("Check", "Result", "How to read it")
    verdict = summary.verdict
    sheet.add(["Kind of result", verdict.title, verdict.sentence])
    sheet.add(["Evidence of real groups", verdict.grade.capitalize(), GRADES])
    for score in summary.scores:
        value = Cell(score.value, "#,##0" if abs(score.value or 0) >= 100 else "0.000")
        sheet.add(
            [score.title, "not defined" if score.reason else value, score.reason or score.reading]
        )
    for caution in summary.cautions:
        sheet.add(["Caution", None, caution])


def _method(book: Any, summary: Summary) -> None:
    run = summary.run
    sheet = NoteSheet(book, "Method", (40, 110), "<<")
    sheet.header("Step", "What was done")
    sheet.add(["Result", f"{summary.verdict.title}. {summary.headline}"])
    for title, sentences in method(summary, NAMED_COLUMNS).items():
        sheet.add([title, " ".join(sentences)])
    fit = (
        "A row’s silhouette: near 1 it is deep inside its cluster, near 0 on a border, and below "
        "0 nearer to another cluster. Noise, and the rows of a lone cluster, have none."
    )
    sheet.add(["Fit", f"{fit} {explaining.fits(run).note}".strip()])
    sheet.header("Column", "Role and treatment")
    for made in decisions(run.table, run.analysis.preparation):
        sheet.add([made.column, ": ".join(filter(None, [made.role, made.treatment]))])
