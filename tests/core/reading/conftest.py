import io

import pytest
import xlsxwriter

from clustering_core.reading import Reading, Source, read


@pytest.fixture
def table_of():
    """Reads text or bytes as a file."""

    def table_of(content, **overrides):
        data = content.encode() if isinstance(content, str) else content
        return read(Source("file", data), Reading.of(**overrides))

    return table_of


@pytest.fixture
def column_of(table_of):
    """Reads cells as the column "value" of a tab-separated file."""

    def column_of(*cells, name="value", **overrides):
        lines = (f"r{row}\t{cell}\t{row * 7 % 5}\n" for row, cell in enumerate(cells))
        return table_of(f"name\t{name}\tother\n{''.join(lines)}", **overrides)

    return column_of


@pytest.fixture
def workbook():
    """The bytes of a workbook. `finish` gets the workbook and its last sheet."""

    def workbook(finish=None, **sheets):
        stream = io.BytesIO()
        with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            if finish:
                finish(book, sheet)
        return stream.getvalue()

    return workbook
