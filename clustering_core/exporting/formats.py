"""The formats, by suffix."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path

from clustering_core.exporting.csv_file import csv_bytes
from clustering_core.exporting.rows import labelled_rows
from clustering_core.exporting.workbook import workbook_bytes
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.wording import quote

FORMATS: Mapping[str, Callable[[Run], bytes]] = {
    ".csv": lambda run: csv_bytes(labelled_rows(run)),
    ".xlsx": workbook_bytes,
}


def export_bytes(run: Run, suffix: str) -> bytes:
    if suffix.lower() not in FORMATS:
        what = f"{quote(suffix)} files" if suffix else "a file without a suffix"
        message = f"Cutline can't write {what}. End the name in one of: {', '.join(FORMATS)}."
        raise Problem("unknown_format", message)
    return FORMATS[suffix.lower()](run)


def export(run: Run, path: str | PathLike[str]) -> None:
    """Write the format that the path's suffix names."""
    file = Path(path)
    data = export_bytes(run, file.suffix)
    try:
        file.write_bytes(data)
    except OSError:
        raise Problem(
            "unwritable_file",
            f"{quote(file.name)} can't be written. Check that its folder exists and has room, "
            "and close the file in any other program.",
        ) from None
