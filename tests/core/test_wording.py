import pytest

from clustering_core.wording import listing, number, unnumbered


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (0, "0"),
        (-0.0, "0"),
        (0.012345, "0.0123"),
        (45.67, "45.7"),
        (99.97, "100"),
        (-12345.6, "-12,346"),
        (1_000_000_001, "1,000,000,001"),
        (3e-9, "3e-09"),
    ],
)
def test_numbers_are_rounded_but_never_inside_the_whole_part(value, words):
    assert number(value) == words


@pytest.mark.parametrize(
    ("items", "words"),
    [("", ""), ("a", "a"), ("ab", "a and b"), ("abcde", "a, b, c and 2 more")],
)
def test_long_lists_are_counted(items, words):
    assert listing(items) == words


def test_an_answer_loses_its_number_but_a_band_keeps_its_own():
    assert unnumbered("5 - Not at all important") == "Not at all important"
    kept = ["1 - 2 years", "10", "15 and under", "2.5 hours"]
    assert list(map(unnumbered, kept)) == kept
