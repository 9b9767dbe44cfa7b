"""The Excel workbook."""

import io

import xlsxwriter

from clustering_core.exporting.rows import labelled_rows
from clustering_core.exporting.sheets import add_table
from clustering_core.run import Run


def workbook_bytes(run: Run) -> bytes:
    stream = io.BytesIO()
    # Rows go out as they are written, so memory doesn't grow with the table.
    with xlsxwriter.Workbook(stream, {"constant_memory": True, "use_zip64": True}) as book:
        add_table(book, "Rows", labelled_rows(run))
    return stream.getvalue()
