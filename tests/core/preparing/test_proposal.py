"""Each rule for a kind of column, with the look-alike that it must leave alone."""

import numpy as np
import pandas as pd
import pytest

from clustering_core.preparing import SERIES, Block, blocks_of, decisions, prepare, propose
from clustering_core.reading import from_frame

N = 200
RNG = np.random.default_rng(1)
BASE = {"x": RNG.normal(size=N), "y": RNG.normal(size=N)}
COUNTS = RNG.poisson(6, N)
WORDS = ["amber", "birch", "cedar", "dune", "elm", "fern", "grove", "heath"]


def column_for(name, cells):
    """What is proposed for a column that stands beside two plain measures."""
    return propose(from_frame(pd.DataFrame({**BASE, name: cells}))).by_name[name]


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("anything", np.arange(N), "row_name"),
        ("anything", RNG.permutation(N) + 5000, "row_name"),
        ("anything", RNG.choice(3 * N, N, replace=False), "row_name"),
        ("anything", RNG.integers(10**9, 9 * 10**9, N), "row_name"),
        ("anything", np.r_[np.arange(N - 3), 5, 6, 7], "row_name"),
        ("Store", RNG.integers(1, 30, N), "describe"),
        ("custID", RNG.integers(1, 10**6, N), "row_name"),
        ("Order no.", RNG.integers(1, 10**6, N), "row_name"),
        ("Firm", [" ".join(RNG.choice(WORDS, 4)) for _ in range(N)], "row_name"),
        ("Store ID", RNG.integers(1, 12, N), "describe"),
        ("Zip code", RNG.choice(RNG.integers(10000, 99999, 30), N), "describe"),
        ("Region", RNG.integers(1, 9, N), "describe"),
        ("Year", RNG.integers(2000, 2020, N), "describe"),
        ("Flag", RNG.integers(0, 2, N), "describe"),
        ("Member", RNG.random(N) < 0.5, "describe"),
        ("Colour", RNG.choice(WORDS, N), "describe"),
        ("Age group", RNG.choice(WORDS, N), "describe"),
        ("Rare", np.r_[np.zeros(N - 12), np.arange(1, 13)], "describe"),
        ("Patchy", np.where(RNG.random(N) < 0.7, np.nan, COUNTS), "describe"),
        ("Sent", pd.date_range("2024-01-01", periods=N), "describe"),
        ("x in inches", (BASE["x"] / 2.54).round(3), "describe"),
        ("Grand Total", BASE["x"] + BASE["y"], "describe"),
        ("Total", BASE["x"] + COUNTS, "cluster"),
        ("Species", RNG.choice(WORDS, N), "known_label"),
        ("class", RNG.integers(0, 4, N), "known_label"),
        ("Fee", np.full(N, 3.5), "ignore"),
        ("Nothing", np.full(N, np.nan), "ignore"),
        ("Why", [" ".join(RNG.choice(WORDS, 12)) for _ in range(N)], "ignore"),
        ("Number of children", COUNTS, "cluster"),
        ("Rooms number", COUNTS, "cluster"),
        ("Week 12", COUNTS, "cluster"),
        ("Amount paid", RNG.integers(1, 10**6, N), "cluster"),
        ("Price index", RNG.integers(80, 140, N), "cluster"),
        ("Population", RNG.lognormal(16, 1.5, N).astype(int), "cluster"),
        ("Year of birth", RNG.integers(1940, 2000, N), "cluster"),
        ("Last order", pd.date_range("2024-01-01", periods=N), "cluster"),
        ("Close to x", BASE["x"] + RNG.normal(0, 0.2, N), "cluster"),
        ("Any feedback", RNG.choice(["Poor", "Fair", "Good", "Excellent"], N), "cluster"),
        *(
            (name, RNG.integers(10**4, 10**5, N), "row_name")
            for name in ("Kundennummer", "N° client", "Invoice", "PATIENTID", "Customer ID (CRM)")
        ),
        ("Postleitzahl", RNG.choice(RNG.integers(10000, 99999, 30), N), "describe"),
        ("Año", RNG.integers(2000, 2020, N), "describe"),
        ("Order date", RNG.integers(20240101, 20240129, N), "describe"),
        ("ICD9 code", RNG.choice([250.01, 401.9, 428.0, 38.9], N), "describe"),
        ("Occupation", RNG.integers(1, 12, N), "describe"),
        *(
            (name, RNG.integers(0, 300, N), "cluster")
            for name in ("Phone", "Calls #", "Lines of code", "Total cell number", "COD mg/L")
        ),
        ("Income", RNG.integers(2 * 10**7, 9 * 10**7, N), "cluster"),
    ],
)
def test_role(name, cells, role):
    assert column_for(name, cells).role == role


@pytest.mark.parametrize("name", ["Column A", "Unnamed: 0"])
def test_an_index_with_gaps_and_ties_is_no_measure(name, rng, table_of):
    assert propose(table_of({name: rng.integers(0, 5000, N), **BASE})).clustered == ["x", "y"]


def test_without_a_header_the_first_column_is_no_index(table_of):
    table = table_of({"Column A": COUNTS, "Column C": BASE["x"]})
    assert propose(table).clustered == ["Column A", "Column C"]


def test_what_a_survey_tool_records_is_no_answer(rng, table_of):
    records = {name: rng.integers(0, 101, N) for name in ("Progress", "Duration (in seconds)")}
    assert propose(table_of({**records, **BASE})).clustered == ["x", "y"]
    assert column_for("Progress", records["Progress"]).role == "cluster"


def test_a_name_is_preferred_to_an_id_as_the_row_name(table_of):
    names = [" ".join(RNG.choice(WORDS, 4)) for _ in range(N)]
    preparation = propose(table_of({"ID": range(N), "Firm": names, **BASE}))
    assert (preparation.row_name, preparation.by_name["ID"].role) == ("Firm", "ignore")


def test_text_that_seldom_repeats_is_no_category_even_in_a_small_table(table_of):
    table = table_of(
        {"Contact": WORDS + WORDS[:3], "Team": list("abababababa"), "Desk": list("aabbccaabbc")}
    )
    assert propose(table).clustered == ["Team", "Desk"]


def test_one_shared_outlier_does_not_make_two_columns_copies(table_of):
    table = table_of({name: np.r_[cells, 1e9] for name, cells in BASE.items()})
    assert propose(table).clustered == ["x", "y"]
    assert propose(table).extremes == "cap"
    assert propose(table_of(BASE)).extremes == "keep"


def test_a_table_of_categories_is_clustered_on_them_less_copies(rng, table_of):
    columns = {name: rng.choice(WORDS[:4], N) for name in ("a", "b", "c")}
    table = table_of({**columns, "a again": np.char.add(columns["a"], "!"), "x": BASE["x"]})
    assert propose(table).clustered == ["a", "b", "c", "x"]
    assert decisions(table, propose(table))[3].reason == "Repeats “a”"


@pytest.mark.parametrize(
    ("cells", "log"),
    [
        (RNG.lognormal(5, 1.3, N), True),
        (RNG.lognormal(5, 1.3, N) * RNG.choice([1, 0, -1], N, p=[0.75, 0.2, 0.05]), True),
        (RNG.lognormal(5, 1.3, N) * RNG.choice([1, -1], N), False),
        (RNG.lognormal(5, 0.3, N), False),
        (RNG.uniform(0, 1000, N), False),
        (np.r_[RNG.normal(100, 10, N - 1), 1e6], False),
    ],
)
def test_the_log_is_for_heavily_skewed_amounts(cells, log):
    assert column_for("Amount", cells).log == log


@pytest.mark.parametrize(
    ("name", "values", "extra", "codes"),
    [
        ("Age", RNG.integers(18, 80, N), [-999] * 3, (-999,)),
        ("Benzene", RNG.uniform(0, 2000, N), [-200] * 30, (-200,)),
        ("Rating", RNG.integers(1, 6, N), [-1] * 2, (-1,)),
        ("Rating", RNG.integers(1, 6, N), [-9, -8, 99], (-9, -8, 99)),
        ("Days since", RNG.integers(0, 300, N), [-1] * 3, (-1,)),
        ("Temperature", RNG.normal(5, 10, N), [-999], (-999,)),
        ("Temperature", RNG.integers(2, 30, N), [-1], ()),
        ("Moves", RNG.integers(0, 6, N), [-1] * 20, ()),
        ("Visits", np.r_[RNG.integers(0, 9, 40), RNG.integers(200, 260, N - 40)], [-1] * 2, ()),
        ("Vote", RNG.integers(0, 2, N), [-1] * 60, ()),
        ("Result", RNG.normal(100, 300, N).round(), [-200, -999], ()),
        ("Sales", RNG.uniform(5, 900, N), [-37.5], ()),
        ("Score", RNG.integers(30, 80, N), [99], ()),
        ("Trust", RNG.integers(0, 11, N), [77, 88, 99], (77, 88, 99)),
        ("Rating", RNG.integers(1, 6, N), [8, 9, 9, 9], (8, 9)),
        ("Rating", RNG.integers(1, 10, N), [9], ()),
        ("Household", RNG.integers(1, 6, N), [9], ()),
        ("Income", RNG.integers(17000, 49000, N), [888888] * 3 + [999998], (888888, 999998)),
        ("Income", RNG.integers(17000, 49000, N), [99999] * 3, (99999,)),
        ("Income", RNG.lognormal(10, 0.7, N).round(), [7777777], (7777777,)),
        ("Income", RNG.integers(17000, 49000, N), [250000] * 3, ()),
        ("Income", RNG.integers(17000, 49000, N), [873412], ()),
        ("Income", RNG.integers(17000, 86000, N), [88888], ()),
        ("Length", RNG.uniform(10, 90, N), [-8888, -8888, 5555, 9996], (-8888, 5555, 9996)),
        ("Age", RNG.integers(18, 100, N), [97, 98, 99, 998, 999], (998, 999)),
        ("Trust", RNG.integers(0, 11, N), [88] * 4, (88,)),
        ("Visits", RNG.integers(0, 11, N), [88], ()),
        ("Price", RNG.integers(1, 5, N) * 100 - 1, [999] * 9, ()),
        ("Rating", RNG.integers(1, 8, N), [9] * 5, (9,)),
        ("Visits", RNG.poisson(1.5, N).clip(0, 6), [9] * 3, ()),
    ],
)
def test_missing_value_codes(name, values, extra, codes):
    assert column_for(name, np.r_[extra, values[len(extra) :]]).missing_codes == codes


def test_a_doubtful_code_counts_where_the_same_rows_have_an_evident_one(table_of):
    rest = np.arange(1, N)
    table = table_of(
        {"a": np.r_[-1, rest % 9 + 20], "b": np.r_[-1, rest % 7], "c": np.r_[rest % 5, -1]}
    )
    assert [column.missing_codes for column in propose(table).columns] == [(-1,), (-1,), ()]
    (notice,) = (n for n in prepare(table, propose(table)).notices if n.code == "missing_codes")
    assert notice.message == "Took -1 to mean “missing” in 2 cells of “a” and “b”."
    assert prepare(table, notice.remedies[0].step).column("a").min() == -1


def test_nothing_is_guessed_about_columns_asked_for(mixed):
    table = from_frame(mixed.assign(age=[-999, *range(299)], serial=range(300)))
    preparation = propose(table, ["spend", "height", "age", "serial"])
    assert preparation.clustered == ["height", "spend", "age", "serial"]
    assert not any(column.log or column.missing_codes for column in preparation.columns)
    assert (preparation.extremes, preparation.scaling) == ("keep", "standard")


@pytest.mark.parametrize(
    "names",
    [
        [f"W{week}" for week in range(52)],
        ["Jan 24", "Feb 24", "March 24", "Apr 24"],
        ["2001", "2002", "2003", "2004"],
        [f"Sales {week}" for week in range(1, 9)],
        [
            f"{n}{'tsnrhtdd'[n % 10 * (n % 10 < 4) * (n // 10 != 1) :: 4]} week"
            for n in range(1, 53)
        ],
        ["1ère semaine", "2ème semaine", "3ème semaine", "4e semaine"],
        ["1º mês", "2º mês", "3º mês", "4º mês"],
    ],
)
def test_a_series_of_columns_is_one_block_with_one_treatment(names, rng, table_of):
    volume = rng.lognormal(3, 1.2, N)
    table = table_of({**BASE, **{name: rng.poisson(volume) for name in names}})
    assert blocks_of(table) == (Block(tuple(names), SERIES),)
    assert all(propose(table).by_name[name].log for name in names)
    assert propose(table).by_shape == ()


def test_ratings_are_a_block_and_numbered_columns_of_unlike_size_are_not(rng, table_of):
    unlike = {f"x{power}": rng.normal(size=N) * 30.0**power for power in range(5)}
    table = table_of({**unlike, **{word: rng.integers(1, 4, N) for word in WORDS}})
    assert [(block.names, block.noun) for block in blocks_of(table)] == [(tuple(WORDS), "ratings")]
    assert propose(table).clustered == [*unlike, *WORDS]


def test_what_is_worked_out_from_a_block_only_describes(rng, table_of):
    sold = pd.DataFrame(rng.poisson(30, (N, 8)))
    shares = sold.div(sold.sum(axis=1), axis=0)
    frame = pd.concat([sold.add_prefix("W"), shares.add_prefix("Share ")], axis=1)
    table = from_frame(frame.assign(usual=sold.sum(axis=1) / 8, peak=sold.max(axis=1)))
    assert propose(table).clustered == [f"W{week}" for week in range(8)]


@pytest.mark.parametrize("arranged", [list, sorted])
def test_numbered_samples_are_no_series_and_a_spectrum_is(arranged, rng, table_of):
    names = arranged(f"Liver_{kind}_{n}" for kind in ("WT", "KO") for n in range(1, 13))
    level = rng.lognormal(4, 1, 40)
    blocks = blocks_of(table_of({name: level * rng.lognormal(0, 0.4, 40) for name in names}))
    assert [(len(block.names), block.noun) for block in blocks] == [(12, "related columns")] * 2
    walk = pd.DataFrame(100 + rng.normal(size=(40, 20)).cumsum(axis=1), columns=range(401, 421))
    assert blocks_of(table_of(walk.add_prefix("nm ")))[0].noun == SERIES


MEASURES = {**BASE, "z": RNG.normal(size=N)}
FIVE_DIGITS = RNG.choice(np.arange(10000, 60000), N, replace=False)
REPEATED = RNG.choice(RNG.integers(1000, 9000, 20), N)
WEIGHTS = RNG.lognormal(0, 0.4, N)
WEIGHTS = (WEIGHTS / WEIGHTS.mean()).round(4)


@pytest.mark.parametrize(
    ("names", "cells", "measure"),
    [
        ("Gemeindeschlüssel|GEMEINDESCHLUESSEL|AGS|Code commune|Código INE", FIVE_DIGITS, False),
        ("cod_mun|Kod gminy|Код района|市区町村コード|행정구역코드|Kuntakoodi", FIVE_DIGITS, False),
        ("CBS-code|Kommunenummer|CODGEO|Codice ISTAT|County|Mã xã|TERYT", FIVE_DIGITS, False),
        ("POSTALCODE|Code postal|Postnummer|CAP|PSČ|郵便番号|zipcode|Postnr", REPEATED, False),
        ("ORDERNUMBER|orderno|custNum|INVOICENO|ACCTNBR|PRODUCTCODE|ARTIKELID", REPEATED, False),
        ("BESTELLNR|NUMPEDIDO|Номер заказа|storekey|VISITID|Nr zamówienia", REPEATED, False),
        ("ORDERLINENUMBER|Store no", COUNTS + 1, False),
        ("Hreppur", 1000 * (np.arange(N) // 10 + 1) + np.arange(N) % 10, False),
        ("Tilaus", RNG.integers(10100, 10190, N), False),
        ("Einwohner|Salary|Trip (km)", np.sort(FIVE_DIGITS), True),
        ("Tulot|AMOUNTPAID|Lipid|Market cap|NUMVISITORS|Casino|Turkey|Platinum", FIVE_DIGITS, True),
        ("Code coverage|Key accounts|Numero di notti|Sales per store|Number sold", COUNTS, True),
        ("Luftdruck", RNG.normal(101325, 150, N).round(), True),
        ("wgt|Weight|WT|Gewicht|poids|Painokerroin|v17|FINAL_WEIGHT", WEIGHTS, False),
        ("Weight|wgt|Peso", WEIGHTS * 1.02, False),
        ("Sampling weight|fnlwgt|PERWT|Hochrechnungsfaktor|Ponderador", WEIGHTS * 1500, False),
        ("Weight|wgt|Gewicht|Final weight|Sample weight", RNG.normal(72, 12, N).round(1), True),
        ("Weight (kg)|weight_kg|Price index", WEIGHTS, True),
        ("Weight|Leverage", WEIGHTS * 1.2, True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_codes_and_survey_weights_are_no_measures(names, cells, measure, table_of):
    for name in names.split("|"):
        assert (name in propose(table_of({**MEASURES, name: cells})).clustered) == measure, name


def test_a_measure_that_the_file_is_sorted_by_stays_one(table_of):
    cells = np.sort(FIVE_DIGITS)
    table = table_of({**MEASURES, "Tulot": cells, "Menot": cells * RNG.uniform(0.5, 1, N)})
    assert propose(table).clustered == [*MEASURES, "Tulot", "Menot"]


@pytest.mark.parametrize(
    ("name", "rank"),
    [
        ("Sija", lambda x: x.rank(method="min", ascending=False)),
        ("Sija", lambda x: x.rank()),
        ("Sija", lambda x: x.rank(method="dense")),
        ("Sija", lambda x: x.rank(pct=True).round(3)),
        ("Sija", lambda x: pd.qcut(x, 10, labels=False) + 1),
        ("World rank", lambda x: (x.rank() ** 1.5).round()),
        ("Rank in league", lambda x: x.groupby(np.arange(N) % 2).rank() * (np.arange(N) % 2 + 1)),
    ],
)
def test_a_rank_does_not_count_its_column_twice(name, rank, rng, table_of):
    sales = pd.Series(rng.lognormal(4, 0.8, N).round())
    columns = {name: rank(sales), "Sales": sales, "League": np.arange(N) % 2, **BASE}
    assert propose(table_of(columns)).clustered == ["Sales", "x", "y"]
    assert "Rank" in propose(table_of({"Rank": rng.integers(1, 11, N), **columns})).clustered


@pytest.mark.parametrize("answers", [["Yes", "No"], [0, 1], ["Kyllä", "Ei"], [1, 2, 3, 4, 5]])
@pytest.mark.parametrize("names", [("Gender", "Age", "Income"), ("Sukupuoli", "Ikä", "Tulot")])
def test_demographics_describe_a_battery(answers, names, rng, table_of):
    battery = {word: rng.choice(answers, N) for word in WORDS}
    cells = (rng.choice(["F", "M"], N), rng.integers(18, 80, N), rng.integers(20, 90, N) * 1000)
    people = dict(zip(names, cells, strict=True))
    assert propose(table_of({**battery, **people})).clustered == WORDS
    assert propose(table_of({**BASE, **people})).clustered == ["x", "y", *names[1:]]


def test_measures_beside_a_battery_stay_measures(rng, table_of):
    battery = {word: rng.integers(1, 6, N) for word in WORDS}
    visits = battery["elm"] * 4 + COUNTS
    columns = {"Age group": rng.integers(1, 6, N), **battery, **BASE, "Visits": visits}
    assert propose(table_of(columns)).clustered == [*WORDS, "x", "y", "Visits"]


def test_one_category_spread_over_columns_is_no_battery(rng, table_of):
    dummies = pd.get_dummies(rng.choice(WORDS[:5], N)).astype(int)
    assert "Age" in propose(table_of(dummies.assign(Age=rng.integers(18, 80, N)))).clustered


def test_a_nine_is_a_code_across_a_battery_despite_a_slip(rng, table_of):
    frame = pd.DataFrame(rng.integers(1, 6, (700, 5)), columns=WORDS[:5])
    frame.iloc[:9, :4], frame.iloc[0, 4], frame.iloc[20, 0] = 9, 9, 22
    codes = [column.missing_codes for column in propose(table_of(frame)).columns]
    assert codes == [(9, 22)] + [(9,)] * 4


@pytest.mark.parametrize(("name", "low", "high"), [("Käynnit", 3, 300), ("Orders", 0, 9)])
def test_an_unrelated_measure_beside_a_battery_stays_one(name, low, high, rng, table_of):
    battery = {word: rng.integers(1, 6, N) for word in WORDS}
    table = table_of({**battery, name: rng.integers(low, high, N)})
    assert propose(table).clustered == [*WORDS, name]


@pytest.mark.parametrize("shuffled", [False, True])
def test_codes_follow_the_names_in_any_order_of_the_rows(shuffled, table_of):
    frame = pd.DataFrame({**MEASURES, "Hreppur": np.sort(FIVE_DIGITS)})
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    assert "Hreppur" in propose(table_of(frame)).clustered
    named = frame.assign(Name=[f"Place {row}" for row in frame.index])
    assert propose(table_of(named)).clustered == list(MEASURES)


@pytest.mark.parametrize(("step", "measure"), [(1, False), (7, True)])
def test_close_numbers_for_another_column_are_its_codes(step, measure, rng, table_of):
    which = rng.permutation(np.arange(N) % 14)
    names = np.array(list("abcdefghijklmn"))[which]
    table = table_of({**MEASURES, "Name": names, "xy": (which + which // 3) * step})
    assert ("xy" in propose(table).clustered) == measure


@pytest.mark.parametrize(
    ("name", "mean", "measure"),
    [("Person weight", 1500, False), ("Person weight", 75, True), ("hh_weight", 300, False)],
)
def test_a_weight_that_adds_up_to_a_population(name, mean, measure, rng, table_of):
    table = table_of({**MEASURES, name: rng.lognormal(0, 0.2, N) * mean})
    assert (name in propose(table).clustered) == measure


@pytest.mark.parametrize(("dearest", "codes"), [(999, ()), (99999, (99999,))])
def test_a_dear_price_is_no_missing_code(dearest, codes, rng, table_of):
    prices = np.r_[[dearest] * 3, rng.choice([49, 79, 129, 199], N - 3)]
    assert propose(table_of({"Price": prices})).columns[0].missing_codes == codes


def test_copies_and_ranks_are_found_across_hundreds_of_columns():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 500))).add_prefix("gene ")
    frame = frame.assign(rank=frame["gene 300"].rank(), again=3 * frame["gene 2"] + 1)
    proposed = propose(from_frame(frame)).by_name
    assert [name for name in frame if proposed[name].role != "cluster"] == ["rank", "again"]
