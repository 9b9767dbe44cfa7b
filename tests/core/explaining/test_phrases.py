"""Names say what a reader would: the direction in time, on a scale, and of a negation."""

import numpy as np
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.explaining import proposed_names
from clustering_core.shortening import NEGATION, clipped, labels, short_names

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
DAYS = [10, 20, 30], [300, 320, 340]
DATES = [pd.to_datetime([f"{year}-03-01", f"{year}-04-01"]) for year in (1990, 2020)]


def numbered(answers):
    return [f"{point} - {answer}" for point, answer in enumerate(answers, 1)]


def ends(answers):
    """The answers of one group and of the other, with a few in the middle."""
    return answers[:2] * 9 + answers[2:3], answers[3:] * 9 + answers[2:3]


@pytest.mark.parametrize(
    ("column", "values", "wanted"),
    [
        ("Recency", DAYS, ("Bought recently", "Bought long ago")),
        ("days_since_last_purchase", DAYS, ("Bought recently", "Bought long ago")),
        ("Tage seit letztem Kauf", DAYS, ("Bought recently", "Bought long ago")),
        ("LastOrderDate", DATES, ("Bought long ago", "Bought recently")),
        ("Last login", DATES, ("Last login long ago", "Recent last login")),
        ("Days since signup", DAYS, ("Joined recently", "Joined long ago")),
        ("Age", ([20, 25], [60, 70]), ("Younger", "Older")),
        ("Year_Birth", ([1950, 1955], [1990, 1999]), ("Older", "Younger")),
        ("Number of visits", ([1, 2], [20, 30]), ("Few visits", "Many visits")),
        ("Has kids", ([False], [True]), ("No kids", "Has kids")),
        # These only look like the above.
        ("Recency", ([1, 2], [4, 5]), ("Low recency", "High recency")),
        ("Recency score", DAYS, ("Low recency score", "High recency score")),
        ("Last order value", DAYS, ("Low last order value", "High last order value")),
        ("Mileage", DAYS, ("Low mileage", "High mileage")),
        ("Visits", ([0.1, 0.2], [0.7, 0.8]), ("Low visits", "High visits")),
        # Scales, whichever way they are numbered.
        ("My pay is fair", ends(AGREE), ("Disagree: “My pay is fair”", "Agree: “My pay is fair”")),
        (
            "I do not trust banks",
            ends(numbered(AGREE[::-1])),
            ("Agree: “I do not trust banks”", "Disagree: “I do not trust banks”"),
        ),
        (
            "Service (1 = Excellent, 5 = Poor)",
            ends([1, 2, 3, 4, 5]),
            ("Service: Excellent", "Service: Poor"),
        ),
        (
            "I never pay cash",
            ends([1, 2, 3, 4, 5]),
            ("Low on “I never pay cash”", "High on “I never pay cash”"),
        ),
    ],
)
def test_two_groups_are_named_the_right_way_round(labelled, column, values, wanted):
    cells = [*list(values[0]) * 20, *list(values[1]) * 20]
    groups = np.repeat([1, 2], [20 * len(own) for own in values])
    # Answers get their order only when they are proposed.
    named = None if isinstance(cells[0], str) else [column]
    run = labelled(pd.DataFrame({column: cells}), groups, columns=named)
    assert proposed_names(run) == wanted


def test_those_who_agree_less_are_not_said_to_disagree(labelled):
    frame = pd.DataFrame({"I like it here": [*AGREE, *["Agree"] * 60, *["Strongly agree"] * 60]})
    run = labelled(frame, np.repeat([1, 2], [65, 60]))
    assert proposed_names(run) == ("Agree less: “I like it here”", "Agree: “I like it here”")


@pytest.mark.parametrize("scale", [AGREE, numbered(AGREE[::-1])[::-1]])
def test_a_battery_is_named_by_its_scale_and_not_its_numbers(scale):
    random = np.random.default_rng(0)
    points = random.integers(0, 3, (200, 8)) + np.repeat([2, 0], [120, 80])[:, None]
    topics = ["pay", "desk", "team", "boss", "hours", "tools", "lunch", "office"]
    frame = pd.DataFrame(np.array(scale)[points], columns=[f"I like my {t}" for t in topics])
    assert proposed_names(cc.cluster(frame, k=2)) == ("Agree overall", "Disagree overall")


NEGATED = [
    "Mobile phones with cameras and music players are not worth the money",
    "Shopping around for insurance quotes every year isn't something I enjoy",
    "Would you say that delivery drivers generally never arrive on time?",
    "Technical support documentation is hardly ever useful to me",
    "Die neuen Funktionen der Anwendung sind für mich nicht wichtig",
    "Les nouveaux produits de cette marque ne sont pas fiables",
]


@pytest.mark.parametrize("question", NEGATED)
def test_no_way_of_shortening_drops_a_negation(question):
    negation = NEGATION.search(question)[0]
    made = [short_names(NEGATED)[question], short_names([question])[question]]
    for longest in (18, 28, 44):
        made += [labels([question], longest)[0], clipped(question, longest)]
    assert all(negation in words.split() for words in made), made
    assert max(map(len, made)) <= 44


def customers(names, *groups):
    """Each group is its size, then the range of each column."""
    random = np.random.default_rng(0)
    parts = [np.column_stack([random.integers(*r, n) for r in ranges]) for n, *ranges in groups]
    return pd.DataFrame(np.vstack(parts), columns=names)


BEST, LAPSED = (120, (1, 20), (15, 25), (3000, 5000)), (100, (250, 400), (2, 6), (100, 600))
NEW = (80, (1, 30), (1, 3), (20, 200))


@pytest.mark.parametrize(
    "columns",
    [
        ["Recency", "Frequency", "Monetary"],
        ["days_since_last_order", "n_orders", "total_revenue"],
        ["DaysSinceLastPurchase", "NumTransactions", "AmountSpent"],
        ["Tage seit letztem Kauf", "Anzahl Bestellungen", "Umsatz"],
    ],
)
def test_customers_get_the_trades_names(columns):
    run = cc.cluster(customers(columns, BEST, LAPSED, NEW), columns, k=3)
    assert proposed_names(run) == ("Best customers", "Lapsed customers", "New customers")


RFM = ["Days since last order", "Orders", "Sales"]


def test_a_name_needs_figures_that_bear_it_out():
    def names(frame, **options):
        return " ".join(proposed_names(cc.cluster(frame, RFM, **options))).lower()

    old_hands = customers(RFM, BEST, LAPSED, NEW).assign(Tenure=900 + np.arange(300) % 50)
    assert "new" not in names(old_hands, k=3)
    all_active = customers(RFM, BEST, (100, (5, 25), (4, 8), (100, 600)))
    assert "lapsed" not in names(all_active, k=2)
    gone = customers(RFM, (120, (250, 400), (15, 25), (3000, 5000)), NEW)
    assert names(gone, k=2) == "lapsed big spenders new customers"
    products = customers(RFM, BEST, LAPSED, NEW)
    products.insert(0, "Product ID", [f"P{n}" for n in range(300)])
    assert "customers" not in names(products, k=3)


def test_spending_more_than_most_is_not_yet_big():
    small, often = (300, (30, 90), (1, 4), (10, 60)), (80, (5, 60), (6, 9), (150, 250))
    frame = customers(RFM, small, often, (60, (1, 20), (15, 25), (3000, 5000)))
    assert proposed_names(cc.cluster(frame, RFM, k=3))[1] != "Big spenders"


def test_a_codebooks_questions_and_scales_name_the_clusters(outside_data):
    run = cc.cluster(outside_data / "jobs" / "phone.sav", k=2)
    assert not any("q2" in name.lower() for name in proposed_names(run))


def test_measures_that_only_share_a_word_with_the_trade_get_plain_names():
    columns = ["Duration", "Frequency", "Amount"]
    names = proposed_names(cc.cluster(customers(columns, BEST, LAPSED, NEW), columns, k=3))
    assert all(name.startswith(("High", "Low")) for name in names)


def test_a_wide_tables_columns_lose_their_common_stem():
    parties = ["Red", "Blue", "Green", "Gold"]
    names = [f"share_of_valid_ballots: {party}" for party in parties]
    assert list(short_names(names).values()) == parties
