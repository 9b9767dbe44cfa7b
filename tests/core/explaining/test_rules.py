"""Rules are read back from their words alone, as an analyst would apply them to the file."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import clustering_core as cc
from clustering_core import explaining
from clustering_core.explaining.rules import gini_split, roundest
from cutline.paths import HOME

ANSWERS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def cells_of(frame, name):
    if block := re.fullmatch(r"Each row’s share in (\w+)–(\w+)", name):
        whole, part = frame.loc[:, "W0":"W51"], frame.loc[:, block[1] : block[2]]
        return part.sum(axis=1) / whole.sum(axis=1)
    if block := re.fullmatch(r"Average of (\w+)–(\w+)", name):
        return frame.loc[:, block[1] : block[2]].mean(axis=1)
    return frame[name]


def meets(cells, words):
    quoted = re.findall("“(.*?)”", words)
    if words in ("Yes", "No"):
        return cells == (words == "Yes")
    if words.startswith(("not", "none")):
        return cells.notna() & ~cells.isin(quoted)
    if quoted and re.search(r"” (to “|or higher|or lower)", words):
        first = 0 if words.endswith("lower") else ANSWERS.index(quoted[0])
        last = 4 if words.endswith("higher") else ANSWERS.index(quoted[-1])
        return cells.isin(ANSWERS[first : last + 1])
    if quoted:
        return cells.isin(quoted)
    holds = cells.notna()
    for side, printed in re.findall(r"(at least|under|on or after|before) (\S+)", words):
        if side in ("on or after", "before"):
            limit = pd.Timestamp(printed)
        else:
            limit = float(re.sub("[,€]", "", printed).replace("%", "e-2"))
        holds &= cells < limit if side in ("under", "before") else cells >= limit
    return holds


def check(run):
    frame, labels = run.table.frame[run.labels.notna()], run.labels.dropna()
    for column in run.analysis.preparation.columns:
        frame[column.name] = frame[column.name].mask(frame[column.name].isin(column.missing_codes))
    found = explaining.rules(run)
    for cluster, rules in enumerate(found, 1):
        for rule in rules:
            parts = (part.rpartition(" is ") for part in rule.words.split(", and "))
            held = np.all([meets(cells_of(frame, name), words) for name, _, words in parts], axis=0)
            inside = (labels == cluster).to_numpy(bool)
            assert rule.precision == pytest.approx(inside[held].mean()), rule.words
            assert rule.coverage == pytest.approx(held[inside].mean()), rule.words
    assert all(found)
    return found


def test_planted_groups_get_short_round_rules(shoppers):
    found = check(cc.cluster(shoppers.dropna(), ["Income", "Spend", "Shoe"], k=3))
    assert re.fullmatch(r"Income is under \d\d,000", found[0][0].words)
    assert all(len(rules) == len(rules[0].conditions) == 1 for rules in found)
    assert all(min(rules[0].precision, rules[0].coverage) > 0.95 for rules in found)


@pytest.mark.parametrize(
    "columns",
    [
        ["Income", "Spend", "Shoe"],
        ["Last visit", "Shoe"],
        ["Opinion", "Member"],
        ["Region", "Member"],
    ],
)
def test_counts_are_true_for_the_rule_as_printed(shoppers, prepared, columns):
    run = cc.cluster(shoppers, k=5)
    check(prepared(run, run.analysis.preparation.with_only(columns, "cluster")))


@pytest.mark.parametrize("file", ["weekly-sales.csv", "customers.xlsx"])
def test_counts_are_true_for_blocks_and_units(file):
    check(cc.cluster(cc.read_table(HOME / "data" / file), k=7))


def test_counts_take_in_every_row_though_the_tree_sees_a_sample(labelled):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(1e9, 1, 12_000), "b": random.normal(0, 1e-3, 12_000)})
    labels = np.digitize(frame["a"] - 1e9 + 300 * frame["b"], [-2, 0, 2.8])
    assert check(labelled(frame, labels, columns=["a", "b"]))[0][0].precision > 0.8


def test_a_category_can_be_ruled_out(labelled):
    frame = pd.DataFrame({"Town": [*"AAAABBBBCDEFGH"] * 10, "x": 1.0})
    labels = np.where(frame["Town"].isin(["A", "B"]), 1, 2)
    assert check(labelled(frame, labels, columns=["Town"]))[1][0].words in (
        "Town is none of “A” and “B”",
        "Town is none of “B” and “A”",
    )


@given(st.floats(-1e12, 1e12), st.floats(1e-3, 1e9))
def test_a_rounded_threshold_stays_in_its_gap(low, gap):
    assert low < roundest(low, low + gap / 2, low + gap) <= low + gap


def test_thresholds_are_round():
    assert roundest(48_713, 49_100, 52_300) == 50_000
    assert roundest(2, 2.5, 3) == 3
    assert roundest(0.1234, 0.124, 0.1261) == 0.125


@pytest.mark.parametrize("seed", range(12))
def test_a_split_is_that_of_scikit_learns_tree(seed):
    random = np.random.default_rng(seed)
    values, weights = random.integers(0, 30, (4, 300)).astype(float), random.uniform(0.2, 5, 300)
    inside, least = values[seed % 4] + random.normal(0, 15, 300) > 2.5 * seed, 1 + 10 * seed
    tree = DecisionTreeClassifier(max_depth=1, min_samples_leaf=least)
    tree = tree.fit(values.T, inside, weights).tree_
    expected = tree.feature[0], tree.n_node_samples[1]
    assert gini_split(values, values.argsort(), inside, weights, least) == expected
    assert gini_split(values, values.argsort(), inside | True, weights, least) is None
    assert gini_split(0 * values, values.argsort(), inside, weights, least) is None
