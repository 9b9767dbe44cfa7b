"""Files that earlier releases saved must keep working. Mend the code, never these files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import assigning
from clustering_core.cache import Cache, keeping
from cutline.paths import HOME
from cutline.samples import SAMPLES

HERE = Path(__file__).parent
SAVED = [
    pytest.param(listed.parent, stem, labels.split(), id=f"{listed.parent.name}-{stem}")
    for listed in sorted(HERE.glob("v*/labels.json"))
    for stem, labels in json.loads(listed.read_text(encoding="utf-8")).items()
]
READ_ONCE = Cache()


@pytest.fixture(autouse=True)
def _reading_each_sample_once():
    with keeping(READ_ONCE):
        yield


def file_of(stem):
    return HOME / "data" / SAMPLES[stem.partition(".")[0]].file


def spelled(labels):
    return labels.astype("str").fillna("-").tolist()


def test_version_1_is_here():
    assert (HERE / "v1" / "customers.kmeans.model.json").is_file()
    assert SAVED


@pytest.mark.parametrize(("folder", "stem", "labels"), SAVED)
def test_a_saved_model_gives_the_labels_and_names_it_gave(folder, stem, labels):
    model = folder / f"{stem}.model.json"
    found = cc.assign(model, file_of(stem))
    assert spelled(found["cluster"]) == labels
    assert set(found["cluster_name"][found["cluster"] == 1]) == {"Group A"}
    assert cc.drift(model, file_of(stem)).grade == "steady"


@pytest.mark.parametrize(("folder", "stem", "labels"), SAVED)
def test_a_saved_analysis_gives_the_labels_it_gave(folder, stem, labels):
    analysis = assigning.load(folder / f"{stem}.analysis.json")
    assert spelled(cc.repeat(analysis, file_of(stem)).labels) == labels


@pytest.mark.parametrize(
    ("metric", "sizes"),
    [
        ("euclidean", [6053, 3675, 3284, 2938, 2847, 2203]),
        ("manhattan", [5137, 3635, 3566, 3504, 3154, 2004]),
    ],
)
def test_a_large_tree_of_tied_rows_is_the_one_that_the_first_release_built(metric, sizes):
    ratings = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (21_000, 4))).add_prefix("q")
    settings = {"algorithm": "agglomerative", "linkage": "average", "metric": metric, "k": 6}
    assert cc.cluster(ratings, list(ratings), "none", **settings).clustering.sizes.tolist() == sizes
