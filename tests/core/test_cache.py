from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import progress
from clustering_core.cache import Cache, cached, digest, keeping, size_of


def test_the_cache_is_bounded_in_bytes_and_drops_the_least_recently_used():
    made = []

    @cached
    def block(name, size=1000):
        made.append(name)
        return np.zeros(size, np.uint8)

    with keeping(Cache(max_bytes=2500)):
        for name in "abacab":
            block(name)
        assert len(block("huge", 10_000)) == 10_000
    assert made == ["a", "b", "c", "b", "huge"]


def test_an_array_is_refused_as_a_key():
    with pytest.raises(TypeError):
        digest("step", [np.arange(10_000)])


def test_one_changed_cell_in_a_large_table_changes_the_result():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120_000, 5)), columns=list("abcde"))
    with keeping(Cache()):
        before = cc.cluster(frame, columns=list(frame), scaling="none", k=2)
        assert (
            cc.cluster(frame, columns=list(frame), scaling="none", k=2).clustering
            is before.clustering
        )
        frame.loc[77_777, "c"] = 1e6
        after = cc.cluster(frame, columns=list(frame), scaling="none", k=2)
    assert before.clustering.sizes.min() > 50_000
    assert after.labels[after.labels == 2].index.tolist() == [77_777]


@pytest.mark.parametrize("algorithm", ["kmeans", "mean_shift", "agglomerative"])
def test_a_listener_stops_work_and_nothing_half_done_is_kept(algorithm):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 4)), columns=list("abcd"))
    heard = []

    def impatient(task, done):
        heard.append(done)
        if len(heard) == 2:
            raise InterruptedError

    with keeping(Cache()):
        with progress.listening(impatient), pytest.raises(InterruptedError):
            cc.cluster(frame, columns=list(frame), algorithm=algorithm)
        resumed = cc.cluster(frame, columns=list(frame), algorithm=algorithm)
    assert resumed.labels.equals(cc.cluster(frame, columns=list(frame), algorithm=algorithm).labels)


def test_a_result_is_weighed_while_another_thread_fills_in_a_property():
    @dataclass
    class Result:
        part: object

    class Meanwhile:
        @property
        def nbytes(self):
            result.added = 1
            return 1000

    result = Result(Meanwhile())
    assert size_of(result) == 1000
