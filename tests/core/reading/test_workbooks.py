"""Number formats, the 1904 calendar and formulas, in every kind of workbook."""

import io
import struct
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import clustering_core as cc

HERE = Path(__file__).parent


@pytest.fixture
def formatted(table_of, workbook):
    """Reads numbers as the column "value", shown in the formats given in turn."""

    def formatted(numbers, *codes, **overrides):
        def finish(book, sheet):
            for row, number in enumerate(numbers):
                style = book.add_format({"num_format": codes[row % len(codes)]})
                sheet.write(row + 1, 1, number, style)

        rows = [["name", "value"], *([f"r{row}"] for row in range(len(numbers)))]
        return table_of(workbook(finish, Only=rows), **overrides)

    return formatted


@pytest.mark.parametrize(
    ("code", "unit"),
    [
        ("0%", "%"),
        ("0.0%;[Red]-0.0%", "%"),
        ('0.0"%"', None),
        ("[$€-407] #,##0.00", "€"),
        ("#,##0.00\\ [$EUR]", "€"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$"),
        ('_-* #,##0\\ "zł"_-;\\-* #,##0\\ "zł"_-', "zł"),
        ('£0.0,,"m"', "£"),
        ('0.0 "kg"', "kg"),
        ("[$-409]#,##0", None),
        ("0.00E+00", None),
        ("# ?/?", None),
        ("00.0", None),
        ("General", None),
    ],
)
def test_a_format_gives_the_unit_and_leaves_the_number(formatted, code, unit):
    table = formatted([0.45, 1.5, 12], code)
    assert (table.frame["value"].tolist(), table.units.get("value")) == ([0.45, 1.5, 12], unit)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("00000", ["00501", "90210", "1234567"]),
        ("000\\-0000", ["000-0501", "009-0210", "123-4567"]),
        ('"C"000000', ["C000501", "C090210", "C1234567"]),
    ],
)
def test_a_padded_number_is_the_code_shown(formatted, code, shown):
    table = formatted([501, 90210, 1234567], code)
    assert (table.kinds["value"], table.frame["value"].tolist()) == ("code", shown)


def test_a_padded_column_recorded_as_numbers_stays_numbers(formatted):
    table = formatted([501, 90210, 7], "00000", types={"value": "number"})
    assert table.frame["value"].tolist() == [501, 90210, 7]


def test_formats_that_say_nothing_of_the_column(formatted):
    assert formatted([12, 45, 31], "00").kinds["value"] == "number"
    assert formatted([12, 45, 31], "0", "0", "00000").kinds["value"] == "number"
    assert not formatted([12, 45, 31], "0", "0", "0%").units
    mixed = formatted([12, 45, 31], "$0", "£0")
    assert (mixed.units, [notice.code for notice in mixed.notices]) == ({}, ["mixed_units"])


def test_a_typed_percentage_among_formatted_ones(formatted):
    table = formatted([1.5, 2.25, 0.4, "45%"], "0%")
    assert (table.frame["value"].tolist(), table.units) == ([1.5, 2.25, 0.4, 0.45], {"value": "%"})


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_formats_and_the_1904_calendar_as_libreoffice_saves_them(suffix):
    table = cc.read_table(HERE / f"formats.{suffix}", sheet="Shops")
    assert table.frame.iloc[0].tolist() == ["00501", 0.45, 12.5, 3, pd.Timestamp("2024-01-31")]
    assert table.frame["Zip"].tolist() == ["00501", "90210", "10001"]
    assert table.units == {"Share": "%", "Price": "€"}


def test_formats_of_a_binary_workbook(table_of):
    def record(kind, body=b""):
        head = [kind] if kind < 128 else [kind % 128 + 128, kind // 128]
        return bytes([*head, len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    book = record(153, bytes(12)) + record(156, bytes(8) + wide("rId1") + wide("S"))
    styles = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + wide("00000"))
    styles += record(617, struct.pack("<I", 3))
    styles += b"".join(record(47, struct.pack("<HH12x", 0, code)) for code in (0, 9, 164))
    sheet = record(129) + record(148, struct.pack("<4I", 0, 2, 0, 1)) + record(145)
    sheet += record(0, bytes(17))
    sheet += record(6, bytes(8) + wide("a")) + record(6, struct.pack("<II", 1, 0) + wide("b"))
    for row, (share, code) in enumerate([(0.45, 501), (0.5, 77)], 1):
        sheet += record(0, struct.pack("<I13x", row)) + record(5, struct.pack("<IId", 0, 1, share))
        sheet += record(5, struct.pack("<IId", 1, 2, code))
    link = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(
            "_rels/.rels", link.format("r", f"{kind}officeDocument", "xl/workbook.bin")
        )
        archive.writestr(
            "xl/workbook.bin", book + record(144) + record(157, bytes(26)) + record(132)
        )
        archive.writestr("xl/styles.bin", styles + record(618))
        archive.writestr("xl/worksheets/s.bin", sheet + record(146) + record(130))
        target = link.format("rId1", f"{kind}worksheet", "worksheets/s.bin")
        archive.writestr("xl/_rels/workbook.bin.rels", target)
    table = table_of(stream.getvalue())
    assert table.frame.to_dict("list") == {"a": [0.45, 0.5], "b": ["00501", "00077"]}
    assert table.units == {"a": "%"}


def saved(rows, epoch=None):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.epoch = epoch or book.epoch
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def test_day_counts_follow_the_workbooks_calendar(table_of):
    rows = [["Order date", "n"], [43860, 1], [43861, 5]]
    mac = table_of(saved(rows, openpyxl.utils.datetime.CALENDAR_MAC_1904))
    assert mac.frame["Order date"][0] == pd.Timestamp("2024-01-31")
    assert table_of(saved(rows)).frame["Order date"][0] == pd.Timestamp("2020-01-30")


def test_formulas_with_no_saved_value_are_named(table_of, workbook):
    rows = [["a", "b", "twice"], *([n, n * n % 7, f"=A{n}*2"] for n in range(2, 9))]
    for data in (saved(rows), workbook(Only=rows)):  # with no value, and with 0 in its place
        (warning,) = (notice for notice in table_of(data).notices if notice.level == "warning")
        assert "Formulas in “twice” were saved without their results" in warning.message
    for only_formulas in ([["a", "b"], ["=1+1", "=2+2"]], [["=1+1"]]):
        with pytest.raises(cc.Problem, match="saved without their results"):
            table_of(saved(only_formulas))


def test_formulas_with_their_results_pass_without_a_word(table_of, workbook):
    def finish(_, sheet):
        for row in range(1, 4):
            sheet.write_formula(row, 1, f"=A{row + 1}-1", value=row - 1)

    table = table_of(workbook(finish, Only=[["a", "b"], [1], [2], [3]]))
    assert (table.frame["b"].tolist(), table.notices) == ([0, 1, 2], ())


def test_an_exported_workbook_whose_cells_name_no_place_keeps_its_units(table_of, tmp_path):
    rows = "".join(f"{'' if n == 2 else n * n % 11},{n * 7}%,€{n + 3}\n" for n in range(12))
    cc.export(cc.cluster(table_of(f"n,share,price\n{rows}"), k=2), tmp_path / "out.xlsx")
    assert cc.read_table(tmp_path / "out.xlsx").units == {"share": "%", "price": "€"}
