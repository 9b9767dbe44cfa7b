import io

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import assigning, figures
from clustering_core.pipeline import apply
from clustering_core.reading import Source, from_frame, read
from cutline.cli import main
from cutline.samples import SAMPLES

XYZ = list("xyz")


@pytest.fixture(scope="module")
def run(groups):
    rows = groups(400).assign(id=[f"{n:04}" for n in range(400)])
    return cc.cluster(rows, columns=XYZ, scaling="none", k=3)


@pytest.fixture(scope="module")
def model(run, saved):
    return saved(run, ("A", "B", "C"))


def refit(model, rows):
    return assigning.refit(assigning.assign(model, from_frame(rows)))


def names_by_group(refitted, rows):
    labels = refitted.run.labels.groupby(rows["group"]).agg(lambda own: own.mode()[0])
    return [refitted.names[label - 1] for label in labels]


def test_names_follow_their_groups_when_the_numbers_change(model, groups):
    rows = groups(500, 1, (0.24, 0.33, 0.43)).rename(columns={"x": "X"})
    refitted = refit(model, rows)
    assert refitted.sources == (3, 2, 1)
    assert names_by_group(refitted, rows) == ["A", "B", "C"]


@pytest.mark.parametrize("place", [[0, 30, 0], [-7, 12, 0], [0, 8, 3]])
def test_the_name_of_a_group_that_has_gone_is_given_to_no_other(place, model, groups):
    rows = groups(500, 1, centres=[[0, 0, 0], [8, 0, 0], place])
    *kept, other = names_by_group(refit(model, rows), rows)
    assert kept == ["A", "B"]
    assert other not in model.names


def test_neither_half_of_a_split_group_keeps_its_name(model, groups):
    rows = groups(600, 1, (0.3, 0.3, 0.4), [[-2.5, -2, 0], [2.5, -2, 0], [0, 8, 0]])
    assert sorted(refit(model, rows).sources) == [0, 0, 3]


def members():
    random = np.random.default_rng(2)
    group = random.choice(4, 400, p=[0.27, 0.26, 0.24, 0.23])
    ago = np.array([10, 20, 200, 320])[group] + random.integers(0, 30, 400)
    return pd.DataFrame(
        {
            "Spend": np.array([900, 200, 500, 80])[group] * random.lognormal(0, 0.1, 400),
            "Basket": np.array([40, 90, 20, 60])[group] * random.lognormal(0, 0.1, 400),
            "Seen": pd.Timestamp(2024, 12, 31) - pd.to_timedelta(ago, "D"),
            "group": group,
        }
    ).round({"Spend": 2, "Basket": 0})


def grown(rows, factor, days=0):
    later = rows.Seen + pd.Timedelta(days=days)
    return rows.assign(Spend=rows.Spend * factor, Basket=rows.Basket * factor, Seen=later)


CHANGES = {
    "half a year on": lambda rows: grown(rows, 1, 182),
    "half a year back": lambda rows: grown(rows, 1, -182),
    "inflation": lambda rows: grown(rows, 1.3),
    "in cents, later": lambda rows: grown(rows, 100, 365),
    "halved": lambda rows: grown(rows, 0.5),
    "unevenly": lambda rows: grown(rows, np.random.default_rng(0).uniform(1.4, 1.7, len(rows))),
    "a flat rise": lambda rows: rows.assign(Spend=rows.Spend + 400),
}


@pytest.mark.parametrize("settings", [{}, {"scaling": "none"}, {"variance_kept": 0.95}], ids=str)
@pytest.mark.parametrize("change", CHANGES)
def test_the_same_groups_keep_their_names_and_colours(change, settings, saved):
    def looks(run, names, rows):
        labels = run.labels.groupby(rows["group"]).agg(lambda own: own.mode()[0])
        return [(names[label - 1], figures.colour_slots(run)[label - 1]) for label in labels]

    old, names = members(), ("A", "B", "C", "D")
    run = cc.cluster(old, ["Spend", "Basket", "Seen"], k=4, **settings)
    leavers = old.index[run.labels == 1][:20]  # so that the clusters' numbers change
    new = CHANGES[change](old.drop(leavers))
    refitted = refit(saved(run, names), new)
    assert refitted.sources != (1, 2, 3, 4)
    assert looks(refitted.run, refitted.names, new) == looks(run, names, old)


def test_colours_last_through_a_saved_file_and_only_for_their_own_labels(model, groups, saved):
    rows = groups(500, 1, (0.24, 0.33, 0.43), [[0, 0, 0], [8, 0, 0], [0, 30, 0]])
    refitted = refit(model, rows)
    a, b, c = (cluster.colour for cluster in model.clusters)
    new, *kept = figures.colour_slots(refitted.run).tolist()
    assert kept == [b, a]
    assert new not in (a, b, c)
    analysis = saved(refitted.run).analysis
    assert figures.colour_slots(cc.repeat(analysis, rows)).tolist() == [new, b, a]
    assert analysis.colours_of(cc.repeat(analysis, groups(500, 2)).clustering) == ()


def test_a_tree_is_cut_into_as_many_clusters_whatever_its_size(groups):
    tree = cc.cluster(groups(100), columns=XYZ, algorithm="agglomerative", k=3)
    height = tree.clustering.used["height"]
    run = cc.cluster(groups(100), columns=XYZ, algorithm="agglomerative", height=height)
    assert cc.refit(run, groups(2000, 1)).run.clustering.k == 3


def test_who_moved_is_told_by_id(run, model, groups):
    rows = groups(400).assign(ID=range(400))  # a spreadsheet dropped the zeros
    movers = rows.index[rows.group == 0][20:25]
    rows.loc[movers, "x"] += 8
    rows = pd.concat([rows[10:], groups(7, 5).assign(ID=range(900, 907)), rows[-1:]])
    rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    refitted = refit(model, rows)
    for earlier in (run, assigning.assign(model, run.table)):
        assert assigning.id_columns(earlier, refitted) == ["ID"]
        moves = assigning.who_moved(earlier, refitted, "ID")
        assert sorted(rows.ID[moves.rows[moves.moved]]) == movers.tolist()
        assert {refitted.names[label - 1] for label in moves.after[moves.moved]} == {"B"}
        assert (len(moves.rows), moves.joined, moves.gone, moves.unclear) == (389, 7, 10, 2)


@pytest.mark.parametrize("prefix", ["Cust-", "Ω", "straße "])
def test_ids_match_in_any_case_unless_a_file_tells_them_apart(prefix, groups, saved):
    old = groups(200).assign(id=[f"{prefix}{n}" for n in range(200)])
    new = old.assign(id=old.id.map(str.swapcase))
    twins = [old.index[old.group == group][0] for group in (0, 1)]
    old.loc[twins, "id"] = new.loc[twins, "id"] = ["a0B1", "a0b1"]
    new.loc[mover := old.index[old.group == 0][5], "x"] += 8
    run = cc.cluster(old, XYZ, "none", k=3)
    source = Source("new.csv", new.to_csv(index=False).encode())
    moves = assigning.who_moved(run, assigning.refit(assigning.assign(saved(run), source)), "id")
    assert (len(moves.rows), moves.joined, moves.gone, moves.unclear) == (200, 0, 0, 0)
    assert moves.row_numbers.tolist() == [mover + 2]


def test_a_group_that_went_elsewhere_together_is_counted_apart(run, model, groups):
    rows = groups(400, centres=[[0, 0, 0], [8, 0, 0], [0, 30, 0]]).assign(id=range(400))
    moves = assigning.who_moved(run, refit(model, rows), "id")
    assert (len(moves.moved), moves.renamed) == (0, np.sum(rows.group == 2))
    with pytest.raises(cc.Problem, match="stands once in both"):
        assigning.who_moved(run, refit(model, rows.assign(id=1)), "id")


def test_an_analysis_reopens_on_its_file_and_on_one_saved_another_way():
    source = SAMPLES["penguins"].source()
    run = cc.cluster(read(source), algorithm="agglomerative", k=4)
    text = run.table.frame.rename(columns=str.upper).assign(extra=range(344)).to_csv(sep=";")
    assert apply(run.analysis, source).analysis == run.analysis
    assert apply(run.analysis, Source("p.csv", text.encode())).labels.equals(run.labels)
    with pytest.raises(cc.Problem, match="lacks columns"):
        apply(run.analysis, SAMPLES["survey"].source())


def test_the_command_line_saves_assigns_and_refits(run, groups, tmp_path, capsys):
    model, new, out = (str(tmp_path / name) for name in ("m.json", "new.csv", "out.xlsx"))
    cc.export(run, model, names=["A", "B", "C"])
    rows = groups(300, 1, (0.24, 0.33, 0.43)).round(4).rename(columns=str.upper)
    rows.to_csv(new, sep=";", decimal=",", index=False)
    expected = cc.assign(run, rows)["cluster"].tolist()

    assert main(["assign", model, new]) == 0
    printed = capsys.readouterr()
    back = pd.read_csv(io.StringIO(printed.out))
    pd.testing.assert_frame_equal(back[list(rows)], rows)
    assert back["cluster"].tolist() == expected
    assert "Time to refit" in printed.err
    assert main(["assign", model, new, "--out", out]) == 0
    assert pd.read_excel(out, engine="openpyxl")["cluster"].tolist() == expected

    again = str(tmp_path / "again.json")
    assert main(["run", new, "--analysis", model, "--out", again]) == 0
    looks = [[(c.name, c.colour) for c in assigning.load_model(m).clusters] for m in (model, again)]
    assert [name for name, _ in looks[1]] == ["C", "B", "A"]
    assert looks[1] == looks[0][::-1]
    assert "The model holds no rows" in capsys.readouterr().err
    for wrong in (["--out", new], ["--out", str(tmp_path / "a.pptx")], ["--read", "x=1"]):
        assert main(["assign", model, new, *wrong]) == 2


def test_a_frame_is_repeated_whatever_the_case_of_its_names(run):
    again = cc.repeat(run.analysis, run.table.frame.rename(columns=str.upper))
    assert again.labels.equals(run.labels)
