"""Every route takes the same steps."""

import io
import runpy
import sys

import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import assigning, explaining
from clustering_core.pipeline import apply
from clustering_core.reading import Source
from cutline.cli import main
from cutline.links import Shared, rows

KEY, DAY = "Customer no", "Order date"
MARGIN = {"step": "derive", "name": "Margin", "formula": "Profit / Sales"}


@pytest.fixture(scope="module")
def run(sample):
    return cc.cluster(sample, steps=[MARGIN], where='Category <> "Kit"', per=KEY, k=4)


@pytest.fixture
def model(run, tmp_path):
    cc.export(run, file := tmp_path / "model.json")
    return file


def labels(result):
    return result.labels.tolist()


def test_an_analysis_a_model_and_a_script_repeat_the_run(
    run, model, sample, lines, tmp_path, monkeypatch, capsys
):
    saved = cc.Analysis.from_json(run.analysis.to_json())
    for rows_given in (sample, lines, run.table):
        assert labels(cc.repeat(saved, rows_given)) == labels(run)
        assert labels(apply(saved, cc.api.as_table(rows_given))) == labels(run)
        placed = cc.assign(model, rows_given)
        assert placed["cluster"].tolist() == labels(run)
        assert placed[KEY].tolist() == run.table.frame[KEY].tolist()
    cc.export(run, script := tmp_path / "again.py")
    monkeypatch.setattr(sys, "argv", ["again.py", str(sample)])
    runpy.run_path(str(script))
    assert capsys.readouterr().out.split()[1:] == list(map(str, labels(run)))


def test_the_command_line_takes_the_same_steps(run, model, sample, lines, tmp_path):
    steps = ["--derive", "Margin=Profit/Sales", "--where", "Category <> 'Kit'", "--per", KEY]
    out = tmp_path / "out.csv"
    assert main(["run", str(sample), *steps, "--set", "k=4", "--out", str(out)]) == 0
    assert pd.read_csv(out)["cluster"].tolist() == labels(run)
    assert main(["assign", str(model), str(sample), "--lines", "--out", str(out)]) == 0
    expected = lines[KEY].map(dict(zip(run.table.frame[KEY], run.labels, strict=True)))
    expected = expected.where(lines["Category"] != "Kit").fillna(-1)
    assert pd.read_csv(out)["cluster"].fillna(-1).tolist() == expected.tolist()
    assert main(["run", str(sample), "--where", "Product=Green tea", "--out", str(out)]) == 0
    assert len(pd.read_csv(out)) == (lines["Product"] == "Green tea").sum()


def test_sweep_and_suggest_reshape_too(sample):
    assert cc.sweep(sample, per=KEY, k=[1]).frame["inertia"].iloc[0] == pytest.approx(600 * 3)
    best = cc.suggest(sample, per=KEY, where={"Region": "North"})[0]
    assert labels(cc.repeat(best.analysis, sample)) == labels(best)


def test_a_later_export_counts_from_its_own_last_day_or_the_one_given(run, model, lines):
    later = lines.assign(**{DAY: lines[DAY] + pd.Timedelta(days=200)})
    assert cc.assign(model, later)["cluster"].tolist() == labels(run)
    assert labels(cc.refit(model, later).run) == labels(run)
    saved, recency = assigning.load_model(model), "Days since last order"
    for as_of, more in ((None, 0), ("2026-01-31", 31)):
        table = assigning.assign(saved, cc.api.as_table(lines), as_of=as_of).table
        assert table.frame[recency].equals(run.table.frame[recency] + more)
    earlier = assigning.assign(saved, cc.api.as_table(lines[lines[DAY] < "2025-11-01"]))
    assert earlier.as_of == run.analysis.shaping.day


def test_a_day_set_by_hand_stays_for_the_same_lines(sample):
    run = cc.cluster(sample, per=KEY, as_of="2025-12-01", k=3)
    assert run.notices[0].code == "after_as_of"
    assert cc.assign(run, sample)["cluster"].tolist() == labels(run)


@pytest.mark.parametrize(("first", "warned"), [("2024-03-01", False), ("2025-10-01", True)])
def test_a_very_different_span_of_time_is_said(model, lines, first, warned):
    table = cc.api.as_table(lines[lines[DAY] >= first])
    notices = assigning.assign(assigning.load_model(model), table).notices
    assert any(n.code == "other_span" and n.level == "warning" for n in notices) == warned


def test_new_rows_that_the_models_filter_drops_are_counted(model, lines):
    notices = assigning.assign(assigning.load_model(model), cc.api.as_table(lines)).notices
    (notice,) = (each for each in notices if each.code == "filtered")
    assert notice.fields["dropped"].n == (lines["Category"] == "Kit").sum()


def test_an_export_written_another_way_is_placed_alike(run, model, lines, tmp_path):
    other = lines.drop(columns=["Region", "Profit"]).sample(frac=1, random_state=1)
    other = other.rename(columns=lambda name: name.upper().replace(" ", "_"))
    other.to_csv(
        file := tmp_path / "b.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False
    )
    assert cc.assign(model, file)["cluster"].tolist() == labels(run)
    assert labels(cc.refit(model, file).run) == labels(cc.repeat(model, file)) == labels(run)
    with pytest.raises(cc.Problem, match=r"lacks a column .* “Sales”"):
        cc.assign(model, lines.drop(columns="Sales"))


def test_rows_that_are_rolled_up_already_are_placed_too(run, model, tmp_path):
    cc.export(run, file := tmp_path / "customers.csv")
    assert cc.assign(model, file)["cluster"].tolist() == labels(run)
    typed = {name: str(run.table.frame[name][0]) for name in run.analysis.preparation.clustered}
    assert assigning.assign_typed(assigning.load_model(model), typed).labels[0] == run.labels[0]


def test_a_category_that_the_pivot_never_saw_is_reported(lines):
    split = {"how": "sum", "column": "Sales", "across": "Category"}
    run = cc.cluster(lines, steps=[{"step": "roll_up", "by": KEY, "measures": [split]}], k=2)
    new = cc.api.as_table(lines.replace({"Category": {"Tea": "Cake"}}))
    placed = assigning.assign(assigning.plain_model(run), new)
    assert list(placed.table.kinds) == list(run.table.kinds)
    assert not placed.table.frame["Sales: Tea"].any()
    assert "outside_pivot" in [notice.code for notice in placed.notices]


def test_a_join_with_a_sheet_reads_the_new_workbooks_own(lines, tmp_path):
    def workbook(name, factor):
        with pd.ExcelWriter(tmp_path / name) as book:
            lines.head(300).to_excel(book, sheet_name="Lines", index=False)
            costs = {"Category": ["Tea", "Kit", "Coffee", "Treats"], "Cost": [1, 9, 4, 2]}
            pd.DataFrame(costs).eval(f"Cost = Cost * {factor}").to_excel(
                book, sheet_name="Costs", index=False
            )
        return tmp_path / name

    join = {"step": "join", "on": "Category", "sheet": "Costs"}
    table = cc.read_table(workbook("a.xlsx", 1), sheet="Lines")
    run = cc.cluster(table, steps=[join], columns=["Cost", "Sales"], k=2)
    later = cc.repeat(run.analysis, workbook("b.xlsx", 10))
    assert later.table.frame["Cost"].equals(run.table.frame["Cost"] * 10)


def test_a_model_within_a_cluster_places_that_clusters_rows(run, lines):
    inner = cc.cluster(cc.within(run, 2), k=2)
    saved = cc.Analysis.from_json(inner.analysis.to_json())
    assert labels(cc.repeat(saved, lines)) == labels(inner)
    placed = cc.assign(inner, lines[lines[KEY] != "C0002"])
    assert set(placed[KEY]) == set(inner.table.frame[KEY]) - {"C0002"}


def test_a_link_holds_the_shaped_rows_and_no_line(run, sample):
    columns = run.analysis.preparation.clustered
    shared = Shared.describing(run, ("a", "b", "c", "d"), {}, columns)
    shared, packed = Shared.unpacked(shared.packed(rows.pack(run.table, shared)))
    assert list(pd.read_parquet(io.BytesIO(packed))) == columns
    for withheld in ("Profit", "Margin", "Region", "Product", "C0001"):
        assert withheld not in shared.model_dump_json()
    _, table = rows.unpack(packed, shared)
    assert shared.is_result(copy := apply(shared.analysis, table))
    assert shared.is_result(shared.applied_to(Source.from_path(sample)))
    assert cc.assign(copy, sample)["cluster"].tolist() == labels(run)
    assert cc.reshape(table, where="Orders > 5").frame["Orders"].min() == 6


def test_the_report_lists_the_steps_but_no_customer_that_a_filter_names(sample, tmp_path):
    where = [f'[{KEY}] <> "C0017"', 'Category <> "Kit"']
    cc.export(cc.cluster(sample, where=where, per=KEY, k=2), file := tmp_path / "report.html")
    report = file.read_text("utf-8")
    assert "Keep the rows where “Category” is not “Kit”" in report
    assert "Roll up to one row for each “Customer no”" in report
    assert "C0017" not in report


def test_a_name_outlasts_a_step_where_the_file_has_a_column_named_as_the_key():
    cells = {f"s{n}": [n % 2 * 9 + n / 99, n % 2 * 5 - n / 99] for n in range(12)}
    genes = pd.DataFrame({"Name": ["g1", "g2"], **cells})
    turned = cc.cluster(genes, transpose=True, k=2)
    given = explaining.with_name((), turned, 2, "Mine")
    steps = [{"step": "transpose"}, {"step": "derive", "name": "Sum", "formula": "g1 + g2"}]
    assert explaining.cluster_names(cc.cluster(genes, steps=steps, k=2), given)[1] == "Mine"


def test_a_column_that_the_roll_up_leaves_behind_has_no_notice(outside_data):
    table = cc.read_table(outside_data / "jobs" / "superstore.csv")
    assert "merged_spellings" in [notice.code for notice in table.notices]
    assert not cc.cluster(table, per="Customer ID", k=2).table.notices
