"""One small outside file for each kind of fault, with no setting touched but k."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import clustering_core as cc


def test_every_case_comes_out_right(outside_data, subtests):
    folder = outside_data / "cases"
    for name, facts in json.loads((folder / "expected.json").read_text("utf-8")).items():
        with subtests.test(name):
            table = cc.read_table(folder / name)
            assert len(table.frame) == facts["rows"]
            for column, total in facts.get("sums", {}).items():
                assert table.frame[column].sum() == pytest.approx(total)
            for column, first in facts.get("text", {}).items():
                assert table.frame[column].astype(str).tolist()[: len(first)] == first
            run = cc.cluster(table, k=3)
            if "clustered" in facts:
                assert list(run.analysis.preparation.clustered) == facts["clustered"]
            if "same_features_as" in facts:
                twin = cc.cluster(cc.read_table(folder / facts["same_features_as"]), k=3)
                np.testing.assert_allclose(*(pdist(r.features.points.matrix) for r in (run, twin)))
