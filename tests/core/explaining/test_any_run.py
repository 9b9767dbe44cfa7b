"""Every value and figure, for every algorithm and for awkward tables."""

import json

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import explaining, figures

MARKUP = "<b>x</b>%{y}"


def explain_all(run):
    """Returns the figures as JSON."""
    k, names = run.clustering.k, explaining.proposed_names(run)
    assert len({name.casefold() for name in names}) == k
    assert all(0 < len(name) <= 90 for name in names)
    portraits = explaining.portraits(run)
    assert [portrait.size for portrait in portraits] == run.clustering.sizes.tolist()
    for portrait in portraits:
        assert set(run.clustering.labels[portrait.typical]) == {portrait.cluster}
        assert not any(" nan" in trait.words or "inf" in trait.words for trait in portrait.traits)
    assert len(explaining.rules(run)) == k
    assert all(rule.words and rule.right for own in explaining.rules(run) for rule in own)
    assert explaining.row_fits(run)["cluster"].tolist() == run.labels.tolist()
    for amount in list(explaining.amounts(run.features))[:3]:
        assert explaining.summary_table(run, amount)["rows"].sum() == len(run.features.points)

    legend, profile = figures.Legend(names, np.arange(k)), explaining.profile(run)
    drawn = [figures.profile_map(profile, legend, range(len(profile.lines)))]
    for variable in list(explaining.all_variables(run.features))[:8]:
        drawn.append(figures.distributions(explaining.spread(run, variable), legend))
    for span in explaining.spans(run.features):
        drawn.append(figures.block_curves(explaining.curves(run, span), legend))
    if outlines := explaining.outlines(run):
        drawn.append(figures.silhouette_plot(outlines, legend))
    if separations := explaining.separating_columns(run):
        drawn.append(figures.separation_bars(separations))
    return json.dumps(
        [json.loads(figure.update(layout_template=None).to_json()) for figure in drawn]
    )


@pytest.mark.parametrize("algorithm", ["kmeans", "dbscan"])
def test_a_result_without_noise_and_one_with_it(shoppers, algorithm):
    assert "Income" in explain_all(cc.cluster(shoppers, algorithm=algorithm))


@pytest.mark.parametrize(
    "labels",
    [
        np.ones(300, int),
        np.zeros(300, int),
        np.arange(300) % 2,
        np.arange(300) % 31,
        np.r_[np.ones(298, int), 2, 3],
    ],
    ids=["one cluster", "all noise", "one and noise", "thirty", "single rows"],
)
def test_any_labels(shoppers, labelled, labels):
    explain_all(labelled(shoppers, labels))


_random = np.random.default_rng(0)
_x = _random.normal(size=40)
AWKWARD = {
    "two rows": {"a": [1.0, 2.0]},
    "a constant": {"a": _x, "b": 0.1},
    "huge": {"a": _x * 1e300, "b": _x[::-1] * 1e-300},
    "infinite": {"a": np.r_[np.inf, _x[1:]], "b": _x},
    "far from zero": {"a": 1e15 + (_x > 0)},
    "empty in one cluster": {"a": _x, "b": _x, "c": np.where(_x > 1, _x, np.nan)},
    "categories only": {"a": [*"xyzy"] * 10, "b": [*"pq"] * 20},
    "a level called Other": {"a": _x, "b": ["Other"] * 20 + [f"t{n}" for n in range(20)]},
    "blank and twin names": {"_": _x, "(a)": _x**2, "How are you?": -_x, "How are you!": _x**3},
    "long names": {"問" * 200 + str(n): _random.normal(size=40) for n in range(3)},
    "a block with zero rows": {f"W{n}": _random.poisson(9, 40) * (_x > 0) for n in range(30)},
    "a block below zero": {f"W{n}": _random.normal(size=40) + _x for n in range(30)},
    "200 columns": {f"{n:x}z{n % 7 * 'q'}": _random.normal(size=40) for n in range(200)},
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tables(case):
    frame = pd.DataFrame(AWKWARD[case])
    explain_all(cc.cluster(frame, list(frame), k=2))


def test_describing_columns_may_be_empty_or_gone(shoppers):
    run = cc.cluster(shoppers.assign(Blank=np.nan), ["Income", "Spend"], k=3)
    assert "Blank" not in explain_all(run)
    next_month = shoppers.drop(columns="Shoe").assign(Member="unknown")
    assert "Shoe" not in explain_all(cc.repeat(run.analysis, next_month))


def test_users_text_stays_text_in_figures():
    frame = pd.DataFrame({f"{MARKUP} {n}": _random.normal(size=40) + _x for n in range(5)})
    frame[MARKUP] = [MARKUP, "plain"] * 20
    drawn = explain_all(cc.cluster(frame, list(frame), k=3))
    assert "&lt;b&gt;x" in drawn
    assert "<b>x" not in drawn
    assert "%{y}" not in drawn
