"""What every algorithm promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from threadpoolctl import threadpool_info, threadpool_limits

import clustering_core as cc
from clustering_core import progress
from clustering_core.algorithms import ALGORITHMS, AnyAlgorithm, algorithm_named, fit
from clustering_core.cache import keeping
from clustering_core.choosing import settle, sweep
from clustering_core.scoring import scores_of
from tests.core.algorithms.tables import AWKWARD, blobs, normal, points_of, ratings, same_partition

DEGENERATE = {
    "one row": [[1, 2]],
    "two rows": [[1, 2], [3, 5]],
    "three rows": [[1, 2], [3, 5], [3, 6]],
    "identical rows": [[0.1, 0.7]] * 30,
    "zeros": [[0, 0]] * 5,
    "two kinds of row": [[0.1, 0.7], [0.3, 0.2]] * 15,
    "one row differs": [[0, 0]] * 29 + [[1, 1]],
    "a constant column": [[row, 5] for row in range(30)],
    "all equally far apart": np.eye(40),
    "rows a rounding apart": [[1 + step * 2.0**-52] for step in range(20)],
    "many rows of two kinds": [[0.1, 0.7], [0.3, 0.2]] * 11_000,
}


@pytest.fixture(params=list(ALGORITHMS))
def algorithm(request):
    return algorithm_named(request.param)


def result(points, algorithm):
    with keeping():
        return fit(points, settle(points, algorithm))


def assert_well_formed(points, clustering):
    labels = clustering.labels
    assert labels.shape == (len(points),)
    assert labels.min() >= 0
    order = [(-np.sum(labels == n), np.argmax(labels == n)) for n in range(1, clustering.k + 1)]
    assert order == sorted(order)
    assert clustering.sizes.tolist() == [-size for size, _ in order]
    assert clustering.sizes.all()
    assert (np.diff(labels)[~points.first_of_kind[1:]] == 0).all(), "equal rows were split"


@pytest.mark.parametrize("table", AWKWARD)
def test_labels_are_numbered_by_size_and_the_rule_gives_them_back(algorithm, table):
    points = points_of(AWKWARD[table](60))
    clustering = result(points, algorithm)
    assert_well_formed(points, clustering)
    assert np.array_equal(clustering.rule.follow(points.matrix).labels, clustering.labels)
    assert clustering.rule.follow(points.matrix[:0]).labels.shape == (0,)
    assert (clustering.tree is not None) == algorithm.grows_tree
    assert "approximated" not in {notice.code for notice in clustering.notices}


@pytest.mark.parametrize("table", DEGENERATE)
def test_a_degenerate_table_gives_a_result_or_a_remedy_that_works(algorithm, table):
    points = points_of(DEGENERATE[table])
    with keeping():
        try:
            result(points, algorithm)
        except cc.Problem as problem:
            algorithm = problem.remedies[0].step
        assert_well_formed(points, result(points, algorithm))
        assert sweep(points, algorithm).labelings
        for score in scores_of(points, fit(points, settle(points, algorithm))):
            assert score.reason if score.value is None else np.isfinite(score.value)


def test_clear_groups_are_found_with_no_setting_given(algorithm):
    groups = np.arange(150) % 3
    frame = pd.DataFrame(normal(150, 3) + 20 * np.eye(3)[groups], columns=list("abc"))
    labels = cc.cluster(frame, list("abc"), algorithm=algorithm.name).labels.to_numpy(int)
    assert (labels > 0).mean() > 0.9
    assert same_partition(labels[labels > 0], groups[labels > 0])


def test_quick_labels_are_the_fits_where_groups_are_clear(algorithm):
    for gap in (20, 1e9):
        points = points_of(normal(90, 3) + gap * np.eye(3)[np.arange(90) % 3])
        chosen = algorithm.with_setting("k", 3) if algorithm.tuned == "k" else algorithm
        quick, labels = chosen.quick_labels(points), fit(points, chosen).labels
        assert same_partition(quick, labels)
        assert np.array_equal(quick == 0, labels == 0)


def test_the_order_of_tied_rows_changes_no_label(algorithm):
    frame = pd.DataFrame(ratings(200, 3), columns=list("abc"))
    first, second = (
        cc.cluster(rows, list("abc"), algorithm=algorithm.name).labels
        for rows in (frame, frame.sample(frac=1, random_state=0))
    )
    assert first.equals(second.sort_index())


def weighted_run(frame, algorithm, **settings):
    return cc.cluster(frame, list("abc"), algorithm=algorithm.name, **settings)


@pytest.mark.parametrize("seed", range(3))
def test_a_weight_of_two_is_two_copies_of_the_row(algorithm, seed):
    frame = pd.DataFrame(blobs(120, 3, apart=4, seed=seed), columns=list("abc"))
    frame["w"] = np.where(frame.a > frame.a.quantile(0.7), 5, 1 + frame.index % 2)
    # k-means' own k rests on the verdict, to which a weight is not the evidence that a row is.
    k = {"k": 3 + seed} if algorithm.name == "kmeans" or (seed and algorithm.tuned == "k") else {}
    weighted = weighted_run(frame, algorithm, weights="w", **k)
    copied = weighted_run(frame.loc[frame.index.repeat(frame.w)], algorithm, **k)
    assert weighted.labels.repeat(frame.w).tolist() == copied.labels.tolist()
    assert weighted.clustering.used == pytest.approx(copied.clustering.used)
    assert weighted.clustering.measures == pytest.approx(copied.clustering.measures)
    assert cc.scores(weighted) == pytest.approx(cc.scores(copied), rel=1e-5)


@pytest.mark.parametrize("whole", [True, False])
def test_rescaling_the_weights_or_shuffling_the_rows_changes_no_label(algorithm, whole):
    frame = pd.DataFrame(np.r_[blobs(100, 3, apart=4), ratings(60, 3)], columns=list("abc"))
    weights = 1 + frame.index % 4 if whole else np.exp(normal(160, 1)[:, 0])
    first = weighted_run(frame.assign(w=weights), algorithm, weights="w").labels
    for factor in (1e-7, 0.37, 1e9):
        rows = frame.assign(w=factor * weights).sample(frac=1, random_state=0)
        assert weighted_run(rows, algorithm, weights="w").labels.sort_index().equals(first)


def test_wildly_uneven_weights_give_clusters_numbered_by_weight(algorithm):
    frame = pd.DataFrame(blobs(100, 3), columns=list("abc"))
    for spread in (2, 30):
        frame["w"] = np.exp(spread * normal(100, 1, seed=1))
        run = weighted_run(frame, algorithm, weights="w")
        shares = (frame.w.groupby(run.labels).sum() / frame.w.sum()).drop(0, errors="ignore")
        assert run.shares == pytest.approx(shares.to_numpy(), abs=1e-6)
        assert (np.diff(run.shares) <= 1e-12).all()
        assert all(score is None or np.isfinite(score) for score in cc.scores(run).values())


def test_a_swept_labeling_is_the_fit_at_that_value(algorithm):
    points = points_of(normal(60, 2))
    swept = sweep(points, algorithm)
    assert list(swept.labelings) == swept.frame.index.tolist()
    for value, labels in swept.labelings.items():
        alone = algorithm.with_setting(algorithm.tuned, value)
        assert fit(points, alone).used[algorithm.tuned] == value
        assert np.array_equal(labels, fit(points, alone).labels)


def test_a_large_table_is_labelled_whole_and_a_small_distant_group_survives(algorithm):
    matrix = np.r_[blobs(39_980, groups=3), 300 + normal(20)]
    points = points_of(matrix)
    chosen = algorithm.with_setting("k", 4) if algorithm.tuned == "k" else algorithm
    clustering = fit(points, chosen)
    assert_well_formed(points, clustering)
    assert (clustering.labels > 0).mean() > 0.9
    distant = points.matrix[:, 0] > 200
    assert set(clustering.labels[distant]) - {0} == {clustering.k}
    assert distant[clustering.labels == clustering.k].all()
    assert {notice.code for notice in clustering.notices} == {"approximated"}
    assert (clustering.rule.follow(points.matrix).labels == clustering.labels).mean() > 0.99


def test_a_listener_hears_progress_and_can_stop_the_work(algorithm):
    class Superseded(Exception):
        pass

    heard = []

    def listener(task, done):
        heard.append(done)
        if len(heard) == 5:
            raise Superseded

    points = points_of(normal(300))
    with keeping():
        with progress.listening(listener), pytest.raises(Superseded):
            result(points, algorithm)
        after = result(points, algorithm)
    assert np.array_equal(after.labels, result(points, algorithm).labels)


def test_visitors_in_threads_get_what_one_alone_gets(algorithm):
    points = points_of(normal(40))
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda _: result(points, algorithm).labels, range(3)))
    assert all(np.array_equal(labels, result(points, algorithm).labels) for labels in together)


def test_labels_do_not_depend_on_the_number_of_blas_threads(algorithm):
    points = points_of(ratings(300, 10))
    chosen = algorithm.with_setting("k", 7) if algorithm.tuned == "k" else algorithm

    def labels(threads):
        with threadpool_limits(threads, "blas"):
            pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
            assert all(pool["num_threads"] == threads for pool in pools)
            return fit(points, chosen).labels

    assert np.array_equal(labels(1), labels(2))


def test_settings_describe_themselves_and_survive_json(algorithm):
    assert algorithm.title
    assert algorithm.summary
    for name, schema in type(algorithm).model_json_schema()["properties"].items():
        assert name == "name" or schema["description"]
        if "enum" in schema:
            assert getattr(algorithm, name) in algorithm.choices(name)
    assert TypeAdapter(AnyAlgorithm).validate_json(algorithm.model_dump_json()) == algorithm
