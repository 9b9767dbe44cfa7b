"""Saving all the work as one project file, and opening one."""

import pyarrow as pa
import streamlit as st

from clustering_core import exporting
from clustering_core.analysis import Analysis
from clustering_core.problems import Problem
from clustering_core.reading import Source, parquet_table, read
from clustering_core.shaping import shape
from cutline import project
from cutline.dashboard import files, transfer
from cutline.links import rows
from cutline.project import Bundle
from cutline.server import tab
from cutline.server.workspace import Upload


def button(stem: str) -> None:
    if bundle := tab.workspace().bundle():
        name = stem + project.SUFFIX
        transfer.download_button("Download project", bundle.packed, name, key="download-project")


def open_file(saved: Source) -> None:
    reopen(saved)
    st.query_params.pop("sample", None)


def reopen(saved: Source) -> None:
    """As one undo step. If any of it can't be opened, the work stays as it was."""
    bundle = Bundle.unpacked(saved)
    document, sources = bundle.project.document, bundle.sources
    uploads = {key: Upload(sources[key]) for key in document.files}
    try:
        if document.file and document.analysis:
            opened = uploads[document.file] = _read(saved, bundle, document.analysis)
            document = document.changed(overrides=opened.reading)
        if document.template:
            exporting.check_template(sources[document.template])
    except Problem as problem:  # its remedies are for the project's analysis, not the open one
        raise problem.without_remedies() from None
    lookups = [sources[key] for key in bundle.project.lookups]
    files.open_document(document, list(uploads.values()), lookups)


def _read(saved: Source, bundle: Bundle, analysis: Analysis) -> Upload:
    document, linked = bundle.project.document, bundle.project.linked
    source, reading = bundle.sources[document.file or ""], document.overrides
    if isinstance(source, rows.Copy) and linked is not None:
        try:
            table = rows.table_of(source, parquet_table(source), analysis.reading, linked)
        except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError):
            raise project.damaged(saved) from None
    elif (table := read(source, reading)).reading != analysis.reading:
        reading = analysis.reading  # another release guessed otherwise
        table = read(source, reading)
    joined = [*(bundle.sources[key] for key in bundle.project.joined), source]
    table = shape(table, analysis.shaping, joined if analysis.shaping.joins else ())
    if analysis.preparation.by_name.keys() - table.kinds.keys():
        raise project.damaged(saved)
    return Upload(source, reading, table)
