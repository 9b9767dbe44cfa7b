"""The formats, by suffix, and writing one to a file."""

from collections.abc import Callable, Mapping
from importlib import import_module
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from clustering_core.assigning import Assignment, model_bytes, model_of
from clustering_core.cache import keeping
from clustering_core.exporting.rows import Field, csv_bytes, labelled_rows, with_added
from clustering_core.exporting.script import script_bytes
from clustering_core.exporting.sheets import check_fits_excel, rows_workbook
from clustering_core.exporting.summary import Names, Summary
from clustering_core.exporting.workbook import workbook_bytes
from clustering_core.problems import Problem
from clustering_core.run import Run, as_run
from clustering_core.wording import quote

# The report and the slides load Plotly, Jinja2 and python-pptx, so they are imported when used.
FORMATS: Mapping[str, Callable[[Summary], bytes]] = {
    ".csv": lambda summary: csv_bytes(labelled_rows(summary.run)),
    ".xlsx": workbook_bytes,
    ".html": lambda summary: import_module(".report", __package__).report_bytes(summary),
    ".pptx": lambda summary: import_module(".slides", __package__).slides_bytes(summary),
    ".py": script_bytes,
    ".json": lambda summary: model_bytes(model_of(summary.run, summary.names)),
}


def writer_for(suffix: str) -> Callable[[Summary], bytes]:
    if suffix.lower() not in FORMATS:
        what = f"{quote(suffix)} files" if suffix else "a file without a suffix"
        message = f"Cutline can't write {what}. End the name in one of: {', '.join(FORMATS)}."
        raise Problem("unknown_format", message)
    return FORMATS[suffix.lower()]


def export_bytes(
    run: Run,
    suffix: str,
    names: Names | None = None,
    include_rows: bool = False,
    amount: str | None = None,
) -> bytes:
    write = writer_for(suffix)
    with keeping():
        return write(Summary.of(as_run(run), names, include_rows, amount))


def export(
    run: Run,
    path: str | PathLike[str],
    names: Names | None = None,
    include_rows: bool = False,
    amount: str | None = None,
) -> None:
    """Write the format that the path's suffix names.

    `names` is a list for clusters 1 to k, or a dict for some of them; the rest are proposed.
    The report and the slides name and describe single rows only with `include_rows`, and give
    each cluster's share of the column `amount`.
    """
    file = Path(path)
    write_file(file, export_bytes(run, file.suffix, names, include_rows, amount))


def write_file(file: Path, data: bytes) -> None:
    try:
        file.write_bytes(data)
    except OSError:
        raise Problem(
            "unwritable_file",
            f"{quote(file.name)} can't be written. Check that its folder exists and has room, "
            "and close the file in any other program.",
        ) from None


def assigned_bytes(assigned: Assignment, suffix: str) -> bytes:
    if suffix.lower() == ".csv":
        return csv_bytes(_fields(assigned))
    if suffix.lower() != ".xlsx":
        message = "New rows are written as a table. End the name in .csv or .xlsx."
        raise Problem("unknown_format", message)
    check_fits_excel(assigned.table)
    return rows_workbook(_fields(assigned))


def _fields(assigned: Assignment) -> list[Field]:
    added = []
    for name, values in assigned.frame.reset_index(drop=True).items():
        if values.dtype.kind == "i":
            numbers = pd.Series(values.to_numpy(np.float64, na_value=np.nan))
            added.append(Field(str(name), "number", numbers))
        elif values.dtype.kind == "b":
            added.append(Field(str(name), "yes_no", values.astype("boolean")))
        else:
            added.append(Field(str(name), "text", values))
    return with_added(assigned.table, added)
