"""The formats, by suffix, and writing one to a file."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

from clustering_core.assigning import Assignment, Day, day_from, model_bytes, model_of
from clustering_core.cache import keeping
from clustering_core.explaining import ReportSettings
from clustering_core.exporting.rows import (
    Field,
    assigned_rows,
    csv_bytes,
    labelled_lines,
    labelled_rows,
    sav_bytes,
)
from clustering_core.exporting.scorecard import scoring_bytes
from clustering_core.exporting.script import script_bytes
from clustering_core.exporting.sheets import rows_workbook
from clustering_core.exporting.summary import ClusterNames, Summary, saved_heat_map
from clustering_core.exporting.workbook import workbook_bytes
from clustering_core.problems import Problem
from clustering_core.reading import Source
from clustering_core.run import Run, as_run
from clustering_core.shaping import files_of
from clustering_core.wording import quote

# The report and the slides load Plotly, Jinja2 and python-pptx, so they are imported when used.
FORMATS: Mapping[str, Callable[[Summary], bytes]] = {
    ".csv": lambda summary: csv_bytes(labelled_rows(summary.run, summary.names)),
    ".xlsx": workbook_bytes,
    ".html": lambda summary: import_module(".report", __package__).report_bytes(summary),
    ".pptx": lambda summary: import_module(".slides", __package__).slides_bytes(summary),
    ".py": script_bytes,
    ".json": lambda summary: model_bytes(model_of(summary.run, summary.names, summary.report)),
    ".sav": lambda summary: sav_bytes(summary.run.table, summary.run.row_labels(), summary.names),
    ".sql": scoring_bytes,
    ".svg": lambda summary: saved_heat_map(summary).svg().encode(),
    ".png": lambda summary: saved_heat_map(summary).png(),
}


def writer_for(suffix: str) -> Callable[[Summary], bytes]:
    if suffix.lower() not in FORMATS:
        what = f"{quote(suffix)} files" if suffix else "a file without a suffix"
        message = f"Cutline can't write {what}. End the name in one of: {', '.join(FORMATS)}."
        raise Problem("unknown_format", message)
    return FORMATS[suffix.lower()]


def check_template(source: Source) -> None:
    """Raises a `Problem` that names what it lacks."""
    import_module(".template", __package__).Template.of(source)


def export_bytes(
    run: Run,
    suffix: str,
    names: ClusterNames | None = None,
    include_rows: bool = False,
    amount: str | None = None,
    lines: bool = False,
    *,
    dialect: str | None = None,
    formulas: bool = False,
    questions: int | None = None,
    as_of: Day = None,
    report: ReportSettings | Mapping[str, Any] | None = None,
    template: Source | None = None,
) -> bytes:
    write = writer_for(suffix)
    with keeping():
        summary = Summary.of(as_run(run), names, include_rows, amount, report, template)
        if dialect is not None or formulas or questions is not None or as_of is not None:
            in_excel = suffix.lower() == ".xlsx" and (formulas or questions is not None)
            if not in_excel and suffix.lower() != ".sql":
                message = "Scoring is written to a .sql file, or with formulas to an .xlsx file."
                raise Problem("bad_setting", message)
            return scoring_bytes(summary, in_excel, dialect, questions, day_from(as_of))
        if lines and suffix.lower() != ".sav":  # which always holds the file's own rows
            return _table_writer(suffix)(labelled_lines(run.table, run.row_labels(), summary.names))
        return write(summary)


def export(
    run: Run,
    path: str | os.PathLike[str],
    names: ClusterNames | None = None,
    include_rows: bool = False,
    amount: str | None = None,
    lines: bool = False,
    *,
    dialect: str | None = None,
    formulas: bool = False,
    questions: int | None = None,
    as_of: Day = None,
    report: ReportSettings | Mapping[str, Any] | None = None,
    template: str | os.PathLike[str] | None = None,
) -> None:
    """Write the format that the path's suffix names.

    `names` is a list for clusters 1 to k, or a dict for some of them; the rest are proposed.
    The report and the slides name and describe single rows only with `include_rows`, and give
    each cluster's share of the column `amount`. With `include_rows`, the script holds the rows of
    a table that was read from no path. With `lines`, a .csv or .xlsx file gets the original rows
    of a table that was reshaped, each with the cluster of the row that it went into.

    A .sql file in any `dialect`, or an .xlsx file with `formulas`, places new rows. With
    `questions` it is the typing tool of that length. `as_of` fixes the day that dates count from.

    `report` may give the `title`, the `noun` for the rows, the `unit`, and `descriptions` as a list
    or a dict. The slides take the layouts, fonts and colours of `template`, a .pptx or .potx file.

    An .svg or .png file is the heat map of a run that has a tree, with every row in it. `report`
    may give its settings as `heat_map`.
    """
    file, styled = Path(path), Source.from_path(template) if template else None
    protect_inputs([file], [Path(template) if template else None])
    protect_inputs([file], [as_run(run).table.path, *(each.path for each in files_of(run.table))])
    data = export_bytes(
        run,
        file.suffix,
        names,
        include_rows,
        amount,
        lines,
        dialect=dialect,
        formulas=formulas,
        questions=questions,
        as_of=as_of,
        report=report,
        template=styled,
    )
    write_file(file, data)


def assigned_bytes(assigned: Assignment, suffix: str, lines: bool = False) -> bytes:
    """Every row and column of a new file, with the cluster that a model gave it."""
    if suffix.lower() == ".sav":
        return sav_bytes(assigned.table, assigned.labels, assigned.model.names)
    if lines:
        fields = labelled_lines(assigned.table, assigned.labels, assigned.model.names)
    return _table_writer(suffix)(fields if lines else assigned_rows(assigned))


def _table_writer(suffix: str) -> Callable[[list[Field]], bytes]:
    if suffix.lower() not in (".csv", ".xlsx"):
        message = "These rows are written as a table. End the name in .csv or .xlsx."
        raise Problem("unknown_format", message)
    return csv_bytes if suffix.lower() == ".csv" else rows_workbook


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    for output, given in product(outputs, filter(None, inputs)):
        with suppress(OSError):  # what is not there can't be lost
            if Path(os.path.realpath(output)).samefile(given):
                message = (
                    f"{quote(output.name)} is an input, and would be lost. Choose another name."
                )
                raise Problem("overwrites_input", message)


def write_file(file: Path, data: bytes) -> None:
    """An earlier file stays as it was until the new one is whole."""
    try:
        earlier = file.stat() if file.exists() else None
        if earlier and _is_stream(earlier):
            with file.open("ab") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(file)), data, earlier)  # a link stays a link
    except BrokenPipeError:
        pass  # its reader has had enough
    except OSError as error:
        raise Problem(
            "unwritable_file",
            f"{quote(file.name)} can't be written ({error.strerror}). Check that its folder exists "
            "and has room, that you may write to both, and close the file in any other program.",
        ) from None


def _is_stream(found: os.stat_result) -> bool:
    """A pipe, a device, or the file that standard output goes to: a new file would cut it off."""
    with suppress(OSError):
        if os.path.samestat(found, os.fstat(1)):
            return True
    return not stat.S_ISREG(found.st_mode)


def _replace(file: Path, data: bytes, earlier: os.stat_result | None) -> None:
    draft = file.with_name(f".cutline-{secrets.token_hex(8)}.tmp")
    if earlier:
        file.open("ab").close()  # a rename would not ask whether the file is read-only
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if earlier else 0o666)) as stream:
            if earlier:
                _copy_access(file, draft, earlier)
            stream.write(data)
            if earlier:  # or a power cut could lose both
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(file: Path, draft: Path, earlier: os.stat_result) -> None:
    """As far as we may, and as far as the file system knows of owners and permissions."""
    if sys.platform != "win32":
        for owner in (-1, earlier.st_uid):  # anyone may keep the group; only root, the owner
            with suppress(OSError):
                os.chown(draft, owner, earlier.st_gid)
    with suppress(OSError):
        shutil.copystat(file, draft)
