"""Questions, what answers mean, and clustering on the answers that each person gave."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import adjusted_rand_score

import clustering_core as cc
from clustering_core import explaining, preparing
from clustering_core.algorithms import ALGORITHMS
from clustering_core.cache import Cache, keeping
from clustering_core.preparing.answers import _order
from clustering_core.preparing.imputation import Factors
from clustering_core.preparing.orders import ascending
from cutline.paths import HOME

AGREE = {1: "Strongly agree", 2: "Agree", 3: "Neither", 4: "Disagree", 5: "Strongly disagree"}
ITEMS = [f"Q2_{item}" for item in range(1, 13)]
_KEPT = Cache()


@pytest.fixture(autouse=True)
def _reading_each_file_once():
    with keeping(_KEPT):
        yield


def ratings(rng, rows=300, asked=12, habit=0.0):
    """Three kinds of people, who each rate another third of the items high."""
    kinds = rng.integers(3, size=rows)
    means = 2.4 + (1.0 if habit else 1.8) * (np.arange(12) % 3 == kinds[:, None])
    cells = rng.normal(means + habit * rng.normal(size=(rows, 1)), 0.5).round().clip(1, 5)
    cells[rng.random(cells.shape).argsort(axis=1) >= asked] = np.nan
    return pd.DataFrame(cells, columns=ITEMS), kinds


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """The codes, each person's kind, and the SPSS file."""
    rng = np.random.default_rng(1)
    frame, kinds = ratings(rng, asked=8)
    frame.iloc[:9, 0], frame.iloc[9, 1], frame.iloc[10, 1:] = 0, 44, np.nan
    frame = frame.assign(
        **{f"Q3_{box}": rng.choice([1.0, 2.0], 300) for box in range(1, 6)},
        region=rng.choice([1.0, 2, 3, 98], 300),
        spend=rng.normal(50, 9, 300),
        cluster=1.0,
    )
    labels = dict.fromkeys(ITEMS, AGREE | {0: "Don't know"})
    labels |= {f"Q3_{box}": {1: "Yes", 2: "No"} for box in range(1, 6)}
    labels["region"] = {1: "North", 2: "South", 3: "Other", 98: "Refused"}
    texts = {name: f"I like thing {name[3:]}" for name in ITEMS}
    path = tmp_path_factory.mktemp("survey") / "survey.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, column_labels=texts)
    return frame, kinds, path


def test_the_battery_is_clustered_on_and_its_answers_mean_what_they_say(survey):
    frame, kinds, path = survey
    run = cc.cluster(table := cc.read_table(path))
    preparation = run.analysis.preparation
    assert [(q.title, q.kind) for q in preparing.questions_of(table)] == [
        ("Q2", "ratings"),
        ("Q3", "ticks"),
    ]
    assert preparation.clustered == ITEMS
    for name in ITEMS:
        values = preparing.values_of(table, preparation.by_name[name]).numbers
        np.testing.assert_array_equal(values, 6 - frame[name].where(frame[name].between(1, 5)))
    assert set(run.features.column("region").dropna()) == {"North", "South", "Other"}
    assert run.features.left_out.to_dict() == {10: "Gave too few answers"}
    assert adjusted_rand_score(np.delete(kinds, 10), run.labels.dropna()) > 0.9
    assert cc.cluster(table, ITEMS, k=3).labels.equals(run.labels)


def test_figures_have_question_texts_and_bases(survey):
    frame, _, path = survey
    run = cc.cluster(cc.read_table(path))
    assert all("I like thing" in name for name in explaining.cluster_names(run))
    trait = explaining.portraits(run)[0].traits[0]
    codes = frame.loc[(run.labels == 1).fillna(False), trait.line.variable.name]
    given = codes[codes.between(1, 5)]
    assert trait.title.startswith("I like thing")
    assert (trait.base, trait.value) == (len(given), pytest.approx(6 - given.mean()))


@pytest.mark.parametrize("labelled", [True, False])
def test_the_same_survey_as_csv(survey, labelled, tmp_path):
    _, _, path = survey
    frame = pyreadstat.read_sav(path, apply_value_formats=labelled)[0]
    frame.to_csv(twin := tmp_path / "twin.csv", index=False)
    run, model = cc.cluster(cc.read_table(path)), tmp_path / "model.json"
    assert preparing.propose(cc.read_table(twin)).clustered == ITEMS
    cc.export(run, model)
    for rows in (path, twin, frame):
        assert cc.assign(model, rows)["cluster"].equals(run.labels)
    assert cc.assign(model, path)["unseen_category"].sum() == 1  # the slip, not "Don't know"


def test_tick_boxes_are_one_step_away_and_their_codes_place_new_rows(survey, tmp_path):
    frame, _, path = survey
    table = cc.read_table(path)
    boxes = preparing.questions_of(table)[1]
    chosen = preparing.with_question(table, preparing.propose(table), boxes)
    assert (chosen.clustered, chosen.scaling) == (list(boxes.names), "minmax")
    assert cc.cluster(table, "q3", k=3).analysis.preparation == chosen
    cc.export(run := cc.cluster(table, boxes.names, k=3), model := tmp_path / "model.json")
    assert cc.assign(model, frame)["cluster"].equals(run.labels)


def test_the_spss_file_comes_back_with_the_clusters(survey, tmp_path):
    frame, _, path = survey
    run = cc.cluster(cc.read_table(path), where={"region": "North"}, k=2)
    cc.export(run, out := tmp_path / "out.sav", names=["Keen", "Cool"])
    written, about = pyreadstat.read_sav(out)
    expected = run.labels.astype(float).reindex(frame.index)
    pd.testing.assert_frame_equal(written, frame.assign(cluster_2=expected))
    assert about.variable_value_labels["cluster_2"] == {1: "Keen", 2: "Cool"}
    with pytest.raises(cc.Problem, match="SPSS file"):
        cc.export(cc.cluster(frame, k=2), out)


@pytest.mark.parametrize(
    ("labels", "level", "unlabelled", "order"),
    [
        ({1: "Agree", 2: "Don't know", 3: "Disagree", 4: "Neither"}, "nominal", "", "3 4 1"),
        ({1: "Strongly agree", 5: "Strongly disagree"}, "scale", "2 4", "5 4 3 2 1"),
        ({0: "Cheap", 4: "Dear", 9: "Never saw it"}, "unknown", "1 2 3", "0 1 2 3 4"),
        ({1: "Excellent", 2: "So so", 3: "Poor", -1: "Not shown"}, "ordinal", "", "3 2 1"),
        ({1: "School", 2: "College", 3: "Degree", 4: "Other"}, "ordinal", "7", "1 2 3"),
        ({1: "Optus", 2: "Telstra", 3: "Vodafone"}, "nominal", "", ""),
    ],
)
def test_a_labelled_scale_runs_upwards(labels, level, unlabelled, order):
    found = _order({str(c): own for c, own in labels.items()}, level, frozenset(unlabelled.split()))
    assert list(ascending(found)) == [labels.get(int(code), code) for code in order.split()]


def test_a_gap_is_its_expected_value_given_the_other_answers(rng):
    rows = rng.normal(size=(500, 2)) @ rng.normal(size=(2, 7)) + rng.normal(5, 0.5, (500, 7))
    rows[rng.random(rows.shape) < 0.3] = np.nan
    factors, completed = Factors.of_rows(rows), rows.copy()
    factors.complete(completed)
    loadings = np.array(factors.loadings)
    assert loadings.shape[1] >= 2
    covariance = loadings @ loadings.T + factors.noise * np.eye(7)
    both = ((cells[:30] - np.nanmean(rows, 0)) / np.nanstd(rows, 0) for cells in (rows, completed))
    for scores, whole in zip(*both, strict=True):
        given = ~np.isnan(scores)
        weights = np.linalg.solve(covariance[np.ix_(given, given)], scores[given])
        np.testing.assert_allclose(whole, covariance[:, given] @ weights, atol=1e-9)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_and_its_model_go_by_the_answers_given(algorithm, rng, tmp_path):
    frame, _ = ratings(rng, rows=150, asked=8)
    run = cc.cluster(frame, algorithm=algorithm)
    assert run.labels.notna().all()
    cc.export(run, model := tmp_path / "model.json")
    assert (cc.assign(model, frame)["cluster"] == run.labels).mean() > 0.97


def test_clusters_follow_the_answers_and_not_which_questions_were_asked(rng):
    frame, kinds = ratings(rng, rows=600, asked=5)
    assert adjusted_rand_score(kinds, cc.cluster(frame, k=3).labels) > 0.85
    shuffled = frame.sample(frac=1, random_state=0)
    assert cc.cluster(shuffled, k=3).labels.sort_index().equals(cc.cluster(frame, k=3).labels)
    noise = frame.where(frame.isna(), rng.integers(1, 6, frame.shape))
    assert cc.verdict(cc.cluster(noise, k=3)).grade == "none"


def test_response_style_is_removed_only_where_it_hides_a_pattern(rng, table_of):
    frame, kinds = ratings(rng, habit=1.0)
    run = cc.cluster(frame, k=3)
    assert adjusted_rand_score(kinds, run.labels) > 0.7
    (undo,) = next(n for n in run.notices if n.code == "response_style").remedies
    assert not undo.step.by_shape
    assert adjusted_rand_score(kinds, cc.cluster(frame, k=3, by_shape=False).labels) < 0.2
    one_scale = (rng.normal(3, 1, (300, 1)) + rng.normal(0, 0.6, (300, 12))).round().clip(1, 5)
    for plain in (ratings(rng)[0], pd.DataFrame(one_scale, columns=ITEMS)):
        assert not preparing.propose(table_of(plain)).by_shape


def test_straight_liners_are_offered_and_a_model_sets_them_aside_too(rng, tmp_path):
    frame, _ = ratings(rng, asked=9)
    frame.iloc[:4] = frame.iloc[:4] * 0 + 3
    (offer,) = (n for n in cc.cluster(frame, k=3).notices if n.code == "straight_liners")
    assert offer.remedies[0].step.no_straight_liners
    run = cc.cluster(frame, k=3, no_straight_liners=True)
    same = frame.index[frame.nunique(axis=1) == 1].tolist()
    assert run.features.left_out.index.tolist() == same
    cc.export(run, model := tmp_path / "model.json")
    assert cc.assign(model, frame)["cluster"].equals(run.labels)


def test_other_tables_have_no_questions(rng, table_of):
    measures = {name: rng.normal(size=200) for name in ("heat", "flow")}
    gauges = {name: rng.integers(1, 8, 200) for name in ("aq", "uss", "cs", "voc", "ip")}
    flags = {f"has_{name}": rng.integers(2, size=200) for name in "abcdef"}
    quarters = {f"Q{q}_{y}": rng.poisson(90, 200) for q in (1, 2) for y in range(2020, 2025)}
    tables = [table_of(measures | more) for more in (gauges, flags, quarters)]
    tables += [cc.read_table(HOME / "data" / n) for n in ("weekly-sales.csv", "penguins.xlsx")]
    assert [preparing.questions_of(table) for table in tables] == [()] * 5


@pytest.mark.parametrize(
    ("name", "battery", "items", "left_out"),
    [("phone", "q23", 25, 8), ("burgers", "Q4_", 15, 0), ("consultants", "Q050_", 25, 4)],
)
def test_a_real_survey_gives_a_first_draft(name, battery, items, left_out, outside_data):
    path = outside_data / "jobs" / f"{name}.sav"
    run = cc.cluster(cc.read_table(path))
    codes = pyreadstat.read_sav(path)[0].filter(regex=f"^{battery}")
    assert run.analysis.preparation.clustered == list(codes)
    assert (len(codes.columns), run.labels.isna().sum()) == (items, left_out)
    assert 3 <= run.clustering.k <= 7
    assert cc.verdict(run).kind != "arbitrary"
    assert not any(battery in cluster for cluster in explaining.cluster_names(run))
    if name != "burgers":
        scores = codes.where(codes <= 5)
        means = (6 - scores if name == "phone" else scores).groupby(run.labels).mean()
        profile = explaining.profile(run)
        asked = [line.variable.name in codes for line in profile.lines]
        np.testing.assert_allclose(profile.values[asked].T, means)


@pytest.mark.parametrize("seed", [0, 7])
def test_asking_for_the_chosen_k_gives_the_first_result_again(seed, outside_data):
    table = cc.read_table(outside_data / "jobs" / "burgers.sav")
    first = cc.cluster(table, seed=seed)
    assert first.clustering.k >= 3
    assert cc.cluster(table, seed=seed, k=first.clustering.k).labels.equals(first.labels)


def test_a_notice_about_cells_names_the_question(outside_data):
    table = cc.read_table(outside_data / "jobs" / "phone.sav")
    (notice,) = (each for each in table.notices if each.code == "unreadable_cells")
    assert table.codebook.text("q8")[:30] in notice.message


def test_a_name_puts_the_ticked_box_before_the_unticked():
    random = np.random.default_rng(0)
    kind = random.random((400, 1)) < 0.5
    chances = np.where(kind, [0.01, 0.9, 0.5, 0.5, 0.5], [0.99, 0.1, 0.5, 0.5, 0.5])
    boxes = [f"Q1 Drinks [{drink}]" for drink in ("Tea", "Milk", "Beer", "Wine", "Cola")]
    run = cc.cluster(pd.DataFrame((random.random((400, 5)) < chances) * 1, columns=boxes), k=2)
    assert set(cc.explaining.proposed_names(run)) == {
        "Picks “Tea”, not “Milk”",
        "Picks “Milk”, not “Tea”",
    }
