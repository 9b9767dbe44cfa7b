import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway

import clustering_core as cc
from clustering_core import explaining

MEASURES = ["Income", "Spend", "Shoe"]


def test_the_profile_matches_pandas_with_noise_and_empty_cells(shoppers, labelled):
    labels = np.arange(300) % 4
    profile = explaining.profile(labelled(shoppers, labels))
    order = {"Disagree": 1, "Neutral": 2, "Agree": 3, "Strongly agree": 4}
    region = shoppers["Region"]
    wanted = shoppers[MEASURES].assign(
        **{
            "Last visit": (shoppers["Last visit"] - pd.Timestamp(0)).dt.days,
            "Opinion": shoppers["Opinion"].map(order),
            "Member: Yes": shoppers["Member"].astype(float),
        },
        **{
            f"Region: {r}": (region == r).astype(float).mask(region.isna())
            for r in set(region.dropna())
        },
    )
    titles = [line.title for line in profile.lines]
    assert sorted(titles) == sorted(wanted)
    assert profile.clusters == (1, 2, 3, 0)
    wanted = wanted[titles]
    means = wanted.groupby(labels).mean().loc[[1, 2, 3, 0]]
    np.testing.assert_allclose(profile.values, means.T)
    np.testing.assert_allclose(profile.overall, wanted.mean())
    scores = (means - wanted.mean()) / wanted.std(ddof=0)
    np.testing.assert_allclose(profile.differences, scores.T, atol=1e-9)


def test_traits_are_in_the_files_units_against_the_overall_figure(shoppers):
    run = cc.cluster(shoppers, [*MEASURES, "Last visit"], k=3)
    portraits = explaining.portraits(run)
    assert [(p.size, p.share) for p in portraits] == [(150, 1 / 2), (100, 1 / 3), (50, 1 / 6)]
    assert all(3 <= len(portrait.traits) <= 5 for portrait in portraits)
    income, inside = shoppers["Income"], (run.labels == 1).to_numpy(bool)
    first = portraits[0].traits[0]
    words = f"Income: {income[inside].mean():,.0f}, against {income.mean():,.0f} overall"
    assert (first.words, first.direction) == (words, -1)
    spread = (income[inside].var(ddof=0) + income[~inside].var(ddof=0)) / 2
    gap = income[inside].mean() - income[~inside].mean()
    assert first.apart == pytest.approx(gap / np.sqrt(spread + 0.01 * income.var(ddof=0)))
    assert any(t.words.startswith("Region: North, 100%, against") for t in portraits[2].traits)


def test_a_describing_column_that_differs_by_chance_is_no_trait(shoppers):
    run = cc.cluster(shoppers[["Income", "Shoe"]], ["Income"], k=2)
    assert {t.title for p in explaining.portraits(run) for t in p.traits} == {"Income"}


def test_a_long_tail_elsewhere_hides_no_trait_of_a_column_clustered_by_its_log(outside_data):
    run = cc.cluster(cc.read_table(outside_data / "jobs" / "superstore.csv"), per="Customer ID")
    at_risk = explaining.portraits(run)[
        explaining.proposed_names(run).index("Big spenders at risk")
    ]
    assert ("Days since last order", 1) in [(t.title, t.direction) for t in at_risk.traits]
    profile = explaining.profile(run)
    for line in range(3):
        assert len({len(f.partition(".")[2]) for f in profile.figures(line, range(5))}) == 1


def test_figures_keep_units_and_enough_digits(tmp_path):
    rows = [
        f"${20 + n % 2 * 1000},{10 + n % 2 * 50}%,{0.9961 + n % 2 * 0.0008:.4f},{1970 + n % 2 * 20}"
        for n in range(20)
    ]
    path = tmp_path / "units.csv"
    path.write_text("\n".join(["Price,Margin,Density,Birth year", *rows]))
    table = cc.read_table(path)
    profile = explaining.profile(cc.cluster(table, list(table.frame), k=2))
    assert [set(profile.figures(line, [0, 1])) for line in range(4)] == [
        {"$20", "$1,020", "$520"},
        {"10.0%", "60.0%", "35.0%"},
        {"0.99610", "0.99690", "0.99650"},
        {"1970", "1990", "1980"},
    ]


def test_typical_rows_are_the_complete_ones_nearest_the_mean(shoppers):
    run = cc.cluster(shoppers, MEASURES, k=3)
    filled = shoppers[MEASURES].fillna(shoppers[MEASURES].median())
    scores = (filled - filled.mean()) / filled.std(ddof=0)
    squares = ((scores - scores.groupby(run.labels).transform("mean")) ** 2).sum(axis=1)
    for portrait in explaining.portraits(run):
        nearest = squares[(run.labels == portrait.cluster) & shoppers["Spend"].notna()].nsmallest(3)
        assert portrait.typical_names == tuple(shoppers["Name"][nearest.index])


def test_the_summary_matches_pandas(shoppers, labelled):
    labels = np.arange(300) % 3
    run = labelled(shoppers, labels)
    table = explaining.summary_table(run, "Spend")
    assert list(table.index) == [1, 2, 0]
    for cluster, row in table.iterrows():
        own = shoppers["Spend"][labels == cluster].dropna().to_numpy()
        wanted = [100, len(own), own.mean(), np.median(own), own.sum()]
        assert row.tolist() == pytest.approx([*wanted, own.sum() / shoppers["Spend"].sum()])
    assert explaining.overall_summary(run.features, "Spend")["median"] == shoppers["Spend"].median()


def test_losses_have_no_share():
    run = cc.cluster(pd.DataFrame({"Profit": [-5.0, -6, 1, 2]}), ["Profit"], k=2)
    assert explaining.summary_table(run, "Profit")["share"].isna().all()


def test_yearly_sales_match_the_published_table(outside_data, labelled):
    expected = json.loads((outside_data / "reference/expected.json").read_text())["weekly_sales"]
    table = cc.read_table(outside_data / "reference" / expected["file"])
    labels = [int(digit) + 1 for digit in expected["published_labels"]]
    run = labelled(table, labels, columns=[f"Normalized {n}" for n in range(52)], scaling="none")
    found = explaining.summary_table(run, "Total across W0–W51")
    for label, *figures in expected["published_table"]:
        assert found.loc[label + 1, ["count", "sum", "mean"]].tolist() == pytest.approx(figures)


def test_distributions_match_pandas(shoppers):
    run = cc.cluster(shoppers, k=3)
    variables = {variable.name: variable for variable in explaining.all_variables(run.features)}
    spend = explaining.spread(run, variables["Spend"])
    wanted = shoppers["Spend"].groupby(run.labels).quantile(list(spend.table)).unstack()
    np.testing.assert_allclose(spend.table, wanted)
    assert spend.empty == shoppers["Spend"].isna().sum()
    for name in ("Region", "Opinion"):
        counted = explaining.spread(run, variables[name]).table
        wanted = pd.crosstab(run.labels, shoppers[name])
        np.testing.assert_array_equal(counted[wanted.columns], wanted)
        assert counted.sum(axis=None) == wanted.sum(axis=None)


def test_curves_match_pandas_by_size_and_by_shape(prepared):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.gamma(9, 5, (90, 12))).add_prefix("Month ")
    by_size = cc.cluster(frame.mask(random.random(frame.shape) < 0.03), k=3)
    whole = cc.cluster(frame, k=3)
    by_shape = prepared(whole, whole.analysis.preparation.with_shape(list(frame)))
    shapes = frame.sub(frame.mean(axis=1), axis=0).div(frame.std(axis=1, ddof=0), axis=0)
    for run, values in ((by_size, by_size.table.frame), (by_shape, shapes)):
        (span,) = explaining.spans(run.features)
        curves, groups = explaining.curves(run, span), values.groupby(run.labels)
        np.testing.assert_allclose(curves.mean, groups.mean(), atol=1e-9)
        np.testing.assert_allclose(curves.low, groups.quantile(0.1), atol=1e-9)
        np.testing.assert_allclose(curves.high, groups.quantile(0.9), atol=1e-9)
        np.testing.assert_allclose(curves.overall, values.mean(), atol=1e-9)


@pytest.mark.parametrize("variance_kept", [None, 0.9])
def test_separation_is_epsilon_squared_and_finds_the_noise(shoppers, prepared, variance_kept):
    frame = shoppers.dropna()
    run = cc.cluster(frame, MEASURES, k=3)
    run = prepared(run, run.analysis.preparation.changed(variance_kept=variance_kept))
    found = explaining.separating_columns(run)
    for one in found:
        f = f_oneway(*(values for _, values in frame[one.column].groupby(run.labels))).statistic
        assert one.explained == pytest.approx(max(0, (f - 1) / (f + (len(frame) - 3) / 2)))
    assert [one.column for one in found if one.is_noise] == ["Shoe"]


def test_a_column_that_marks_one_small_cluster_is_not_noise(labelled):
    random = np.random.default_rng(0)
    labels = np.repeat([1, 2, 3, 0], [1500, 1000, 20, 30])
    frame = pd.DataFrame(random.normal(size=(2550, 3)), columns=["main", "marker", "noise"])
    frame["main"] += 8 * (labels == 1)
    frame["marker"] += 2 * (labels == 3)
    frame["noise"] += 9 * (labels == 0)
    found = explaining.separating_columns(labelled(frame, labels, columns=list(frame)))
    assert [one.words for one in found] == ["separates well", "marks a small cluster", "only noise"]


def test_an_amount_is_shared_out_only_where_that_makes_sense():
    x = np.r_[np.linspace(0, 1, 30), np.linspace(10, 11, 20), 50, 90]
    frame = pd.DataFrame({"x": x, "far": x**4, "signed": np.where(x < 5, 10, -9), "one": x * 0 + 1})
    frame.loc[0, "one"] = 2
    run = cc.cluster(frame, ["x"], "none", algorithm="dbscan", eps=1)
    words = {name: explaining.most_of(run, name, ["A", "B"]) for name in ("one", "far", "signed")}
    wanted = "Cluster 1, “A”, has the largest part of “one”: 58%, from 58% of the rows."
    assert words == {"one": wanted, "far": "", "signed": ""}  # noise has most of "far"
    assert explaining.summary_table(run, "signed")["share"].isna().all()


@pytest.mark.parametrize("joint", [";", ", "])
def test_each_option_of_a_question_with_several_answers_gets_its_own_share(joint):
    random, options = np.random.default_rng(0), np.array(["Email", "Radio", "Friends"])
    ticked = random.random((90, 3)) < np.repeat([[0.9, 0.5, 0.3], [0.2, 0.5, 0.8]], [50, 40], 0)
    heard = [joint.join(options[row]) or None for row in ticked]
    towns = random.choice(["Leeds, UK", "York, UK", "Lyon, France", "Nice, France"], 90)
    frame = pd.DataFrame({"x": np.repeat([0, 9], [50, 40]), "Heard": heard, "Town": towns})
    found = explaining.profile(cc.cluster(frame, ["x"], k=2))
    shares = dict(zip((line.title for line in found.lines), found.values, strict=True))
    answered = pd.DataFrame(ticked, columns=options)[ticked.any(axis=1)].groupby(frame["x"]).mean()
    for option in options:
        assert shares[f"Heard: {option}"] == pytest.approx(answered[option].to_numpy())
    assert "Town: Leeds, UK" in shares


def test_an_evening_belongs_to_its_own_day(labelled):
    seen = pd.to_datetime(["2024-01-05 18:00"] * 10 + ["2024-03-01 23:30"] * 10)
    run = labelled(pd.DataFrame({"Seen": seen}), [1] * 10 + [2] * 10, columns=["Seen"])
    assert explaining.profile(run).figures(0, [0, 1])[:2] == ["2024-01-05", "2024-03-01"]
