"""Every feature and every algorithm, by every route. `REFUSALS` lists all that is refused."""

import html
import io
import re
import runpy
import sys
import zipfile
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from sklearn.metrics import adjusted_rand_score

import clustering_core as cc
from clustering_core import assigning, choosing, comparing, explaining
from clustering_core.algorithms import ALGORITHMS
from clustering_core.cache import Cache, keeping
from clustering_core.edits import moved_rows
from clustering_core.exporting import basis, export_bytes, scorecard_of
from clustering_core.exporting.scorecard.excel import excel_bytes
from clustering_core.pipeline import apply
from clustering_core.preparing import prepare
from clustering_core.reading import Source
from cutline.cli import main
from cutline.document import Document
from cutline.links.rows import pack, unpack
from cutline.links.shared import Shared
from cutline.project import Bundle

GROUP = np.repeat([0, 1, 2], [21, 15, 12])
MEASURES = ["spend", "visits", "returns", "basket"]
IDS = [f"Zq{n:02}x" for n in range(len(GROUP))]


@cache
def customers(later=False):
    """The smallest group weighs most, so weights change the clusters' numbers."""
    random = np.random.default_rng(int(later))
    centres = np.array([[90, 20, 50, 30], [20, 90, 30, 60], [40, 30, 90, 90]])
    frame = pd.DataFrame(random.normal(centres[GROUP], 4).round(3), columns=MEASURES)
    frame.insert(0, "customer", IDS)
    return frame.assign(
        lat=random.normal(np.array([50, -20, 10])[GROUP], 1).round(4),
        lon=((random.normal(np.array([0, 180, 80])[GROUP], 1) + 180) % 360 - 180).round(4),
        wgt=(random.uniform(0.5, 1.5, len(GROUP)) * np.array([1, 2, 4])[GROUP]).round(3),
    )


def lines(later=False):
    twice = pd.concat([customers(later)] * 2).sort_index()
    return twice.assign(spend=twice["spend"] * np.tile([0.25, 0.75], len(GROUP)))


def sideways(later=False):
    return customers(later).set_index("customer")[MEASURES].T.reset_index(names="measure")


KEPT = [{"how": "mean", "column": c, "name": c} for c in (*MEASURES[1:], "lat", "lon", "wgt")]
TOTAL = {"how": "sum", "column": "spend", "name": "spend"}
ROLLED = {"steps": [{"step": "roll_up", "by": "customer", "measures": [TOTAL, *KEPT]}]}
PLACED = {"location": ["lat", "lon"]}
AVERAGE = {"algorithm": "agglomerative", "linkage": "average"}
TOGETHER = ROLLED | PLACED | {"weights": "wgt"}

# The file's rows, the settings, and whether the result is then edited by hand. Each feature goes
# alone, and each algorithm gets a roll-up, a location, weights and edits at once.
CASES = {
    "rolled up": (lines, ROLLED, False),
    "weighted": (customers, {"weights": "wgt"}, False),
    "location": (customers, PLACED | {"columns": None}, False),
    "edited": (customers, {}, True),
    "transposed": (sideways, {"transpose": True}, False),
    "correlation": (customers, AVERAGE | {"metric": "correlation"}, False),
    "most varying": (customers, {"most_varying": 3}, False),
    **{name: (lines, TOGETHER | {"algorithm": name}, True) for name in ALGORITHMS},
}
BY_NEIGHBOURS = {"agglomerative", "divisive", "dbscan", "hdbscan", "spectral"}
TREES = {"correlation", "agglomerative", "divisive"}

# A route, the cases that it refuses, and the words that say why. All else must work.
REFUSALS = [
    ("own_lines", {"transposed"}, "were transposed .* no original lines"),
    ("sql", {"transposed"}, "SQL can't turn a table's columns into rows"),
    ("typing_tool", {"transposed"}, "SQL can't turn a table's columns into rows"),
    ("typing_tool", {"location", *ALGORITHMS}, "a location can't be asked in part"),
    ("heat_map", CASES.keys() - TREES, "ordered by a tree, and this method .* grows none"),
    ("spss", CASES.keys(), "is the SPSS file that was opened"),
]


@dataclass(frozen=True)
class Case:
    run: cc.Run
    file: Path
    later: Path

    @property
    def names(self):
        return tuple(f"Named {letter}" for letter in "ABCDEFGHIJKLMNOP"[: self.run.clustering.k])

    @property
    def shares(self):
        weights = customers()["wgt"] if self.run.analysis.preparation.weights else GROUP * 0 + 1
        totals = pd.Series(weights).groupby(self.run.labels.to_numpy()).sum()
        return (totals / totals.sum()).drop(0, errors="ignore").tolist()

    def bytes(self, suffix, **options):
        return export_bytes(self.run, suffix, self.names, **options)

    def saved(self, suffix):
        cc.export(self.run, path := self.file.with_name(f"saved{suffix}"), self.names)
        return path

    def assert_same(self, run):
        assert run.labels.tolist() == self.run.labels.tolist()
        assert run.analysis.edits == self.run.analysis.edits
        assert run.shares == pytest.approx(self.shares)


def case_of(rows, settings, edited, folder):
    file, later = folder / "first.csv", folder / "later.csv"
    rows().to_csv(file, index=False)
    rows(later=True).to_csv(later, index=False)
    k = {"k": 3} if ALGORITHMS[settings.get("algorithm", "kmeans")].tuned == "k" else {}
    run = cc.cluster(file, **{"columns": MEASURES} | k | settings)
    assert adjusted_rand_score(GROUP, run.labels) > 0.8
    if edited:
        run = cc.split(cc.merge(run, [2, 3]), run.clustering.k - 1)
        run = cc.move(run, [run.labels.eq(1).idxmax()], to=2)
    return Case(run, file, later)


def suggest(case):
    runs = choosing.suggest(prepare(case.run.table, case.run.analysis.preparation)).runs
    assert adjusted_rand_score(GROUP, runs[0].labels) > 0.9
    for run in runs:
        assert run.analysis.preparation == case.run.analysis.preparation
        assert cc.repeat(run.analysis, case.file).labels.equals(run.labels)


def compare(case):
    pins = comparing.Pins().added(case.run.analysis)
    case.assert_same(apply(pins.pins[0].analysis, case.run.table))
    other = comparing.solutions(case.run)[0].run
    assert cc.repeat(other.analysis, case.file).labels.equals(other.labels)
    expected = adjusted_rand_score(case.run.labels, other.labels)
    if case.run.weights is None:
        assert comparing.agreement(case.run, other).adjusted_rand == pytest.approx(expected)
    assert comparing.agreement(case.run, other).shared == len(GROUP)
    board = comparing.scoreboard({"own": case.run, "other": other})
    assert board.same_features
    assert all(score.value or score.reason for row in board.internal for score in row.scores)
    titles = {each.title for each in comparing.differences([case.run, other])}
    assert ("Edited by hand" in titles) == bool(case.run.analysis.edits)


def link(case):
    sent = Shared.describing(case.run, case.names, {}, ())
    shared, rows = Shared.unpacked(sent.packed(pack(case.run.table, sent)))
    with_rows = apply(shared.analysis, unpack(rows, shared)[1])
    for run in (with_rows, shared.applied_to(Source.from_path(case.file))):
        case.assert_same(run)
        assert explaining.cluster_names(run, shared.names_for(run)) == case.names
    assert not re.search(rb"Zq\d\dx", sent.packed())


def project(case):
    source, run = Source.from_path(case.file), case.run
    names = explaining.with_name((), run, 1, "Named A")
    document = Document(file=source.key, analysis=run.analysis, names=names)
    data = Bundle.of(document, [source], run.table, ()).packed()
    opened = Bundle.unpacked(Source("work.cutline", data))
    document = opened.project.document
    assert document.analysis == run.analysis
    case.assert_same(again := apply(document.analysis, opened.sources[document.file]))
    assert explaining.cluster_names(again, document.names)[0] == "Named A"


def new_rows(case):
    model, labels = case.saved(".json"), case.run.labels
    own = cc.assign(model, case.file)
    moved = case.run.features.rows[moved_rows(case.run.clustering)]
    assert np.flatnonzero(own["cluster"] != labels).tolist() == sorted(moved)
    placed = cc.assign(model, case.later)
    assert placed.equals(cc.assign(case.run, case.later).assign(cluster_name=placed.cluster_name))
    for group, cluster, name in zip(GROUP, placed["cluster"], placed["cluster_name"], strict=True):
        assert not cluster or cluster in set(labels[group == GROUP])
        assert not cluster or name == case.names[cluster - 1]
    assert (placed["cluster"] > 0).mean() > 0.8
    assert cc.drift(model, case.file).grade == "steady"
    said = {notice.code for notice in assigning.approximation(assigning.load_model(model))}
    assert ("edited_model" in said) == bool(case.run.analysis.edits)
    assert ("approximate_rule" in said) == (case.run.analysis.algorithm.name in BY_NEIGHBOURS)


def refit(case):
    model, analysis = case.saved(".json"), case.run.analysis
    same = cc.refit(model, case.file)
    case.assert_same(same.run)
    assert same.names == case.names
    later = cc.refit(model, case.later)
    assert adjusted_rand_score(GROUP, later.run.labels) > 0.8
    assert later.run.analysis.preparation == analysis.preparation
    assert ("edits_lapsed" in {n.code for n in later.run.notices}) == bool(analysis.edits)
    assert analysis.edits or set(later.names) == set(case.names)


def assert_labelled(case, frame, copies=1):
    labels = case.run.labels.repeat(copies)
    assert frame["cluster"].tolist() == labels.tolist()
    assert frame["cluster_name"].tolist() == [("Noise", *case.names)[n] for n in labels]


def command_line(case):
    out = case.file.with_name("out.csv")
    arguments = ["run", case.file, "--analysis", case.saved(".json"), "--out", out]
    assert main(list(map(str, arguments))) == 0
    assert out.read_bytes() == case.bytes(".csv")


def script(case):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["saved.py", str(case.file), str(case.file.with_name("a.csv"))])
        case.assert_same(runpy.run_path(str(case.saved(".py")))["run"])
    assert_labelled(case, pd.read_csv(case.file.with_name("a.csv")))


def tables(case):
    assert_labelled(case, frame := pd.read_csv(io.BytesIO(case.bytes(".csv"))))
    assert ("edited_by_hand" in frame) == bool(case.run.analysis.edits)
    book = CalamineWorkbook.from_filelike(io.BytesIO(case.bytes(".xlsx")))
    head, *rows = book.get_sheet_by_name(book.sheet_names[0], load_merged_cells=False).to_python()
    assert_labelled(case, pd.DataFrame(rows, columns=head))


def own_lines(case):
    frame = pd.read_csv(io.BytesIO(case.bytes(".csv", lines=True)))
    assert_labelled(case, frame, len(pd.read_csv(case.file)) // len(GROUP))


def assert_told_without_rows(case, text):
    assert all(name in text for name in case.names)
    assert all(explaining.percent(share) in text for share in case.shares)
    assert ("by hand" in text) == bool(case.run.analysis.edits)
    cells = customers()[[*MEASURES, "lat", "lon"]].to_numpy().ravel()
    numbers = set(map(float, re.findall(r"-?\d+\.\d{3,}", text)))
    assert not re.search(r"Zq\d\dx", text)
    assert not numbers & set(cells)


def report(case):
    page = case.bytes(".html").decode()
    assert_told_without_rows(case, html.unescape(re.sub(r"(?s)<script>.*?</script>", "", page)))


def slides(case):
    deck = zipfile.ZipFile(io.BytesIO(case.bytes(".pptx")))
    parts = (
        name for name in deck.namelist() if re.match(r"ppt/(slides|charts|notesS).*xml$", name)
    )
    assert_told_without_rows(case, " ".join(deck.read(name).decode() for name in parts))


def heat_map(case):
    picture = case.bytes(".svg").decode()
    assert all(name in picture for name in case.names)


def scored(case, **options):
    sql = case.bytes(".sql", dialect="duckdb", **options).decode()
    with duckdb.connect(config={"threads": 1}) as database:
        found = database.register("new_rows", pd.read_csv(case.later)).execute(sql).df()
    return found.sort_values("customer")["cluster"].to_numpy()


def sql(case):
    agreement = (scored(case) == cc.assign(case.run, case.later)["cluster"]).mean()
    by_rules = case.run.analysis.algorithm.name in BY_NEIGHBOURS
    assert basis(case.run).code == ("if_then_rules" if by_rules else "model_formula")
    assert agreement > 0.8 if by_rules else agreement == 1


def formulas(case):
    """The arithmetic is the SQL's, and test_scoring.py has a spreadsheet work it out."""
    card = scorecard_of(case.run, row_by_row=True)
    book = zipfile.ZipFile(io.BytesIO(excel_bytes(card, case.names, rows=2)))
    text = b"".join(map(book.read, book.namelist())).decode()
    assert list(card.inputs.kinds) == case.run.analysis.preparation.clustered
    assert all(name in text for name in case.names)


def spss(case):
    case.bytes(".sav")


def within(case):
    inner = cc.cluster(cc.within(case.run, 1), case.run.analysis.preparation.clustered, k=2)
    assert inner.labels.index.equals(case.run.labels.index[case.run.labels == 1])
    assert inner.analysis.preparation.weights == case.run.analysis.preparation.weights
    assert cc.repeat(inner.analysis, case.file).labels.equals(inner.labels)


def typing_tool(case):
    found = scored(case, questions=len(cc.typing_tool(case.run)))
    assert (found == cc.assign(case.run, case.later)["cluster"]).mean() > 0.7


ROUTES = [
    *(suggest, compare, link, project, new_rows, refit, command_line, script, tables, own_lines),
    *(report, slides, heat_map, sql, formulas, typing_tool, spss, within),
]


@pytest.fixture(scope="module", autouse=True)
def _one_cache():
    with keeping(Cache()):
        yield


@pytest.fixture(scope="module")
def case_named(tmp_path_factory):
    return cache(lambda name: case_of(*CASES[name], tmp_path_factory.mktemp("grid")))


# Slides are slow, and tell algorithms apart only by the summary that the report has too.
LIKE_OTHERS = ALGORITHMS.keys() - {"kmeans", "agglomerative", "dbscan"}
GRID = [(n, route) for n in CASES for route in ROUTES if route != slides or n not in LIKE_OTHERS]


@pytest.mark.parametrize(("name", "route"), GRID)
def test_it_works_or_says_why_not(name, route, case_named):
    case = case_named(name)
    why = [words for own, cases, words in REFUSALS if own == route.__name__ and name in cases]
    with pytest.raises(cc.Problem, match=why[0]) if why else nullcontext():
        route(case)
