"""Numbers, dates, codes, categories and missing values."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering_core.reading import unit_ratio
from clustering_core.reading.cells import Cells, Habits
from clustering_core.reading.numbers import as_numbers

NAN = float("nan")


def values(table):
    return table.frame.iloc[:, 1].tolist()


def cells(texts):
    return Cells.of(pa.array(texts, pa.string()))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["1,5", "2,25", "3"], [1.5, 2.25, 3]),
        (["1,234.5", "12,000", "7"], [1234.5, 12000, 7]),
        (["1.234,5", "12.000", "7"], [1234.5, 12000, 7]),
        (["1 234,5", "12\xa0000", "1\u202f000"], [1234.5, 12000, 1000]),
        (["1'234.50", "12’000", "7"], [1234.5, 12000, 7]),
        (["1,23,456", "12,00,000", "7"], [123456, 1200000, 7]),
        (["0,232", "1,234", "7"], [0.232, 1.234, 7]),
        (["$1,200.50", "-$3", "$-4", "($5.25)", "$ (6)"], [1200.5, -3, -4, -5.25, -6]),
        (["12,50 €", "EUR 3", "4"], [12.5, 3, 4]),
        (["7%", "45.5 %", "-3%", "(2%)"], [0.07, 0.455, -0.03, -0.02]),
        (["(12)", "13-", "−14", "+15"], [-12, -13, -14, 15]),
        (["125 b", "126 ep", "127*", "128¹", "129 [e]"], [125, 126, 127, 128, 129]),
        (["1e3", "2.5E-2", ".5", "5."], [1000, 0.025, 0.5, 5]),
        (["$1.2M", "$500K", "$3bn"], [1.2e6, 5e5, 3e9]),
        (["1.2M", "950", "15K", "2B"], [1.2e6, 950, 15e3, 2e9]),
        (["£2.6m", "£950k", "£1.2b", "£3 m", "-£4MM"], [2.6e6, 95e4, 1.2e9, 3e6, -4e6]),
        (["2,6 Mio. €", "1,2 Mrd. €", "950 Tsd. €", "3m €"], [2.6e6, 1.2e9, 95e4, 3e6]),
        (["$2.5 million", "$1 billion", "$2tn"], [2.5e6, 1e9, 2e12]),
        (["2.6m", "1.8 m", "3m"], [2.6, 1.8, 3]),
        (["12 euros", "1 Euro", "€3", "4 EUR"], [12, 1, 3, 4]),
        (["PHP 40", "PHP 1,250.50", "75 PHP"], [40, 1250.5, 75]),
        (["120 руб.", "1 500 руб", "7,5 руб."], [120, 1500, 7.5]),
        (["9/mo", "12 / month", "15 per month"], [9, 12, 15]),
        (["$9/mo", "$12/mo", "$9/mo", "$15/mo", "$99/yr"], [9, 12, 9, 15, NAN]),
        (["1E3", "1E4", "5E5"], [1e3, 1e4, 5e5]),
        (["2E+01", "3E+02", "7"], [20, 300, 7]),
        (["41000", "52000", "45O00", "38000", "61000"], [41000, 52000, NAN, 38000, 61000]),
        (["12.-", "15.50", "Fr. 120.–", "7.25-"], [12, 15.5, 120, -7.25]),
        (["1.200,-", "3,-- €", "4,5"], [1200, 3, 4.5]),
        (["inf", "3", "-inf", "6", "Infinity"], [NAN, 3, NAN, 6, NAN]),
        (["12 kg", "3.5kg", "4"], [12, 3.5, 4]),
        ([" $ 1,200.50 ", " $ -   ", "$3"], [1200.5, 0, 3]),
        (["Rs.5", "Rs. 1,200.50"], [5, 1200.5]),
        (["１２", "３.５", "4"], [12, 3.5, 4]),
        (["2.5", "3,5", "4.5"], [2.5, 3.5, 4.5]),
        (["1", "n/a", "-", ":", "..", "NA", "None", "#DIV/0!", ""], [1, *[NAN] * 8]),
        (
            ["1", "2", "3", "4", "inf", "5", "6", "7", "8", "1e999"],
            [1, 2, 3, 4, NAN, 5, 6, 7, 8, NAN],
        ),
        (["1 kg", "2 kg", "3 kg", "4 kg", "500 g"], [1, 2, 3, 4, NAN]),
        (["10%", "20%", "30%", "0.4", "50"], [0.1, 0.2, 0.3, 0.4, NAN]),
        (["5", "12", "130", "7", "9", "05"], [5, 12, 130, 7, 9, 5]),
    ],
)
def test_numbers_as_people_type_them(column_of, typed, expected):
    table = column_of(*typed)
    assert table.kinds["value"] == "number"
    np.testing.assert_array_equal(values(table), expected)
    assert not any(notice.code.startswith("ambiguous") for notice in table.notices)


@settings(max_examples=60)
@given(
    cents=st.lists(st.integers(-(10**13), 10**13), min_size=1, max_size=8),
    marks=st.sampled_from([".", ".,", ". ", ".'", ",", ",.", ", ", ",\xa0"]),
    negative=st.sampled_from(["-{}", "({})", "{}-", "−{}"]),
    unit=st.sampled_from(["{}", "${}", "{} €", "CHF {}", "{}%"]),
)
def test_any_style_gives_the_number_back(cents, marks, negative, unit):
    def spelled(amount):
        digits = f"{abs(amount):,.2f}".translate({ord("."): marks[0], ord(","): marks[1:]})
        return (negative if amount < 0 else "{}").format(unit.format(digits))

    amounts = [Decimal(cent) / 100 for cent in cents]
    column = as_numbers(cells([spelled(amount) for amount in amounts]), Habits())
    assert column.values.tolist() == [float(a / (100 if "%" in unit else 1)) for a in amounts]


@given(st.lists(st.text(max_size=12), min_size=1, max_size=5))
def test_no_cell_goes_missing_uncounted(texts):
    column = as_numbers(cells(texts), Habits())
    counted = len(column.marked) + len(column.unreadable)
    assert pd.notna(column.values).sum() + counted == cells(texts).filled.sum()


@pytest.mark.parametrize(
    "typed", [["'01067", "'80331", "'04109"], ["+16065079791", "+49 30 1234567", "+442079460000"]]
)
def test_guarded_codes_and_phone_numbers_keep_every_character(column_of, typed):
    table = column_of(*typed)
    assert (table.kinds["value"], values(table)) == ("code", typed)


def test_one_long_id_among_whole_numbers_is_given_back_as_typed(column_of):
    table = column_of(*range(1, 30), "1234567890123456789")
    assert table.written["value"].to_dict() == {29: "1234567890123456789"}


def test_the_rest_of_the_file_settles_a_column(table_of):
    assert values(table_of("a;b\n0,5;1,234\n2;5,678\n")) == [1.234, 5.678]
    assert values(table_of("a;b\n0.5;1,234\n2;5,678\n")) == [1234, 5678]
    assert values(table_of("a;b\n0,5;1.234\n2;5.678\n")) == [1234, 5678]
    plain = table_of("a,b\n1,1.234\n2,5.678\n")
    assert (values(plain), plain.notices) == ([1.234, 5.678], ())


@pytest.mark.parametrize(
    ("typed", "habit", "answers"),
    [
        (["1,234", "5,678"], "decimal", [1234, 1.234]),
        (["01/02/2024", "03/05/2024"], "date_order", pd.to_datetime(["2024-02-01", "2024-01-02"])),
    ],
)
def test_what_nothing_settles_is_asked(column_of, typed, habit, answers):
    table = column_of(*typed)
    (notice,) = table.notices
    assert (notice.code, notice.level) == (f"ambiguous_{habit}", "warning")
    assert f"“{typed[0]}” in “value”" in notice.message
    assert getattr(table.reading, habit) is None
    assert table.written["value"].tolist() == typed
    for remedy, answer in zip(notice.remedies, answers, strict=True):
        answered = column_of(*typed, **dict(remedy.step))
        assert (values(answered)[0], answered.notices) == (answer, ())


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *[
            (day, "2024-01-31")
            for day in [
                "2024-01-31",
                "2024/1/31",
                "31/01/2024",
                "1/31/24",
                "31.01.2024",
                "31.01.24",
                "31-Jan-24",
                "31JAN2024",
                "31 January 2024",
                "Jan 31, 2024",
                "Wednesday, January 31st, 2024",
                "31. Januar 2024",
                "31 janv. 2024",
                "31 de enero de 2024",
                "2024年1月31日",
            ]
        ],
        ("Mar 2024", "2024-03-01"),
        ("2024-03", "2024-03-01"),
        ("2024-01-31T13:05:09.5", "2024-01-31 13:05:09.5"),
        ("2024-01-31T13:05:00+02:00", "2024-01-31 13:05"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("2024/01/31 1:05:09 PM GMT+8", "2024-01-31 13:05:09"),
    ],
)
def test_dates(column_of, typed, expected):
    assert values(column_of(typed, typed, "n/a")) == [*[pd.Timestamp(expected)] * 2, pd.NaT]


def test_one_date_settles_the_order_and_an_impossible_one_is_counted(column_of):
    table = column_of("01/02/2024", "25/12/2024", "03/04/2024", "04/04/2024", "30/02/2024")
    assert values(table)[0] == pd.Timestamp("2024-02-01")
    assert [notice.code for notice in table.notices] == ["unreadable_cells"]


def test_dates_that_lost_their_format(column_of):
    days = [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]
    assert values(column_of("2024-01-31", "45323")) == days
    for name in ("Order date", "OrderDate", "joined", "Last order", "created_at", "Submitted"):
        assert values(column_of("45322", "45323", name=name)) == days
    for name in ("Sales to date", "SalesToDate"):
        assert values(column_of("45322", "45323", name=name)) == [45322, 45323]
    assert values(column_of("45322", "12000", name="Last order")) == [45322, 12000]
    assert values(column_of("20240131", "20240201", types={"value": "date"})) == days


@pytest.mark.parametrize(
    ("kind", "typed"),
    [
        ("code", ["007", "120", "450"]),
        ("code", ["01", "2A", "971", "02"]),
        ("code", ["12345678901234567890", "12345678901234567891"]),
        ("code", [*map(str, range(10_000, 10_300)), "02134"]),
        ("code", ["1E2", "2E1", "3E4", "4E7"]),
        ("code", ["1E2", "1E3", "1D4", "2E5", "2E6", "3E3"]),
        ("code", [*map(str, range(75_001, 75_020)), "EC2 5NT", "V3F 2K1"]),
        ("code", [*map(str, range(90_210, 90_230)), "90210-1234", "10001-0001"]),
        ("code", [*map(str, range(536_365, 536_390)), "C536379", "C536383"]),
        ("text", ["TOP 10", "TOP 20", "TOP 50"]),
        ("text", ["PEN1", "PEN2", "PEN3"]),
        ("text", ["9/A", "12/B", "3/C"]),
        ("text", ["Never", *"234234234234", "Always"]),
        ("text", [*"123456123456", "Very much", "Very much"]),
        ("text", ["1 - Not at all", *"234234234234", "5 - Very"]),
        ("text", ["Europe", "NA", "Asia"]),
        ("text", ['"', "cm", "mm"]),
        ("text", ["1.2.10", "1.3.11", "2.0.1"]),
        ("text", ["10.0.0.1", "10.0.0.2"]),
        ("text", ["18-24", "25-34", "35-44"]),
        ("text", ["1st", "2nd", "3rd"]),
        ("text", ["12A", "2B", "7C"]),
        ("text", ["0", "1", "2", "1", "0", "2", "1", "0", "3+", "3+"]),
        ("text", ["$5", "€6", "£7"]),
        ("text", ["EU", "NA", "APAC"]),
        ("text", ["None", "Low", "High"]),
        ("text", ["+", "-", "+"]),
        ("text", ["F", "F", "F"]),
        ("text", ["yes", "no", "maybe"]),
        ("text", ["a0B1", "a0b1", "c7D2"]),
    ],
)
def test_what_must_stay_as_typed(column_of, kind, typed):
    table = column_of(*typed)
    assert (table.kinds["value"], values(table)) == (kind, typed)


@pytest.mark.parametrize(
    "typed", [["Yes", "NO", "n/a"], ["y", "N", ""], ["TRUE", "false", "NA"], ["ja", "Nein", "-"]]
)
def test_yes_and_no(column_of, typed):
    assert column_of(*typed).frame["value"].equals(pd.Series([True, False, None], dtype="boolean"))


def test_na_is_missing_among_categories_only_where_it_cannot_be_one(table_of):
    frame = table_of("mass,sex,region\n1,male,Asia\nNA,NA,NA\n3,female,Europe\n").frame
    assert frame.iloc[1].isna().tolist() == [True, True, False]


def test_spellings_of_a_category_are_one(column_of):
    table = column_of("Café", " CAFÉ ", "Cafe\u0301", "café.", "Café", "Bar")
    assert values(table) == [*["Café"] * 5, "Bar"]
    assert "3 cells" in table.notices[0].message


def test_cells_that_became_missing_are_counted_with_examples(column_of):
    table = column_of(*"12345678", "ask Bob", "n/a")
    messages = {notice.code: notice.message for notice in table.notices}
    assert messages["unreadable_cells"].startswith("1 cell didn't fit")
    assert "“ask Bob” in “value”" in messages["unreadable_cells"]
    assert messages["missing_marks"] == "Read 1 cell as missing: “n/a” in “value”."


def test_types_can_be_chosen(column_of):
    assert values(column_of("007", "010", types={"value": "number"})) == [7, 10]
    assert values(column_of("1.50", "2", types={"value": "text"})) == ["1.50", "2"]
    assert values(column_of("1", "0", types={"VALUE": "yes_no"})) == [True, False]


@pytest.mark.parametrize("kind", ["number", "text", "code", "date", "yes_no"])
@pytest.mark.parametrize("typed", [["a", "b"], ["", ""], ["1e300", "-5"], ["2024-01-31", "n/a"]])
def test_any_column_can_be_read_as_any_type(column_of, kind, typed):
    table = column_of(*typed, types={"value": kind})
    assert (table.kinds["value"], len(table.frame)) == (kind, 2)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("POSTALCODE", "code"), ("PLZ", "code"), ("Código postal", "code"), ("Room rate", "number")],
)
def test_one_lettered_cell_makes_codes_under_a_name_that_says_so(column_of, name, kind):
    assert column_of(*range(4100, 4120), "1010 AB", name=name).kinds[name] == kind


@pytest.mark.parametrize(
    ("cell", "unit"),
    [
        ("£2.6m", "£"),
        ("2.6m", "m"),
        ("12 euros", "€"),
        ("PHP 40", "PHP"),
        ("$9 a month", "$/month"),
    ],
)
def test_units(column_of, cell, unit):
    assert column_of(cell, cell).units == {"value": unit}


@pytest.mark.parametrize(
    ("recorded", "unit", "ratio"),
    [("£m", "£", 1e6), ("USDm", "$", 1e6), ("kg", "KG", 1), ("£m", "€", None), ("mm", "m", None)],
)
def test_a_recorded_unit_against_a_columns(recorded, unit, ratio):
    assert unit_ratio(recorded, unit) == ratio


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["1,234", "2,345", "12.5"], [1.234, 2.345, 12.5]),
        (["1.234", "2.345", "12.5"], [1234, 2345, 12.5]),
        (["1,234", "2,345", "1,200.5"], [1234, 2345, 1200.5]),
        (["1.234", "2.5", "12.5", "3.25"], [1.234, 2.5, 12.5, 3.25]),
    ],
)
def test_a_chosen_decimal_comma_outweighs_a_stray_cell_but_no_proof(column_of, typed, expected):
    table = column_of(*typed, decimal=",")
    assert (values(table), table.notices) == (expected, ())


def test_a_stray_cell_settles_a_column_unless_another_column_does(table_of):
    assert values(table_of("a;b\n1;1,234\n2;5,678\n7;12.5\n")) == [1234, 5678, 12.5]
    table = table_of("a;b\n0,5;1,234\n2;5,678\n7;12.5\n")
    assert (values(table), table.reading.decimal) == ([1.234, 5.678, 12.5], ",")


def test_na_among_categories_is_missing_with_a_word_and_can_be_kept(column_of):
    typed = ["male", "NA", "female", "male"]
    table = column_of(*typed)
    (notice,) = table.notices
    assert table.frame["value"].isna().tolist() == [False, True, False, False]
    assert notice.message == "Read 1 cell as missing: “NA” in “value”."
    assert values(column_of(*typed, **dict(notice.remedies[0].step))) == typed


def test_no_notice_gives_a_cell_away_once_asked_not_to(table_of):
    rows = "".join(f"n{n};{n + 20};1,23{n};North;1h 7{n}m\n" for n in range(9))
    odd = "x;secret;1,999;NORTH;n/a\ny;77 b;2,000;North;2h 5m\nz;1;2;3;4;secret\n"
    notices = table_of(f"secret\nk;a;b;c;d\n{rows}{odd}Source: secret\n").notices
    assert len(notices) > 8
    for notice in notices:
        quoted = set(re.findall("“(.*?)”", notice.without_cells().message))
        assert quoted <= {*"kabcd", "Column F"}
        assert "“" not in notice.template


@pytest.mark.parametrize(
    ("cell", "value"), [("260万円", 2.6e6), ("£950 pcm", 950), ("Ksh 40", 40), ("4 stars", 4)]
)
def test_local_amounts(column_of, cell, value):
    assert values(column_of(cell, cell, cell)) == [value] * 3


@pytest.mark.parametrize(("name", "odd"), [("Postnr", "114 55"), ("郵便番号", "100-0001")])
def test_a_postcode_with_a_gap_is_kept(column_of, name, odd):
    cells = ["41296", odd, "21120", "75310", "90325", "58183"]
    assert column_of(*cells, name=name).frame[name].tolist() == cells


def test_an_end_chosen_once_is_kept_if_it_gives_its_number(column_of):
    assert values(column_of(*"12341234", "5 - Superb"))[-1] == "5 - Superb"
    assert column_of(*"12341234", "pending").kinds["value"] == "number"
    assert column_of(*"34692", "ask Bob").kinds["value"] == "number"


def test_an_end_chosen_once_is_kept_if_another_question_has_it(table_of):
    rows = "1,1\n2,2\n3,3\n4,4\n" * 3
    table = table_of(f"taste,speed\n{rows}Superb,Superb\n4,Superb\n")
    assert table.frame["taste"].tolist()[-2:] == ["Superb", "4"]


def test_teur_counts_in_thousands(column_of):
    table = column_of("12,5 TEUR", "TEUR 7", "-3 TEUR", "500 EUR")
    assert table.frame["value"].tolist() == [12_500, 7_000, -3_000, 500]
    assert table.units["value"] == "€"
