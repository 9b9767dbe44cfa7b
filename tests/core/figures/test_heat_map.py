"""The clustered heat map, against SciPy and pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import clustering_core as cc
from clustering_core.algorithms.agglomerative import Agglomerative
from clustering_core.explaining import HeatMapSettings
from clustering_core.figures import HeatMap, is_two_way
from clustering_core.preparing import propose, with_treatment

RULES = [("ward", "euclidean"), ("average", "correlation"), ("complete", "manhattan")]


@pytest.fixture(scope="module")
def gene_file(outside_data):
    return outside_data / "jobs" / "gene_expression.csv"


@pytest.fixture(scope="module")
def genes(gene_file):
    return pd.read_csv(gene_file, index_col=0).T


def noise(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("g")


def tree_of(frame, columns=None, **settings):
    return cc.cluster(frame, list(columns or frame), algorithm="agglomerative", **settings)


def scipy_orders(scores, linkage, metric, optimal):
    """The optimal order has a mirror image. The other has the larger branch first."""
    distances = pdist(scores, metric.replace("manhattan", "cityblock"))
    merges = hierarchy.linkage(distances, linkage, optimal_ordering=optimal)
    order = list(scores.index[hierarchy.leaves_list(merges)])
    return merges, [order, order[::-1]]


@pytest.mark.parametrize(("linkage", "metric"), RULES)
def test_both_orders_and_every_cell_are_scipys(gene_file, genes, linkage, metric):
    run = tree_of(gene_file, list(genes), transpose=True, linkage=linkage, metric=metric, k=3)
    heat = HeatMap.of(run, HeatMapSettings(column_groups=4))
    scores, drawn = genes.apply(stats.zscore), heat.frame.droplevel("group")

    merges, orders = scipy_orders(scores, linkage, metric, optimal=True)
    assert list(drawn) in orders
    assert heat.row_tree.heights == pytest.approx(merges[:, 2])
    merges, orders = scipy_orders(scores.T, linkage, metric, optimal=True)
    assert list(drawn.index) in orders
    assert heat.column_tree.heights == pytest.approx(merges[:, 2])

    assert drawn.to_numpy() == pytest.approx(scores.T.loc[drawn.index, drawn.columns].to_numpy())
    values = HeatMap.of(run, HeatMapSettings(colours="values")).frame.droplevel("group")
    assert np.array_equal(values, genes.T.loc[drawn.index, drawn.columns])

    theirs = pd.Series(hierarchy.fcluster(merges, 4, "maxclust"), genes.columns)[drawn.index]
    letters = heat.frame.index.get_level_values("group")
    assert list(letters) == ["ABCD"[at] for at in pd.factorize(theirs)[0]]


def test_without_optimal_order_the_larger_branch_comes_first(gene_file, genes):
    run = tree_of(gene_file, list(genes), transpose=True)
    drawn = HeatMap.of(run, HeatMapSettings(optimal_order=False)).frame.droplevel("group")
    scores = genes.apply(stats.zscore)
    for side, order in ((scores, drawn.columns), (scores.T, drawn.index)):
        places = order.get_indexer(side.index)
        for node in hierarchy.to_tree(hierarchy.linkage(side, "ward"), rd=True)[1][len(side) :]:
            first, second = sorted(sorted(places[n.pre_order()]) for n in (node.left, node.right))
            assert first + second == list(range(first[0], first[0] + node.count))
            assert len(first) >= len(second)


def test_the_kinds_in_the_samples_names_are_a_strip(gene_file):
    heat = HeatMap.of(cc.cluster(gene_file, transpose=True, algorithm="agglomerative"))
    (strip,) = heat.strips
    assert [strip.levels[at] for at in strip.of_leaf] == [name[:8] for name in heat.leaf_names]


def test_strips_of_categories_and_numbers():
    frame = noise(40, 10)
    columns = list(frame)
    frame["site"], frame["age"] = [None, *np.repeat(["x", "y", "z"], 13)], np.arange(40.0)
    run = tree_of(frame, columns)
    site, age = HeatMap.of(run, HeatMapSettings(strips=("site", "age", "gone"))).strips
    rows = frame.iloc[run.features.rows]
    assert [site.levels[at] for at in site.of_leaf] == rows["site"].fillna("(empty)").tolist()
    assert age.levels == ("0 to 7", "8 to 15", "16 to 23", "24 to 31", "32 to 39")
    assert age.of_leaf.tolist() == (rows["age"] // 8).tolist()


@pytest.mark.parametrize("options", [{"scaling": "minmax"}, {"variance_kept": 0.5}])
def test_cells_are_z_scores_of_the_columns_and_an_empty_one_stays_empty(options):
    frame = noise(20, 4)
    frame.iloc[3, 1] = np.nan
    run = tree_of(frame, **options)
    heat = HeatMap.of(run)
    expected = ((frame - frame.mean()) / frame.std(ddof=0)).iloc[run.features.rows]
    assert heat.cells.scores == pytest.approx(expected.T.to_numpy(), nan_ok=True)
    assert not is_two_way(run.features)
    assert (heat.column_tree, heat.cells.note, heat.down.tolist()) == (None, "", [0, 1, 2, 3])


@pytest.mark.parametrize(("linkage", "metric"), RULES)
def test_a_weight_of_two_is_two_copies(linkage, metric):
    frame, counts = noise(12, 10), np.tile([1, 2, 3], 4)
    rule = {"linkage": linkage, "metric": metric}
    weighted = HeatMap.of(tree_of(frame.assign(w=counts), list(frame), weights="w", **rule))
    copied = HeatMap.of(tree_of(frame.loc[frame.index.repeat(counts)], **rule))
    assert weighted.column_tree.heights == pytest.approx(copied.column_tree.heights)


def test_a_part_of_the_columns_is_the_most_varying_and_says_so():
    frame = noise(30, 40) * np.random.default_rng(1).uniform(1, 9, 40)
    cells = HeatMap.of(tree_of(frame), most=12).cells
    assert set(cells.names) == set(frame.var().nlargest(12).index)
    assert cells.note == "Shown: the 12 of 40 columns that vary most."


def test_weeks_keep_their_order_unless_a_tree_is_asked_for():
    run = tree_of(noise(20, 12).set_axis([f"Week {n}" for n in range(1, 13)], axis=1))
    assert HeatMap.of(run).down.tolist() == list(range(12))
    assert HeatMap.of(run, HeatMapSettings(column_tree=True)).down.tolist() != list(range(12))


def test_more_groups_than_different_columns_give_one_for_each():
    frame = noise(9, 10)
    frame["g9"] = frame["g0"]
    assert HeatMap.of(tree_of(frame), HeatMapSettings(column_groups=50)).groups == 9


def test_a_report_keeps_the_order_groups_and_heights_of_the_screen():
    run, settings = tree_of(noise(30, 40), k=3), HeatMapSettings(column_groups=4)
    whole = HeatMap.of(run, settings)
    joined = squareform(hierarchy.cophenet(whole.column_tree.merges))
    for part in (HeatMap.of(run, settings, 12), HeatMap.of_clusters(run, settings, 12, 3)):
        assert list(part.frame.index) == [
            at for at in whole.frame.index if at[1] in part.cells.names
        ]
        assert set(part.column_tree.heights) == set(
            joined[np.ix_(*[part.cells.places] * 2)].flat
        ) - {0}
    assert part.leaf_clusters[part.across].tolist() == list(
        pd.unique(whole.leaf_clusters[whole.across])
    )


def test_answers_keep_their_words_or_their_own_numbers():
    words, places = ["Disagree", "Neutral", "Agree"], np.arange(12) % 3
    table = cc.api.as_table(pd.DataFrame({"liking": np.take(words, places), "score": places}))
    preparation = propose(table, ["liking", "score"])
    for name in ("liking", "score"):
        preparation = with_treatment(table, preparation, name, "ordered")
    run = cc.repeat(cc.api.analysis_for(table, preparation, Agglomerative(k=2)), table)
    cells, places = HeatMap.of(run).cells, places[run.features.rows]
    assert cells.answers == (tuple(words), ())
    assert cells.values.tolist() == [list(places + 1), list(places)]
