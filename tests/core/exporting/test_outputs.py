"""The workbook, report and slides, read back and compared with pandas and scikit-learn."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pptx
import pytest
from sklearn.metrics import silhouette_samples

import clustering_core as cc
from clustering_core import explaining, figures
from clustering_core.exporting import export_bytes
from clustering_core.exporting.text import clipped, wrapped
from clustering_core.pipeline import apply

NAMES = ["Thrifty", "Big spenders", "Regulars"]
COLUMNS = ["spend", "visits", "balance"]


def means(run):
    return run.table.frame.groupby(run.labels)[COLUMNS].mean()


def colours(run):
    slots = figures.colour_slots(run)
    return [figures.PALETTE[slot] for slot in slots]


def prepared(run, edit):
    return apply(run.analysis.with_step(edit(run.analysis.preparation)), run.table)


def test_each_row_has_its_name_and_fit_or_a_reason(shop):
    rows = pd.read_excel(io.BytesIO(export_bytes(shop, ".xlsx", NAMES)), engine="openpyxl")
    pd.testing.assert_frame_equal(rows.iloc[:, :5], shop.table.frame, check_dtype=False)
    assert rows["cluster_name"][:90].tolist() == np.repeat(NAMES, [40, 30, 20]).tolist()
    fits = silhouette_samples(shop.features.points.matrix, shop.clustering.labels)
    assert rows["cluster_fit"][shop.features.rows].tolist() == pytest.approx(fits, abs=6e-4)
    assert rows.iloc[90, 5:].isna().tolist() == [True, True, True, False]


def test_the_workbook_sums_the_result_up(shop, opened):
    book = opened(shop, ".xlsx", names=NAMES)
    assert book.sheetnames == ["Rows", "Clusters", "Profiles", "Scores", "Method", "Crosstab"]
    assert book["Rows"].auto_filter.ref == book["Rows"].dimensions == "A1:I92"
    clusters, profiles, scores = (list(book[name].values) for name in book.sheetnames[1:4])
    assert [row[:3] for row in clusters[1:]] == list(
        zip([1, 2, 3], NAMES, [40, 30, 20], strict=True)
    )
    averages = {row[0]: row[2:5] for row in profiles}
    for name, expected in means(shop).items():
        assert averages[name] == pytest.approx(expected.tolist())
    results = {row[0]: row[1] for row in scores}
    assert scores[1] == ("Kind of result", "Natural groups", cc.verdict(shop).sentence)
    assert results["Evidence of real groups"].lower() == cc.verdict(shop).grade
    assert results["Silhouette"] == pytest.approx(cc.scores(shop)["silhouette"])


def test_noise_and_probabilities_reach_the_workbook(opened):
    frame = pd.DataFrame({"x": [*np.linspace(0, 1, 10), *np.linspace(5, 6, 9), 50]})
    rows = opened(cc.cluster(frame, ["x"], "none", "dbscan", eps=0.5, min_samples=3), ".xlsx")[
        "Rows"
    ]
    assert list(rows.values)[-1] == (50, 0, "Noise", None)
    run = cc.cluster(frame, ["x"], algorithm="mixture", k=2)
    header, *rows = opened(run, ".xlsx")["Rows"].values
    assert header[-1] == "cluster_probability"
    written = [rows[at][-1] for at in run.features.rows]
    assert written == pytest.approx(run.clustering.probabilities, abs=6e-4)


def test_the_report_has_the_verdict_cards_and_charts(shop, opened):
    report = opened(shop, ".html", names=NAMES, amount="")
    assert {"Natural groups", cc.verdict(shop).statement} <= {*report.texts}
    assert "These are distinct groups" in cc.verdict(shop).statement
    assert {*NAMES, "44% of customers (40)", "22% of customers (20)"} <= {*report.texts}
    for name, expected in means(shop).items():
        figures = (f"{mean:.{int(name != 'spend')}f}" for mean in expected)
        assert [name, *figures] in [row[:4] for row in report.rows]
    badges = [tag["style"] for _, tag in report.tags if tag.get("class") == "badge"]
    assert badges[:3] == [f"border-color: {colour}" for colour in colours(shop)]
    assert {"Where the clusters lie", "Dendrogram"} <= set(report.charts)


def test_the_report_refers_to_no_other_file_and_needs_no_webgl(shop, opened):
    report = opened(shop, ".html")
    links = [tag[name] for _, tag in report.tags for name in ("src", "href") if name in tag]
    assert links == ["data:,"]
    kinds = {trace["type"] for chart in report.charts.values() for trace in chart["data"]}
    assert kinds == {"scatter", "bar"}


def test_the_slides_have_native_tables_and_charts(shop):
    deck = pptx.Presentation(io.BytesIO(export_bytes(shop, ".pptx", NAMES, amount="")))
    slides = {slide.shapes.title.text: slide.shapes for slide in deck.slides}
    titles = [f"{cluster} · {name}" for cluster, name in enumerate(NAMES, 1)]
    (sizes,) = next(s.chart for s in deck.slides[2].shapes if s.has_chart).series
    assert sizes.values == pytest.approx([4 / 9, 3 / 9, 2 / 9])
    fills = [f"#{point.format.fill.fore_color.rgb}".lower() for point in sizes.points]
    assert fills == colours(shop)
    chart = next(shape.chart for shape in slides[titles[2]] if shape.has_chart)
    assert chart.chart_title.text_frame.text == "visits, on average"
    assert chart.series[0].values == pytest.approx(means(shop)["visits"].tolist())
    table = next(shape.table for shape in slides[titles[2]] if shape.has_table)
    first = [cell.text for cell in table.rows[1].cells]
    assert first[:3] == ["▲", "visits", f"{means(shop)['visits'][3]:.1f}"]


def test_clipped_text_keeps_both_ends():
    short = clipped("How would you rate the service " * 5 + "here: Good", 3, 0.4, 12)
    assert (short[:9], short[-4:], len(wrapped(short, 3, 12))) == ("How would", "Good", 2)


@pytest.mark.parametrize("suffix", [".html", ".pptx", ".xlsx"])
def test_the_method_lists_every_step(shop, opened, suffix):
    run = prepared(
        shop,
        lambda p: (
            p.changed(scaling="robust", variance_kept=0.9)
            .with_columns(["spend"], log=True, weight=2)
            .with_role(["region"], "cluster")
        ),
    )
    found = opened(run, suffix)
    words = str(list(found["Method"].values)) if suffix == ".xlsx" else found.words
    for step in (
        "Set aside 1 row above the data",
        "Left out 1 row",
        "Filled 1 empty cell of “spend” with the median",
        "“spend” (number, log, weight 2)",
        "category became a 0/1 column",
        "interquartile range",
        "principal components",
        "linkage: Ward",
        f"numpy {np.__version__}",
    ):
        assert step in words


def test_the_method_owns_up_to_every_sample(opened):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 2)), columns=["a", "b"])
    run = cc.cluster(frame, ["a", "b"], k=2)
    words = str(list(opened(run, ".xlsx")["Method"].values))
    notes = [*(n.message for n in run.notices), *cc.verdict(run).notes, explaining.fits(run).note]
    assert all(note in words for note in notes)
    assert "silhouette is estimated" in words


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "dbscan", "eps": 1e-6},
        {"algorithm": "agglomerative", "k": 1},
        {"algorithm": "agglomerative", "k": 40},
        {"columns": ["a"], "k": 2},
        {"columns": ["kind"], "k": 2},
        {"columns": ["day"], "k": 2},
        {"columns": ["tiny", "huge"], "k": 2},
    ],
    ids=str,
)
def test_odd_results_still_export(opened, settings):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    frame = frame.assign(kind=["x", "y"] * 20, day=pd.date_range("2024", periods=40))
    frame = frame.assign(tiny=frame["a"] * 1e-300, huge=frame["b"] * 1e300)
    run = cc.cluster(frame, **{"columns": ["a", "b"], **settings})
    for suffix in (".html", ".pptx"):
        k = run.clustering.k
        assert (f"in {k} cluster" if k else "found no clusters") in opened(run, suffix).words
    assert opened(run, ".xlsx")["Clusters"].max_row == 1 + run.labels.nunique()


def test_names_are_a_list_or_a_dict_and_are_checked(shop, opened):
    proposed = explaining.proposed_names(shop)
    cells = opened(shop, ".xlsx", names={2: "Mine"})["Clusters"]["B"]
    assert [cell.value for cell in cells[1:]] == [proposed[0], "Mine", proposed[2]]
    for wrong in ("abc", ["a", "b"], {4: "a"}, ["a", " ", "c"], [1, 2, 3], 3):
        with pytest.raises(cc.Problem, match="name"):
            export_bytes(shop, ".xlsx", wrong)


def test_tables_load_no_drawing_library(shop_file):
    program = (
        "import sys, clustering_core as cc\n"
        "run = cc.cluster(cc.read_table(sys.argv[1]), k=3)\n"
        "[cc.exporting.export_bytes(run, suffix) for suffix in ('.csv', '.xlsx')]\n"
        "print({'plotly', 'pptx', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, shop_file]).strip() == b"set()"


def test_the_report_and_slides_share_out_an_amount(shop, opened):
    spend = shop.table.frame["spend"].groupby(shop.labels).sum()
    shares = spend / spend.sum()
    for suffix in (".html", ".pptx"):
        words = opened(shop, suffix, names=["Few", "Big", "Often"], amount="spend").words
        assert f"33% of customers bring {shares[2]:.0%} of spend" in words
        assert all(f"{share:.0%} of spend" in words for share in shares)
    with pytest.raises(cc.Problem, match="Did you mean “spend”"):
        opened(shop, ".html", amount="Spend")


def test_every_output_reads_the_runs_labels(shop, opened):
    labels = shop.clustering.labels.copy()
    labels[labels == 3] = [1] * 5 + [3] * 15  # as no fit would have it
    moved = replace(shop, clustering=replace(shop.clustering, labels=labels))
    rows = pd.read_csv(io.BytesIO(export_bytes(moved, ".csv")))
    assert rows["cluster"].value_counts().tolist() == [45, 30, 15]
    for suffix in (".html", ".pptx"):
        assert "50% of customers (45)" in opened(moved, suffix).words
    book = opened(moved, ".xlsx")
    assert [cell.value for cell in book["Clusters"]["C"][1:]] == [45, 30, 15]
    spend = next(row[2:5] for row in book["Profiles"].values if row[0] == "spend")
    assert spend == pytest.approx(means(moved)["spend"].tolist())
