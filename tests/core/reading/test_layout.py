"""Finding the table among titles, notes, totals and extra header rows."""

import numpy as np
import pandas as pd
import pytest

from clustering_core.problems import Problem

BODY = "Ann,31,52.5\nBob,45,48.25\nCy,27,61.5\nDee,52,39.75\nEve,38,44.5\n"
TABLE = f"name,age,pay\n{BODY}"
NAMES = ["name", "age", "pay"]


def codes(table):
    return {notice.code for notice in table.notices}


@pytest.mark.parametrize(
    "above",
    [
        "Staff list\n",
        "Staff list,,\n,,\n",
        "Staff list, 2024, draft\n",
        "Staff list\n2024\n\n",
        "Exported by,Jane\nRows,5\n\n",
        "Exported on,2024-05-01\nRows,5\n",
        "# made by a script\n# version 2, final\n",
        "```csv\n",
        "sep=,\n",
        "\n\n\n",
        ",Personal,Money\n",
        "Team,Heads,Budget\nAll,5,246.5\n\n",
        "A note\n" * 30,
    ],
)
def test_rows_above_the_header(table_of, above):
    assert table_of(above + TABLE).frame.equals(table_of(TABLE).frame)


@pytest.mark.parametrize(
    "below",
    [
        "Source: payroll\n",
        "Source: payroll, 2024, table 3\n",
        "\nFigures are provisional\n",
        "(5 rows affected)\n",
        "```\n",
        ",,\n,,\n",
        "\nRows,5\n",
        "* before tax,,\n",
        "1) estimate\n",
        "Total,193,246.5\n",
        "Total,,246.5\n",
        "TOTAL,38.6,246.5\n",
        ",193,246.5\n",
        "Everyone,193,246.5\n",
        "\nGesamt,193,246.5\nSource: payroll\n",
        "Total,193,246.5\nAverage,38.6,49.3\n",
        "\nOffices\ncity,desks,rent\nOslo,4,10.5\nRome,9,12.5\n",
        "\x1a",
    ],
)
def test_rows_below_the_data(table_of, below):
    assert table_of(TABLE + below).frame.equals(table_of(TABLE).frame)


@pytest.mark.parametrize(
    "row",
    [
        "Total,61,70.5",
        "Zed,,",
        "Zed,n/a,n/a",
        "Zed,refused,refused",
        "Zed,ask Bob,12.5",
        "Zed,40",
        ",40,12.5",
        "Page,40,",
        "Zed,2019,2020",
    ],
)
@pytest.mark.parametrize("where", ["first", "inside", "last"])
def test_odd_rows_of_data_are_kept(table_of, row, where):
    lines = BODY.splitlines()
    lines.insert({"first": 0, "inside": 2, "last": 5}[where], row)
    table = table_of("\n".join(["name,age,pay", *lines]))
    assert (list(table.frame), len(table.frame)) == (NAMES, 6)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("name,age,pay\n,years,EUR\n", ["name", "age years", "pay EUR"]),
        ("name,age,pay\n,,(k$)\n", ["name", "age", "pay (k$)"]),
        ("name,age,pay\n-,-,-\n", NAMES),
        ("name,age,pay\n----,---,----\n", NAMES),
        ("name,age,pay\n\n", NAMES),
        ("name,age,pay\n1,2,3\n", NAMES),
        ("name,age,pay\n(1),(2),(3)\n", NAMES),
        ("name,Figures,\n,age,pay\n", ["name", "Figures age", "Figures pay"]),
        (",Before,After\nname,score,score\n", ["name", "Before score", "After score"]),
        ("name,pay,pay\n", ["name", "pay", "pay (2)"]),
        ("name,,pay\n", ["name", "Column B", "pay"]),
        (",age,pay\n", ["Column A", "age", "pay"]),
        ("Staff list\n,age,pay\n", ["Column A", "age", "pay"]),
        ("Exported by,Jane\n,age,pay\n", ["Column A", "age", "pay"]),
        ("age,pay\n", ["Column A", "age", "pay"]),
        ("name,2023,2024\n", ["name", "2023", "2024"]),
        ("Pay by year\nname,2023,2024\n", ["name", "2023", "2024"]),
        ("name,age,2024\n", ["name", "age", "2024"]),
        ("name,2024-01-31,2024-02-29\n", ["name", "2024-01-31", "2024-02-29"]),
        ('name," age \n (years) ",pay\n', ["name", "age (years)", "pay"]),
        ("name,x,y\n", ["name", "x", "y"]),
        ("name,Na,K\n", ["name", "Na", "K"]),
        ("", ["Column A", "Column B", "Column C"]),
        ("Staff list\n", ["Column A", "Column B", "Column C"]),
        ("V1,Q1,Q2\nName,How old are you now?,What are you paid a year?\n", ["V1", "Q1", "Q2"]),
        (
            'Who,Q1,Q2\nName,Age,Pay\n"{""ImportId"":""a""}","{""ImportId"":""b""}",x\n',
            ["Who", "Q1", "Q2"],
        ),
        ("Who,Age?,Pay?\n,Response,Open-Ended Response\n", ["Who", "Age?", "Pay?"]),
    ],
)
def test_headers(table_of, header, names):
    frame = table_of(header + BODY).frame
    assert list(frame) == names
    assert frame.iloc[:, 1].tolist() == [31, 45, 27, 52, 38]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("x\n1\n2\n4\n", ["x"], 3),
        ("1.5\n2.5\n4.5\n", ["Column A"], 3),
        ("x\n1,5\n2,25\n4,5\n", ["x"], 3),
        ("shop,1,2,3\na,7,4,9\nb,2,8,5\n", ["shop", "1", "2", "3"], 2),
        (",0,1\n0,0.5,7\n1,0.25,3\n", ["Column A", "0", "1"], 2),
        ("a,b\nbad,bad\n1,2\n5,3\n7,1\n", ["a", "b"], 4),
        ("In,In,Out,Out\na,b,c,d\n1,5,2,2\n7,1,3,9\n", ["In a", "In b", "Out c", "Out d"], 2),
        ("k,a,b,c,d\nu,1,5,2,2\nv,7,1,3,9\n\nw,4,,,\n", ["k", *"abcd"], 3),
        (
            "page,views,rate\n/a,1200,30%\n/b,850,40%\n/c,90,35%\n,2140,35%\n",
            ["page", "views", "rate"],
            3,
        ),
        ("Dear Ann\nIt has, you see, commas.\nAnd more\nYours, Bob\n", ["Dear Ann"], 3),
        ("x,y\n1,2\n", ["x", "y"], 1),
        ("a,b,c\n1,2,3\n4,9,6\n", ["a", "b", "c"], 2),
        ("1,2,3\n4,5,6\n7,8,9\n", ["Column A", "Column B", "Column C"], 3),
        ("0,1,2\n5.1,3.5,1.4\n4.9,3.0,1.4\n", ["0", "1", "2"], 2),
        ("0,1\n5.1,3.5\n4.9,3.2\n", ["0", "1"], 2),
        ("site,10,20,50\na,5.5,3.1,4.2\nb,2.1,2.2,1.3\n", ["site", "10", "20", "50"], 2),
        (",a,b\n,sum,sum\nshop,,\nu,1,5\nv,7,9\n", ["shop", "a sum", "b sum"], 2),
        ("x,y\n1,\n2,\n4,\n", ["x"], 3),
        ("full name\nAnn Lee\nBob Ray\nCy Day\n", ["full name"], 3),
        ("Survey\nsex,likes\nf,tea\nm,tea\nf,milk\n", ["sex", "likes"], 3),
        ("f,tea\nm,tea\nf,milk\n", ["Column A", "Column B"], 3),
        ("city,land\nOslo,Norway\nRome,Italy\n", ["city", "land"], 2),
        ("a,b,c\nx,u,\ny,v,\nz,w,\nx,w,7\n", ["a", "b", "c"], 4),
        ("id,a,b,c,d\n1,5,,,\n2,,,3,\n3,1,2,3,4\n4,,,,\n5,,2,,\n", ["id", *"abcd"], 5),
        ("  x     y\n  1   2.5\n 10  12.5\n", ["x", "y"], 2),
        ("| x | y |\n|---|---|\n| 1 | 2 |\n| 5 | 3 |\n", ["x", "y"], 2),
        ("x,y\n1,2,\n5,3,\n", ["x", "y"], 2),
        ("x,tags\n1,a;b\n2,c;d\n5,a;d\n", ["x", "tags"], 3),
        ("who;x\nLee, Ann;1,5\nRay, Bob;2,5\n", ["who", "x"], 2),
        ('who, x\n"Lee, Ann", 1\n"Ray, Bob", 2\n', ["who", "x"], 2),
        ('x, who\n1, "Lee, Ann"\n2, "Ray, Bob"\n', ["x", "who"], 2),
        ('x,size\n1,5" disk\n2,3" disk\n', ["x", "size"], 2),
        ('x,y,address\n1,2,"1 High St,\nLeeds, LS1, UK"\n2,5,none\n', ["x", "y", "address"], 2),
    ],
)
def test_small_and_odd_tables(table_of, text, names, rows):
    frame = table_of(text).frame
    assert (list(frame), len(frame)) == (names, rows)


def test_subtotals_and_a_total_on_top(table_of):
    groups = "a,10,1.5\nb,25,2.5\nEast total,35,4\nc,7,3.5\nd,9,1\nWest total,16,4.5\n"
    assert table_of(f"k,n,v\n{groups}Total,51,8.5\n").frame["k"].tolist() == [*"abcd"]
    assert table_of(f"name,age,pay\nAll,193,246.5\n{BODY}").frame.equals(table_of(TABLE).frame)


def test_a_category_named_average_loses_no_row_that_lies_near_the_mean(table_of):
    prices = np.random.default_rng(0).normal(100, 5, 300).round(2)
    lines = (f"{('Good', 'Average', 'Poor')[at % 3]},{price}" for at, price in enumerate(prices))
    table = table_of("\n".join(["quality,price", *lines, f"Total,{prices.sum():.2f}"]))
    assert table.frame["price"].tolist() == prices.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "a;A;n\n;1;2\n;3;5\n;4;1\n",
        "id;n\n1;10\n2;25\nTotal;35\n",
        "Sum\n10;date;TRUE;1\n10;007;NA;45000\nA;x;5%;10\n10;Sum;;NA",
    ],
)
def test_the_recorded_reading_gives_the_same_table(table_of, text):
    table = table_of(text)
    assert table_of(text, **dict(table.reading)).frame.equals(table.frame)


def test_a_total_row_is_named_and_can_be_kept(table_of):
    text = "id,n\n1,10\n2,20\n3,45\nTotal,75\n"
    table = table_of(text)
    (notice,) = table.notices
    assert table.kinds["id"] == "number"
    assert "1 total row" in notice.message
    assert "row 5 “Total · 75”" in notice.message
    assert len(table_of(text, **dict(notice.remedies[0].step)).frame) == 4


@pytest.mark.parametrize("highest", [1, 5, 100])
def test_random_small_tables_lose_no_row(table_of, highest):
    random = np.random.default_rng(highest)
    for _ in range(40):
        cells = random.integers(0, highest + 1, (random.integers(3, 8), random.integers(1, 5)))
        lines = [",".join("abcd"[: cells.shape[1]]), *(",".join(map(str, row)) for row in cells)]
        assert table_of("\n".join(lines)).frame.to_numpy().tolist() == cells.tolist()


def test_repeated_headers_and_empty_rows_are_counted(table_of):
    table = table_of(f"{TABLE}\n{TABLE}")
    assert len(table.frame) == 10
    assert table.row_numbers.tolist() == [2, 3, 4, 5, 6, 9, 10, 11, 12, 13]
    assert codes(table) == {"repeated_header", "empty_rows"}


def test_a_row_pushed_out_of_its_columns_gives_no_wrong_value(table_of):
    table = table_of(TABLE.replace("Bob,45,48.25", "Bob,45,1,048.25"))
    assert list(table.frame) == NAMES
    assert table.frame.iloc[1].isna().all()
    assert [cells[1] for cells in table.written.values()] == ["Bob", "45", "1", "048.25"]
    assert "row 3" in next(n.message for n in table.notices if n.level == "warning")


def test_a_quote_that_never_closes_is_named(table_of):
    with pytest.raises(Problem, match=r"row 3 .* quotation mark"):
        table_of('x,y,who\n1,2,Ann\n2,5,"Bob\n3,1,Cy\n4,4,Dee\n')


def test_bad_cells_above_the_first_row_are_no_header(table_of):
    rows = (f"p{n},{'ask' if n in (20, 21) else n * 3 % 7}" for n in range(50))
    assert list(table_of("\n".join(["k,a", *rows]), first_row=30).frame) == ["k", "a"]


def test_rows_can_be_chosen(table_of):
    text = f"Title\n{TABLE}"
    assert table_of(text, first_row=4, last_row=6).frame["name"].tolist() == ["Bob", "Cy", "Dee"]
    assert list(table_of(text, header_row=3).frame) == ["Ann", "31", "52.5"]
    assert list(table_of(text, header_rows="2-3").frame) == ["name Ann", "age 31", "pay 52.5"]
    assert len(table_of(TABLE, header_rows="none").frame) == 6


@pytest.mark.parametrize("skipped", [0, 9, 10, 40, 400])
@pytest.mark.parametrize(
    ("above", "row"),
    [
        ("name,age,pay\n", "p{0},{0},{0}.5"),
        ("Staff list\n\nname,age,pay\nZed,refused,refused\n", "p{0},{0},{0}.5"),
        ("name,age,pay\n", "p{0}x,a{0}x,b{0}x"),
        ("city,desks,rent\n" + "Oslo,4,10.5\n" * 30 + "\nname,age,pay\n", "p{0},{0},{0}.5"),
    ],
    ids=["plain", "title", "words", "second table"],
)
def test_a_first_row_anywhere_keeps_its_tables_header(table_of, above, row, skipped):
    text = above + "\n".join(map(row.format, range(skipped + 5)))
    frame = table_of(text, first_row=above.count("\n") + 1 + skipped).frame
    assert (list(frame), len(frame)) == (NAMES, 5)


@pytest.mark.parametrize("above", ["A note\n" * 250, "city,desks,rent\n" + "Oslo,4,10.5\n" * 300])
def test_a_first_row_finds_a_header_that_guessing_cannot(table_of, above):
    frame = table_of(above + TABLE, first_row=above.count("\n") + 3).frame
    assert (list(frame), len(frame)) == (NAMES, 4)


@pytest.mark.parametrize(
    "overrides",
    [
        {"header_row": 99},
        {"header_row": 6},
        {"first_row": 99},
        {"last_row": 1},
        {"first_row": 4, "last_row": 3},
        {"header_row": 3, "first_row": 2},
        {"header_rows": "top"},
        {"separator": "ab"},
        {"encoding": "base64"},
        {"encoding": "utf-32"},
        {"types": {"nobody": "text"}},
        {"colour": "red"},
    ],
)
def test_overrides_that_cannot_work(table_of, overrides):
    with pytest.raises(Problem):
        table_of(TABLE, **overrides)


SITES = np.random.default_rng(1).gamma(4, [15, 200, 3], (40, 3)).round(1)


def sites(*extra, at=40):
    lines = [f"Site {n},{a},{b},{c}" for n, (a, b, c) in enumerate(SITES)]
    lines[at:at] = [",".join([label, *map(str, np.round(row, 1))]) for label, row in extra]
    return "\n".join(["site,a,b,c", *lines])


@pytest.mark.parametrize("at", [0, 40])
@pytest.mark.parametrize(
    "extra",
    [
        [("Grand Total", SITES[:-3].sum(0))],
        [("Insgesamt", SITES.sum(0) * 1.2)],
        [("Итого", [*SITES[:-2].sum(0)[:2], SITES[:, 2].mean()])],
        [("National average", np.average(SITES, 0, SITES[:, 0]))],
        [("Media nacional", np.average(SITES, 0, SITES[:, 1]))],
        [("Media", SITES.mean(0))],
        [("All", np.average(SITES, 0, SITES[:, 1]))],
        [("全国平均", np.average(SITES, 0, SITES[:, 1]))],
        [("Median", np.median(SITES, 0)), ("Min", SITES.min(0)), ("Max", SITES.max(0))],
        [("Mínimo", SITES.min(0)), ("Máximo", SITES.max(0)), ("Total", SITES.sum(0))],
        [("Mean", SITES.mean(0)), ("Std. dev.", SITES.std(0, ddof=1)), ("N", [40] * 3)],
    ],
    ids=lambda extra: extra[0][0],
)
def test_rows_that_roughly_are_what_their_label_says_are_set_aside(table_of, extra, at):
    table = table_of(sites(*extra, at=at))
    np.testing.assert_array_equal(table.frame[[*"abc"]], SITES)
    (notice,) = table.notices
    assert len(table_of(sites(*extra, at=at), **dict(notice.remedies[0].step)).frame) > 40


def test_an_average_ranked_among_the_rows_and_a_stale_subtotal_are_set_aside(table_of):
    for row in ("OECD average", np.average(SITES, 0, SITES[:, 0])), ("Subtotal", SITES[:19].sum(0)):
        assert len(table_of(sites(row, at=20)).frame) == 40


@pytest.mark.parametrize(
    ("label", "row", "at"),
    [
        ("Max", SITES[3], 40),
        ("Min", SITES.mean(0), 40),
        ("Total", SITES.max(0) * 1.5, 40),
        ("Total Wine", SITES.mean(0) * 1.1, 40),
        ("Average", SITES.max(0), 40),
        ("Average Joe's", SITES.mean(0) * 1.05, 20),
        ("Average Joe's", SITES.mean(0) * 1.05, 40),
        ("National Grid", SITES.mean(0) * 1.05, 0),
        ("All Saints", SITES.mean(0) * 1.05, 0),
        ("Media", SITES.mean(0) * 1.05, 40),
        ("Maxwell", SITES.max(0), 40),
    ],
)
def test_rows_that_only_sound_like_statistics_stay(table_of, label, row, at):
    assert len(table_of(sites((label, row), at=at)).frame) == 41


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("mark", ['"', ' " ', '""""', "〃", "''"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_ditto_marks_repeat_the_cell_above(table_of, separator, mark, end):
    rows = "land,city,n,kind|NO,Oslo,1,a|~,~,2,~|~,Bodø,~,b|SE,Lund,4,~|~,Umeå,9,c|"
    table = table_of(rows.replace(",", separator).replace("|", end).replace("~", mark))
    assert table.frame.to_numpy().tolist() == [
        ["NO", "Oslo", 1, "a"],
        ["NO", "Oslo", 2, "a"],
        ["NO", "Bodø", 2, "b"],
        ["SE", "Lund", 4, "b"],
        ["SE", "Umeå", 9, "c"],
    ]
    assert codes(table) == {"ditto_marks"}


@pytest.mark.parametrize("cell", [",", "a,", ",a", "\nb", "b\n", "a,\n,b", 'say "a", then'])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_properly_quoted_cell_is_no_ditto_mark(table_of, cell, place):
    frame = pd.DataFrame({"x": [1, 5, 2, 8], "y": [7, 3, 9, 4]})
    frame.insert(place, "note", ["first", cell, cell, "last"])
    read = table_of(frame.to_csv(index=False)).frame
    assert read.to_dict("list") == {**frame.to_dict("list"), "note": [*frame["note"].str.strip()]}


def test_inches_in_a_column_of_units_are_no_ditto_marks(table_of):
    assert table_of('n,Unit\n1,cm\n5,"\n3,"\n').frame["Unit"].tolist() == ["cm", '"', '"']


@pytest.mark.parametrize(("separator", "after"), [(",", ""), (";", ""), (",", ";;"), ("\t", "")])
@pytest.mark.parametrize("every_line", [True, False])
def test_lines_saved_as_one_quoted_cell(table_of, separator, after, every_line):
    text = TABLE.replace("Bob", '"Ray, Bob"').replace(",", separator)
    lines = [
        '"' + line.replace('"', '""') + f'"{after}' if every_line or '"' in line else line
        for line in text.splitlines()
    ]
    table = table_of("\ufeff" + "\r\n".join(lines))
    assert table.frame.equals(table_of(text).frame)
    assert table_of("\n".join(lines), **dict(table.reading)).frame.equals(table.frame)


@pytest.mark.parametrize(
    "cells", [["Name, first", "Lee, Ann", "Ray, Bob"], ["tags", "a,b", "c,d"], ["x", "1,5", "2,5"]]
)
def test_one_quoted_column_stays_one(table_of, cells):
    assert table_of("\n".join(f'"{cell}"' for cell in cells)).frame.shape == (2, 1)


def test_a_last_line_cut_short_is_noted(table_of):
    (notice,) = table_of(TABLE + "Fay,4").notices
    assert (notice.code, notice.level) == ("cut_short", "warning")
    assert "row 7 “Fay · 4”" in notice.message
    assert not table_of(TABLE + "Fay,41,").notices
    assert not table_of(TABLE + "Fay,41\nGus,29,50\nHal,33").notices


def test_a_person_named_min_stays_among_skewed_amounts(table_of):
    spend = np.random.default_rng(0).lognormal(3, 2, 60).round(2)
    lines = [*(f"p{n},{amount}" for n, amount in enumerate(spend)), f"Min,{np.median(spend):.2f}"]
    assert len(table_of("\n".join(["who,spend", *lines])).frame) == 61


@pytest.mark.parametrize("seed", range(30))
def test_rows_of_worded_answers_are_no_header(table_of, seed):
    rng = np.random.default_rng(seed)
    points = (rng.uniform(0, 4, (40, 1)) + rng.normal(0, 1, (40, 3 + seed % 4))).round().clip(0, 4)
    points[:2], points[1, 1] = 0, 2
    answers = np.array(["Nie", "2", "3", "4", "Immer"])[points.astype(int)]
    frame = pd.DataFrame(answers, columns=list("abcdef"[: answers.shape[1]]))
    table = table_of(frame.to_csv(index=False))
    assert list(table.frame) == list(frame)
    assert len(table.frame) == 40


def _institutes():
    numbers = np.random.default_rng(0).normal(50, 10, (40, 2)).round(1)
    return pd.DataFrame(numbers, [f"Lab {n}" for n in range(40)], ["papers", "grants"])


def test_the_rows_of_a_pandas_summary_are_set_aside(table_of):
    frame = _institutes()
    table = table_of(pd.concat([frame, frame.describe()]).to_csv(index_label="name"))
    assert table.frame["name"].tolist() == frame.index.tolist()


@pytest.mark.parametrize(
    ("name", "statistic"), [("Max Planck", "max"), ("Max", "max"), ("Median Ltd", "median")]
)
def test_a_name_that_holds_a_statistic_stays(table_of, name, statistic):
    frame = _institutes()
    frame.loc[name] = frame.agg(statistic) + 0.5
    assert len(table_of(frame.to_csv(index_label="name")).frame) == 41


@pytest.mark.parametrize("end", ['"12', '"12\n', '"1 ""2', '"1\n2'])
def test_a_file_that_ends_inside_quotation_marks_is_noted(table_of, end):
    whole = 'name,n,note\nAnn,1,"a, b"\nBob,5,"c"\nCy,2,'
    assert codes(table_of(whole + end)) == {"cut_short"}
    assert not table_of(whole + end + '"').notices


def test_do_is_a_ditto_mark_except_among_weekdays(column_of):
    assert column_of("Oslo", "do.", "Lund").frame["value"].tolist() == ["Oslo", "Oslo", "Lund"]
    assert column_of("wo.", "do.", "vr.").frame["value"].tolist() == ["wo.", "do.", "vr."]


@pytest.mark.parametrize("separator", ",;")
def test_lines_left_whole_in_a_sheet_are_split(table_of, workbook, separator):
    text = TABLE.replace(",", separator)
    data = workbook(Sheet=[[line] for line in text.splitlines()])
    table = table_of(data)
    assert table.frame.equals(table_of(text).frame)
    assert table.row_numbers.tolist() == table_of(text).row_numbers.tolist()
    assert table_of(data, **dict(table.reading)).frame.equals(table.frame)


@pytest.mark.parametrize("cells", [["Name, first", "Lee, Ann", "Ray, Bob"], ["tags", "a,b", "c,d"]])
def test_a_sheet_of_one_column_stays_one(table_of, workbook, cells):
    assert table_of(workbook(Sheet=[[cell] for cell in cells])).frame.shape == (2, 1)
