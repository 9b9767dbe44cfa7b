import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from benchmarks.verdict import factor_ratings, named, one_factor, stretched
from clustering_core.validating import independent_rows

THREE = [[0, 0], [12, 0], [4, 12]]


@pytest.mark.parametrize(
    ("make", "k", "kind"),
    [
        (lambda random: random.normal(size=(600, 6)), 4, "arbitrary"),
        (lambda random: random.random((600, 6)), 3, "arbitrary"),
        (lambda random: random.integers(1, 6, (600, 8)), 3, "arbitrary"),
        (lambda random: random.random((600, 2)), 4, "reproducible"),  # a square has four corners
        (lambda random: stretched(random, 600, 3, 1), 3, "reproducible"),
        (lambda random: np.exp(0.6 * one_factor(random, 900, 4)), 3, "reproducible"),
        (lambda random: factor_ratings(random, 600, 8, 1), 3, "reproducible"),
    ],
)
def test_a_cloud_is_told_by_whether_its_cuts_come_back(make, k, kind, random, run_on):
    found = cc.verdict(run_on(make(random), k=k))
    assert (found.kind, found.grade) == (kind, "none")
    assert found.sentence.startswith("Sound to use") == (kind == "reproducible")


def test_luck_seldom_makes_a_round_cloud_of_two_columns_reproducible(random, run_on):
    found = [cc.verdict(run_on(random.normal(size=(400, 2)), k=3)) for _ in range(12)]
    assert sum(each.stability >= 0.8 for each in found) >= 3
    assert sum(each.kind == "reproducible" for each in found) <= 1


def test_groups_are_natural_until_they_are_cut_at_random(blobs, run_on):
    table = blobs(np.eye(3, 8) * 12, 150)
    kinds = [cc.verdict(run_on(table, k=k, scaling="none")).kind for k in (3, 5)]
    assert kinds == ["natural", "arbitrary"]


@pytest.mark.parametrize(
    "levels", [["a", "b", "c"], [1, 2, 3], [True, False], [0, 1], [101, 102, 103, 900]], ids=str
)
def test_category_codes_alone_are_never_natural(levels, random, run_on):
    group = random.integers(0, len(levels), (400, 1))
    strays = random.integers(0, len(levels), (400, 8))
    answers = np.array(levels)[np.where(random.random((400, 8)) < 0.95, group, strays)]
    found = cc.verdict(run_on(answers, k=2))
    assert (found.grade in ("fair", "strong"), found.kind != "natural") == (True, True)


def test_nor_are_they_beside_a_measure_without_gaps(random, run_on):
    kind = random.choice(["shop", "web"], 400)
    frame = pd.DataFrame({"a": kind, "b": kind, "c": kind, "age": random.normal(size=400)})
    found = cc.verdict(run_on(frame, k=2))
    assert (found.grade, found.kind) == ("strong", "reproducible")
    assert "Only categories" in found.sentence


def test_groups_in_the_measures_stay_natural_beside_a_category(blobs, run_on):
    frame = pd.DataFrame(blobs(THREE), columns=["x", "y"]).assign(site=np.repeat([*"abc"], 100))
    assert cc.verdict(run_on(frame, k=3)).kind == "natural"


def test_groups_in_ratings_are_natural(random, run_on):
    views = np.repeat([[1.7] * 8, [4.3] * 8], 200, axis=0)
    assert cc.verdict(run_on(random.normal(views, 0.6).round().clip(1, 5), k=2)).kind == "natural"


@pytest.mark.parametrize(
    ("rows", "k", "title"), [(10, 2, "Too few rows to judge"), (100, 1, "One cluster")]
)
def test_what_cannot_be_tested_claims_nothing(rows, k, title, blobs, run_on):
    found = cc.verdict(run_on(blobs(THREE[:2], rows // 2), k=k))
    assert (found.kind, found.title) == ("arbitrary", title)


@pytest.mark.parametrize("seed", [2003, 2011, 2052, 2057, 2114])
def test_a_chance_dip_in_skewed_amounts_makes_no_natural_groups(seed):
    random = np.random.default_rng([seed, *b"spend"])
    rows, columns = random.choice([150, 300, 600, 1500, 5000]), random.choice([2, 2, 3, 4, 6, 10])
    random.integers(2, 7)
    table = named(np.exp(0.8 * one_factor(random, rows, columns)))
    run = cc.cluster(table, list(table) if seed % 2 else None)
    assert cc.verdict(run).kind != "natural"
    assert "natural" not in run.why_k.message


def test_figures_repeated_on_each_line_of_a_thing_count_once():
    random = np.random.default_rng(0)
    things = random.normal(size=(60, 5))
    lines = pd.DataFrame(np.c_[things.repeat(10, axis=0), random.normal(size=600)]).add_prefix("x")
    run = cc.cluster(lines, list(lines), k=5)
    assert len(independent_rows(run.features)) == 60
    assert cc.verdict(run).kind == "arbitrary"
    # Rows of zeros, and columns that seldom vary, agree without being one thing's.
    sparse = lines.assign(**{f"x{n}": random.random(600) * (lines["x5"] > 1.7) for n in range(5)})
    sparse["x5"] = random.integers(0, 200, 600)
    sparse["x6"] = random.normal(size=600)
    assert len(independent_rows(cc.cluster(sparse, list(sparse), k=2).features)) == 600
