"""Row weights from end to end, against repeated rows and scikit-learn's `sample_weight`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.preprocessing import StandardScaler

import clustering_core as cc
from clustering_core import explaining
from clustering_core.exporting import Summary
from clustering_core.exporting.findings import base
from clustering_core.exporting.privacy import Screen
from clustering_core.numerics import as_counts
from clustering_core.preparing import propose
from cutline.cli import main
from tests.core.algorithms.tables import blobs, normal, same_partition

ROWS = 240
COLUMNS = ["a", "b", "spend", "kind"]


@pytest.fixture(scope="module")
def frame():
    """The weights go with the values, so that every figure changes if they are ignored."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(blobs(ROWS, 3, apart=3), columns=["a", "b", "spend"])
    rows["spend"] = np.exp(rows.spend)
    rows["w"] = np.where(rows.a > rows.a.quantile(0.6), 6, random.integers(1, 3, ROWS))
    rows["kind"] = np.where(
        rows.w + random.normal(size=ROWS) > 5, "x", random.choice(["y", "z"], ROWS)
    )
    rows["age"] = random.normal(40, 5, ROWS) + 3 * rows.w
    rows["region"] = np.where(rows.b + random.normal(size=ROWS) > rows.b.mean(), "North", "South")
    for name in ("a", "spend", "kind", "age"):
        rows.loc[random.choice(ROWS, 12), name] = None
    return rows


def repeated(frame):
    return frame.loc[frame.index.repeat(frame.w)].drop(columns="w").reset_index(drop=True)


def both(frame, **settings):
    weighted = cc.cluster(frame, COLUMNS, weights="w", k=4, **settings)
    return weighted, cc.cluster(repeated(frame), COLUMNS, k=4, **settings)


def assert_same_labels(weighted, copied, frame):
    assert weighted.labels.repeat(frame.w).reset_index(drop=True).equals(copied.labels)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"scaling": "robust"},
        {"scaling": "minmax", "empty_cells": "mean"},
        {"empty_cells": "estimate"},
        {"empty_cells": "leave_out", "extremes": "cap"},
        {"extremes": "set_aside", "variance_kept": 0.8},
    ],
    ids=str,
)
def test_rows_are_prepared_as_their_copies_would_be(frame, settings):
    runs = both(frame, **settings)
    logged = [run.analysis.preparation.with_columns(["spend"], log=True) for run in runs]
    again = [cc.repeat(r.analysis.with_step(p), r.table) for r, p in zip(runs, logged, strict=True)]
    for weighted, copied in (runs, again):
        points = weighted.features.points
        assert points.matrix.repeat(points.weights.astype(int), axis=0) == pytest.approx(
            copied.features.points.matrix, abs=1e-9
        )
        assert_same_labels(weighted, copied, frame)


def test_clusters_are_scored_and_described_as_their_copies_would_be(frame):
    weighted, copied = both(frame)
    assert cc.scores(weighted, "region") == pytest.approx(cc.scores(copied, "region"), rel=1e-5)
    assert weighted.shares == pytest.approx(copied.clustering.sizes / frame.w.sum())
    assert explaining.proposed_names(weighted) == explaining.proposed_names(copied)
    own, theirs = explaining.profile(weighted), explaining.profile(copied)
    assert [line.title for line in own.lines] == [line.title for line in theirs.lines]
    for part in ("values", "differences", "overall"):
        assert getattr(own, part) == pytest.approx(getattr(theirs, part))

    def facts(run):
        rules = [
            (r.words, round(r.precision, 9), round(r.coverage, 9))
            for of in explaining.rules(run)
            for r in of
        ]
        traits = [trait for each in explaining.portraits(run) for trait in each.traits]
        traits = [trait.words for trait in traits if trait.line.variable.clustered]
        variables = explaining.all_variables(run.features)
        spreads = [explaining.spread(run, v).sizes.to_numpy(float).tolist() for v in variables]
        return rules, traits, spreads, [round(each.mean, 5) for each in explaining.outlines(run)]

    assert facts(weighted) == facts(copied)
    own, theirs = (explaining.summary_table(run, "age") for run in (weighted, copied))
    figures = ["mean", "median", "sum", "share"]
    assert own[figures].to_numpy() == pytest.approx(theirs[figures].to_numpy())
    assert own["rows"].tolist() == weighted.labels.value_counts().sort_index().tolist()


def test_edits_and_sweeps_count_the_weights(frame):
    weighted, copied = (cc.merge(cc.split(run, 1, k=3), [2, 5]) for run in both(frame))
    assert_same_labels(weighted, copied, frame)
    assert weighted.clustering.centres == pytest.approx(copied.clustering.centres)
    own = cc.sweep(frame, ["a", "b"], weights="w", k=range(2, 7))
    theirs = cc.sweep(repeated(frame), ["a", "b"], k=range(2, 7))
    pd.testing.assert_frame_equal(own.frame, theirs.frame, rtol=1e-5)
    assert own.elbow == theirs.elbow


def test_fractional_weights_are_scikit_learns_sample_weights():
    matrix, weights = blobs(300, 3, apart=6), 250 * np.exp(normal(300, 1, seed=1)[:, 0] / 2)
    rows = pd.DataFrame(matrix, columns=list("abc")).assign(w=weights)
    scaled = StandardScaler().fit(matrix, sample_weight=weights).transform(matrix)
    theirs = KMeans(4, n_init=20, random_state=0).fit(scaled, sample_weight=weights)
    run = cc.cluster(rows, list("abc"), weights="w", k=4)
    assert same_partition(run.labels.to_numpy(int), theirs.labels_)
    assert cc.scores(run)["inertia"] == pytest.approx(theirs.inertia_)
    assert run.weights.tolist() == weights.tolist()
    assert run.effective_size == pytest.approx(weights.sum() ** 2 / (weights**2).sum())

    theirs = DBSCAN(0.3, min_samples=6).fit(scaled, sample_weight=weights / weights.mean())
    run = cc.cluster(rows, list("abc"), weights="w", algorithm="dbscan", eps=0.3, min_samples=6)
    labels, cores = run.labels.to_numpy(int), theirs.core_sample_indices_
    assert np.array_equal(labels == 0, theirs.labels_ == -1)
    assert same_partition(labels[cores], theirs.labels_[cores])


@pytest.mark.parametrize(
    ("weights", "counts"),
    [
        ([1, 2, 5], [1, 2, 5]),
        ([0.1, 0.2, 0.3], [1, 2, 3]),
        ([2, 2], [1, 1]),
        ([2, 3], [0.8, 1.2]),
        ([1e308, 1.5e308], [0.8, 1.2]),
        ([1, 99_999_999], [2e-8, 2]),  # revenue, with one store that sold next to nothing
        ([0.1] + [1.0] * 199, [0.1 / 0.9955] + [1 / 0.9955] * 199),  # rounded to one place
    ],
)
def test_how_many_rows_a_weight_counts_as(weights, counts):
    found, unit = as_counts(np.array(weights, float))
    assert found == pytest.approx(counts)
    assert found * unit == pytest.approx(weights)


def test_rows_without_a_positive_weight_are_left_out_and_still_placed(frame):
    rows = frame.assign(w=np.r_[0, 0, -1, np.nan, np.inf, frame.w[5:]])
    run = cc.cluster(rows, ["a", "b"], weights="w", k=3)
    assert run.features.left_out.tolist() == [
        *["Has a weight of zero"] * 2,
        "Has a negative weight",
        *["Has no weight"] * 2,
    ]
    assert run.labels[5:].equals(cc.cluster(rows[5:], ["a", "b"], weights="w", k=3).labels)
    assert run.weights[:5].tolist() == [0] * 5
    assert [n.message for n in run.notices if "Left out" in n.message] == [
        "Left out 1 row whose weight in “w” is negative.",
        "Left out 2 rows whose weight in “w” is empty.",
        "Left out 2 rows whose weight in “w” is zero.",
    ]
    placed = cc.assign(run, rows.drop(columns="w"))["cluster"]
    assert placed.notna().all()
    assert placed[5:].equals(run.labels[5:])


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ("region", "holds no numbers"),
        ("nothing", "Choose another weight"),
        ("ww", "Did you mean “w”"),
        ("a", "can't both"),
        ([1] * ROWS, "name of a column"),
    ],
)
def test_weights_that_cannot_be_used(frame, weights, words):
    with pytest.raises(cc.Problem, match=words):
        cc.cluster(frame.assign(nothing=0), ["a", "b"], weights=weights, k=2)


def test_only_a_plain_survey_weight_is_proposed(frame):
    weights = np.exp(normal(ROWS, 1, seed=2)[:, 0] / 3)
    weights /= weights.mean()
    plain = frame.drop(columns="w")

    def proposed(**columns):
        return cc.cluster(plain.assign(**columns), k=2).analysis.preparation.weights

    assert proposed(wgt=weights) == "wgt"
    assert proposed(Hochrechnungsfaktor=900 * weights) == "Hochrechnungsfaktor"
    assert proposed(Weight=72 * weights) is None
    assert proposed(v17=weights) is None
    assert proposed(dweight=weights, pweight=weights[::-1]) is None
    assert proposed(wgt=np.where(frame.index % 3, np.nan, weights)) is None
    for run in (
        cc.cluster(plain.assign(wgt=weights), weights=False, k=2),
        cc.cluster(plain.assign(wgt=weights), ["a", "b"], k=2),
    ):
        assert (run.weights, run.effective_size) == (None, ROWS)
        assert "wgt" not in run.analysis.preparation.clustered
        assert not any("eight" in notice.message for notice in run.notices)


def test_the_verdict_rests_on_the_effective_size():
    groups = np.arange(300) % 3
    rows = pd.DataFrame(normal(300, 3) + 12 * np.eye(3)[groups], columns=list("abc"))
    mild = cc.cluster(rows.assign(w=1000 + rows.index), list("abc"), weights="w")
    assert (mild.clustering.k, cc.verdict(mild).kind) == (3, "natural")
    rows["w"] = np.where(rows.index < 9, 1e4, 1.5)
    run = cc.cluster(rows, list("abc"), weights="w", k=3)
    assert round(run.effective_size) == 9
    assert cc.verdict(run).title == "Too few rows to judge"
    assert (run.notices[0].code, run.notices[0].level) == ("weighted", "warning")


def test_a_chance_difference_is_no_trait_however_heavy_the_rows():
    rows = pd.DataFrame(normal(400, 22)).add_prefix("x")
    rows["w"] = np.where(rows.index % 10, 1, 40)
    found = explaining.full_contrast(cc.cluster(rows, ["x0", "x1"], weights="w", k=3))
    describing = [not line.variable.clustered for line in found.lines]
    assert found.beyond_chance()[1:, describing].mean() < 0.05


def test_suggestions_are_weighted(frame):
    best = cc.suggest(frame, ["a", "b"], weights="w")[0]
    assert best.analysis.preparation.weights == "w"
    assert cc.repeat(best.analysis, frame.assign(w=frame.w / 7)).labels.equals(best.labels)


def test_a_heavy_row_is_still_one_row_to_privacy(frame):
    rows = frame.copy()
    rows.loc[0, ["a", "w", "region"]] = [500, 50, "Sark"]
    run = cc.cluster(rows, ["a", "b"], weights="w", k=3)
    assert run.clustering.sizes[run.labels[0] - 1] == 1
    averages = Screen.of(run, explaining.FEWEST).averages
    assert all(np.isnan(own[run.labels[0]]) for own in averages.values())
    assert not any("Sark" in line.title for line in averages)


def test_new_rows_need_no_weights_but_a_refit_does(frame, tmp_path):
    file, other = tmp_path / "rows.csv", tmp_path / "unweighted.csv"
    frame.to_csv(file, index=False)
    frame.drop(columns="w").to_csv(other, index=False)
    run = cc.cluster(file, COLUMNS, weights="w", k=4)
    unweighted = cc.cluster(file, COLUMNS, k=4).labels
    assert not run.labels.equals(unweighted)
    model, out = tmp_path / "model.json", tmp_path / "out.csv"
    cc.export(run, model)

    def written():
        return pd.read_csv(out)["cluster"].tolist()

    assert cc.repeat(model, file).labels.equals(run.labels)
    assert cc.refit(model, frame.assign(w=3 * frame.w)).run.labels.equals(run.labels)
    assert cc.assign(model, other)["cluster"].equals(run.labels)
    options = ["--columns", ",".join(COLUMNS), "--set", "k=4", "--weights", "w"]
    assert main(["run", str(file), *options, "--out", str(out)]) == 0
    assert written() == run.labels.tolist()

    for again in (cc.refit, cc.repeat):
        with pytest.raises(cc.Problem, match="no weights in “w”"):
            again(model, other)
    assert (
        main(["run", str(other), "--analysis", str(model), "--no-weights", "--out", str(out)]) == 0
    )
    assert written() == unweighted.tolist()


def test_a_weighted_tracker(outside_data):
    table = cc.read_table(outside_data / "jobs" / "burgers.sav")
    assert propose(table).weights == "wgt"
    age = next(name for name in table.kinds if "15-18" in map(str, table.codebook.answers(name)))
    run = cc.cluster(table, [age], weights="wgt", k=2)
    assert run.effective_size == pytest.approx(4543.9, abs=0.05)
    assert run.weights[table.frame[age] == "15-18"].sum() / run.weights.sum() == pytest.approx(
        0.1201, abs=5e-5
    )


def test_a_withheld_cluster_does_not_give_its_weight_away():
    def shares(revenue, **asked):
        places = [*range(10), *range(100, 110), 1000]
        stores = pd.DataFrame({"x": places, "revenue": [10] * 10 + [30] * 10 + [revenue]})
        run = cc.cluster(stores, ["x"], weights="revenue", k=3)
        summary = Summary.of(run, **asked)
        assert ("shares are approximate" in base(summary)) == (not asked)
        return sorted(group.share for group in summary.groups.values())

    assert shares(7) == pytest.approx([1 / 21, 5 / 21, 15 / 21])
    assert shares(90) == pytest.approx(shares(7))
    assert shares(50, include_rows=True) == pytest.approx([1 / 9, 2 / 9, 6 / 9])


@pytest.mark.parametrize(("name", "mean", "said"), [("wgt", 1, True), ("Weight", 70, False)])
def test_a_roll_up_says_that_it_does_not_weight(name, mean, said):
    random = np.random.default_rng(0)
    lines = pd.DataFrame({"Town": random.choice(list("abcdefghijkl"), 300)})
    lines["Spend"], lines[name] = random.gamma(2, 9, 300), mean * random.uniform(0.5, 1.5, 300)
    codes = {notice.code for notice in cc.cluster(lines, per="Town", k=2).notices}
    assert ("roll_up_unweighted" in codes) == said
