import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import explaining

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
WEEKS = [f"Week {n}" for n in range(1, 53)]
DAYS = [f"{day.day}/{day.month}/{day.year}" for day in pd.date_range("2023-12-20", periods=30)]
TISSUES = [f"Liver_{kind}_{n}" for kind in "AB" for n in range(1, 15)]


def table_of(names):
    random = np.random.default_rng(0)
    levels = np.repeat([20, 60], 30)[:, None] * random.uniform(0.7, 1.3, len(names))
    return pd.DataFrame(random.normal(levels, 3).round(2), columns=names)


def read(title, order, in_file):
    """The columns that a reader takes a title to mean. `order` is that of the calendar."""
    spoken = [name.replace("_", " ") for name in order]
    if " columns from " in title:
        size, first = int(title.split()[0]), in_file.index(title.split("“")[1][:-1])
        return in_file[first : first + size]
    meant = []
    for part in title.split(", "):
        first, _, last = part.partition("–")
        if last and last not in spoken:
            last = f"{first.rpartition(' ')[0]} {last}"
        meant += order[spoken.index(first) : spoken.index(last or first) + 1]
    assert meant
    return meant


@pytest.mark.parametrize(
    ("order", "in_file"),
    [
        (WEEKS, WEEKS),
        (WEEKS, sorted(WEEKS)),
        (WEEKS, WEEKS[39:] + WEEKS[:39]),
        (WEEKS[::-1], WEEKS[::-1]),
        (TISSUES, sorted(TISSUES)),
        (MONTHS[3:] + MONTHS[:3], MONTHS[3:] + MONTHS[:3]),
        (MONTHS[3:] + MONTHS[:3], sorted(MONTHS)),
        (DAYS, DAYS),
        (DAYS, sorted(DAYS)),
    ],
)
def test_a_title_says_which_columns_were_averaged(order, in_file):
    frame = table_of(in_file)
    run = cc.cluster(frame, in_file, k=2)
    made = [v for v in explaining.all_variables(run.features).items() if v[0].part != "column"]
    assert made
    rows = frame.iloc[run.features.rows]
    for variable, values in made:
        title = variable.name.removeprefix("Average of ").removeprefix("Each row’s share in ")
        own = rows[read(title, order, in_file)]
        if variable.kind == "share":
            wanted = own.sum(axis=1) / rows[read(variable.block, order, in_file)].sum(axis=1)
        else:
            wanted = own.mean(axis=1)
        assert values == pytest.approx(wanted.to_numpy()), variable.name
    for title, columns in explaining.amounts(run.features).items():
        if title not in frame:
            assert set(columns) == set(read(title.removeprefix("Total across "), order, in_file))


def titles(frame, columns, prepared, categories=()):
    run = cc.cluster(frame, columns, k=2)
    preparation = run.analysis.preparation
    edited = [
        column.changed(treat_as="categories") if column.name in categories else column
        for column in preparation.columns
    ]
    run = prepared(run, preparation.changed(columns=tuple(edited)))
    return [span.title for span in explaining.spans(run.features)]


def test_a_title_owns_up_to_gaps(prepared):
    frame = table_of(WEEKS).round()
    assert titles(frame, WEEKS[4:20], prepared) == ["Week 5–20"]
    assert titles(frame, WEEKS, prepared, ["Week 7"]) == ["Week 1–6, Week 8–52"]
    assert titles(frame.assign(**{"Week 7": ["a", "b"] * 30}), WEEKS[:6] + WEEKS[7:], prepared) == [
        "Week 1–6, Week 8–52"
    ]


def test_some_of_the_ratings_are_told_from_all_of_them(prepared):
    topics = ["Pay", "Boss", "Desk", "Food", "Hours", "Team", "Tools"]
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (80, 7)), columns=topics)
    assert titles(frame, topics, prepared) == ["7 ratings"]
    assert titles(frame, topics[2:], prepared) == ["5 ratings from “Desk”"]
    assert titles(frame, topics, prepared, ["Food"]) == ["6 ratings from “Pay” without “Food”"]


def test_the_probes_of_an_array_are_one_block_and_keep_their_names(outside_data):
    run = cc.cluster(outside_data / "jobs" / "gene_expression.csv", transpose=True)
    probes = run.analysis.preparation.clustered
    assert all(run.analysis.preparation.by_name[name].log for name in probes)
    titles = [line.title for line in explaining.profile(run).lines]
    assert titles == ["Average of 30 measurements", *probes]
    for name in explaining.proposed_names(run):
        assert any(probe in name for probe in probes)
