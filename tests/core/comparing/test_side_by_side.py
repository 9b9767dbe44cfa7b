import json

import pytest

import clustering_core as cc
from clustering_core.comparing import MOST_PINS, Pins, differences, scoreboard

AB = ["a", "b"]


def differing(*runs):
    return {each.title: each.values for each in differences(runs)}


def edited(run, edit):
    return cc.repeat(run.analysis.with_step(edit(run.analysis.preparation)), run.table)


def test_only_what_differs_is_listed(frame):
    run = cc.cluster(frame, AB, k=3)
    assert differing(run, run) == {}
    assert differing(run, cc.cluster(frame, [*AB, "c"], "robust", k=4, seed=5)) == {
        "Clusters (k)": ("3", "4"),
        "Seed": ("–", "5"),
        "Clustered on": ("2 columns", "3 columns, with “c”"),
        "Scaling": ("Z-score", "Robust"),
    }
    heavier = edited(run, lambda preparation: preparation.with_columns(["a"], weight=2))
    assert differing(run, heavier) == {"“a”": ("Number", "Number, weight 2")}


def test_the_best_is_marked_in_each_scores_direction(frame):
    runs = {f"k{k}": cc.cluster(frame, AB, k=k) for k in (3, 6)}
    board = scoreboard(runs, "kind")
    expected = cc.scores(runs["k3"], truth="kind")
    best = {line.scores[0].name: line.best for line in board.internal + board.external}
    # Both are wholly homogeneous, and inertia always falls with k.
    assert best.pop("homogeneity") in (None, pytest.approx(1))
    assert best.pop("inertia") is None
    assert best == pytest.approx({name: expected[name] for name in best})
    assert board.tracking.startswith("“k3” tracks “kind” closely")


def test_internal_scores_are_not_ranked_across_features(frame):
    runs = {"ab": cc.cluster(frame, AB, k=3), "c": cc.cluster(frame, ["c"], k=2)}
    board = scoreboard(runs, "kind")
    assert not board.same_features
    assert [line.best for line in board.internal] == [None] * 4
    assert board.external[0].best == 1
    assert board.tracking.endswith("“c” does not.")


def test_a_result_that_clustered_on_the_known_label_is_named(frame):
    runs = {"fair": cc.cluster(frame, AB, k=3), "told": cc.cluster(frame, ["a", "kind"], k=3)}
    assert scoreboard(runs, "kind").circular == ("told",)


def test_a_label_that_is_no_grouping_says_why(frame):
    board = scoreboard({"one": cc.cluster(frame, AB, k=3)}, "c")
    assert "Choose a column of categories" in board.tracking


def test_the_red_wine_scores_are_the_reference_ones(outside_data):
    expected = json.loads((outside_data / "reference/expected.json").read_text())["red_wine"]
    table = cc.read_table(outside_data / "reference" / expected["file"])
    columns = list(table.frame.columns.drop("quality"))
    runs = {
        "mean_shift": cc.cluster(table, columns, algorithm="mean_shift"),
        "ward_7": cc.cluster(table, columns, algorithm="agglomerative", k=7),
    }
    board = scoreboard(runs, "quality")
    lines = {line.scores[0].name: line.scores for line in board.internal + board.external}
    for at, name in enumerate(runs):
        for score, value in expected[name]["scores"].items():
            assert lines[score][at].value == pytest.approx(value, rel=1e-5)
    assert board.tracking.startswith("Neither result tracks “quality”")
    assert "“mean_shift”: Cluster 1 holds 1,530" in board.notes[0]


def test_pins_have_distinct_names_and_survive_being_stored(frame):
    ward = cc.cluster(frame, AB, algorithm="agglomerative", k=3)
    labelled = edited(ward, lambda preparation: preparation.with_role(["c"], "known_label"))
    scaled = edited(ward, lambda preparation: preparation.changed(scaling="minmax"))
    pins = Pins().added(ward.analysis).added(labelled.analysis).added(scaled.analysis)
    first, second = (pin.name for pin in pins.pins)
    assert (first, second) == ("Agglomerative (Ward), k = 3", "Agglomerative (Ward), k = 3 (2)")
    one, other = (pin.id for pin in pins.pins)
    pins = pins.renamed(one, " My\n pick ").renamed(other, "My pick")
    assert [pin.name for pin in pins.pins] == ["My pick", "My pick (2)"]
    assert pins.renamed(one, "").pins[0].name == first
    assert Pins.model_validate_json(pins.model_dump_json()) == pins


def test_a_pin_keeps_its_id_and_a_second_unpin_changes_nothing(frame):
    two, three, four = (cc.cluster(frame, AB, k=k).analysis for k in (2, 3, 4))
    pins = Pins().added(two).added(three)
    first, second = (pin.id for pin in pins.pins)
    edited = pins.renamed(first, "Mine").prepared(lambda own: own.changed(scaling="minmax"))
    assert edited.get(first).name == "Mine"
    assert len({pin.id for pin in edited.added(two).pins}) == 3

    once = pins.without(first).added(four)
    assert once.without(first) == once.renamed(first, "Stale") == once
    assert (once.get(first), once.pins[0].id) == (None, second)
    assert Pins().added(two).added(four).get(second) is None  # as after an Undo


def test_one_pin_too_many_is_refused(frame):
    pins = Pins()
    for k in range(1, MOST_PINS + 1):
        pins = pins.added(cc.cluster(frame, AB, k=k).analysis)
    with pytest.raises(cc.Problem, match="Remove one"):
        pins.added(cc.cluster(frame, AB, k=MOST_PINS + 1).analysis)
