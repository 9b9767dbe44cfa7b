"""Unless asked to, the report and the slides give no row away."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.exporting import Summary, export_bytes
from clustering_core.figures import ClusterMap
from clustering_core.pipeline import apply


def everything(found):
    """Hover text and the data behind charts too."""
    if hasattr(found, "charts"):
        return f"{found.words} {found.tags} {json.dumps(found.charts)}"
    return f"{found.words} {[list(book.active.values) for book in found.books]}"


@pytest.fixture(scope="module")
def staff():
    """A leaf for each row. One is a cluster alone, and one has its cluster's only bonus."""
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "who": [f"Person {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTU"],
            "pay": [*random.normal([3000] * 10 + [6000] * 10, 200).round(2), 987_654],
            "age": [*random.normal([30] * 10 + [55] * 10, 2).round(2), 44.44],
            "town": ["Leeds"] * 10 + ["York"] * 9 + ["Hamlet", "Manor"],
            "bonus": [76_543, *[np.nan] * 9, 100, 200, 300, *[np.nan] * 8],
        }
    )
    run = cc.cluster(frame, ["pay", "age"], algorithm="agglomerative", k=3)
    preparation = run.analysis.preparation.with_role(["town", "bonus"], "describe")
    preparation = preparation.with_columns(["town"], treat_as="categories")
    return apply(run.analysis.with_step(preparation.with_role(["who"], "row_name")), run.table)


@pytest.mark.parametrize("suffix", [".html", ".pptx"])
def test_single_rows_show_only_when_asked_for(staff, opened, suffix):
    assert staff.clustering.sizes.tolist() == [10, 10, 1]
    secrets = ["Person ", "987,654", "44.4", "76,543", "Manor"]
    private, full = (everything(opened(staff, suffix, include_rows=r)) for r in (False, True))
    assert [secret for secret in [*secrets, "Hamlet"] if secret in private] == []
    assert [secret for secret in secrets if secret not in full] == []
    assert "Leeds" in private
    numbers = np.array(re.findall(r"\d+\.\d\d+|\d{6}", private), float)
    assert not np.isin(staff.table.frame["pay"], numbers).any()


def test_the_script_gives_no_single_row_away(staff):
    script = export_bytes(staff, ".py").decode()
    assert re.findall(r"Person |98[78],?\d{3}|44\.4|76,?543|Manor|Hamlet", script) == []


def test_a_tiny_clusters_name_is_withheld_with_its_rows(staff, opened):
    texts = opened(staff, ".html", names={3: "The boss"}).texts
    assert ("Very small cluster" in texts, "The boss" in texts) == (True, False)


def test_ticking_lists_the_rows_and_names_the_leaves(staff, opened):
    report = opened(staff, ".html", include_rows=True)
    assert ["21", "3", "Person U", "987654", "44.44"] in report.rows
    leaves = report.charts["Dendrogram"]["layout"]["xaxis"]["ticktext"]
    assert sorted(leaves) == staff.table.frame["who"].tolist()


def test_notices_keep_their_cells_back(shop, opened):
    assert "Ms Secret" not in opened(shop, ".html").words
    assert "Ms Secret" in opened(shop, ".html", include_rows=True).words


def test_a_dot_is_the_average_of_three_rows_or_more_of_one_cluster(staff):
    found = ClusterMap.of(staff, fewest=3, most_dots=100)
    assert (found.titles, list(found.dots)) == (("pay", "age"), [1, 2])
    values = staff.table.frame[["pay", "age"]].to_numpy()[staff.features.rows]
    for cluster, dots in found.dots.items():
        assert sorted(map(len, dots.rows)) == [3, 3, 4]
        assert {*np.concatenate(dots.rows)} == {*np.flatnonzero(staff.clustering.labels == cluster)}
        assert np.allclose(dots.places, [values[rows].mean(axis=0) for rows in dots.rows])


def test_curves_show_no_lone_cell_and_no_band_of_a_few_rows(opened):
    levels = np.repeat([10, 50], [30, 11])[:, None]
    weeks = pd.DataFrame(np.random.default_rng(0).normal(levels, 2, (41, 12))).add_prefix("W")
    weeks.loc[31:, "W3"] = np.nan
    run = cc.cluster(weeks, list(weeks), k=2)

    def drawn(**options):
        traces = opened(run, ".html", **options).charts["Along W0–W11"]["data"]
        return np.array([trace["y"] for trace in traces], float)

    private, full = drawn(), drawn(include_rows=True)
    assert not np.isin(private, weeks).any()
    assert np.isin([weeks.W3[30], np.sort(weeks.W5[30:])[1]], full).all()
    # For each cluster: the band's two edges, all rows, and its average.
    assert np.isfinite(private).sum(axis=1).tolist() == [12, 12, 12, 12, 0, 0, 12, 11]


@pytest.mark.parametrize(("rows", "named"), [(2, False), (3, True)])
def test_a_proposed_name_tells_of_no_category_of_two_rows(opened, rows, named):
    teams = ["Sales", "Ops"] * 20 + ["Audit"] * rows + ["Ops"] * (3 - rows)
    frame = pd.DataFrame({"pay": [*np.linspace(0, 1, 40), 1.4, 1.6, 1.8], "team": teams})
    run = cc.cluster(frame, list(frame), k=3)
    assert run.clustering.sizes.tolist() == [20, 20, 3]
    assert ("Audit" in everything(opened(run, ".html"))) == named


@pytest.mark.parametrize("suffix", [".html", ".pptx"])
@pytest.mark.parametrize(("amount", "share"), [("pay", "92%"), ("bonus", "99%")])
def test_one_rows_share_of_an_amount_is_withheld(staff, opened, suffix, amount, share):
    words = f"{share} of {amount}"
    assert words in everything(opened(staff, suffix, amount=amount, include_rows=True))
    private = everything(opened(staff, suffix, amount=amount))
    assert f"% of {amount}" not in private  # or it would be the rest of 100%
    assert "rows account for" not in private
    assert "Size against value" not in private


def test_the_overall_average_gives_no_withheld_row_away(staff):
    pay = staff.table.frame["pay"]
    for include_rows, expected in ((True, pay.mean()), (False, pay[:-1].mean())):
        summary = Summary.of(staff, ["Young", "Old", "Pay about 987,654"], include_rows)
        overall = {
            line.title: at
            for line, at in zip(summary.profile.lines, summary.profile.overall, strict=True)
        }
        (trait,) = [t for t in summary.groups[1].traits if t.title == "pay"]
        assert overall["pay"] == trait.overall == pytest.approx(expected)
        assert ("987" in summary.groups[3].name) == include_rows


def test_the_note_on_durations_quotes_no_cell(opened):
    frame = pd.DataFrame({"Call duration": ["7:41:13", *["0:10:00"] * 9], "x": np.arange(10) ** 2})
    words = opened(cc.cluster(frame, ["x"], k=2), ".html").words
    assert "Read “Call duration” as lengths of time, in minutes." in words
