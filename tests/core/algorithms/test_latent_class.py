"""Latent classes against published likelihoods, and against sums written out with pandas."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import clustering_core as cc
from clustering_core.exporting import export_bytes

AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def survey(rows=600, empty=0.12, seed=0):
    """Three classes, in every kind of answer. Also each row's class."""
    random = np.random.default_rng(seed)
    planted = random.choice(3, rows, p=[0.5, 0.3, 0.2])

    def drawn(levels, turn):
        usual = (planted + turn) % levels
        return np.where(random.random(rows) < 0.7, usual, random.integers(levels, size=rows))

    frame = pd.DataFrame(
        {f"brand {n}": np.array(["Ash", "Elm", "Oak"])[drawn(3, n)] for n in range(3)}
        | {f"view {n}": AGREEMENT[drawn(5, n)] for n in range(2)}
        | {f"score {n}": drawn(4, n) + 1.0 for n in range(2)}
        | {"member": pd.array(drawn(2, 0) == 1, "boolean")}
    )
    return frame.mask(random.random(frame.shape) < empty), planted


def classes(frame, **settings):
    return cc.cluster(frame, list(frame), algorithm="latent_class", **settings)


def one_step(frame, chances, amounts=()):
    """The log-likelihood and the probabilities of the classes that these probabilities make."""
    logs = np.tile(np.log(chances.mean().to_numpy()), (len(frame), 1))
    for name, cells in frame.items():
        if name in amounts:
            scores = ((cells - cells.mean()) / cells.std(ddof=0)).to_numpy()[:, None]
            shares = (chances / chances.sum()).to_numpy()
            means = (shares * scores).sum(axis=0)
            logs += norm.logpdf(scores, means, np.sqrt((shares * (scores - means) ** 2).sum(0)))
        else:
            counts = chances.groupby(cells).sum()
            logs += np.log((counts / counts.sum()).reindex(cells).fillna(1).clip(1e-12)).to_numpy()
    totals = logsumexp(logs, axis=1)
    return totals.sum(), np.exp(logs - totals[:, None])


@pytest.mark.parametrize(
    ("file", "best"),
    [
        ("carcinoma", {2: -317.257, 3: -293.705, 4: -289.286}),
        ("gss82", {2: -2783.268, 3: -2754.545}),
    ],
)
def test_the_best_known_likelihoods_are_reached_from_any_seed(outside_data, file, best):
    table = cc.read_table(outside_data / "jobs" / f"{file}.csv")
    for seed, columns in enumerate([None, list(table.frame)] * 3):
        for k, likelihood in best.items():
            run = cc.cluster(table, columns, algorithm="latent_class", k=k, seed=seed)
            assert cc.scores(run)["log_likelihood"] == pytest.approx(likelihood, abs=1e-3)


def test_an_empty_answer_takes_no_part_in_the_likelihood():
    frame, planted = survey()
    run = classes(frame)
    kept = run.labels.notna()
    chances = cc.probabilities(run)
    likelihood, again = one_step(frame[kept], chances[kept])
    scores, free = cc.scores(run), (frame.nunique() - 1).sum()
    assert run.clustering.k == 3
    assert scores["log_likelihood"] == pytest.approx(likelihood, abs=1e-3)
    assert scores["bic"] == pytest.approx((3 * free + 2) * np.log(kept.sum()) - 2 * likelihood)
    assert chances[kept].to_numpy() == pytest.approx(again, abs=1e-3)
    assert chances[kept].idxmax(axis=1).tolist() == run.labels[kept].tolist()
    assert chances[~kept].isna().all(axis=None)
    assert adjusted_rand_score(planted[kept], run.labels[kept]) > 0.9


def test_a_gap_is_not_taken_for_the_answer_at_the_mean():
    frame = pd.DataFrame([(a, b, 2) for a in (1, 2, 3, None) for b in (1, 2, 3)] * 4, dtype=float)
    expected = (36 + 48) * np.log(1 / 3)
    assert cc.scores(classes(frame, k=1))["log_likelihood"] == pytest.approx(expected)


def test_amounts_beside_answers_are_gaussians():
    frame, planted = survey(empty=0)
    frame["spend"] = np.random.default_rng(1).normal(100 + 40 * planted, 10 + 5 * planted)
    run = classes(frame, k=3)
    likelihood, _ = one_step(frame, cc.probabilities(run), amounts=["spend"])
    assert cc.scores(run)["log_likelihood"] == pytest.approx(likelihood, abs=1e-3)
    assert "spend" in next(n.message for n in run.notices if n.code == "amounts_in_classes")


@pytest.mark.parametrize(
    "settings", [{"scaling": "none"}, {"variance_kept": 0.6}, {"by_shape": ["score 0", "score 1"]}]
)
def test_what_only_changes_distances_changes_no_class(settings):
    frame, _ = survey()
    plain, other = classes(frame, k=3), classes(frame, k=3, **settings)
    assert other.labels.equals(plain.labels)
    assert other.clustering.measures == pytest.approx(plain.clustering.measures)


def test_a_weight_counts_as_copies_in_the_likelihood():
    frame, _ = survey(300)
    copies = np.random.default_rng(2).integers(1, 4, 300)
    weighted = cc.cluster(
        frame.assign(w=copies), list(frame), algorithm="latent_class", k=3, weights="w"
    )
    copied = classes(frame.loc[frame.index.repeat(copies)], k=3)
    assert weighted.clustering.measures == pytest.approx(copied.clustering.measures)
    assert copied.labels.groupby(level=0).first().equals(weighted.labels)


def test_the_sweep_has_each_counts_bic():
    frame, _ = survey(300)
    swept = cc.sweep(frame, list(frame), algorithm="latent_class", k=[2, 3, 4]).frame
    assert swept["bic"].idxmin() == 3
    assert swept.loc[4, "bic"] == cc.scores(classes(frame, k=4))["bic"]
    assert swept["log_likelihood"].is_monotonic_increasing


def test_a_saved_model_places_new_rows_by_the_answers_that_they_have(tmp_path):
    (frame, _), (new, _) = survey(empty=0), survey(200, empty=0.2, seed=5)
    run = classes(frame, k=3)
    cc.export(run, path := tmp_path / "model.json")
    chances, logs = cc.probabilities(run), 0
    for name, cells in new.items():
        counts = chances.groupby(frame[name]).sum()
        logs += np.log((counts / counts.sum()).reindex(cells).fillna(1)).to_numpy()
    expected = (logs + np.log(chances.mean().to_numpy())).argmax(axis=1) + 1
    new["brand 0"] = new["brand 0"].fillna("Yew")  # never seen, so as good as empty
    placed = cc.assign(path, new)["cluster"]
    assert placed.notna().mean() > 0.95
    assert (placed == expected).all()
    assert cc.assign(path, frame)["cluster"].equals(run.labels)

    stored = json.loads(path.read_text())
    stored["rule"]["densities"]["chances"]["columns"][0] = 999
    path.write_text(json.dumps(stored))
    with pytest.raises(cc.Problem, match="damaged"):
        cc.assign(path, new)


def test_a_large_table_is_fitted_to_a_sample_and_labelled_whole():
    random = np.random.default_rng(0)
    planted = random.choice(3, 24_000, p=[0.6, 0.38, 0.02])
    chances = random.choice([0.15, 0.85], (3, 40))
    frame = pd.DataFrame(random.random((24_000, 40)) < chances[planted]).add_prefix("q")
    run = classes(frame, k=3)
    assert "approximated" in {notice.code for notice in run.notices}
    assert adjusted_rand_score(planted, run.labels) > 0.99


def test_more_classes_than_the_answers_can_pin_down_get_a_warning():
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 3)) < 0.5).add_prefix("q")
    warned = ["unidentified" in {n.code for n in classes(frame, k=k).notices} for k in (2, 3)]
    assert warned == [False, True]


def test_clear_classes_with_gaps_come_back_in_the_verdict():
    assert cc.verdict(classes(survey(empty=0.25)[0], k=3)).kind != "arbitrary"


def test_merged_classes_add_their_probabilities_and_lose_the_likelihood():
    run = classes(survey(empty=0)[0], k=3)
    merged, before = cc.merge(run, [1, 3]), cc.probabilities(run)
    assert cc.probabilities(merged)[1].to_numpy() == pytest.approx(before[1] + before[3])
    assert cc.scores(merged, only=["bic", "log_likelihood"]) == dict.fromkeys(
        ["log_likelihood", "bic"]
    )


def test_the_workbook_has_each_rows_probabilities(tmp_path):
    run = classes(survey(200)[0], k=3)
    (path := tmp_path / "classes.xlsx").write_bytes(export_bytes(run, ".xlsx"))
    found = pd.read_excel(path, engine="openpyxl").filter(like="probability_").to_numpy()
    assert found == pytest.approx(cc.probabilities(run).to_numpy(), abs=6e-4, nan_ok=True)


def test_a_mixture_has_scikit_learns_likelihood_and_k_means_has_none():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 2)) + 8 * (np.arange(300) % 2)[:, None])
    theirs = GaussianMixture(2, random_state=0).fit(frame.to_numpy())
    scores = cc.scores(cc.cluster(frame, ["0", "1"], "none", "mixture", k=2))
    assert scores["log_likelihood"] == pytest.approx(300 * theirs.score(frame.to_numpy()))
    assert scores["bic"] == pytest.approx(theirs.bic(frame.to_numpy()))
    plain = cc.cluster(frame, k=2)
    assert "bic" not in cc.scores(plain)
    with pytest.raises(cc.Problem, match="no probability"):
        cc.probabilities(plain)
