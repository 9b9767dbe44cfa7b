"""Answers with an order, in many wordings, and answers that have none."""

import numpy as np
import pandas as pd
import pytest

from clustering_core.preparing import blocks_of, prepare, propose
from clustering_core.preparing.orders import order_of

SCALES = [
    "Strongly disagree|Disagree a little|Neither|Agree a little|Strongly agree",
    "Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Agree strongly",
    "DISAGREE A LOT|DISAGREE A BIT|NEITHER/NOR|AGREE A BIT|AGREE A LOT",
    "Definitely disagree|Tend to disagree|Tend to agree|Definitely agree",
    "I completely disagree|I mostly disagree|I mostly agree|I completely agree",
    "Do not agree at all|Do not agree|Undecided|Agree|Fully agree",
    "Very dissatisfied|Neutral|Satisfied|Extremely satisfied",
    "Not at all important|Not very important|Slightly important|Very important",
    "Not at all important|Slightly important|Neutral|Moderately important|Very important",
    "Not useful at all|Not so useful|Somewhat useful|Very useful|Extremely useful",
    "Very ineffective|Ineffective|Neither|Effective|Very effective",
    "Dislike a lot|Dislike a little|Neither like nor dislike|Like a little|Like a lot",
    "Much worse|Somewhat worse|About the same|Somewhat better|Much better",
    "Strongly oppose|Somewhat oppose|Somewhat favor|Strongly favor",
    "Very difficult|Fairly difficult|Fairly easy|Very easy",
    "Not at all|A little|A moderate amount|Quite a bit|A lot|A great deal",
    "Definitely not|Probably not|Might or might not|Probably yes|Definitely yes",
    "Stimme gar nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll zu",
    "Sehr unzufrieden|Eher unzufrieden|Weder noch|Eher zufrieden|Sehr zufrieden",
    "Pas du tout d'accord|Plutôt pas d'accord|Plutôt d'accord|Tout à fait d'accord",
    "Muy en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|De acuerdo|Muy de acuerdo",
    "Discordo totalmente|Discordo parcialmente|Neutro|Concordo parcialmente|Concordo totalmente",
    "Per niente d'accordo|Poco d'accordo|Abbastanza d'accordo|Molto d'accordo",
    "Helemaal mee oneens|Mee oneens|Neutraal|Mee eens|Helemaal mee eens",
    "Never|Rarely|Sometimes|Often|Always",
    "Nie|Selten|Manchmal|Häufig|Immer",
    "None|Low|Medium|High",
    "S|M|L|XL",
    "1 - Not at all|2|3|4|5 - Very",
    "Not at all important 1|2|3|4|Very important 5",
    "Überhaupt nicht (1)|2|3|4|5|6|Sehr (7)",
    "1 = Less often|2|3|4|5 = More often",
    "0 Ei lainkaan|1|2|3|4|5|6|7|8|9|10 Erittäin",
    "1 Strongly agree|2 Agree|3 Neither|4 Disagree|5 Strongly disagree",
    "-2 Cold|-1|0|1|2 Warm",
    "Not at all|2|3|4|Very",
    "Strongly disagree|2|Neutral|4|Strongly agree",
    "Poor|2|3|4|5|6|7|8|9|Great",
    "Never|2|3|4|Always",
    "Unimportant|2|3|4|Important",
    "Gar nicht wichtig|2|3|4|Sehr wichtig",
    "1|2|3|4|5|6|Very much",
    "Under 18|18-24|25-34|65+",
    "0|1|2|3 or more",
    "1-2|3-5|6-10",
    "15 and under|16-34 yrs|35-64 yrs|65 and over",
    "Under 1 wk|2 to 4 wks|1 to 6 mths|2 to 3 yrs|11 yrs or more",
    "Zero|Less than $5,000|$5,000 - $20,000|$100k or more",
    "Below 30 minutes|Between 30 minutes to 1 hour|1 to 2 hours|More than 2 hours",
]
NO_OPINION = [
    *("Prefer not to say", "DON'T KNOW", "Don’t know / refused", "Can't say", "DK/NA"),
    *("99 - Refused", "Not applicable (9)", "Weiß nicht", "Ne sait pas", "NS/NC", "Não sei"),
]


@pytest.mark.parametrize("scale", SCALES)
def test_answers_are_put_in_order(scale):
    answers = tuple(scale.split("|"))
    for extra in ([], *([answer] for answer in NO_OPINION)):
        assert order_of(sorted([*answers, *extra])) == answers


@pytest.mark.parametrize(
    "levels",
    [
        *("North|South|East", "Agree|Banana|Disagree", "A-1|B-2|C-3", "Store 1|Store 2|Store 3"),
        *("Over 5|See the note on page 7|9", "Cats|2|3|4|Dogs", "Employed|Unemployed|Retired"),
        *(
            "Yes|No|No internet service",
            "Fair|Good|Very Good|Premium|Ideal",
            "2 doors|4 seats|6 ft",
        ),
        "Strongly disagree|Disagree|On the fence|Agree|Strongly agree",
    ],
)
def test_other_answers_have_no_order(levels):
    assert order_of(levels.split("|")) == ()


@pytest.mark.parametrize(
    ("scale", "no_opinion"),
    [
        (SCALES[0], "DON'T KNOW"),
        (SCALES[0], "Haven't thought about it"),
        ("1 - Ei lainkaan|2|3|4|5 - Erittäin", "En osaa sanoa"),
        ("Not at all|2|3|4|Very", "No opinion"),
    ],
)
def test_a_battery_in_words_is_its_twin_in_numbers(scale, no_opinion, rng, table_of, in_file_order):
    points = pd.DataFrame(rng.integers(1, 6, (80, 6)), columns=list("abcdef"))
    points["b"] = points.b.replace(2, 3)  # nobody chose it
    points["c"] = points.c.clip(2, 5)
    points = points.mask(rng.random(points.shape) < 0.05)
    words = points.map(lambda p: no_opinion if pd.isna(p) else scale.split("|")[int(p) - 1])
    worded, plain = table_of(words), table_of(points)
    matrices = [in_file_order(prepare(table, propose(table))) for table in (worded, plain)]
    np.testing.assert_allclose(*matrices)
    assert blocks_of(worded) == blocks_of(plain)
    notices = prepare(worded, propose(worded)).notices
    assert any(no_opinion in notice.message for notice in notices)
    assert not any(no_opinion in notice.without_cells().message for notice in notices)


def test_a_point_that_nobody_chose_keeps_its_place():
    assert order_of(["1 - Poor", "3", "4", "5 - Great"]) == ("1 - Poor", "2", "3", "4", "5 - Great")


def test_questions_on_one_scale_share_it_though_each_lacks_an_answer(rng, table_of):
    scale = ("Strongly disagree", "Disagree", "Neutral", "Agree")
    given = {"a": scale[1:], "b": scale[::3], "c": scale[:3]}
    table = table_of({name: rng.choice(answers, 99) for name, answers in given.items()})
    assert [column.order for column in propose(table).columns] == [scale] * 3


def _ratings(rng, answers, related=True):
    mood = rng.uniform(0, len(answers) - 1, (150, 1 if related else 6))
    points = (mood + rng.normal(0, 0.8, (150, 6))).round().clip(0, len(answers) - 1).astype(int)
    return pd.DataFrame(np.array(answers)[points], columns=list("abcdef"))


@pytest.mark.parametrize(
    "scale",
    [
        "Cheap|2|3|4|Expensive",
        "Kallis|2|3|4|5|6|Halpa",
        "Left|1|2|3|4|5|Right",
        "Strongly agree|2|3|4|Strongly disagree",
    ],
)
def test_the_other_questions_tell_which_end_is_the_top(scale, rng, table_of):
    answers = tuple(scale.split("|"))
    frame = _ratings(rng, answers)
    frame["a"] = frame["a"].replace(answers[0], answers[1])  # nobody chose this end here
    lowest_first = answers[::-1] if answers[0] == "Strongly agree" else answers
    assert {column.order for column in propose(table_of(frame)).columns} == {lowest_first}


def test_an_end_that_nothing_places_gets_no_order(table_of):
    cells = ["Cheap", "2", "3", "4", "Expensive"] * 10
    table = table_of({"a": sorted(cells), "b": (cells[1:5] * 13)[:50]})
    assert [column.order for column in propose(table).columns] == [(), ()]


@pytest.mark.parametrize(
    ("scale", "stray"),
    [
        ("Pas du tout d'accord|Plutôt pas d'accord|Plutôt d'accord", "Ne se prononce pas"),
        ("None of the time|A little of the time|Most of the time", "None of these"),
    ],
)
def test_no_opinion_is_told_from_answers_that_begin_alike(scale, stray):
    answers = tuple(scale.split("|"))
    assert order_of([stray, *reversed(answers)]) == answers
