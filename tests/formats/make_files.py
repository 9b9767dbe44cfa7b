"""Writes the saved files of the current format version: `python -m tests.formats.make_files`.

Files of a released version are never written again. They stand for those that users hold.
"""

import json
from pathlib import Path

import clustering_core as cc
from clustering_core import assigning
from clustering_core.reading import read
from cutline.samples import SAMPLES

MEASURES = ["bill_length_mm", "flipper_length_mm"]


def runs():
    """Every algorithm, every kind of rule and every treatment of a column."""
    table = {name: read(sample.source()) for name, sample in SAMPLES.items()}
    yield "customers", "kmeans", cc.cluster(table["customers"], k=4)
    yield "survey", "kmeans", cc.cluster(table["survey"], k=3)

    weekly = cc.cluster(table["weekly-sales"], k=4).analysis
    by_shape = weekly.preparation.with_shape(weekly.preparation.clustered)
    reduced = weekly.with_step(by_shape.changed(variance_kept=0.5))
    yield "weekly-sales", "kmeans", cc.repeat(reduced, table["weekly-sales"])

    for algorithm, columns, settings in (
        ("mixture", MEASURES, {"k": 3, "covariance": "full"}),
        ("kmedoids", [*MEASURES, "island", "sex"], {"k": 3, "metric": "gower"}),
        ("mean_shift", MEASURES, {"bandwidth": 0.8, "far_rows_as_noise": True}),
    ):
        run = cc.cluster(table["penguins"], columns, algorithm=algorithm, **settings)
        yield "penguins", algorithm, run
    for algorithm, settings in (
        ("agglomerative", {"k": 3, "linkage": "average", "metric": "cosine"}),
        ("divisive", {"k": 3}),
        ("hdbscan", {}),
        ("dbscan", {"eps": 0.8, "min_samples": 3}),
    ):
        run = cc.cluster(table["twelve-points"], algorithm=algorithm, **settings)
        yield "twelve-points", algorithm, run


def main():
    folder = Path(__file__).with_name(f"v{assigning.Model.model_fields['version'].default}")
    folder.mkdir(exist_ok=True)
    labels = {}
    for sample, algorithm, run in runs():
        stem = f"{sample}.{algorithm}"
        names = [f"Group {letter}" for letter in "ABCDEFGHIJKL"[: run.clustering.k]]
        cc.export(run, folder / f"{stem}.model.json", names)
        (folder / f"{stem}.analysis.json").write_text(run.analysis.to_json(), encoding="utf-8")
        labels[stem] = " ".join(run.labels.astype("str").fillna("-"))
    (folder / "labels.json").write_text(json.dumps(labels, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
