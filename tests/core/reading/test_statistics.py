"""SPSS, Stata and SAS files, against pyreadstat's own reading."""

import io
import struct
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import clustering_core as cc
from clustering_core.cache import Cache, keeping
from clustering_core.reading import spss

AGREE = {1: "Strongly agree", 2: "Agree", 3: "Neither", 4: "Disagree", 5: "Strongly disagree"}
FRAME = pd.DataFrame(
    {
        "comment": ["é" * 200, "", "ok", "fine", "so so", "good"],
        "mood": [1, 5, 9, 2, np.nan, 22],
        "region": [3.0, 1, 2, 2, 1, 3],
        "visits": [0, 4, 99, 17, 300, 2.5],
        "owner": [1.0, 2, 2, 1, np.nan, 1],
        "joined": [date(2020, 1, day) for day in range(1, 7)],
        "zip": ["123", "456", "789", "123", "456", "789"],
        "population_weight": [0.5, 1.5, 1, 1, 0.8, 1.2],
    }
)
LABELS = {"mood": AGREE | {9: "No idea"}, "owner": {1: "Yes", 2: "No"}, "visits": {99: "Refused"}}
DECLARED = {
    "column_labels": {"mood": "I  feel\tfine", "owner": "Größe", "region": "Größe"},
    "variable_value_labels": LABELS,
    "missing_ranges": {"mood": [9], "visits": [{"lo": 90, "hi": 100}]},
    "variable_measure": {"region": "nominal", "visits": "scale"},
}
_KEPT = Cache()


@pytest.fixture(autouse=True)
def _reading_each_file_once():
    with keeping(_KEPT):
        yield


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """Weighted by its last variable, which lies past a text of many cells."""
    path = tmp_path_factory.mktemp("spss") / "survey.sav"
    pyreadstat.write_sav(FRAME, path, **DECLARED)
    data = path.read_bytes()
    path.write_bytes(data[:76] + data[68:72] + data[80:])
    return path


def cells(table, name):
    return [None if pd.isna(cell) else cell for cell in table.frame[name]]


def test_answers_are_their_labels_and_declared_values_are_missing(file):
    table = cc.read_table(file)
    kinds = ["text", "text", "code", "number", "yes_no", "date", "code", "number"]
    assert table.kinds == dict(zip(FRAME, kinds, strict=True))
    assert cells(table, "mood") == [AGREE[1], AGREE[5], None, "Agree", None, "22"]
    assert cells(table, "visits") == [0, 4, None, 17, 300, 2.5]
    assert cells(table, "owner") == [True, False, False, True, None, True]
    assert table.frame["joined"].dt.date.tolist() == FRAME["joined"].tolist()
    assert table.written["mood"].to_dict() == {2: "No idea"}  # a download gives it back


def test_the_codebook_has_texts_answers_and_the_weight(file):
    codebook = cc.read_table(file).codebook
    assert codebook.answers("mood") == tuple(AGREE.values())
    titles = [codebook.title(name) for name in ("mood", "owner", "region", "zip")]
    assert titles == ["I feel fine", "Größe (owner)", "Größe (region)", "zip"]
    assert codebook.weight == "population_weight"
    again = type(codebook).from_stored(codebook.stored({"mood"}))
    assert (again.entries, again.weight) == ({"mood": codebook.entries["mood"]}, None)


def test_a_recorded_reading_and_a_chosen_type(file):
    table = cc.read_table(file)
    again = cc.read_table(file, **table.reading.model_dump())
    assert again.key == table.key
    assert again.frame.equals(table.frame)
    coded = cc.read_table(file, types={"mood": "number", "region": "number"})
    assert (cells(coded, "mood")[:4], cells(coded, "region")[0]) == ([1, 5, None, 2], 3)


@pytest.mark.parametrize("form", ["dta", "sas7bdat"])
def test_stata_and_sas(form, tmp_path):
    frame = FRAME[["mood", "visits"]].assign(mood=[1, 5, 3, 2, 2, 4])
    labelled = {"variable_value_labels": {"mood": AGREE}} if form == "dta" else {}
    write = getattr(pyreadstat, f"write_{form}")
    write(frame, path := tmp_path / "no suffix", column_labels={"mood": "Mood"}, **labelled)
    table = cc.read_table(path)
    assert cells(table, "visits") == frame["visits"].tolist()
    assert cells(table, "mood")[:2] == ([AGREE[1], AGREE[5]] if labelled else [1, 5])
    assert table.codebook.title("mood") == "Mood"


def test_refusals(file, table_of, monkeypatch):
    def refusal(data):
        with pytest.raises(cc.Problem) as raised:
            table_of(data)
        return raised.value.code

    data = file.read_bytes()
    assert refusal(data[:-100]) == "statistics_damaged"
    assert refusal(data[:80] + struct.pack("<i", 10**8) + data[84:]) == "too_big"
    monkeypatch.setenv("CUTLINE_MAX_ROWS", "5")
    assert refusal(data[:80] + struct.pack("<i", -1) + data[84:]) == "too_big"  # of unsaid length


def test_text_that_only_starts_like_one_is_text(table_of):
    assert table_of("$FL2,b\n1,2\n3,4\n").frame.shape == (2, 2)


def with_cluster(data):
    before, about = pyreadstat.read_sav(io.BytesIO(data), user_missing=True)
    values = np.resize([1, np.nan, 300], len(before))
    labels = {1: "Größer", 300: "é" * 100}
    written = spss.with_variable(data, about.file_encoding, "cluster", "Cluster", values, labels)
    after, told = pyreadstat.read_sav(io.BytesIO(written), user_missing=True)
    pd.testing.assert_frame_equal(after, before.assign(cluster=values))
    assert told.variable_value_labels.pop("cluster")[1] == "Größer"
    for facts in ("column_names_to_labels", "variable_measure", "original_variable_types"):
        getattr(told, facts).pop("cluster")
        assert getattr(told, facts) == getattr(about, facts)
    for facts in ("variable_value_labels", "missing_ranges", "mr_sets", "notes"):
        assert getattr(told, facts) == getattr(about, facts)
    assert written[76:80] == data[76:80]  # the weight


@pytest.mark.parametrize("packing", [{}, {"row_compress": True}, {"compress": True}])
def test_a_variable_is_added_and_all_else_stays(packing, tmp_path):
    pyreadstat.write_sav(FRAME, path := tmp_path / "a.sav", note="Wave 3", **DECLARED, **packing)
    with_cluster(path.read_bytes())


@pytest.mark.parametrize("name", ["phone", "burgers", "consultants"])
def test_real_files_are_read_and_written_back(name, outside_data):
    path = outside_data / "jobs" / f"{name}.sav"
    table, (theirs, about) = cc.read_table(path), pyreadstat.read_sav(path)
    assert list(table.kinds) == about.column_names
    for column, kind in table.kinds.items():
        own, labels = table.frame[column], about.variable_value_labels.get(column, {})
        expected = theirs[column].map(labels).dropna()
        if kind == "number":
            np.testing.assert_array_equal(own, theirs[column])
        elif kind == "yes_no":
            assert (own[expected.index] == expected.isin(["Yes", "yes", "Selected", "True"])).all()
        elif labels:
            assert (own[expected.index] == expected.str.split().str.join(" ")).all()
    assert [found.names for found in table.codebook.sets] == [
        tuple(found["variable_list"]) for found in about.mr_sets.values()
    ]
    with_cluster(path.read_bytes())


def test_a_message_names_its_columns_by_their_questions(file):
    reworded = cc.read_table(file).codebook.reworded("“zip” and “mood” hold “22”.")
    assert reworded == "“zip” and “mood: I feel fine” hold “22”."
