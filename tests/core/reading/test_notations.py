"""Durations, and amounts marked CR or DR."""

import datetime

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import assigning
from clustering_core.reading import Reading, from_frame

NAN = float("nan")


def values(table):
    return table.frame.iloc[:, 1].tolist()


@pytest.mark.parametrize(
    ("name", "typed", "expected", "unit"),
    [
        ("value", ["1:23:45", "00:02:30", "59:30", "n/a", "0"], [83.75, 2.5, 59.5, NAN, 0], "min"),
        ("value", ["36:00:00", "12:00:00", "-9:30:00"], [2160, 720, -570], "min"),
        ("value", ["1:22.5", "1:07,5"], [1.375, 1.125], "min"),
        ("Hours worked", ["8:30", "7:45"], [8.5, 7.75], None),
        (
            "value",
            ["1h 30m", "45 min", "2 hours", "1m30s", "PT1H5M"],
            [90, 45, 120, 1.5, 65],
            "min",
        ),
        ("value", ["1 day, 2:00:00", "-1 days +23:00:00", "9:00:00"], [1560, -60, 540], "min"),
        ("value", ["1\u00a0h\u00a030\u00a0min", "45\u202fmin", "2 hours"], [90, 45, 120], "min"),
        ("value", ["37.50\u00a0DR", "12.00\u00a0CR"], [37.5, -12], None),
        ("value", ["2 h", "3 h"], [2, 3], "h"),
        ("value", ["1,200.50 CR", "30.00 DR", "5.00Dr"], [-1200.5, 30, 5], None),
        ("value", ["12.50", "$3.00 CR", "7"], [12.5, -3, 7], "$"),
        ("value", ["1.200,50", "30,00 DR", "7,00 dr"], [1200.5, -30, -7], None),
        ("value", ["-30.00 DR", "12.50 CR", "4.00 DR"], [-30, 12.5, -4], None),
    ],
)
def test_read_as_numbers_and_recorded(column_of, name, typed, expected, unit):
    table = column_of(*typed, name=name)
    np.testing.assert_array_equal(values(table), expected)
    assert table.units.get(name) == unit
    recorded = Reading.model_validate_json(table.reading.model_dump_json())
    again = column_of(*typed, name=name, **dict(recorded))
    assert (again.key, again.frame.equals(table.frame)) == (table.key, True)


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Time", ["09:15:00", "14:30:00"]),
        ("Wait start", ["01:15:00", "02:30:00"]),
        ("Score", ["21:15", "25:23"]),
        ("Seat", ["12D", "3H", "7D"]),
        ("Revenue", ["5.2 Cr", "12 Cr"]),
        ("Part", ["1234CR", "1235DR"]),
        ("Total score", ["97:28", "101:54"]),
        ("Split", ["80:20", "50:50"]),
        ("Hours worked", ["6:45", "7:30", "8h"]),
        ("Hours worked", ["6:45", "7:30:00"]),
        ("Term", ["3m", "7 days", "6m", "14 days"]),
        ("Household", ["2D1M", "1H2M"]),
        ("Wait", ["2,045 min", "16 hours", "1,300 min", "3 days"]),
        ("Street", ["12 Elm Dr", "7 Oak Dr"]),
    ],
)
def test_look_alikes_stay_text(column_of, name, typed):
    assert values(column_of(*typed, name=name)) == typed


@pytest.mark.parametrize(
    "typed", [["₹820.51 CR", "₹12.40 CR"], ["3 CR", "4 CR", "2"], ["4 dr", "3", "5", "3", "5", "3"]]
)
def test_crores_credits_and_doors_are_not_below_zero(column_of, typed):
    table = column_of(*typed)
    assert not table.reading.notations
    assert not any(str(value).startswith("-") for value in values(table))


@pytest.mark.parametrize("name", ["SalaryAtHireDate", "Sales to date", "Birthday spend"])
def test_an_amount_named_after_a_date_is_no_day_count(column_of, name):
    assert values(column_of("45000", "38000", name=name)) == [45000, 38000]
    assert [n.code for n in column_of("45000", "38000", name="HireDate").notices] == ["day_counts"]


def test_clock_times_become_minutes_when_asked(column_of):
    assert values(column_of("09:15:00", "14:30:00", types={"value": "number"})) == [555, 870]


def test_durations_of_a_frame_and_a_workbook(table_of, workbook):
    lengths = [datetime.timedelta(minutes=n) for n in (5, 90, 1440, 1800)]
    assert from_frame(pd.DataFrame({"a": lengths})).frame["a"].tolist() == [5, 90, 1440, 1800]

    def formatted(book, sheet):
        for column, digits in enumerate(("[h]:mm:ss", "h:mm")):
            sheet.write_column(1, column, lengths, book.add_format({"num_format": digits}))

    frame = table_of(workbook(formatted, Only=[["a", "b"]])).frame
    assert frame.to_dict("list") == {name: [5, 90, 1440, 1800] for name in "ab"}


def test_the_other_mark_can_be_the_negative_one(table_of):
    text = "who,a,b\nAnn,5.00 CR,6.00 DR\nBob,1.00,2.00\nCy,3.50,7.25\nDee,8.00,1.50\n"
    table = table_of(text)
    assert table.frame.iloc[0].tolist() == ["Ann", -5, -6]
    turned = table_of(text, **dict(table.notices[0].remedies[0].step))
    assert turned.frame.iloc[0].tolist() == ["Ann", 5, -6]
    assert turned.key != table.key


def test_a_reading_recorded_without_a_notation_applies_none(column_of):
    types = {"value": "number"}  # a link names only the columns that it holds
    table = column_of("1.50", "2.50", "3.50 CR", "4.50", "5.50", types=types)
    np.testing.assert_array_equal(values(table), [1.5, 2.5, NAN, 4.5, 5.5])


def test_a_column_left_out_of_the_types_is_named_nowhere(column_of):
    table = column_of("1:00:00", "2:00:00", name="secret")
    assert "secret" not in table.reading.changed(types={"other": "number"}).model_dump_json()
    assert "secret" not in table.in_effect.model_dump_json(exclude={"types"})


def test_new_rows_are_read_as_the_model_read_its_own(column_of, tmp_path):
    run = cc.cluster(column_of("1:00:00", "1:10:00", "12:00:00", "40:00:00"), ["value"], k=2)
    cc.export(run, tmp_path / "model.json")
    placed = cc.assign(tmp_path / "model.json", pd.DataFrame({"value": ["23:59:00", "09:00:00"]}))
    assert placed["cluster"].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("old", "new"), [("8:00:00", "8:00"), ("8:00", "8:00:00"), ("480", "8:00:00")]
)
def test_new_rows_written_another_way_are_refused(column_of, old, new):
    run = cc.cluster(column_of(old, old, "1" + old, "1" + old, name="Hours"), ["Hours"], k=2)
    with pytest.raises(cc.Problem, match=f"“Hours” holds cells such as “{new}”"):
        cc.assign(run, pd.DataFrame({"Hours": [new]}))


def test_a_model_without_a_notation_gets_none_from_its_new_rows(column_of, tmp_path):
    cells = ["1.50", "2.50", "300.50 DR", "4.50", "500.50", "600.50"]
    run = cc.cluster(column_of(*cells, types={"value": "number"}), ["value"], k=2)
    placed = assigning.assign(assigning.plain_model(run), column_of(*cells))
    assert placed.table.frame["value"].equals(run.table.frame["value"])
    (moved := tmp_path / "moved.csv").write_text("\n".join(["x,value", *(f"1,{c}" for c in cells)]))
    assert cc.repeat(run.analysis, moved).table.frame["value"].equals(run.table.frame["value"])
