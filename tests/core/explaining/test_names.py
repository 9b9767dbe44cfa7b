import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import explaining
from clustering_core.explaining import cluster_names, proposed_names, with_name
from clustering_core.shortening import labels, short_names
from cutline.paths import HOME


def test_names_say_what_was_planted(shoppers):
    run = cc.cluster(shoppers, ["Income", "Spend", "Shoe"], k=3)
    assert [set(name.lower().split(", ")) for name in proposed_names(run)] == [
        {"low income"},
        {"high income", "low spend"},
        {"high spend and income"},
    ]


def test_size_tiers_get_different_names_that_speak_of_the_block():
    random = np.random.default_rng(0)
    sales = random.poisson(np.repeat([1, 4, 10, 30, 60, 100], 40)[:, None], (240, 52))
    frame = pd.DataFrame(sales).add_prefix("Sales ")
    names = proposed_names(cc.cluster(frame, k=6))
    assert len(set(names)) == 6
    assert all("Sales 0–51" in name and "(" not in name for name in names), names


@pytest.mark.parametrize(
    ("columns", "both"),
    [
        (["Store orders", "Web orders"], "store and web orders"),
        (["Income per month", "Visits per month"], "income and visits per month"),
        (["Net margin", "Margin"], "net margin and margin"),
    ],
)
def test_what_two_traits_share_is_said_once(columns, both):
    values = np.random.default_rng(0).normal(size=(200, 2))
    values[:80] += 12, 8
    frame = pd.DataFrame(values, columns=columns)
    names = proposed_names(cc.cluster(frame, list(frame), k=2))
    assert names == (f"Low {both}", f"High {both}")


def test_of_two_high_tiers_the_further_is_very_high():
    income = np.random.default_rng(0).normal(np.repeat([0, 60, 100], [300, 40, 30]))
    names = proposed_names(cc.cluster(pd.DataFrame({"Income": income}), ["Income"], k=3))
    assert names == ("Low income", "High income", "Very high income")


def test_numbered_columns_that_are_no_series_keep_their_own_names():
    values = np.random.default_rng(0).normal(size=(200, 30))
    values[:80, [4, 17]] += 6
    names = proposed_names(cc.cluster(pd.DataFrame(values).add_prefix("x"), k=2))
    assert names[1] == "High x4 and x17"


def test_a_season_is_named_by_its_stretch(prepared):
    random = np.random.default_rng(0)
    rates = np.full((100, 52), 10.0)
    rates[:60, 48:], rates[60:, 24:28] = 60, 60
    frame = pd.DataFrame(random.poisson(rates * random.uniform(1, 9, (100, 1)))).add_prefix("W")
    run = cc.cluster(frame, k=2)
    first, second = proposed_names(prepared(run, run.analysis.preparation.with_shape(list(frame))))
    assert "strong in w48–w51" in first.lower()
    assert "strong in w24–w27" in second.lower()


def test_long_questions_are_cut_to_their_subjects():
    wanted = {
        "How would you rate the price range at Acme?": "price range",
        "How would you rate the service at Acme? (speed, manners)": "service",
        "3. How often do you visit Acme?": "visit frequency",
        "How important are these when you shop at Acme? [Parking]": "Parking",
        "My workload is manageable": "workload manageable",
        "NumWebVisits": "Web Visits",
        "bill_length_mm": "bill length",
        "Mass (kg)": "Mass (kg)",
        "Mass (lb)": "Mass (lb)",
    }
    assert short_names(list(wanted)) == wanted


def test_a_label_keeps_the_words_that_tell_its_question_from_the_others():
    stem = "To what extent do you agree with this statement about working at Acme?"
    names = [
        "Age",
        "How would you rate the service at Acme? (speed, manners and everything else)",
        "How important are sales and promotions in your purchase decision?",
        f"{stem} [My pay is fair]",
        f"{stem} [Deadlines are realistic]",
    ]
    last = ["Pay fair", "Deadlines realistic"]
    assert labels(names, 20) == ["Age", "Service", "Sales promotions", *last]
    assert labels(names, 44) == [
        "Age",
        "How would you rate the service at Acme?…",
        "How important are sales and promotions in…",
        *last,
    ]
    assert labels(names, 200) == names
    years = ["Average monthly revenue 2023", "Average monthly revenue 2024"]
    assert [label[-4:] for label in labels(years, 18)] == ["2023", "2024"]


def test_names_ignore_the_order_of_rows(shoppers):
    names = {proposed_names(cc.cluster(rows, k=7)) for rows in (shoppers, shoppers[::-1])}
    assert len(names) == 1


@pytest.fixture
def line():
    """Groups at 0, 10, 30 and 36, of 50, 40, 30 and 20 rows."""
    random = np.random.default_rng(0)
    x = np.repeat([0, 10, 30, 36], [50, 40, 30, 20]) + random.normal(0, 0.3, 140)
    return cc.api.as_table(pd.DataFrame({"x": x, "y": x + random.normal(0, 0.3, 140)}))


def rows_named(run, given, name):
    names = cluster_names(run, given)
    return run.labels.index[run.labels == names.index(name) + 1].tolist() if name in names else []


def test_a_given_name_follows_its_rows_and_not_the_number(line):
    four = cc.cluster(line, ["x", "y"], k=4)
    given = with_name((), four, 2, "Tens")
    for other in (
        cc.cluster(line, ["x", "y"], k=3),
        cc.cluster(line, ["x"], k=4),
        cc.cluster(line, ["x", "y"], algorithm="agglomerative", k=3),
    ):
        assert rows_named(other, given, "Tens") == list(range(50, 90))
    assert cluster_names(cc.cluster(line, ["x", "y"], k=3), given).index("Tens") == 2


def test_a_given_name_waits_while_its_group_is_merged_or_split(line):
    three, four = (cc.cluster(line, ["x", "y"], k=k) for k in (3, 4))
    given = with_name((), four, 3, "Thirties")
    given = with_name(given, three, int(three.labels[139]), "Far")
    assert rows_named(three, given, "Thirties") == rows_named(four, given, "Far") == []
    assert rows_named(four, given, "Thirties") == list(range(90, 120))
    assert rows_named(three, given, "Far") == list(range(90, 140))


@pytest.fixture
def shifting(labelled):
    """Runs whose cluster 1 is these rows of 300."""
    table = cc.api.as_table(pd.DataFrame({"x": np.arange(300.0) ** 2 % 301}))

    def make(start, stop):
        return labelled(table, np.where(np.isin(range(300), range(start, stop)), 1, 2))

    return make


@pytest.mark.parametrize("correction", ["Right", ""])
def test_a_correction_holds_wherever_the_old_name_did(shifting, correction):
    # Each of these overlaps its neighbours by over two thirds, and no other.
    runs = [shifting(start, start + 100) for start in (0, 15, 30, 45)]
    given = with_name((), runs[1], 1, "Wrong")
    given = with_name(given, runs[2], 1, "Still wrong")
    assert [cluster_names(run, given)[0] for run in runs] == ["Still wrong"] * 4
    given = with_name(given, runs[3], 1, correction)
    for run in runs:
        assert cluster_names(run, given)[0] == (correction or proposed_names(run)[0])


def test_of_two_names_that_fit_a_cluster_the_later_wins(shifting):
    given = with_name((), shifting(0, 100), 1, "Closer")
    given = with_name(given, shifting(24, 124), 1, "Later")
    assert cluster_names(shifting(8, 108), given)[0] == "Later"
    assert cluster_names(shifting(0, 100), given)[0] == "Closer"


def test_renaming_a_group_leaves_another_of_the_same_name(shifting):
    whole, part = shifting(0, 100), shifting(0, 40)
    before = with_name(with_name((), whole, 1, "Loyal"), part, 1, "Loyal")
    after = with_name(before, part, 1, "Very loyal")
    assert [cluster_names(run, after)[0] for run in (whole, part)] == ["Loyal", "Very loyal"]
    assert cluster_names(part, before)[0] == "Loyal"
    assert len({before, after, with_name(after, part, 1, "Very loyal")}) == 2


def test_a_given_name_never_lands_on_a_different_group():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 2)), columns=["a", "b"])
    start, given = cc.cluster(frame, k=5), ()
    for cluster in range(1, 6):
        given = with_name(given, start, cluster, f"Given {cluster}")
    landed = 0
    for run in (cc.cluster(frame, k=k) for k in (1, 2, 3, 4, 6, 7, 9)):
        for cluster in range(1, 6):
            before = set(start.labels.index[start.labels == cluster])
            groups = [set(rows) for rows in frame.groupby(run.labels).groups.values()]
            alike = [rows for rows in groups if len(rows & before) > 2 / 3 * len(rows | before)]
            assert set(rows_named(run, given, f"Given {cluster}")) == next(iter(alike), set())
            landed += len(alike)
    assert 0 < landed < 35


def test_a_given_name_survives_reading_the_file_from_another_row():
    path = HOME / "data" / "penguins.xlsx"
    whole = cc.cluster(cc.read_table(path), k=2)
    given = with_name((), whole, 2, "Gentoo")
    later = cc.cluster(cc.read_table(path, header_row=1, first_row=122), k=2)
    named = later.table.frame.loc[rows_named(later, given, "Gentoo"), "species"]
    assert set(named) == {"Gentoo"}


def test_a_given_name_stays_off_another_table(line):
    run = cc.cluster(line, k=2)
    other = cc.cluster(line.frame + 1, k=2)
    assert cluster_names(other, with_name((), run, 1, "Mine")) == proposed_names(other)


def test_renaming_clearing_and_clashes(line):
    run = cc.cluster(line, k=2)
    proposed = proposed_names(run)
    given = with_name(with_name((), run, 1, "First"), run, 1, "  Second \n try ")
    assert cluster_names(run, given) == ("Second try", proposed[1])
    assert cluster_names(run, with_name(given, run, 1, "")) == proposed
    borrowed = cluster_names(run, with_name((), run, 1, proposed[1]))
    assert borrowed == (proposed[1], f"{proposed[1]} (2)")
    for name, code in (
        ("second TRY", "name_taken"),
        ("Noise", "name_taken"),
        ("x" * 61, "long_name"),
    ):
        with pytest.raises(cc.Problem) as refusal:
            with_name(given, run, 2, name)
        assert refusal.value.code == code


def test_thousands_of_clusters_all_get_a_name(labelled):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 2)), columns=["a", "b"])
    run = labelled(frame, np.arange(4000) // 2 + 1)
    assert len(set(proposed_names(run))) == 2000
    assert len(explaining.portraits(run)) == explaining.MOST_DESCRIBED
