import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import clustering_core as cc
from clustering_core.figures import default_axes, hidden_variance
from clustering_core.pipeline import apply
from clustering_core.validating import traps


def by_code(run, axes=None):
    default = default_axes(run.table, run.features, run.analysis.preparation.clustered)
    return {trap.code: trap for trap in traps(run) + hidden_variance(run, tuple(axes or default))}


def assert_mended(run, code):
    remedies = by_code(run)[code].remedies
    assert remedies
    for remedy in remedies:
        assert code not in by_code(apply(run.analysis.with_step(remedy.step), run.table))


def test_plain_groups_fall_into_no_trap(blobs, run_on):
    assert traps(run_on(blobs([[0, 0], [12, 0], [4, 12]]), k=3)) == ()


def test_mean_shift_on_the_red_wine(outside_data):
    table = cc.read_table(outside_data / "reference/winequality-red.csv")
    run = cc.cluster(table, list(table.frame)[:-1], algorithm="mean_shift")
    assert [trap.code for trap in traps(run)][:2] == ["one_cluster_holds_all", "outlier_cluster"]
    assert "1,530 of the 1,599 rows" in traps(run)[0].message
    assert_mended(run, "one_cluster_holds_all")


def test_one_cluster_is_no_trap_when_asked_for(random, run_on):
    assert traps(run_on(random.normal(size=(50, 2)), k=1)) == ()


def test_a_handful_of_outliers(blobs, run_on):
    run = run_on(blobs([[0, 0], [8, 8], [300, 300]], [200, 200, 3]), k=3)
    assert by_code(run)["outlier_cluster"].message.startswith("Cluster 3 is only a handful")
    assert_mended(run, "outlier_cluster")


def test_many_small_clusters_are_not_outliers(random, run_on):
    run = run_on(random.random((600, 2)), algorithm="agglomerative", k=100)
    assert "outlier_cluster" not in by_code(run)


def test_a_column_in_large_units_decides(random, run_on):
    frame = pd.DataFrame(random.normal(size=(300, 3)) * [1, 1, 8], columns=["a", "b", "income"])
    run = run_on(frame, k=4, scaling="none")
    between = ((frame.groupby(run.labels).transform("mean") - frame.mean()) ** 2).sum()
    message = by_code(run)["one_column_decides"].message
    assert message.startswith("“income”")
    assert f"{between['income'] / between.sum():.0%}" in message
    assert_mended(run, "one_column_decides")


def test_a_category_s_levels_count_as_one_column(random, run_on):
    frame = pd.DataFrame({"region": random.choice(list("NS"), 300), "age": random.normal(size=300)})
    trap = by_code(run_on(frame, k=2))["one_column_decides"]
    assert trap.remedies[0].step.clustered == ["age"]


def test_size_tiers(random, run_on):
    sales = random.uniform(5, 200, (300, 1)) * random.normal(1, 0.1, (300, 12))
    run = run_on(pd.DataFrame(sales).add_prefix("week "), k=4)
    assert_mended(run, "size_tiers")


def test_opposite_patterns_are_not_size_tiers(blobs, run_on):
    assert "size_tiers" not in by_code(run_on(blobs([[0, 9, 0, 9], [9, 0, 9, 0]]), k=2))


def test_the_share_shown_is_that_of_the_axes_in_use(random, run_on):
    run = run_on(random.normal(size=(2000, 10)), k=2)
    share = PCA(2).fit(run.features.points.matrix).explained_variance_ratio_.sum()
    assert f"only {share:.0%} of the variance" in by_code(run)["view_shows_little"].message
    assert "only 20% of" in by_code(run, ["x0", "x1"])["view_shows_little"].message


def test_two_columns_that_stand_for_the_rest_show_enough(random, run_on):
    table = np.repeat(random.normal(size=(200, 2)), 4, axis=1) + random.normal(size=(200, 8)) / 5
    assert "view_shows_little" not in by_code(run_on(table, k=2), ["x0", "x7"])


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_a_columns_unit_changes_no_trap(random, unit):
    frame = pd.DataFrame(random.normal(size=(200, 8)), columns=list("abcdefgh"))
    plain, extreme = (
        by_code(cc.cluster(table, list(table), k=2), ("a", "b"))["view_shows_little"].message
        for table in (frame, frame.assign(a=frame.a * unit))
    )
    assert extreme == plain
