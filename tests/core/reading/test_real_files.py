"""Public files against their model-labelled readings."""

import json
import re

import pytest

from clustering_core.reading import Source, read, read_table


@pytest.fixture(scope="module")
def files(outside_data):
    expected = json.loads((outside_data / "files" / "expected.json").read_text("utf-8"))
    return {outside_data / "files" / name: facts for name, facts in expected.items()}


def check(table, facts):
    frame = table.frame
    assert frame.shape == (facts["rows"], facts["columns"])
    assert list(table.kinds.values()).count("number") == facts["numeric_columns"]
    assert all(table.kinds[frame.columns[place]] == "code" for place in facts["code_columns"])
    if total := facts["check"]:
        column = frame.iloc[:, total["column_index"]]
        assert (column.sum(), column.count()) == (pytest.approx(total["sum"]), total["non_missing"])


def test_every_file_not_rated_hard_is_read_unaided(files, subtests):
    for path, facts in files.items():
        if facts["difficulty"] != "hard":
            with subtests.test(path.name):
                table = read_table(path)
                check(table, facts)
                assert table.in_effect.sheet == facts["sheet"]
                for name, expected in zip(table.frame, facts["first_column_names"], strict=False):
                    assert name == expected if expected else re.fullmatch("Column [A-Z]", name)
                assert read(Source.from_path(path), table.reading).frame.equals(table.frame)


def test_the_controls_reach_the_hard_ones(files, subtests):
    for path, facts in files.items():
        if facts["difficulty"] == "hard":
            with subtests.test(path.name):
                rows = facts["read"]
                table = read_table(
                    path,
                    sheet=facts["sheet"],
                    header_rows=rows["header_rows"],
                    first_row=rows["first_data_row"],
                    last_row=rows["last_data_row"],
                )
                check(table, facts)
