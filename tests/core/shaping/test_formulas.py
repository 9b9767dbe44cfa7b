import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clustering_core as cc
from clustering_core.shaping import TESTS, Condition, condition_of, parse

FRAME = pd.DataFrame(
    {
        "a": [6, 0, -3, np.nan],
        "b": [4, 0, 2, 1],
        "Unit [net]": [1.005, 2.5, -2.5, 0],
        "Region": ["West", "East", None, 'The "North"'],
        "Code": ["007", "010", "007", "020"],
        "from": pd.to_datetime(["2024-02-28 18:00", "2024-12-31 23:00", None, "2023-01-01 00:00"]),
        "to": pd.to_datetime(["2024-03-01", "2025-01-01", "2025-01-01", "2023-01-01"]),
        "Paid": [True, False, True, False],
    }
)
TABLE = cc.reshape(FRAME)


def derived(formula):
    return cc.reshape(TABLE, steps=[{"step": "derive", "name": "new", "formula": formula}])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=a + b * 2", [14, 0, 1, None]),
        ("(a - b) / 2 - 1", [0, -1, -3.5, None]),
        ("-b^2 + 2^-1", [-15.5, 0.5, -3.5, -0.5]),
        ("b * 50%", [2, 0, 1, 0.5]),
        ("ROUND([Unit [net]]], 2) + round([Unit [net]]])", [2.01, 5.5, -5.5, 0]),
        ('IF(a > 0; "up"; "down")', ["up", "down", "down", None]),
        ("IF(a > 0, b)", [4, None, None, None]),
        ("IFERROR(a / b, -1)", [1.5, -1, -1.5, -1]),
        ("AND(a >= 0, NOT(Paid))", [False, True, False, None]),
        ("a < 0 or not b > 1 and Paid", [False, False, True, None]),
        ('Region <> "West"', [False, True, True, True]),
        ('Region IN ("East", "The ""North""")', [False, True, False, True]),
        ('Region = ""', [False, False, True, False]),
        ('CONTAINS(Region, "ST")', [True, True, False, False]),
        ('LEFT(Region, 1) & "-" & b', ["W-4", "E-0", "-2", "T-1"]),
        ('Code = "007"', [True, False, True, False]),
        ("Paid * 2 + (b > 1)", [3, 0, 3, 0]),
        ("MAX(a, b, 1) + SUM(a, b)", [16, 1, 1, 2]),
        ("to - from", [1.25, 1 / 24, None, 0]),
        ("DAYS(to, from)", [2, 1, None, 0]),
        ('"2025-01-11" - to', [316, 10, 10, 741]),
        ('from <= "2024-12-31"', [True, True, None, True]),
        ("to + 1 > DATE(2025, 1, 1)", [False, True, True, False]),
        ("YEAR(from) * 100 + MONTH(from)", [202402, 202412, None, 202301]),
        ("WEEKDAY(to)", [6, 4, 4, 1]),
    ],
)
def test_a_formula_gives_what_a_spreadsheet_does(formula, expected):
    cells = [None if pd.isna(cell) else cell for cell in derived(formula).frame["new"]]
    assert cells == pytest.approx(expected)


def test_dividing_by_zero_is_empty_and_counted_unless_it_is_guarded():
    table = derived("a / b")
    assert table.frame["new"].isna().tolist() == [False, True, False, True]
    assert [(n.code, n.fields["rows"].n) for n in table.notices] == [("undefined_cells", 1)]
    assert not derived("IF(b = 0, 0, a / b)").notices


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("a + Regin", "a + ▶Regin”. There is no column called “Regin”. Did you mean “Region”?"),
        ("(a + b", "closing bracket is missing"),
        ("a * * b", "a * ▶* b"),
        ("Order Date + 1", "square brackets"),
        ('Region = "West', "never closed"),
        ("b + Region", "▶Region”. “Region” is text, where a number is needed"),
        ('to > "01/02/2024"', "year first"),
        ("1 < a < 3", "two things at a time"),
        ("IF(a)", "IF takes 2 values or 3"),
        ("TODAY() - to", "change every day"),
        ("print(a)", "no function “print”"),
        ("a.__class__", "no column called"),
        ("a" + " + a" * 300, "too many parts"),
        ("-" * 5000 + "a", "too many parts"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_pointed_at(formula, said):
    with pytest.raises(cc.Problem) as raised:
        derived(formula)
    assert said in raised.value.message


ATOMS = st.sampled_from(["a", "b", "Region", "Code", "from", "Paid", "0", "1e400", '"x"', '""'])
OPERATORS = st.sampled_from(["+", "-", "/", "^", "&", "=", "<>", "<", "AND", "OR"])
NAMES = st.sampled_from(sorted(cc.shaping.FUNCTIONS))


@settings(max_examples=250)
@given(
    st.recursive(
        ATOMS,
        lambda inner: (
            st.builds("({} {} {})".format, inner, OPERATORS, inner)
            | st.builds("{}({})".format, NAMES, st.lists(inner, max_size=3).map(", ".join))
        ),
        max_leaves=4,
    )
)
def test_any_formula_gives_a_column_or_a_message(formula):
    try:
        outcome = len(derived(formula).frame["new"])
    except cc.Problem as problem:
        outcome = problem.code
    assert outcome in (len(FRAME), "bad_formula")


@given(st.text(min_size=1), st.sampled_from(list(TESTS)), st.text() | st.floats(-1e30, 1e30))
def test_a_condition_comes_back_from_its_formula(column, test, value):
    values = (value,) * {"is between": 2, "is not": 3}.get(test, "empty" not in test)
    condition = Condition(column, test, values)
    assert condition_of(parse(condition.formula)) == condition
