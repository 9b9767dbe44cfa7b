"""The heat map as a file, and in the report and the slides."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import clustering_core as cc
from clustering_core.explaining import HeatMapSettings
from clustering_core.exporting import Summary, export_bytes
from clustering_core.exporting.summary import reported_heat_map
from clustering_core.figures import HeatMap
from clustering_core.figures.picture import Blocks
from cutline.cli import main

SVG = "{http://www.w3.org/2000/svg}"
GENES = ["<script>&amp;", "β-актин", *(f"gene {letter}" for letter in "abcdefghij")]


def samples(loner=40):
    """Two groups of 9 and 8 people, and one far from both."""
    values = np.random.default_rng(0).normal(size=(18, 12))
    values[:9, :6] += 4
    values[17] += loner
    frame = pd.DataFrame(values, columns=GENES)
    frame.insert(0, "name", [f"Person {letter}" for letter in "ABCDEFGHIJKLMNOPQR"])
    return frame.assign(ward=["East"] * 9 + ["West"] * 8 + ["Isolation"])


def clustered(frame):
    return cc.cluster(frame, GENES, "none", "agglomerative", k=3)


@pytest.fixture(scope="module")
def run():
    return clustered(samples())


def words_in(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_the_svg_has_the_names_in_order_the_strips_and_the_key(run):
    chosen = {"strips": ["ward"], "column_groups": 2, "colours": "values"}
    words = words_in(export_bytes(run, ".svg", ["x", "y", "z"], report={"heat_map": chosen}))
    drawn = HeatMap.of(run, HeatMapSettings(**chosen)).frame
    assert [word for word in words if word in GENES] == [name for _, name in drawn.index]
    assert [word for word in words if word.startswith("Person")] == list(drawn)
    assert {"ward", "Isolation", "A", "B", "Value", "2 · y"} <= set(words)


def test_each_cell_of_the_png_has_its_colour_on_the_key(run):
    image = Image.open(io.BytesIO(export_bytes(run, ".png")))
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    marks = reported_heat_map(Summary.of(run, include_rows=True), 99).marks
    cells, heat = next(mark for mark in marks if isinstance(mark, Blocks)), HeatMap.of(run)
    xs = (cells.x + cells.width * (np.arange(18) + 0.5) / 18) * 300 / 96
    ys = (cells.y + cells.height * (np.arange(12) + 0.5) / 12) * 300 / 96
    seen = np.asarray(image, float)[np.ix_(ys.astype(int), xs.astype(int))]
    steps = np.rint((heat.frame.to_numpy().clip(-2.5, 2.5) / 2.5 + 1) * 127).astype(int)
    colours = heat.colour_key.colours[steps].astype(float)
    on_white = 255 + (colours[..., :3] - 255) * colours[..., 3:] / 255
    assert np.abs(seen - on_white).max() < 3


def test_a_name_that_no_font_has_is_refused_and_not_saved_as_boxes(run):
    with pytest.raises(cc.Problem, match="Save an SVG"):
        export_bytes(run, ".png", {1: "Group \U000f0001"})


@pytest.mark.parametrize("suffix", [".html", ".pptx"])
def test_rows_and_strips_show_only_when_rows_are_included(run, opened, suffix):
    report = {"heat_map": {"strips": ["ward"]}}
    private = opened(run, suffix, report=report).words
    assert "Each cell is a cluster’s average" in private
    assert "Person" not in private
    assert "Isolation" not in private
    whole = opened(run, suffix, report=report, include_rows=True).words
    assert all(word in whole for word in ("Person R", "Isolation", GENES[0], "Z-score"))


@pytest.mark.parametrize("colours", ["z_scores", "values"])
def test_without_rows_a_withheld_value_is_in_no_cell(run, colours):
    def drawn(frame):
        frame.iloc[9:15, 3] = np.nan  # which leaves two of the second cluster's values
        return HeatMap.of_clusters(clustered(frame), HeatMapSettings(colours=colours), 99, 3)

    other = samples(loner=77)
    other.iloc[16, 3] += 0.4
    heat, changed = drawn(samples()), drawn(other)
    assert heat.cells.scores == pytest.approx(changed.cells.scores, nan_ok=True)
    assert vars(heat.colour_key) == pytest.approx(vars(changed.colour_key))
    means = samples()[GENES].groupby(run.labels).mean().T
    means[3], means.iloc[2, 1] = np.nan, np.nan
    assert heat.cells.values == pytest.approx(means.to_numpy(), nan_ok=True)


def test_a_rare_category_is_not_named_without_rows():
    run = cc.cluster(samples(0), [*GENES, "ward"], algorithm="agglomerative", k=2)
    assert "ward: Isolation" in HeatMap.of(run).cells.names
    words = words_in(reported_heat_map(Summary.of(run), 99).svg())
    assert "ward: East" in words
    assert "Isolation" not in " ".join(words)


def test_edited_clusters_are_drawn_as_edited(run):
    edited = cc.merge(run, [2, 3])
    assert {"9 rows", "Cluster"} <= set(words_in(reported_heat_map(Summary.of(edited), 99).svg()))
    assert np.bincount(HeatMap.of(edited).leaf_clusters).tolist() == [0, 9, 9]


def test_few_columns_add_nothing_to_a_report(shop):
    assert reported_heat_map(Summary.of(shop), 99) is None


def test_the_command_line_saves_it_or_says_why_not(tmp_path, capsys):
    samples().to_csv(file := tmp_path / "samples.csv", index=False)
    command = ["run", str(file), "--set", "k=2", "--out", str(tmp_path / "heat.svg")]
    assert main(command) == 2
    assert "grows none" in capsys.readouterr().err
    command += ["--algorithm", "divisive", "--heat-map", "column_groups=3", "--heat-map"]
    assert main([*command, "strips=wart"]) == 2
    assert main([*command, "strips=ward"]) == 0
    assert {"C", "West"} <= set(words_in((tmp_path / "heat.svg").read_bytes()))
