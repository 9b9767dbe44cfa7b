"""SQL and Excel put new rows where `cc.assign` does, when real programs run them."""

import asyncio
import io
import shutil
import sqlite3
import subprocess
from contextlib import closing
from functools import cache

import asyncpg
import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import sqlglot
from python_calamine import CalamineWorkbook
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

import clustering_core as cc
from clustering_core.api import analysis_for
from clustering_core.cache import Cache, keeping
from clustering_core.exporting import DIALECTS, basis, export_bytes, scorecard_of, typing_tool
from clustering_core.exporting.scorecard.excel import excel_bytes
from clustering_core.exporting.scorecard.placing import decision_list
from clustering_core.pipeline import apply
from clustering_core.preparing import propose
from clustering_core.reading import retype
from cutline.cli import main
from tests.links.services import postgresql

AWKWARD = 'it\'s "größe"; -- [x] */ \\ 年'
KINDS = ["O'Brien \\", "=1+1", "Zürich", "SORT( _x0041_", "a  b\nc"]
LEVELS = ["Never", "Sometimes", "Often"]
NUMBERS = ["spend", AWKWARD, "select", "visits"]
ITEMS = [f"q{n}" for n in range(1, 10)]


@pytest.fixture(scope="module", autouse=True)
def one_cache():
    with keeping(Cache()):
        yield


@cache
def people(later=False):
    rng = np.random.default_rng(int(later))
    size = 40 if later else 240
    group = rng.integers(3, size=size)
    traits = rng.normal(size=(size, 3)) * 1.3
    frame = pd.DataFrame(
        {
            "spend": rng.lognormal(3 + group, 1).round(2) * rng.choice([1] * 19 + [-1], size),
            AWKWARD: rng.normal(group, 1).round(3),
            "select": rng.normal(-2 * group, 1.5).round(1),
            "visits": rng.poisson(2 + 3 * group).astype(float),
            "kind": np.array(KINDS)[(group + rng.poisson(0.8, size)) % 5],
            "often": np.array(LEVELS)[(group + rng.poisson(0.5, size)) % 3],
            "grade": rng.choice(["a1", "A1", "b1", "B1", "007"], size),
            "member": rng.random(size) < 0.2 + 0.3 * group,
            "joined": pd.Timestamp("2024-05-01" if later else "2024-01-01")
            + pd.to_timedelta(rng.integers(200, size=size) + 90 * group, "D"),
        }
        | {
            q: (3 + traits[:, n % 3] + rng.normal(0, 0.5, size)).round().clip(1, 5)
            for n, q in enumerate(ITEMS)
        }
    ).astype({"member": "boolean"})
    frame = frame.mask(rng.random(frame.shape) < 0.12)
    frame.loc[0, [AWKWARD, "visits"]] = 500, -99
    if later:
        frame.loc[1:3, "kind"] = "new", " zürich ", "NA"
        frame.loc[4, "joined"] = pd.Timestamp("2061-01-01")
        frame.loc[5, ITEMS] = 4
        frame.loc[6, NUMBERS + ITEMS[1:]] = np.nan
    frame["lat"] = rng.normal(20 * group - 10, 9).round(4)
    frame["lon"] = (rng.normal(350 + 10 * group, 9) % 360 - 180).round(4)  # astride the date line
    frame.loc[7:10, ["lat", "lon"]] = [(0, 0), (np.nan, 170), (170, 20), (10, 200)]
    return frame.assign(row=np.arange(size))


@cache
def lines(later=False):
    rng = np.random.default_rng(int(later))
    size = 400
    order = rng.integers(200, size=size)
    frame = pd.DataFrame(
        {
            "row": order % 50,
            "order": [f"A-{n}" for n in order],
            "day": pd.Timestamp("2023-11-20" if later else "2023-09-01")
            + pd.to_timedelta(rng.permutation(9_000)[:size] * 20, "min"),
            "sales": rng.lognormal(3, 1, size).round(2),
            "units": rng.integers(0, 5, size),
            "postage": order % 7 + 0.5,
            "shelf": rng.choice(["Toys", "Tools", "O'Tea"], size),
        }
    )
    frame[["sales", "shelf"]] = frame[["sales", "shelf"]].mask(rng.random((size, 2)) < 0.1)
    return frame


def mixed(algorithm="kmeans", settings=None, **preparing):
    table = cc.reshape(people())
    chosen = (
        propose(table, [*NUMBERS, "kind", "often", "member", "joined"])
        .with_columns(["spend"], log=True, weight=2)
        .with_columns(["visits"], missing_codes=[-99])
        .with_columns(["often"], treat_as="ordered", order=LEVELS)
        .changed(**{"empty_cells": "median", **preparing})
    )
    method = cc.algorithms.algorithm_named(algorithm, k=4, **settings or {})
    return apply(analysis_for(table, chosen, method), table)


def on(columns, **settings):
    return cc.cluster(people(), columns=columns, **{"k": 3, **settings})


def derived():
    steps = [
        {"step": "derive", "name": "each", "formula": "IF(member, spend / visits, LN(spend))"},
        {"step": "derive", "name": "when", "formula": "MONTH(joined + 3) + WEEKDAY(joined)"},
        {"step": "filter", "formula": 'kind <> "=1+1" AND (joined > "2024-03-01" OR q1 > 2)'},
    ]
    return on(["each", "when", "select"], steps=steps)


def coded():
    table = cc.reshape(people())
    table = retype(table, table.reading.changed(types={"grade": "code"}))
    return cc.cluster(table, columns=["grade", "q1"], where='grade <> "b1"', k=3)


RUNS = {
    "logs, caps, categories and dates": lambda: mixed(extremes="cap"),
    "PCA and rows set aside": lambda: mixed(extremes="set_aside", variance_kept=0.8),
    "Gower medoids": lambda: mixed("kmedoids", {"metric": "gower"}, empty_cells="leave_out"),
    "tied medoids": lambda: on(ITEMS[:3], algorithm="kmedoids", k=6, empty_cells="median"),
    "mean shift": lambda: cc.cluster(
        people(),
        NUMBERS[1:3],
        algorithm="mean_shift",
        extremes="cap",
        bandwidth=0.7,
        far_rows_as_noise=True,
    ),
    "mixture": lambda: on(NUMBERS, algorithm="mixture", extremes="cap"),
    "mixture along components": lambda: on(NUMBERS, algorithm="mixture", components=2),
    "latent classes": lambda: on(
        [*ITEMS[:3], "kind", "member", "select"], algorithm="latent_class"
    ),
    "shapes": lambda: on(ITEMS, by_shape=True, empty_cells="median"),
    "min-max shapes": lambda: on(ITEMS, by_shape=True, scaling="minmax", empty_cells="estimate"),
    "other answers": lambda: on([*ITEMS, "kind"], empty_cells="estimate", no_straight_liners=True),
    "merged and split": lambda: cc.split(cc.merge(cc.split(mixed(), 1, k=3), [1, 2]), 1),
    "places": lambda: on(None, location=["lat", "lon"]),
    "places and more": lambda: on(["select", "kind"], location=["lat", "lon"], balance=0.7),
    "derived and filtered": derived,
    "the latest period": lambda: on(
        NUMBERS, steps=[{"step": "filter", "formula": 'often = "Never"', "latest": True}]
    ),
    "codes that differ by case": coded,
    "within a cluster": lambda: cc.cluster(cc.within(on(ITEMS), 1), columns=NUMBERS, k=2),
}


@cache
def run_of(name):
    return RUNS[name]()


def plain(labels):
    return [None if pd.isna(label) or label == "" else int(label) for label in labels]


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def on_duckdb(sql, frame):
    with duckdb.connect(config={"threads": 1}) as database:
        return database.register("new_rows", frame).execute(sql).df()


def on_sqlite(sql, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("new_rows", database, index=False)
        return pd.read_sql(sql, database)


@pytest.fixture(scope="module")
def databases(absent):
    types = {"f": "float8", "i": "int", "b": "bool", "M": "timestamp", "O": "text"}

    async def ask(sql, frame):
        columns = ", ".join(f"{quoted(n)} {types[own.kind]}" for n, own in frame.dtypes.items())
        await database.execute(f"DROP TABLE IF EXISTS new_rows; CREATE TABLE new_rows ({columns})")
        places = ", ".join(f"${at + 1}" for at in range(frame.shape[1]))
        await database.executemany(f"INSERT INTO new_rows VALUES ({places})", records(frame))
        return pd.DataFrame(map(dict, await database.fetch(sql)))

    with postgresql(absent) as url, asyncio.Runner() as loop:
        settings = {"statement_cache_size": 0}
        database = loop.run(asyncpg.connect(url, **settings))
        yield {
            "postgres": lambda sql, frame: loop.run(ask(sql, frame)),
            "duckdb": on_duckdb,
            "sqlite": on_sqlite,
        }
        loop.run(database.close())


def results(databases, run, frame, **options):
    for dialect, ask in databases.items():
        sql = export_bytes(run, ".sql", dialect=dialect, **options).decode()
        yield dialect, ask(sql, frame).sort_values("row")


@pytest.mark.parametrize("name", RUNS)
def test_sql_gives_the_labels_of_assign(name, databases):
    run, rows = run_of(name), people(later=True)
    expected = cc.assign(run, rows)["cluster"]
    assert expected.nunique() > 1
    for dialect, found in results(databases, run, rows):
        assert list(found.columns) == [*run.table.kinds, "cluster"]
        assert found["row"].tolist() == expected.index.tolist(), dialect
        assert plain(found["cluster"]) == plain(expected), dialect


MEASURES = [
    *({"how": how, "column": "sales"} for how in ("count", "sum", "mean", "median", "min", "last")),
    *({"how": how, "column": "day"} for how in ("days_since", "days_between")),
    {"how": "count"},
    {"how": "distinct", "column": "order"},
    {"how": "sum", "column": "units", "per": "order"},
    {"how": "sum", "column": "postage", "once_per": "order"},
    {"how": "first", "column": "each"},
    {"how": "sum", "column": "sales", "across": "shelf", "share": True},
    {"how": "median", "column": "units", "across": "shelf"},
    *(
        {"how": "count", "across": "day", "period": period, "name": period}
        for period in ("weekday", "week", "month", "quarter", "year_week", "year_month")
    ),
]


@cache
def rolled_up():
    steps = [
        {"step": "filter", "formula": "units > 0"},
        {"step": "derive", "name": "each", "formula": "sales / units"},
        {"step": "roll_up", "by": "row", "dated_by": "day", "measures": MEASURES},
    ]
    table = cc.reshape(lines(), steps=steps)
    return cc.cluster(table, columns=list(table.kinds)[1:], k=3, empty_cells="median")


@pytest.mark.parametrize("as_of", [None, "2024-06-30"])
def test_a_roll_up_gives_the_same_measures_and_labels(as_of, databases):
    run, rows = rolled_up(), lines(later=True)
    expected = cc.assigning.assign(cc.assigning.plain_model(run), cc.reshape(rows), as_of=as_of)
    table = expected.table.frame
    for dialect, found in results(databases, run, rows, as_of=as_of):
        assert list(found.columns) == [*table.columns, "cluster"]
        for name in table:
            np.testing.assert_allclose(found[name].astype(float), table[name], err_msg=name)
        assert plain(found["cluster"]) == plain(expected.frame["cluster"]), dialect


def test_a_proposed_roll_up_leaves_guests_aside(databases):
    rows = lines().assign(row=[f"C{n}" if at % 4 else "Guest" for at, n in enumerate(lines().row)])
    run = cc.cluster(rows, per="row", k=3)
    for dialect, found in results(databases, run, rows):
        assert dict(zip(found["row"], plain(found["cluster"]), strict=True)) == dict(
            zip(run.table.frame["row"], plain(run.labels), strict=True)
        ), dialect


FORMULAS = [
    "ROUND(spend / 7, 1) + SQRT(select) * EXP(q1) - ABS(-q2)",
    "select ^ 0.5 + q1 ^ -2 + LOG10(visits)",
    "IFBLANK(MIN(q1, q2) + MAX(q3, q4, 2) + SUM(q5, q6) / AVERAGE(q7, q8), -1)",
    "1 / 2 + (q1 > 2) / (2 * member) - (q2 - (q3 - 1))",
    'IF(kind IN ("Zürich", ""), 1, 2) + 4 * (q1 = q2) + 8 * (q3 <> 3) + 16 * NOT(q4 < 3 OR member)',
    'CONTAINS(kind, "RIE") + 2 * (LEFT(often, 2) & RIGHT(often, 1) = "Ofn") + 4 * ISBLANK(q1)',
    'YEAR(joined) + DAY(joined) + HOUR(joined + 0.3) + DAYS(joined, "2024-02-29")',
    'DATE(2024, q1, 27 + q2) - MAX(joined, "2024-09-01")',
    "DATEVALUE(20240200 + q1) - DATEVALUE(45000 + q2)",
]


@cache
def with_formulas():
    steps = [{"step": "derive", "name": f"f{n}", "formula": f} for n, f in enumerate(FORMULAS)]
    run = on([step["name"] for step in steps], steps=steps, empty_cells="median")
    return run, cc.reshape(people().head(40), steps=steps).frame[run.analysis.preparation.clustered]


def test_formulas_mean_the_same_in_sql(databases):
    run, expected = with_formulas()
    for dialect, found in results(databases, run, people().head(40)):
        for name in expected:
            np.testing.assert_allclose(
                found[name].astype(float), expected[name], err_msg=f"{dialect} {name}"
            )


def test_a_workbook_gives_the_labels_of_assign(absent, tmp_path):
    program = shutil.which("soffice") or absent("Install Debian's libreoffice-calc-nogui package.")
    names = [
        "logs, caps, categories and dates",
        "other answers",
        "the latest period",
        "codes that differ by case",
        "places",
    ]
    jobs = [(run_of(name), people(later=True)) for name in names]
    jobs += [
        (with_formulas()[0], people().head(40)),
        (jobs[0][0], people(True).drop(columns="kind")),
        (jobs[0][0], pd.concat([people(True)] * 2)),
    ]
    for at, (run, rows) in enumerate(jobs):
        called = [f"={n}+1" for n in range(1, run.clustering.k + 1)]
        data = excel_bytes(scorecard_of(run, row_by_row=True), called, rows=41)
        book = openpyxl.load_workbook(io.BytesIO(data))
        rows = rows.iloc[:, ::-1]
        for row, cells in enumerate([list(rows.columns), *records(rows)], 1):
            for place, value in enumerate(cells, 4):
                cell = book["Rows"].cell(row, place)
                cell.value = value
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
        book.save(tmp_path / f"{at}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    files = [f"{at}.xlsx" for at in range(len(jobs))]
    command = [program, profile, "--headless", "--convert-to", "ods", *files]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    def sheet(at, name):
        cells = (
            CalamineWorkbook.from_path(tmp_path / f"{at}.ods")
            .get_sheet_by_name(name, load_merged_cells=False)
            .to_python()
        )
        return pd.DataFrame(cells[1:41], columns=cells[0])

    for at, (run, rows) in enumerate(jobs[:-2]):
        found, expected = sheet(at, "Rows"), cc.assign(run, rows)["cluster"].reindex(rows.index)
        assert plain(found["Cluster"]) == plain(expected), at
        assert found["Name"].tolist() == [f"={n}+1" if n else "" for n in plain(expected)]
        assert (found["Note"] != "").tolist() == expected.isna().tolist()
    for name, expected in with_formulas()[1].items():
        found = sheet(5, "Working")[name].iloc[:, 0].replace("", np.nan).astype(float)
        np.testing.assert_allclose(found, expected, err_msg=name)
    assert {*sheet(6, "Rows")["Cluster"]} == {""}
    assert {*sheet(6, "Rows")["Note"]} == {"A column is missing: see Columns"}
    assert sheet(7, "Rows").columns[2] == "No cluster past row 42: see Read me"


@pytest.mark.parametrize("dialect", list(DIALECTS)[3:])
def test_other_dialects_parse_as_one_select_that_keeps_names_and_text(dialect):
    names = {1: "x\nDROP TABLE new_rows; */"}
    texts = [export_bytes(r, ".sql", names, dialect=dialect) for r in (mixed(), rolled_up())]
    (tree,), (_,) = (sqlglot.parse(text.decode(), dialect) for text in texts)
    assert b"never run" in texts[0].replace(b"\n--", b"")
    assert AWKWARD in {each.name for each in tree.find_all(sqlglot.exp.Column)}
    assert "o'brien \\" in {each.name for each in tree.find_all(sqlglot.exp.Literal)}


@pytest.mark.parametrize(
    "settings",
    [
        {"columns": [*NUMBERS[1:], "kind", "joined"], "algorithm": "agglomerative", "k": 4},
        {"columns": ITEMS, "algorithm": "agglomerative", "k": 3},
        {"columns": NUMBERS[1:3], "algorithm": "hdbscan", "min_cluster_size": 8},
    ],
)
def test_rules_are_headed_by_the_agreement_that_running_them_gives(settings, databases):
    run = cc.cluster(people(), **settings)
    for _, found in results(databases, run, people()):
        same = (found["cluster"].to_numpy() == run.labels.to_numpy(float))[run.labels.notna()]
        assert same.mean() == pytest.approx(decision_list(run).agreement)
    assert f"agree with the clusters on {same.mean():.0%}" in basis(run).message
    assert export_bytes(run, ".sql").startswith(b"-- Short if-then rules")


def test_the_typing_tool_is_scikit_learns_discriminant_on_the_columns_that_matter(databases):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(400, 6)), columns=list("abcdef"))
    rows[["b", "e"]] += 3.5 * rng.integers(2, size=(400, 2))
    run = cc.cluster(rows.assign(row=rows.index), columns=list("abcdef"), scaling="none", k=4)
    tool, labels = typing_tool(run), run.labels.to_numpy(int)
    assert {*tool.frame["column"][:2]} == {"b", "e"}
    assert tool.proposed == 2
    two, reference = rows[["b", "e"]], LinearDiscriminantAnalysis()
    assert tool.accuracy[1] == pytest.approx(
        cross_val_score(reference, two, labels).mean(), abs=0.02
    )
    np.testing.assert_allclose(tool.by_cluster @ run.shares, tool.accuracy)
    for _, found in results(databases, run, two.assign(row=rows.index), questions=2):
        assert found["cluster"].tolist() == reference.fit(two, labels).predict(two).tolist()


def test_a_typing_tool_tells_latent_classes_that_differ_only_in_using_a_scales_ends(databases):
    rng = np.random.default_rng(0)
    answers = np.r_[rng.choice([1, 5], (60, 5)), rng.choice([2, 3, 4], (40, 5))]
    rows = pd.DataFrame(answers, columns=ITEMS[:5]).assign(row=range(100))
    run = cc.cluster(rows, columns=ITEMS[:5], algorithm="latent_class", k=2)
    assert cc.typing_tool(run)["accuracy"][1] == 1
    for _, found in results(databases, run, rows, questions=1):
        assert found["cluster"].tolist() == [1] * 60 + [2] * 40


def test_the_command_line_writes_what_python_does(tmp_path, capsys):
    people()[NUMBERS].to_csv(file := tmp_path / "people.csv", index=False)
    command = ["run", str(file), "--set", "k=3", "--questions", "2", "--dialect", "SQL Server"]
    assert main(command) == 2
    assert main([*command, "--typing-tool", "--out", str(tmp_path / "a.sql")]) == 0
    expected = export_bytes(cc.cluster(file, k=3), ".sql", dialect="tsql", questions=2)
    assert (tmp_path / "a.sql").read_bytes() == expected
    assert capsys.readouterr().out.split()[:3] == ["Questions", "Adds", "Accuracy"]


def test_choosing_among_many_columns_does_not_flatter_the_typing_tool():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 200))).add_prefix("x")
    run = cc.cluster(rows, columns=list(rows), k=2)
    tool = typing_tool(run)
    chosen_on_all = rows[tool.frame["column"][:10]], run.labels.to_numpy(int)
    assert (
        tool.accuracy[9]
        < cross_val_score(LinearDiscriminantAnalysis(), *chosen_on_all).mean() - 0.15
    )


def test_a_join_is_left_to_the_database_and_said(databases):
    other = pd.DataFrame({"often": LEVELS, "rate": [0.0, 1.5, 4.0]})
    run = on(["rate", "select"], steps=[{"step": "join", "on": "often"}], files=other)
    assert b"must come with this already done" in export_bytes(run, ".sql")
    for _, found in results(databases, run, run.table.frame):
        assert plain(found["cluster"]) == plain(run.labels)


@pytest.mark.parametrize(
    ("make", "options", "words"),
    [
        (
            lambda: cc.cluster(people()[ITEMS].head(12), transpose=True, k=2),
            {},
            "columns into rows",
        ),
        (lambda: on(["select"], where='LEFT(visits, 1) = "1"'), {}, "LEFT on a number"),
        (lambda: on(NUMBERS), {"dialect": "oracle"}, "Choose from postgres"),
        (lambda: on(NUMBERS), {"questions": 5}, "1 to 4 questions"),
        (lambda: on(NUMBERS, k=1), {"questions": 1}, "two clusters"),
    ],
)
def test_what_cannot_be_written_gets_a_plain_message(make, options, words, tmp_path):
    run = make()
    with pytest.raises(cc.Problem, match=words):
        cc.export(run, tmp_path / "score.sql", **options)


def test_a_surveys_sheet_lists_codes_and_has_formulas_for_a_thousand_rows(tmp_path):
    answers = ["Strongly agree", "Agree", "Neither", "Disagree", "Strongly disagree"]
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (60, 2)), columns=["a", "b"])
    labels = {name: dict(enumerate(answers, 1)) for name in frame}
    pyreadstat.write_sav(frame, tmp_path / "survey.sav", variable_value_labels=labels)
    run = cc.cluster(cc.read_table(tmp_path / "survey.sav"), ["a", "b"], k=2)
    cc.export(run, tmp_path / "sheet.xlsx", formulas=True)
    book = openpyxl.load_workbook(tmp_path / "sheet.xlsx", read_only=True)
    assert "1 = Strongly agree" in book["Columns"]["C2"].value
    assert book["Working"].max_row == 1_001
    book.close()
