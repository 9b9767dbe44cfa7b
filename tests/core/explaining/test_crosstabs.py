"""Crosstabs against pandas and SciPy."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from scipy import stats

import clustering_core as cc
from clustering_core import explaining
from clustering_core.exporting import export_bytes

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
AMOUNTS = ["Income", "Spend"]


def effective(weights):
    return weights.sum() ** 2 / (weights**2).sum()


def assert_figures(found, cells, labels, weights=None):
    """`cells` are answers, or numbers if `found` holds means."""
    rows = pd.DataFrame({"cell": cells, "label": labels, "weight": 1.0}).dropna()
    rows = rows if weights is None else rows.assign(weight=weights)
    assert len(found)
    for line in found.to_dict("records"):
        is_mean = np.isnan(line["share"])
        values = (rows["cell"] if is_mean else rows["cell"] == line["level"]).astype(float)
        inside = rows["label"] == line["cluster"]
        overall, sides = np.average(values, weights=rows["weight"]), []
        for side in (inside, ~inside):
            own = rows["weight"][side]
            mean, size = np.average(values[side], weights=own), effective(own)
            variance = np.average((values[side] - mean) ** 2, weights=own) * size / (size - 1)
            sides.append((mean, variance**0.5, size))
        mean, _, size = sides[0]
        assert line["mean" if is_mean else "share"] == pytest.approx(mean)
        assert line["index"] == pytest.approx(100 * mean / overall)
        assert (line["base"], line["small_base"]) == (inside.sum(), size < 30)
        assert line["effective_base"] == pytest.approx(size)
        if is_mean:
            expected = stats.ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False).pvalue
        else:
            errors = sum(overall * (1 - overall) / size for *_, size in sides)
            expected = stats.chi2.sf((mean - sides[1][0]) ** 2 / errors, 1)
        assert line["p_value"] == pytest.approx(expected, rel=1e-5)


@pytest.fixture
def run(shoppers):
    return cc.cluster(shoppers, AMOUNTS, k=3)


@pytest.mark.parametrize("weighted", [False, True])
def test_shares_means_indices_bases_and_tests(shoppers, weighted):
    weights = pd.Series(np.random.default_rng(1).lognormal(5, 0.8, 300)) if weighted else None
    frame = shoppers.assign(w=weights) if weighted else shoppers
    run = cc.cluster(frame, AMOUNTS, k=3, **{"weights": "w"} if weighted else {})
    answers = shoppers.assign(Member=shoppers["Member"].map({True: "Yes", False: "No"}))
    for name in ("Region", "Member", "Opinion", "Shoe"):
        assert_figures(cc.crosstab(run, [name]), answers[name], run.labels, weights)


def test_a_share_is_tested_by_chi_square_and_a_mean_by_welch(run, shoppers):
    found = cc.crosstab(run, "Member, Shoe").set_index(["level", "cluster"])["p_value"]
    inside = run.labels == 3
    counts = pd.crosstab(inside, shoppers["Member"])
    assert found["Yes", 3] == pytest.approx(stats.chi2_contingency(counts, False).pvalue)
    shoes = shoppers["Shoe"][inside], shoppers["Shoe"][~inside]
    assert found["Mean", 3] == pytest.approx(stats.ttest_ind(*shoes, equal_var=False).pvalue)


def test_marks_are_corrected_for_the_number_of_tests(labelled):
    random = np.random.default_rng(0)
    labels = np.repeat([1, 2, 3], [300, 200, 100])
    frame = pd.DataFrame(random.normal(size=(600, 200))).add_prefix("x")
    frame.iloc[:, 1:9] += 0.5 * (labels == 2)[:, None]
    found = cc.crosstab(labelled(frame, labels, columns=["x0"]))
    expected = stats.false_discovery_control(found["p_value"]) <= 0.05
    assert (found["mark"] != 0).tolist() == expected.tolist()
    assert (found["p_value"] < 0.05).sum() > 2 * expected.sum()
    planted = found[found["column"].isin(frame.columns[1:9]) & (found["cluster"] == 2)]
    assert planted["mark"].eq(1).all()


@pytest.mark.parametrize(("rare", "mark"), [(1, 0), (8, 1)])
def test_a_rare_answer_is_marked_only_if_the_exact_test_agrees(labelled, rare, mark):
    frame = pd.DataFrame({"x": range(500), "pet": ["Cat"] * (500 - rare) + ["Owl"] * rare})
    found = cc.crosstab(labelled(frame, [1] * 480 + [2] * 20, columns=["x"]), "pet")
    owls = found.set_index(["level", "cluster"]).loc["Owl", 2]
    assert owls["p_value"] < 1e-5
    assert (owls["mark"], owls["small_base"]) == (mark, True)


def test_columns_that_were_clustered_on_get_no_test(shoppers):
    found = cc.crosstab(cc.cluster(shoppers, ["Income", "Region"], k=3), "Income, Region, Member")
    tested = found["column"] == "Member"
    assert found["p_value"].notna().equals(tested)
    assert found["mark"].ne(0).groupby(tested).any().tolist() == [False, True]


def test_noise_is_a_column_and_a_cluster_that_was_not_asked_has_no_figure(labelled):
    frame = pd.DataFrame({"x": range(9), "pet": [*"aab", None, None, None, *"bbb"]})
    found = cc.crosstab(labelled(frame, np.repeat([1, 2, 0], 3), columns=["x"]), ["pet"])
    first = found[found["level"] == "a"]
    assert first[["cluster", "base"]].to_numpy().tolist() == [[1, 3], [2, 0], [0, 3]]
    assert first["share"].tolist() == pytest.approx([2 / 3, np.nan, 0], nan_ok=True)


def test_any_named_column_has_all_its_levels(shoppers):
    run = cc.cluster(shoppers.assign(Kids=np.arange(300) % 4), k=3)
    assert cc.crosstab(run, "Name")["level"].nunique() == 300
    assert cc.crosstab(run, "Kids")["level"].unique().tolist() == ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("given", "code"),
    [({"columns": "Regoin"}, "unknown_column"), ({"scales": "top"}, "bad_setting")],
)
def test_a_wrong_request_is_a_problem(run, given, code):
    with pytest.raises(cc.Problem) as raised:
        cc.crosstab(run, **given)
    assert raised.value.code == code


@pytest.fixture
def survey():
    random = np.random.default_rng(0)
    group = np.arange(400) % 2

    def rating(steps):
        return np.array(AGREEMENT)[
            random.integers(0, 5 - abs(steps), 400) + (steps * group) - min(steps, 0)
        ]

    frame = pd.DataFrame(
        {f"Views [{topic}]": rating((2, -2)[at % 2]) for at, topic in enumerate("ABCDEFGH")}
        | {
            f"Service [{topic}]": rating(2 * (topic == "Staff"))
            for topic in ("Fee", "Staff", "App")
        }
        | {f"Owns [{pet}]": random.choice(["Yes", "No"], 400) for pet in ("Cat", "Dog", "Owl")}
        | {"Heard": random.choice(["TV", "Radio", "TV;Radio", "Web;TV", "Web"], 400)}
        | {"Area": np.where(group, "North", random.choice(["North", "South"], 400, p=[0.1, 0.9]))}
    )
    frame.loc[::7, "Service [Staff]"] = "Don't know"
    return frame


def test_a_scale_has_its_mean_and_top_two_without_dont_know(survey):
    run, name = cc.cluster(survey, k=2), "Service [Staff]"
    numbers = survey[name].map(dict(zip(AGREEMENT, range(1, 6), strict=True)))
    assert cc.crosstab(run, [name])["level"].unique().tolist() == AGREEMENT
    assert_figures(cc.crosstab(run, [name], "mean"), numbers, run.labels)
    top = cc.crosstab(run, [name], "top_two")
    assert top["level"].eq("Top two: Strongly agree or Agree").all()
    assert_figures(top, numbers.mask(numbers >= 4, top["level"][0]), run.labels)


def test_a_scale_with_worded_ends_is_averaged_in_its_own_numbers(prepared):
    order = ["Never", *"123456789", "Always"]
    numbers = pd.Series(np.random.default_rng(0).integers(0, 11, 200))
    frame = pd.DataFrame({"x": range(200), "Would return": np.array(order)[numbers]})
    run = cc.cluster(frame, ["x"], k=2)
    ordered = {"treat_as": "ordered", "order": order, "role": "describe"}
    run = prepared(run, run.analysis.preparation.with_columns(["Would return"], **ordered))
    assert_figures(cc.crosstab(run, scales="mean"), numbers, run.labels)


def test_a_battery_or_a_set_is_one_question_and_the_most_different_come_first(survey):
    run = cc.cluster(survey, k=2)
    found = explaining.crosstab(run)
    sections = found.sections("top_two", by_difference=True)
    labels = {section.title.split(" (")[0]: section.labels for section in sections}
    assert list(labels)[:2] == ["Area", "Service"]
    assert labels["Service"][0] == "Staff"
    assert sorted(labels["Owns"]) == ["Cat", "Dog", "Owl"]
    assert [section.clustered for section in sections] == [False] * 4 + [True]
    heard = cc.crosstab(run, "Heard").set_index(["level", "cluster"])["share"]
    assert heard["TV"].tolist() == pytest.approx(
        survey["Heard"].str.contains("TV").groupby(run.labels).mean().tolist()
    )


def test_the_workbook_has_the_same_figures_marks_and_bases(survey):
    run = cc.cluster(survey.rename(columns={"Area": "=Area"}), k=2)
    sheet = openpyxl.load_workbook(io.BytesIO(export_bytes(run, ".xlsx")))["Crosstab"]
    line = next(row for row in sheet if [c.value for c in row[:2]] == ["=Area", "South"])
    south = cc.crosstab(run).query("level == 'South'")
    assert line[0].data_type == "s"
    assert [cell.value for cell in (*line[3:5], *line[6:10])] == pytest.approx(
        [*south["share"], *south["index"], *south["base"]]
    )
    assert [cell.number_format[1] for cell in line[3:5]] == [" ▲▼"[m] for m in south["mark"]]


@pytest.mark.parametrize("file", ["phone", "burgers", "consultants"])
def test_real_surveys_agree_with_pyreadstats_own_labels(outside_data, file):
    path = outside_data / "jobs" / f"{file}.sav"
    raw, meta = pyreadstat.read_sav(path)
    run = cc.cluster(path, k=4)
    found, kinds = cc.crosstab(run), run.analysis.preparation.by_name
    checked = 0
    for name, lines in found[found["p_value"].notna()].groupby("column"):
        words = {
            code: label.strip() for code, label in meta.variable_value_labels.get(name, {}).items()
        }
        cells = raw[name].map(words) if words else raw[name]
        if lines["base"].min() < 2 or lines["cluster"].nunique() < 4:
            continue
        if words and set(lines["level"]) <= set(words.values()):
            cells = cells.where(cells.isin(lines["level"]) | (kinds[name].treat_as == "categories"))
            cells = cells.mask(cells.isin(kinds[name].missing_answers))
            if raw[name].dropna().isin(words).all():
                assert_figures(lines[:8], cells, run.labels, raw.get("wgt"))
                checked += 1
    assert checked >= 8
