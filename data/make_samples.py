"""Make the synthetic samples again: `python data/make_samples.py [FOLDER]`. All are seeded."""

import csv
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import xlsxwriter

EXPORTED = datetime(2025, 12, 31)

# Share of customers, then typical orders, basket, days since the last order, discount, online.
SEGMENTS = [
    (0.16, 34, 120, 9, 0.05, 0.55),  # loyal big spenders
    (0.30, 16, 32, 22, 0.30, 0.85),  # bargain hunters
    (0.24, 4, 210, 70, 0.06, 0.20),  # rare large orders
    (0.30, 2, 38, 250, 0.13, 0.50),  # drifting away
]
CUSTOMER_COLUMNS = [
    "Customer no", "Region", "Last order", "Orders", "Annual spend", "Average basket",
    "Discount", "Online share", "Age", "Newsletter", "Currency", "Notes",
]  # fmt: skip
# Share of customers, then typical orders, units on a line, days since the last order, days that
# they were active, share of lines with a discount, and taste for each category.
BUYERS = [
    (0.15, 16, 5, 10, 700, 0.1, [0.4, 0.1, 0.2, 0.3]),  # cafés that order all year
    (0.30, 7, 1.3, 50, 650, 0.6, [0.4, 0.3, 0.25, 0.05]),  # regulars who wait for offers
    (0.20, 1.2, 1.3, 18, 40, 0.3, [0.3, 0.3, 0.2, 0.2]),  # newcomers
    (0.35, 2, 1.3, 380, 200, 0.2, [0.25, 0.25, 0.25, 0.25]),  # lapsed
]
PRODUCTS = {
    "Coffee": [("House blend", 14), ("Espresso", 16), ("Decaf", 15), ("Single origin", 22)],
    "Tea": [("Breakfast tea", 9), ("Green tea", 11), ("Chai", 10), ("Rooibos", 9)],
    "Treats": [("Shortbread", 8), ("Truffles", 14), ("Syrup", 9), ("Cocoa", 12)],
    "Kit": [("Mug", 13), ("Filters", 8), ("Teapot", 26), ("Press", 30)],
}
LINE_COLUMNS = [
    "Order no", "Order date", "Customer no", "Region", "Product", "Category", "Quantity",
    "Discount", "Sales", "Profit",
]  # fmt: skip
NOTES = ["Asked for paper invoices", "Moved in spring", "Prefers delivery after five"]
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
# Each statement, with how far three kinds of employee agree: settled, stretched, detached.
STATEMENTS = {
    "My work is interesting": (4.3, 4.3, 2.0),
    "I am proud of what we make": (4.4, 4.1, 2.3),
    "I am learning new things": (4.0, 4.4, 1.9),
    "My workload is manageable": (4.1, 1.7, 3.9),
    "I can switch off after work": (4.2, 1.6, 4.0),
    "Deadlines are realistic": (3.9, 1.9, 3.5),
    "My manager listens to me": (4.4, 3.0, 2.2),
    "I get useful feedback": (4.1, 2.8, 2.0),
    "Good work is noticed": (4.1, 2.4, 2.1),
    "My pay is fair": (3.7, 2.3, 2.9),
    "I have the tools I need": (4.0, 3.3, 3.4),
    "I expect to be here in two years": (4.5, 2.8, 1.8),
}
IMPORTANCE = [
    "1 - Extremely important", "2 - Very important", "3 - Moderately important",
    "4 - Slightly important", "5 - Not at all important",
]  # fmt: skip
# How far above their own usual rating three kinds of need put each: security, freedom, growth.
NEEDS = {
    "Pay": (1, -0.3, -0.3),
    "Job security": (1.2, -0.6, -0.8),
    "Pension": (1, -0.6, -0.8),
    "Flexible hours": (-0.5, 1.2, -0.4),
    "Working from home": (-0.8, 1.2, -0.4),
    "Time off": (-0.3, 1, -0.7),
    "Training": (-0.6, -0.6, 1.2),
    "Promotion": (-0.5, -0.8, 1.2),
    "Mentoring": (-0.6, -0.6, 1),
}
# The share of the settled, the stretched and the detached who use each.
BENEFITS = {
    "Canteen": (0.6, 0.7, 0.5),
    "Gym": (0.5, 0.15, 0.4),
    "Cycle scheme": (0.25, 0.2, 0.2),
    "Counselling": (0.05, 0.45, 0.15),
    "Study leave": (0.35, 0.2, 0.05),
}
TENURES = ["Under 1 year", "1 to 2 years", "3 to 5 years", "Over 5 years"]
TENURE_SHARES = [(0.35, 0.3, 0.2, 0.15), (0.1, 0.35, 0.4, 0.15), (0.05, 0.1, 0.25, 0.6)]
TEAM_WEIGHTS = {"Sales": 1.3, "Support": 1.2, "Engineering": 0.7, "Operations": 1.1, "Finance": 0.7}


def customer(rng, number):
    _, orders, basket, days, discount, online = SEGMENTS[rng.choice(4, p=[s[0] for s in SEGMENTS])]
    orders = max(1, round(orders * rng.lognormal(0, 0.28)))
    basket = round(basket * rng.lognormal(0, 0.25), 2)
    spend = round(orders * basket, 2)
    region = rng.choice(["North", "South", "East", "West"])
    return [
        f"{number:06d}",
        rng.choice([region, region.upper(), region + " "], p=[0.92, 0.04, 0.04]),
        EXPORTED - timedelta(days=min(364, round(days * rng.lognormal(0, 0.3)))),
        orders,
        f"€{spend:,.2f}" if rng.random() < 0.05 else spend,  # typed in, so it is text
        basket,
        round(max(0, rng.normal(discount, 0.035)), 3),
        "n/a" if rng.random() < 0.02 else round(float(np.clip(rng.normal(online, 0.1), 0, 1)), 2),
        -999 if rng.random() < 0.03 else int(np.clip(rng.normal(44, 13), 18, 85)),
        rng.choice(["Yes", "yes", "No", "NO"], p=[0.5, 0.06, 0.4, 0.04]),
        "EUR",
        rng.choice(NOTES) if rng.random() < 0.04 else None,
    ], spend


def customers(path):
    """As a sales team would keep it: a cover sheet, a title, typed-in cells and a total row."""
    rng = np.random.default_rng(1)
    numbers = np.sort(rng.choice(np.arange(100, 9000), 900, replace=False))
    rows, spends = zip(*(customer(rng, number) for number in numbers), strict=True)
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"created": EXPORTED})
        bold = book.add_format({"bold": True})
        book.add_worksheet("Read me").write_column(
            "A1", ["Customer overview 2025", "Synthetic data: none of these customers exists."]
        )
        sheet = book.add_worksheet("Customers")
        sheet.set_column("A:L", 15)
        for columns, style in [("C:C", "dd mmm yyyy"), ("E:F", "€#,##0.00"), ("G:H", "0%")]:
            sheet.set_column(columns, 15, book.add_format({"num_format": style}))
        sheet.merge_range("A1:E1", "Customer overview 2025 (synthetic)", bold)
        sheet.write("A2", "Exported on 31 December 2025")
        sheet.write_row("A4", CUSTOMER_COLUMNS, bold)
        for at, row in enumerate(rows, 4):
            sheet.write_row(at, 0, row)
        total = ["Total", None, None, sum(row[3] for row in rows), round(sum(spends), 2)]
        sheet.write_row(len(rows) + 4, 0, total)
        sheet.write(len(rows) + 6, 0, "Age is -999 where the customer did not give it.")


def weekly_sales(path):
    """Four seasonal shapes at very different volumes, and a few products that never sold."""
    rng = np.random.default_rng(2)
    weeks = np.arange(52)
    curves = [
        0.3 + 2.0 * np.exp(-(((weeks - 27) / 8) ** 2)),  # summer
        0.5 + 4.0 * np.exp(-(((weeks - 48) / 3.5) ** 2)),  # Christmas
        0.2 + 1.6 / (1 + np.exp(-(weeks - 20) / 4)),  # catching on
        0.2 + 2.2 * np.exp(-weeks / 16),  # fading
    ]
    rows = []
    for number in range(1, 481):
        volume = 0 if number % 120 == 0 else rng.lognormal(3.4, 0.8)
        sold = rng.poisson(volume * curves[rng.integers(4)] * rng.lognormal(0, 0.12, 52))
        rows.append([f"P{number:03d}", rng.choice(["Home", "Garden", "Toys", "Sports"]), *sold])
    write_csv(path, ["Product", "Department", *(f"W{week}" for week in weeks)], rows)


def survey(path):
    """A staff survey as a forms tool exports it, with some questions skipped or not asked."""
    rng, second_page = np.random.default_rng(3), np.random.default_rng(5)
    rows = []
    for number in range(1, 421):
        kind = rng.choice(3, p=[0.45, 0.32, 0.23])
        scores = rng.normal([means[kind] for means in STATEMENTS.values()], 0.7)
        answers = [AGREEMENT[score - 1] for score in np.clip(scores.round(), 1, 5).astype(int)]
        sent = datetime(2025, 10, 6, 8) + timedelta(minutes=31 * number + int(rng.integers(30)))
        team = rng.choice(["Sales", "Support", "Engineering", "Operations", "Finance"])
        skipped = ["" if rng.random() < 0.015 else answer for answer in answers]
        rows.append([f"R{number:04d}", f"{sent:%Y-%m-%d %H:%M}", team, *skipped])
        rows[-1] += [*needs(second_page), *benefits(second_page, kind)]
        rows[-1] += [second_page.choice(TENURES, p=TENURE_SHARES[kind]), TEAM_WEIGHTS[team]]
    header = ["Response ID", "Submitted", "Team", *STATEMENTS]
    header += [f"What matters in a job? [{need}]" for need in NEEDS]
    header += [f"Which benefits do you use? [{benefit}]" for benefit in BENEFITS]
    write_csv(path, [*header, "Time here", "Survey weight"], rows)


def needs(rng):
    """Each person is asked about seven, and rates them all high or low by habit, or all alike."""
    kind, habit = rng.choice(3, p=[0.4, 0.35, 0.25]), rng.normal(3, 1.05)
    scores = rng.normal([habit - 0.8 * above[kind] for above in NEEDS.values()], 0.4)
    scores = np.full(len(NEEDS), 2) if rng.random() < 0.02 else np.clip(scores.round(), 1, 5)
    answers = ["Don't know" if rng.random() < 0.02 else IMPORTANCE[int(s) - 1] for s in scores]
    return np.where(rng.permutation(len(NEEDS)) < 7, answers, "").tolist()


def benefits(rng, kind):
    return ["Yes" if rng.random() < shares[kind] else "No" for shares in BENEFITS.values()]


def order_lines(path):
    """Two years of a shop's sales, one line for each product in an order."""
    rng = np.random.default_rng(4)
    orders = []
    for number in range(1, 601):
        kind = rng.choice(len(BUYERS), p=[buyer[0] for buyer in BUYERS])
        _, usual, units, idle, active, discount, tastes = BUYERS[kind]
        last = min(round(idle * rng.lognormal(0, 0.35)), 730)
        earlier = rng.integers(last, min(last + active, 730) + 1, max(rng.poisson(usual) - 1, 0))
        region = rng.choice(["North", "South", "East", "West"])
        orders += [
            (int(ago), f"C{number:04d}", region, units, discount, tastes)
            for ago in (last, *earlier)
        ]
    orders += [(int(ago), "", "", 1, 0, [0.25] * 4) for ago in rng.integers(0, 730, 40)]  # guests
    orders.append((0, *orders[0][1:]))
    rows = []
    for order, (ago, customer, region, units, discount, tastes) in enumerate(
        sorted(orders, key=lambda order: -order[0]), 10001
    ):
        day = f"{EXPORTED - timedelta(days=ago):%Y-%m-%d}"
        for category in rng.choice(list(PRODUCTS), rng.integers(1, 4), replace=False, p=tastes):
            product, price = PRODUCTS[category][rng.integers(4)]
            quantity = (1 + rng.poisson(units - 1)) * (-1 if rng.random() < 0.01 else 1)
            off = 0.2 * (rng.random() < discount)
            sales = round(quantity * price * (1 - off), 2)
            profit = round(sales - quantity * price * 0.7, 2)
            line = [product, category, quantity, off, sales, profit]
            rows.append([f"SO-{order}", day, customer, region, *line])
    write_csv(path, LINE_COLUMNS, rows)


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    customers(folder / "customers.xlsx")
    order_lines(folder / "order-lines.csv")
    weekly_sales(folder / "weekly-sales.csv")
    survey(folder / "survey.csv")
