"""An analyst's changes, and what the page shows of their effect."""

import numpy as np
import pandas as pd
import pytest

from clustering_core import preparing
from clustering_core.preparing import (
    Preparation,
    carry_over,
    copy_treatment,
    find_columns,
    prepare,
    propose,
)
from clustering_core.problems import Problem
from clustering_core.reading import from_frame

NAMES = ["Product", *(f"W{week}" for week in range(52)), "Time to pay", "Cost, net", "Tax"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("", NAMES),
        ("W0 to W51", NAMES[1:53]),
        (" w3..w1 ", ["W1", "W2", "W3"]),
        ("w5", ["W5", "W50", "W51"]),
        ("time to pay", ["Time to pay"]),
        ("Time to pay to Tax", NAMES[-3:]),
        ("cost, net", ["Cost, net"]),
        ("tax, W50 - W51, prod,", ["Product", "W50", "W51", "Tax"]),
        ("(.*", []),
    ],
)
def test_finding_columns(query, found):
    assert find_columns(NAMES, query) == found


def test_roles_change_for_many_columns_and_single_roles_pass_on(mixed):
    preparation = propose(from_frame(mixed)).with_only(["member", "height"], "cluster")
    assert preparation.clustered == ["height", "member"]
    passed = preparation.with_role(["region"], "known_label").with_role(["mood"], "known_label")
    assert (passed.known_label, passed.by_name["region"].role) == ("mood", "describe")
    with pytest.raises(Problem, match="Only one column can be the row name"):
        preparation.with_role(["region", "mood"], "row_name")


def test_a_column_tried_as_the_known_label_gets_its_role_back(mixed):
    start = propose(from_frame(mixed.assign(id=range(300), fee=1)))
    tried = start
    for name in ("height", "id", "fee", "spend", "spend"):
        tried = tried.with_only([name], "known_label")
        assert set(start.clustered) - set(tried.clustered) <= {name}
        tried = Preparation.model_validate_json(tried.model_dump_json())
    assert tried.with_only([], "known_label") == start
    assert "spend" in tried.with_role(["spend"], "describe").with_only([], "known_label").described


def test_a_treatment_is_copied_to_columns_it_suits(mixed):
    table = from_frame(mixed)
    preparation = propose(table).with_columns(["spend"], weight=2)
    columns = copy_treatment(table, preparation, "spend", ["height", "mood"]).by_name
    assert (columns["height"].log, columns["height"].weight) == (True, 2)
    assert columns["mood"] == preparation.by_name["mood"].changed(weight=2)


def test_a_copied_treatment_brings_its_type(table_of):
    table = table_of({"a": [1, 2, 3, 4] * 5, "b": [4, 2, 2, 1] * 5, "t": list("wxyz") * 5})
    start = propose(table, ["a", "b", "t"])
    for way, of_text in (("categories",) * 2, ("ordered", "categories"), ("number", "categories")):
        start = preparing.with_treatment(table, start, "a", way)
        start = copy_treatment(table, start, "a", ["a", "b", "t"])
        assert [column.treat_as for column in start.columns] == [way, way, of_text]


def test_an_order_is_copied_to_the_same_answers_only(table_of):
    table = table_of(
        {"a": ["cub", "scout", "rover"], "b": ["rover", "cub", "cub"], "c": ["High", "Low", "Mid"]}
    )
    order = ("cub", "scout", "rover")
    start = propose(table, list("abc")).with_columns(["a"], treat_as="ordered", order=order)
    copied = copy_treatment(table, start, "a", list("abc"))
    assert [column.order for column in copied.columns] == [order, order, ("Low", "Mid", "High")]


def test_typed_missing_codes(mixed):
    preparation = propose(from_frame(mixed))
    typed = preparation.with_typed_codes("height", " 99; -1, -9.5 ")
    assert typed.by_name["height"].missing_codes == (-9.5, -1, 99)
    for wrong in ("n/a", "1,5", "inf"):
        with pytest.raises(Problem):
            preparation.with_typed_codes("height", wrong)


def test_categories_can_be_put_in_order(mixed):
    table = from_frame(mixed)
    ordered = preparing.with_treatment(table, propose(table), "region", "ordered")
    assert ordered.by_name["region"].order == ()
    with pytest.raises(Problem, match="Pick the answers of “region”"):
        prepare(table, ordered.with_columns(["region"], role="cluster", order=["East"]))
    with pytest.raises(Problem, match="different values"):
        preparing.with_treatment(table, ordered, "spend", "ordered")


def test_choices_survive_another_reading_and_guesses_are_made_afresh(mixed):
    old = from_frame(mixed.assign(height=mixed.height.replace(1750, -999)))
    chosen = propose(old).changed(scaling="robust").with_role(["region"], "known_label")
    chosen = chosen.with_columns(["height", "member"], weight=2).with_shape(["height", "spend"])
    new = from_frame(mixed.assign(member="x", label=mixed.region.str[0] + "?"))

    carried = carry_over(chosen, old, new)
    assert (carried.scaling, carried.known_label) == ("robust", "region")
    assert carried.by_shape == (("height", "spend"),)
    assert chosen.by_name["height"].missing_codes == (-999,)
    assert carried.by_name["height"] == propose(new).by_name["height"].changed(weight=2)
    assert carried.by_name["member"] == propose(new).by_name["member"].changed(weight=2)


def test_a_selection_made_by_hand_survives_a_corrected_file(mixed, rng):
    old = from_frame(mixed)
    chosen = propose(old).with_only(["height", "member", "region"], "cluster")
    corrected = mixed.rename(columns={"height": "Height "}).assign(extra=rng.random(300))
    new = from_frame(corrected.assign(member=mixed.member * 7).iloc[5:])
    assert carry_over(chosen, old, new).clustered == ["Height ", "region", "member"]
    assert carry_over(propose(old), old, new) == propose(new)


def test_choices_follow_columns_whose_names_were_garbled(mixed, rng):
    right = mixed[["height", "spend", "region"]].set_axis(["Рост", "Траты", "Край"], axis=1)
    old = from_frame(right.rename(columns=lambda name: name.encode("cp1251").decode("cp1252")))
    height, _, region = old.kinds
    chosen = propose(old).with_only([height], "cluster").with_role([region], "known_label")
    carried = carry_over(chosen, old, from_frame(right))
    assert (carried.clustered, carried.known_label) == (["Рост"], "Край")
    other = from_frame(pd.DataFrame(rng.random((300, 3)), columns=list("abc")))
    assert carry_over(chosen, old, other) == propose(other)


def test_rows_a_year_on_give_the_same_points_as_of_their_own_day(mixed):
    frame = mixed.assign(joined=mixed["last visit"] - pd.Timedelta(days=400))
    table, dates = from_frame(frame), ["last visit", "joined"]
    later = from_frame(frame.assign(**{n: frame[n] + pd.Timedelta(days=365) for n in dates}))
    features = prepare(table, propose(table, [*dates, "spend"]))
    fitted = features.fitted
    day = preparing.latest_date(later.frame["last visit"])
    assert (day - fitted.day).days == 365
    assert np.array_equal(fitted.as_of(day).replay(later).matrix, fitted.replay(table).matrix)
    assert features.preparation.as_of(day) == propose(later, [*dates, "spend"])


def test_an_open_end_is_not_the_day_that_dates_count_from(table_of):
    days = np.array(["2024-01-05", "2024-03-09", "9999-12-31"], "datetime64[s]")
    assert str(propose(table_of({"Ends": days}), ["Ends"]).day) == "2024-03-09"


def test_decisions_follow_the_analysts_choices(mixed):
    table = from_frame(mixed)
    made = preparing.decisions(table, propose(table).with_role(["member"], "cluster"))
    assert [(d.column, d.role, d.treatment) for d in made] == [
        ("height", "Cluster on", "Number"),
        ("spend", "Cluster on", "Number, log"),
        ("region", "Describe only", "Categories"),
        ("mood", "Cluster on", "Ordered, “Disagree” to “Strongly agree”"),
        ("member", "Cluster on", "Yes/no"),
        ("last visit", "Cluster on", f"Days before {mixed['last visit'].max():%Y-%m-%d}"),
    ]
    assert made[4].reason == "Your choice (proposed: describe only)"


def test_rows_lost_foretells_each_choice(mixed):
    table = from_frame(mixed)
    preparation = propose(table).with_only(["height", "mood"], "cluster")
    lost = preparing.rows_lost(table, preparation)
    gaps = mixed[["height", "mood"]].isna()
    assert (lost.too_empty, lost.with_an_empty_cell) == (
        gaps.all(axis=1).sum(),
        gaps.any(axis=1).sum(),
    )
    aside = prepare(table, preparation.changed(extremes="set_aside"))
    assert lost.extreme == len(aside.left_out) - lost.too_empty == 1


def test_shares_of_the_distance_before_and_after_scaling(table_of):
    table = table_of({"m": [0, 1, 0, 1], "cm": [0, 0, 3, 3], "c": list("abcd")})
    preparation = propose(table, ["m", "cm", "c"]).with_columns(["m"], weight=2)
    shares = preparing.distance_shares(prepare(table, preparation))
    # Over the six pairs of rows, the squared distances add up to 4, 36 and 6.
    assert shares["before"].to_dict() == pytest.approx({"m": 4 / 46, "cm": 36 / 46, "c": 6 / 46})
    assert shares["after"].to_dict() == pytest.approx({"m": 0.5, "cm": 0.25, "c": 0.25})


def test_correlations_match_pandas_and_near_duplicates_are_named(rng):
    frame = pd.DataFrame(rng.normal(size=(100, 2)), columns=["a", "b"])
    frame["c"] = rng.normal(-frame.a, 0.2)
    table = from_frame(frame.assign(same=1, kind=rng.choice(["p", "q"], 100)))
    matrix, rows = preparing.correlations(prepare(table, propose(table, list(table.kinds))))
    np.testing.assert_allclose(matrix, frame.corr())
    assert rows == 100
    assert preparing.near_duplicates(matrix, [preparing.Block(("a", "c"), "weeks")]) == {}
    assert preparing.near_duplicates(matrix, []) == {
        "c": ("a", pytest.approx(frame.a.corr(frame.c)))
    }


def test_distributions_count_every_row(mixed):
    table = from_frame(mixed)
    spreads = {c.name: preparing.distribution(table, c) for c in propose(table).columns}
    for name, spread in spreads.items():
        assert (sum(spread.counts), spread.empty) == (mixed[name].count(), mixed[name].isna().sum())
    assert list(spreads["spend"].counts) == np.histogram(mixed.spend, 20)[0].tolist()
    mood = spreads["mood"]
    assert dict(zip(mood.labels, mood.counts, strict=True)) == mixed.mood.value_counts().to_dict()
