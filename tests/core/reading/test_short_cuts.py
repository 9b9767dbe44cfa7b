"""Every quick route gives what the plain one does."""

import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering_core.reading import columns, digits, numbers, splitting
from clustering_core.reading.cells import Cells, Habits
from clustering_core.reading.numbers import as_numbers, plain_numbers
from clustering_core.reading.text import is_code


@settings(max_examples=200)
@given(
    st.lists(st.text("0123456789" * 2 + ".,-e", max_size=6) | st.just("NA"), max_size=4),
    st.integers(0, 4),
)
def test_plain_numbers_agree_with_the_full_rules(texts, cut):
    whole = pa.array(["header", *texts])[1:]
    cells = Cells.of(pa.chunked_array([whole[:cut], whole[cut:]]))
    if quick := plain_numbers(cells):
        full = as_numbers(cells, Habits())
        np.testing.assert_array_equal(quick.values, full.values)
        assert quick.marked.equals(full.marked)
        assert not full.needs
        assert not is_code(cells)


def test_plain_cells_are_worth_what_the_patterns_say():
    parts = (
        ["", "-"],
        ["", "0", "05", "12", "123", "1234"],
        ["", ".", ","],
        ["", "5", "25", "125", "0625"],
        ["", "%", " b"],
    )
    text = pa.array(list(filter(None, map("".join, itertools.product(*parts)))))
    quick, full = numbers.parse_numbers(text), numbers._as_people_type(text)
    for name, parsed in vars(full).items():
        np.testing.assert_array_equal(getattr(quick, name), parsed)


@settings(max_examples=100)
@given(
    st.lists(
        st.lists(st.sampled_from(["1", "", " é ", '"a,\nb"', '5" x', '"open']), max_size=4),
        max_size=6,
    ),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_arrow_splits_ragged_lines_as_the_csv_module_does(rows, end):
    data = end.join(map(",".join, [["a", "b"], *rows])).encode()
    if (quick := splitting._by_arrow(data, [2], ",", tidy=False)) is not None:
        plain = splitting._by_csv_module(data, ",")
        assert quick.rows(slice(None)) == plain.rows(slice(None))
        assert quick.row_numbers.tolist() == plain.row_numbers.tolist()
        assert quick.lengths.tolist() == plain.lengths.tolist()


@pytest.mark.parametrize(
    "late",
    [
        "00123;1,5;2.5",
        "word;1,;ask Bob",
        "1234567890123456789;1.234;1e400",
        "nan;NA;inf",
        "1.5;2,e3;0x10",
        "5",
        "5;1,5;2.5;7",
        f"Total;{sum(range(300)) + 75};{sum(range(300)) + 150}",
    ],
)
def test_a_surprise_late_in_a_file(table_of, monkeypatch, late):
    text = "\n".join(["n;comma;point", *(f"{n * 7};{n},25;{n}.5" for n in range(300)), late])
    monkeypatch.setattr(splitting, "BLOCK", 256)
    with monkeypatch.context() as quickly:
        quickly.delattr(splitting, "_by_csv_module")
        quick = table_of(text)
    for module, short_cut in ((splitting, "_by_arrow"), (columns, "plain_numbers")):
        monkeypatch.setattr(module, short_cut, lambda *_, **__: None)
    plain = table_of(text)
    pd.testing.assert_frame_equal(quick.frame, plain.frame, check_exact=True)
    assert (quick.notices, quick.reading) == (plain.notices, plain.reading)
    assert all(quick.written[name].equals(cells) for name, cells in plain.written.items())


@given(st.lists(st.floats(allow_nan=False), max_size=5))
def test_digits_give_the_number_back_and_whole_ones_in_full(floats):
    *spelled, gap = digits(np.array([*floats, np.nan])).to_pylist()
    assert ([*map(float, spelled)], gap) == (floats, None)
    for text, number in zip(spelled, floats, strict=True):
        if abs(number) < 2**63 and number % 1 == 0:
            assert text == str(int(number))


def test_the_frame_can_be_edited(table_of):
    frame = table_of("x,day\n1.5,2024-01-31\n2.5,2024-02-01\n").frame
    frame.iloc[0] = frame.iloc[1]
    assert frame.iloc[0].tolist() == [2.5, pd.Timestamp("2024-02-01")]
