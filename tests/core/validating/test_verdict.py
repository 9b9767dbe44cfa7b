import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles

import clustering_core as cc
from benchmarks.verdict import WITH_GROUPS, WITHOUT_GROUPS
from clustering_core import progress
from clustering_core.algorithms import ALGORITHMS
from clustering_core.cache import keeping
from clustering_core.pipeline import apply
from clustering_core.validating import traps, verdict

THREE = [[0, 0], [12, 0], [4, 12]]


@pytest.mark.parametrize("name", WITHOUT_GROUPS)
def test_a_table_without_groups_is_not_called_natural(name, random, run_on):
    found = verdict(run_on(WITHOUT_GROUPS[name](random, 300, 5, 1), k=3))
    assert found.grade in ("weak", "none")
    assert found.kind != "natural"
    assert "distinct groups" not in found.sentence


@pytest.mark.parametrize("name", [name for name in WITH_GROUPS if name != "moons and rings"])
def test_clear_groups_pass(name, random, run_on):
    table, _ = WITH_GROUPS[name](random, 400, 5, 3)
    assert verdict(run_on(table, k=3)).grade in ("fair", "strong")


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_method_is_judged_by_what_it_finds(name, blobs, random, run_on):
    settings = {"k": 3} if ALGORITHMS[name].tuned == "k" else {}
    assert verdict(run_on(blobs(THREE), algorithm=name, **settings)).grade in ("fair", "strong")
    cloud = random.normal(size=(300, 2))
    assert verdict(run_on(cloud, algorithm=name, **settings)).grade in ("weak", "none")


def test_a_stable_cut_through_one_cloud_is_not_enough(random, run_on):
    found = verdict(run_on(random.normal(size=(600, 1)) * 5 + random.normal(size=(600, 3)), k=2))
    assert [each.reading for each in found.clusters] == ["highly stable"] * 2
    assert found.grade == "none"


def test_a_group_cut_in_two_is_named(blobs, run_on):
    found = verdict(run_on(blobs([[0, 0], [30, 30]], [300, 60]) @ [[3, 3], [0, 1]], k=3))
    assert found.groups == [[1, 2], [3]]
    assert "clusters 1 and 2 run together" in found.sentence
    assert found.grade != "strong"


@pytest.mark.parametrize("hidden", [2, 3])
def test_groups_that_share_a_cluster_are_named(hidden, blobs, run_on):
    centres = [[10 * at, 0] for at in range(hidden)] + [[100, 100]]
    found = verdict(run_on(blobs(centres), k=2, scaling="none"))
    assert (found.grade, found.merged) == ("fair", [1])
    assert "Cluster 1 seems to hold separate groups" in found.sentence


def test_rings_are_real_when_followed_and_not_when_halved(run_on):
    rings, _ = make_circles(600, factor=0.4, noise=0.04, random_state=0)
    followed = verdict(run_on(rings, algorithm="agglomerative", linkage="single", k=2))
    assert followed.grade == "strong"
    assert verdict(run_on(rings, k=2)).grade == "none"


def test_the_rim_trimmed_off_as_noise_is_no_gap(random, run_on):
    run = run_on(random.random((800, 2)), algorithm="dbscan", eps=0.14, min_samples=7)
    assert run.clustering.k > 5
    assert verdict(run).grade in ("weak", "none")


def test_a_cut_by_height_is_repeated_as_a_count(blobs, run_on):
    tree = run_on(blobs(THREE), algorithm="agglomerative", k=3).clustering.tree
    run = run_on(blobs(THREE), algorithm="agglomerative", height=0.9 * tree.heights[-2])
    assert [each.stability for each in verdict(run).clusters] == [1, 1, 1]


@pytest.mark.parametrize("variance_kept", [None, 0.99])
def test_the_gap_between_yes_and_no_is_not_a_finding(variance_kept, random, run_on):
    frame = pd.DataFrame({"member": random.random(500) < 0.5, "age": random.normal(size=500)})
    run = run_on(frame, k=2)
    preparation = run.analysis.preparation.changed(variance_kept=variance_kept)
    run = apply(run.analysis.with_step(preparation), run.table)
    assert (run.labels.groupby(frame["member"]).nunique() == 1).all()
    assert verdict(run).grade == "none"


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pile_of_zeros_is_a_group_only_if_several_columns_share_it(sign, random, run_on):
    amounts, bought = sign * random.normal(10, 1, (500, 4)), random.random((500, 1)) > 0.4
    one = run_on(np.c_[amounts[:, :1] * bought, amounts[:, 1]], k=2)
    assert (one.labels.groupby(bought[:, 0]).nunique() == 1).all()
    assert verdict(one).grade == "none"
    assert verdict(run_on(amounts * bought, k=2)).grade in ("fair", "strong")


def test_groups_in_categories_alone_are_found(random, run_on):
    group = random.integers(0, 3, (400, 1))
    answers = np.where(random.random((400, 8)) < 0.9, group, random.integers(0, 3, (400, 8)))
    assert verdict(run_on(np.array(list("abc"))[answers], k=3)).grade in ("fair", "strong")


def test_copies_of_rows_add_no_evidence(random, run_on):
    rows = random.random((80, 6))
    once, copied = verdict(run_on(rows, k=4)), verdict(run_on(np.repeat(rows, 20, axis=0), k=4))
    assert copied.grade == once.grade == "none"
    assert copied.stability == pytest.approx(once.stability, abs=0.1)
    assert copied.notes == ("1,520 repeated rows did not count as further evidence.",)


def test_a_large_table_keeps_its_small_distant_cluster_and_says_it_sampled(blobs, run_on):
    table = blobs([[0, 0], [20, 0], [900, 900]], [60_000, 40_000, 25])
    found = verdict(run_on(table, k=3, scaling="none"))
    assert (found.clusters[2].size, found.clusters[2].reading) == (25, "highly stable")
    assert found.groups == [[1], [2], [3]]
    assert sum("sample" in note for note in found.notes) == 2


def test_a_large_table_s_tail_is_not_a_group(random, run_on):
    table = np.exp(random.normal(size=(100_000, 1)))
    run = run_on(table, k=10)
    assert run.clustering.sizes[-2] < 300  # too rare for the survey
    assert verdict(run).grade in ("weak", "none")


def test_many_clusters_and_many_columns(blobs, random, run_on):
    run = run_on(blobs(10 * random.normal(size=(30, 200)), 20), algorithm="agglomerative", k=30)
    found = verdict(run)
    assert (found.grade, len(found.groups)) == ("strong", 30)
    assert "principal components" in found.notes[0]


@pytest.mark.parametrize(
    ("rows", "settings", "words"),
    [
        ([[0], [1]], {"k": 2}, "too few rows"),
        ([[0, 1], [0, 2], [9, 1], [9, 2], [5, 5]], {"k": 5}, "too few rows"),
        ([[0, 1]] * 30 + [[1, 1]] * 30, {"k": 2}, "Only categories"),
        ([[at, at % 7] for at in range(50)], {"k": 1}, "only one cluster"),
        ([[at] for at in range(50)], {"algorithm": "dbscan", "eps": 1e-3}, "Every row is noise"),
        ([[at] for at in range(50)] + [[1e9]], {"k": 2}, "more than a handful"),
    ],
)
def test_degenerate_results_get_a_reason(rows, settings, words, run_on):
    run = run_on(rows, **settings)
    assert verdict(run).grade in ("weak", "none")
    assert words in verdict(run).sentence
    assert all(trap.message for trap in traps(run))


def test_the_order_of_the_rows_changes_nothing(random, run_on):
    table = random.integers(1, 6, (300, 4))
    assert verdict(run_on(table, k=3)) == verdict(run_on(random.permutation(table), k=3))


def test_it_reports_progress_and_is_not_repeated_for_a_new_row_name(blobs):
    frame = pd.DataFrame(blobs(THREE), columns=["a", "b"]).assign(name="x")
    done = []
    with keeping():
        run = cc.cluster(frame, ["a", "b"], k=3)
        with progress.listening(lambda _, share: done.append(share)):
            first = verdict(run)
        named = run.analysis.preparation.with_role(["name"], "row_name")
        assert verdict(apply(run.analysis.with_step(named), run.table)) is first
    assert min(done) == 0
    assert max(done) > 0.95


def test_penguins_pass(outside_data):
    table = cc.read_table(outside_data / "reference/penguins.xlsx")
    for columns in (None, ["bill_depth_mm", "flipper_length_mm"]):
        assert verdict(cc.cluster(table, columns, k=3)).grade in ("fair", "strong")


def test_eight_clusters_of_weekly_sales_do_not(outside_data):
    table = cc.read_table(outside_data / "reference/Sales_Transactions_Dataset_Weekly.csv")
    for columns in (None, [f"W{week}" for week in range(52)]):
        assert verdict(cc.cluster(table, columns, k=8)).grade in ("weak", "none")


def test_weekly_sales_fall_into_groups_by_size_but_not_by_shape(outside_data):
    table = cc.read_table(outside_data / "reference/Sales_Transactions_Dataset_Weekly.csv")
    weeks = [f"W{week}" for week in range(52)]
    by_size = cc.cluster(table, weeks, k=3)
    by_shape = by_size.analysis.with_step(by_size.analysis.preparation.with_shape(weeks))
    assert verdict(by_size).grade in ("fair", "strong")
    assert verdict(apply(by_shape, table)).grade in ("weak", "none")
