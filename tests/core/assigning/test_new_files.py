"""However a new file was saved, it gives the same points as the original."""

import io
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core import assigning
from clustering_core.cache import keeping
from clustering_core.exporting import assigned_bytes
from clustering_core.preparing.column_names import found_columns
from clustering_core.reading import Reading, Source, from_frame, read


@pytest.fixture(scope="module")
def model(shoppers_run, saved):
    return saved(shoppers_run)


def csv(rows, encoding="utf-8", above="", **options):
    options = {"date_format": "%d/%m/%Y", **options}
    return (above + rows.to_csv(index=False, **options)).encode(encoding)


def workbook(**sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as book:
        for name, rows in sheets.items():
            rows.to_excel(book, sheet_name=name, index=False, startrow=2)
    return stream.getvalue()


def grouped(rows, mark):
    return rows.assign(Spend=[f"{value:,.0f}".replace(",", mark) for value in rows.Spend])


def assigned(model, text, **chosen):
    data = text.encode() if isinstance(text, str) else text
    return assigning.assign(model, Source("new.csv", data), Reading.of(**chosen))


def model_from(text, saved, **reading):
    data = text.encode() if isinstance(text, str) else text
    table = read(Source("old.csv", data), Reading.of(**reading))
    return saved(cc.cluster(table, columns=list(table.frame), k=2))


SAVES = {
    "the same": csv,
    "semicolons and commas": lambda rows: csv(rows, sep=";", decimal=","),
    "grouped thousands": lambda rows: csv(grouped(rows, ",")),
    "German thousands": lambda rows: csv(grouped(rows, "."), sep=";", decimal=","),
    "tabs in UTF-16": lambda rows: csv(rows, "utf-16", sep="\t"),
    "Windows": lambda rows: csv(rows, "cp1252"),
    "titles": lambda rows: csv(rows, above="Shoppers, March\nExported on Monday\n\n"),
    "reversed capitals": lambda rows: csv(rows[rows.columns[::-1]].rename(columns=str.upper)),
    "other columns": lambda rows: csv(rows.drop(columns="id").assign(note="x", cluster=9)),
    "zeros lost": lambda rows: csv(rows.assign(Branch=rows.Branch.astype(int))),
    "ones for yes": lambda rows: csv(rows.assign(Member=(rows.Member == "yes").astype(int))),
    "other spellings": lambda rows: csv(rows.assign(Region=rows.Region.str.lower() + ".")),
    "NA beside gaps": lambda rows: csv(rows.assign(age=["NA", 4, 5] * 40 if len(rows) > 9 else 1)),
    "workbook": lambda rows: workbook(Other=pd.DataFrame(np.eye(30)), March=rows),
    "Parquet": lambda rows: rows.to_parquet(),
}


@pytest.mark.parametrize("size", [120, 2, 1])
@pytest.mark.parametrize("way", SAVES)
def test_a_file_saved_another_way_gives_the_same_points(way, size, model, shoppers, shoppers_run):
    # A short file starts at a date that reads either way.
    first = int(np.argmax(shoppers.Joined.dt.day <= 12)) if size < 120 else 0
    data, rows = SAVES[way](shoppers[first : first + size]), slice(first, first + size)
    expected = model.fitted.replay(shoppers_run.table).matrix[rows]
    found = assigned(model, data)
    np.testing.assert_array_equal(model.fitted.replay(found.columns).matrix, expected)
    assert found.labels.tolist() == shoppers_run.labels[rows].tolist()
    assert not found.any_unseen.any()
    if way != "workbook":  # read beforehand, with no model to help
        again = assigning.assign(model, read(Source("new.csv", data)))
        np.testing.assert_array_equal(model.fitted.replay(again.columns).matrix, expected)


def test_the_files_own_evidence_beats_the_stored_decision(model, shoppers):
    assert model.analysis.reading.date_order == "day_first"
    found = assigned(model, csv(shoppers, date_format="%m/%d/%Y"))
    assert found.columns.frame["Joined"].tolist() == shoppers.Joined.tolist()


def test_an_open_date_order_is_the_stored_one_and_can_be_overridden(saved):
    model = model_from("n,when\n1,01/20/2024\n2,02/21/2024\n9,03/22/2024\n8,04/01/2024\n", saved)
    text = "n;when\n1;03/04/2024\n"
    assert assigned(model, text).columns.frame["when"][0].month == 3
    assert assigned(model, text).notices[0].code == "ambiguous_date_order"
    assert assigned(model, text, date_order="day_first").columns.frame["when"][0].month == 4


@pytest.mark.parametrize(("cell", "value"), [("1,250", 1.25), ("1.250", 1.25), ("0,5", 0.5)])
def test_an_open_decimal_mark_follows_the_size_of_the_originals_values(cell, value, saved):
    model = model_from("a,b\n1.5,1\n2.5,2\n1.25,8\n3.5,9\n", saved)
    assert assigned(model, f"a;b\n{cell};3\n").columns.frame["a"].tolist() == [value]
    assert assigning.assign_typed(model, {"a": cell, "b": "3"}).columns.frame["a"][0] == value


def test_answering_a_question_ends_it_even_if_the_guess_was_right(saved):
    model = model_from("a,b\n1,1\n2,2\n1000,8\n2000,9\n", saved)
    with keeping():
        guessed, told = (assigned(model, "a\tb\n40.250\t3\n", decimal=d) for d in (None, "."))
    assert [notice.code for notice in guessed.notices] == ["ambiguous_decimal"]
    assert (told.notices, told.table.reading.decimal) == ((), ".")


def test_a_typed_row_can_be_asked_about_and_answered(saved):
    model = model_from("a,b\n1,1\n2,2\n1000,8\n2000,9\n", saved)
    typed = {"a": "40,250", "b": "3"}
    (question,) = assigning.assign_typed(model, typed).notices
    assert question.code == "ambiguous_decimal"
    assert question.remedies[0].step.decimal
    for mark, value in ((".", 40_250), (",", 40.25)):
        told = assigning.assign_typed(model, typed, chosen=Reading(decimal=mark))
        assert (told.notices, told.columns.frame["a"][0]) == ((), value)


def test_a_model_that_counted_in_millions_gets_millions(saved):
    """As 0.2.0 read £2.6m."""
    model = model_from("a,b\n1.5,1\n2.5,2\n8.5,8\n9.5,9\n", saved)
    first, second = model.baselines
    model = model.changed(baselines=[first.changed(unit="£m"), second])
    assert assigned(model, "a,b\n£2.6m,3\n").columns.frame["a"][0] == 2.6


def test_a_decimal_mark_that_the_analyst_had_to_choose_is_kept(saved):
    text = "a,b\n1.250,1\n1.300,2\n8.100,8\n9.400,9\n"
    model = model_from(text, saved, decimal=",")
    assert assigned(model, text).columns.frame["a"].tolist() == [1250, 1300, 8100, 9400]
    assert assigned(model, text, decimal=".").columns.frame["a"][0] == 1.25
    assert assigned(model, "a,b\n1250.5,1\n1.300,2\n").columns.frame["a"].tolist() == [1250.5, 1.3]
    assert assigning.assign_typed(model, {"a": "8.100", "b": "8"}).columns.frame["a"][0] == 8100


def test_a_column_that_was_mostly_words_in_the_original_may_be_so_again(saved):
    text = "a,b,c\n1,1,1\nlater,2,2\nsoon,8,8\nnever,9,9\n7,9,7\n"
    assert len(assigned(model_from(text, saved, types={"a": "number"}), text).labels) == 5


def test_a_stored_code_page_applies_only_to_a_file_that_is_not_unicode(saved):
    text = "město,n\n" + "Plzeň,1\nČáslav,9\n" * 3
    model = model_from(text.encode("cp1250"), saved, encoding="cp1250")
    for encoding in ("cp1250", "utf-8", "utf-16"):
        found = assigned(model, text.encode(encoding))
        assert found.columns.frame["město"].tolist() == ["Plzeň", "Čáslav"] * 3


@pytest.mark.parametrize("name", ["town", "město"])
@pytest.mark.parametrize("read_as", ["cp1250", "cp1252"])
def test_a_code_page_is_guessed_as_for_the_original_even_if_that_was_wrong(name, read_as, saved):
    text = (f"{name},n\n" + "Plzeň,1\nČáslav,9\n" * 3).encode("cp1250")
    model = model_from(text.decode(read_as), saved)
    assert model.analysis.reading.encoding is None
    found = assigned(model, f"{name},n\nPlzeň,1\n".encode("cp1250"))
    assert found.columns.frame.iloc[0, 0] == "Plzeň".encode("cp1250").decode(read_as)


def test_a_stored_range_of_rows_cuts_nothing_off(saved):
    text = "a,b\n" + "".join(f"{n},{n * n % 7}\n" for n in range(30))
    assert len(assigned(model_from(text, saved, first_row=5, last_row=20), text).labels) == 30


def test_the_stored_sheet_is_preferred_and_named(saved, shoppers):
    rows = shoppers[["Spend", "Größe"]]
    data = workbook(Jan=rows[:50], Feb=rows[50:])
    model = model_from(data, saved, sheet="Feb")
    assert "70 of 70 rows from “new.csv”, sheet “Feb”" in assigned(model, data).sentence
    assert len(assigned(model, data, sheet="Jan").labels) == 50


def test_columns_without_names_match_by_place_only_if_equally_many(saved):
    model = model_from("1.5,2.5\n1.7,2.1\n9.5,8.5\n9.1,8.8\n9.3,8.1\n", saved)
    assert assigned(model, "9.4,8.4\n1.6,2.2\n").labels.tolist() == [1, 2]
    with pytest.raises(cc.Problem, match="another number of them"):
        assigned(model, "7.5,9.4,8.4\n3.5,1.6,2.2\n")


def test_percentages_are_never_a_hundredfold_out(saved):
    signs = model_from("a,b\n10%,1\n12%,2\n60%,8\n65%,9\n", saved)
    bare = model_from("a,b\n10,1\n12,2\n60,8\n65,9\n", saved)
    for cell in ("45%", "45", "0.45"):
        assert assigned(signs, f"a,b\n{cell},3\n").columns.frame["a"][0] == 0.45
    assert assigned(bare, "a,b\n45%,3\n").columns.frame["a"][0] == 45
    assert assigned(signs, "a,b\n2,3\n").columns.frame["a"][0] == 0.02


def rates(number_format, times=1):
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    for n in range(40):
        book.active.append([(0.1 + 0.4 * (n % 2) + n / 1000) * times, n])
        book.active.cell(n + 2, 1).number_format = number_format
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_a_workbooks_percentages_are_matched_by_bare_numbers(saved):
    model = model_from(rates("0.0%"), saved)
    for cell in ("12.8", "12.8%", "0.128"):
        assert assigned(model, f"a,b\n{cell},3\n").columns.frame["a"][0] == pytest.approx(0.128)


def test_a_model_that_knows_only_fractions_names_the_cause(saved):
    """As 0.2.0 saved any workbook's percentages."""
    model = model_from(rates("General"), saved)
    with pytest.raises(cc.Problem, match=r"such as 12\.8, .* such as 0\.3, .* a % sign"):
        assigned(model, "a,b\n12.8,3\n")
    for cell, value in (("12.8%", 0.128), ("2%", 0.02), ("0.9", 0.9), ("5000", 5000)):
        assert assigned(model, f"a,b\n{cell},3\n").columns.frame["a"][0] == pytest.approx(value)
    assert assigned(model, rates("0.0%")).columns.frame["a"][0] == 0.1
    with pytest.raises(cc.Problem, match="a % sign"):
        assigned(model_from(rates("General", times=5), saved), "a,b\n64,3\n")


def test_one_large_value_among_a_text_files_fractions_is_only_far(saved):
    model = model_from("a,b\n" + "".join(f"0.{n + 10},{n}\n" for n in range(40)), saved)
    assert assigned(model, "a,b\n12.8,3\n").far.tolist() == [True]
    with pytest.raises(cc.Problem, match="divide them by 100"):
        assigned(model, "a,b\n" + "".join(f"{n + 10},{n}\n" for n in range(40)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("weight\n4\n", "lacks a column that the clusters were made from: “Length”"),
        ("weight,lenght\n4,5\n", "If “lenght” is “Length”, rename it"),
        ("x,y\n4,5\n", "“Weight” and “Length”. It has “x” and “y”"),
        ("WEIGHT,weight,Length\n4,5,6\n", "could each be the column “Weight”"),
        ("Weight,Length\nheavy,5\nlight,6\n", "“Weight” holds cells such as “heavy”"),
        ("Weight,Length\n500 g,5\n", "is in “g”, but the original was in “kg”"),
        ("Weight,Length\n", "no rows|no data"),
        ("%PDF-1.4\n", "is a PDF"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(text, words, saved):
    model = model_from("Weight,Length\n1 kg,1\n2 kg,2\n8 kg,8\n9 kg,9\n", saved)
    with pytest.raises(cc.Problem, match=words):
        assigned(model, text)


def test_unseen_categories_and_empty_columns_are_flagged(model, shoppers):
    rows = shoppers[:3].assign(
        Region=["Ost", "Nord", "Ost"], Spend=[90_000, 1_500, 1_500], Größe=""
    )
    found = assigned(model, csv(rows))
    assert found.frame["unseen_category"].tolist() == [True, False, True]
    assert found.frame["reason"][0] == "Far from every cluster; “Ost” never seen in “Region”"
    warnings = [notice.code for notice in found.notices if notice.level == "warning"]
    assert warnings == ["unseen_categories", "filled_cells"]


def test_a_typed_row_gets_the_cluster_of_the_same_row_in_the_file(model, shoppers, shoppers_run):
    for at in range(5):
        typed = shoppers.astype("str").iloc[at].to_dict()
        assert assigning.assign_typed(model, typed).labels[0] == shoppers_run.labels[at]
    assert assigning.assign_typed(model, {"Spend": "12"}).frame["left_out"][0]


@pytest.mark.parametrize(
    ("suffix", "reader"),
    [(".csv", pd.read_csv), (".xlsx", partial(pd.read_excel, engine="openpyxl"))],
)
def test_written_rows_keep_every_cell_and_run_nothing(
    suffix, reader, shoppers_run, shoppers, saved
):
    model = saved(shoppers_run, ("=1+1", "東京", 'a"b'))
    rows = shoppers.assign(cluster="mine", note="=HYPERLINK(1)", change=-1.5)
    back = reader(
        io.BytesIO(assigned_bytes(assigning.assign(model, from_frame(rows)), suffix)),
        dtype={"Branch": str},
    )
    guard = "'" * (suffix == ".csv")
    assert list(back)[:11] == [*rows, "cluster (2)"]
    assert back["cluster (2)"].tolist() == shoppers_run.labels.tolist()
    assert set(back["cluster_name"]) == {f"{guard}=1+1", "東京", 'a"b'}
    assert set(back["note"]) == {f"{guard}=HYPERLINK(1)"}
    assert back["Branch"].tolist() == rows.Branch.tolist()
    assert set(back["change"]) == {-1.5}


@pytest.mark.parametrize("negative", ["CR", "DR"])
@pytest.mark.parametrize("given", ["file", "table", "frame"])
def test_credits_and_debits_keep_the_signs_of_the_original(tmp_path, negative, given):
    amounts = np.random.default_rng(0).integers(100, 200, 60)
    cells = [f"{amount} {'CR' if at < 40 else 'DR'}" for at, amount in enumerate(amounts)]
    frame = pd.DataFrame({"Balance": cells, "Visits": amounts % 7})
    frame.to_csv(old := tmp_path / "old.csv", index=False)
    guessed = cc.read_table(old)
    (flipped,) = [r.step for n in guessed.notices for r in n.remedies]
    tables = guessed, read(Source.from_path(old), flipped)
    (table,) = [t for t in tables if (t.frame["Balance"][0] < 0) == (negative == "CR")]
    run = cc.cluster(table, ["Balance"], k=2)

    frame[35:].to_csv(new := tmp_path / "new.csv", index=False)
    rows = {"file": new, "table": cc.read_table(new), "frame": frame[35:]}[given]
    assert cc.assign(run, rows)["cluster"].tolist() == run.labels[35:].tolist()


def test_spaces_in_a_name_count_only_between_digits():
    found = found_columns(["MntWines", "Q1_1", "Week 2"], ["Mnt Wines", "Q11", "week2"])
    assert found == {"MntWines": "Mnt Wines", "Week 2": "week2"}


@pytest.mark.parametrize(("column", "level"), [("x", "warning"), ("spare", "info")])
def test_unreadable_cells_warn_only_where_clusters_rest_on_them(column, level):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["x", "y", "spare"])
    frame[column] = ["ask Bob", *frame[column][1:].round(2).astype(str)]
    run = cc.cluster(read(Source("rows.csv", frame.to_csv(index=False).encode())), ["x", "y"], k=2)
    assert [n.level for n in run.notices if n.code == "unreadable_cells"] == [level]


def test_a_later_wave_has_shares_by_its_own_weights(saved):
    rows = pd.DataFrame({"x": [0.1, 0.2, 0.3, 9.1, 9.2], "w": [1, 1, 2, 1, 1.5]})
    model = saved(cc.cluster(rows, ["x"], weights="w", k=2))
    wave = pd.DataFrame({"x": [0.1, 9, 9.3, 9.4], "W": [3, 0.5, 0.5, None]})
    assert assigning.assign(model, from_frame(wave)).weighted_shares.tolist() == [0, 0.75, 0.25]
    assert assigning.assign(model, from_frame(wave[["x"]])).weighted_shares is None
