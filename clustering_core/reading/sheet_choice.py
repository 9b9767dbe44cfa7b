"""Finding the sheet that holds the data."""

import re

from clustering_core.cache import cached
from clustering_core.problems import Notice, Problem, Remedy
from clustering_core.reading.cells import Grid
from clustering_core.reading.layout import find_layout
from clustering_core.reading.options import Reading
from clustering_core.reading.source import Source
from clustering_core.reading.workbook import sheet_grid, sheets
from clustering_core.wording import listing, quote

MOST_SHEETS_TRIED = 20

_ABOUT_THE_DATA = re.compile(
    r"(?i)\b(?:cover|notes?|read ?me|about|contents|index|info|instructions|summary|overview|pivot"
    r"|dashboard|lookups?|legend|dictionary|codebook|metadata|description|settings)\b"
)


def named_sheet(source: Source, name: str) -> str:
    names = list(sheets(source))
    for alike in (str, lambda text: text.strip().casefold()):
        for sheet in names:
            if alike(sheet) == alike(name):
                return sheet
    raise Problem(
        "no_such_sheet",
        f"The workbook has no sheet {quote(name)}. It has {listing(map(quote, names), 8)}.",
        (Remedy("Find the sheet with the data", Reading()),),
    )


@cached
def data_sheet(source: Source) -> tuple[str, Grid, tuple[Notice, ...]]:
    """The first sheet with a sizeable table, or else the first of those that hold the most."""
    found = sheets(source)
    names = [name for name, visible in found.items() if visible] or list(found)
    names.sort(key=lambda name: bool(_ABOUT_THE_DATA.search(name)))
    tried: list[tuple[float, str, Grid]] = []
    failed: dict[str, Problem] = {}
    for name in names[:MOST_SHEETS_TRIED]:
        try:
            grid = sheet_grid(source, name)
        except Problem as problem:
            if problem.code == "workbook_slow":
                raise
            failed[name] = problem
            continue
        if not len(grid):
            continue
        layout = find_layout(grid, Reading())
        rows = layout.end - layout.start
        if rows >= 20 and layout.value_columns >= 3:
            return name, grid, tuple(map(_unread, failed, failed.values()))
        # Columns of words count for little: notes are words too.
        worth = rows * (layout.value_columns + (len(grid.columns) - 0.9) / 4)
        tried.append((worth / (4 if _ABOUT_THE_DATA.search(name) else 1), name, grid))
    if failed:
        raise next(iter(failed.values()))
    if not tried:
        raise Problem("empty_file", "The workbook is empty. Choose one that holds a table.")
    most = max(worth for worth, _, _ in tried)
    return next((name, grid, ()) for worth, name, grid in tried if worth >= most / 2)


def _unread(name: str, problem: Problem) -> Notice:
    message = f"The sheet {quote(name)} was passed over. {problem.message}"
    return Notice("sheet_unread", message, "warning")
