import base64
import io
import json
import shutil
import zlib
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from pyarrow import parquet

import clustering_core as cc
from clustering_core import explaining, figures
from clustering_core.cache import keeping
from clustering_core.exporting import export_bytes
from clustering_core.pipeline import apply
from clustering_core.reading import Reading, Source, read
from cutline.links import Shared, Store, rows
from cutline.links.database import Database
from cutline.samples import SAMPLES

FORMATS = Path(__file__).parents[1] / "formats"
LISTED = ["Who", "Pay", "Hours", "Since", "Remote", "Country", "Code"]


def staff(count=12):
    """Everything that must stay behind says SECRET."""
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Staff"
    sheet.append(["SECRET title"])
    sheet.append([])
    sheet.append([*LISTED, "SECRET notes", "SECRET bonus", "SECRET empty"])
    for n in range(count):
        pay = "SECRET, ask Bob" if n == 3 else f"${1000 + 5000 * (n % 2) + 7 * n}.10"
        since, remote = datetime(2020, 1, n + 1), ["yes", "no", None][n % 3]
        row = [f"Person {n}", pay, 10 + 30 * (n % 2) + n, since, remote, ["NA", "ZA"][n % 2]]
        sheet.append([*([None] * 7 if n == 8 else [*row, f"00{n}"]), f"SECRET {n}", n * n])
        if n == 5:
            sheet.append([])
    sheet.append([])
    sheet.append(["SECRET footnote"])
    book.create_sheet("SECRET sheet").append(["SECRET cell"])
    book.save(file := io.BytesIO())
    return Source("staff.xlsx", file.getvalue())


def result(source, reading=None):
    table = read(source, reading or Reading(types={"Pay": "number"}))
    return cc.cluster(table, columns=["Pay", "Hours"], k=2)


def received(content):
    shared, packed = Shared.unpacked(content)
    return shared, apply(shared.analysis, rows.unpack(packed, shared)[1])


def sent(run, columns, names=("Low <b>", "High"), view=None):
    shared = Shared.describing(run, names, view or {}, columns)
    return shared.packed(rows.pack(run.table, shared))


def test_the_recipient_has_the_same_values_units_row_numbers_and_names():
    run = result(staff())
    shared, copy = received(sent(run, LISTED))
    pd.testing.assert_frame_equal(copy.table.frame, run.table.frame[LISTED], check_exact=True)
    assert set(copy.table.kinds.values()) == {"text", "number", "date", "yes_no", "code"}
    assert copy.table.row_numbers.tolist() == [*range(4, 10), *range(11, 17)]
    assert copy.table.units == {"Pay": "$"}
    assert copy.labels.equals(run.labels)
    assert copy.labels.isna().sum() == 1
    assert explaining.cluster_names(copy, shared.names_for(copy)) == ("Low <b>", "High")
    assert received(sent(copy, ["Who"]))[1].table.frame.shape == (12, 3)  # passed on again


@pytest.mark.parametrize("words", [("Yes", "No"), ("ja", "nein"), ("Y", "N"), ("TRUE", "FALSE")])
def test_the_recipient_downloads_the_senders_words_for_yes_and_no(words):
    cells = [*words * 15, "", "SECRET"]
    text = "Pay,Hours,Remote\n" + "".join(f"{n},{n % 7},{cell}\n" for n, cell in enumerate(cells))
    run = result(Source("staff.csv", text.encode()), Reading(types={"Remote": "yes_no"}))
    content = sent(run, ["Remote"])
    assert b"SECRET" not in content
    download = io.BytesIO(export_bytes(received(content)[1], ".csv"))
    back = pd.read_csv(download, dtype=str, keep_default_na=False)
    assert back["Remote"].tolist() == [*cells[:-1], ""]


def test_nothing_goes_that_was_not_listed():
    run = result(staff())
    shaped = run.analysis.preparation.with_shape(["Hours", "SECRET bonus"])
    run = apply(run.analysis.with_step(shaped), run.table)
    assert any("SECRET" in notice.message for notice in run.notices)
    view = {"axis-Across": "SECRET bonus", "axis-Up": "Pay"}
    content = sent(run, LISTED, view=view)
    shared, packed = Shared.unpacked(content)
    stored = parquet.ParquetFile(io.BytesIO(packed)).read()
    assert stored.column_names == LISTED
    assert b"SECRET" not in content
    assert "SECRET" not in f"{stored.to_pydict()} {stored.schema.metadata}"
    assert shared.view == {"axis-Up": "Pay"}


@pytest.mark.parametrize("name", ["customers", "survey", "weekly-sales"])
def test_every_route_gives_a_sample_the_same_labels_names_and_colours(name):
    def seen(run):
        colours = figures.colour_slots(run)
        return run.labels.tolist(), explaining.proposed_names(run), colours.tolist()

    source = SAMPLES[name].source()
    with keeping():
        run = cc.cluster(read(source), k=3)
        names = explaining.proposed_names(run)
        shared, copy = received(sent(run, [], names))
        by_address = Shared.from_address(shared.for_address())
        assert seen(copy) == seen(by_address.applied_to(source)) == seen(run)
    assert len(shared.for_address()) < 2000


def test_settings_alone_repeat_the_senders_choice_of_rows():
    source = staff()
    run = result(source, Reading(types={"Pay": "number"}, last_row=14))
    shared = Shared.describing(run, ("Low", "High"), {}, [])
    assert b"Person" not in shared.packed()
    again = shared.applied_to(replace(source, name="renamed.xlsx"))
    assert again.labels.equals(run.labels)
    assert explaining.cluster_names(again, shared.names_for(again)) == ("Low", "High")


def test_settings_apply_to_another_file_without_the_names():
    shared = Shared.describing(result(staff()), ("Low", "High"), {}, [])
    other = shared.applied_to(Source("next.csv", b"hours;pay\n1;10\n2;11\n8;90\n9;91\n9;95\n"))
    assert other.labels.tolist() == [2, 2, 1, 1, 1]
    assert shared.names_for(other) == ()
    with pytest.raises(cc.Problem, match="Pay"):
        shared.applied_to(Source("wrong.csv", b"Hours,b\n1,2\n3,4\n"))


def test_an_address_that_was_cut_or_is_from_a_newer_release_says_so():
    shared = Shared.describing(result(staff()), ("Low", "High"), {}, [])
    whole = shared.for_address()
    for text in (whole[:-40], whole[5:], "é", "A"):
        with pytest.raises(cc.Problem, match="doesn't open anything"):
            Shared.from_address(text)
    with pytest.raises(cc.Problem, match="newer Cutline"):
        Shared.unpacked(b'{"version": 2}\n')


def test_damaged_settings_are_not_called_expired():
    packed = Shared.describing(result(staff()), ("Low", "High"), {}, []).packed()
    flooded = packed.replace(b'"columns":[', b'"columns":[' + b"0," * 1_000_000)
    with pytest.raises(cc.Problem, match="damaged, at “columns”"):
        Shared.unpacked(flooded)
    with pytest.raises(cc.Problem, match="larger than an address"):
        Shared.from_address(base64.urlsafe_b64encode(zlib.compress(flooded)).decode())


def test_links_of_version_1_open_for_good(tmp_path):
    """Never remake these files, and never drop this test: users have such stores."""
    known = json.loads((FORMATS / "links-1.json").read_text())
    store = Store(Database(Path(shutil.copy(FORMATS / "links-1.sqlite", tmp_path))))
    titles = [entry.title for entry in store.made_by(known["creator"])]
    assert titles == ["staff.xlsx: settings only", "staff.xlsx: 7 columns"]

    shared, run = received(store.content(known["with_rows"]))
    assert run.labels.fillna(0).tolist() == [2, 1, 2, 1, 2, 1, 2, 1, 0, 1, 2, 1]
    assert explaining.cluster_names(run, shared.names_for(run)) == ("Seniors", "Juniors")
    assert run.table.row_numbers.tolist() == [*range(4, 10), *range(11, 17)]
    first = ["Person 0", 1000.1, 10, pd.Timestamp(2020, 1, 1), True, "NA", "000"]
    assert run.table.frame.iloc[0].tolist() == first
    assert (run.table.units, shared.view) == ({"Pay": "$"}, {"axis-Across": "Hours"})

    settings, packed = Shared.unpacked(store.content(known["settings_only"]))
    assert packed == b""
    assert settings.applied_to(staff()).labels.equals(run.labels)

    sample = Shared.from_address(known["twelve_points"])
    run = sample.applied_to(SAMPLES["twelve-points"].source())
    assert explaining.cluster_names(run, sample.names_for(run)) == ("One", "Two", "Three")
