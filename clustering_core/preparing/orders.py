"""The order of answers such as "Disagree" to "Agree", or "Under 20" to "60 and over".

An order comes from the answers' own words and numbers, or there is none. Which worded end of 2, 3
and 4 is the top, the other columns tell.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from clustering_core.arrays import Floats
from clustering_core.preparing.values import sample_rows
from clustering_core.preparing.vocabulary import folded, words

Ranks = Mapping[str, float]  # of the answers that are on the scale

_NO_ANSWER = re.compile(
    r"(i |i'm |i am )?((do ?n[o']?t|can ?n?[o']?t|could ?n[o']?t|unable to|hard to) "
    r"(know|say|tell|choose|decide|recall|remember|answer|rate|judge)|(prefer|would rather|rather|"
    r"choose) not|decline|refus|not (sure|applicable|stated|asked|answered)|unsure|unknown|"
    r"no (answer|opinion|response|idea|comment)|(does|did) ?n[o']?t apply|"
    r"none of (these|those|them|the above)|ne se prononce|"
    r"(ich )?weiss (es )?nicht|keine (angabe|meinung|antwort)|(je )?ne sai[st] pas|sans (avis|op)|"
    r"no (lo )?(se|sabe|contesta|aplica)\b|nao (sei|sabe|se aplica)|non (so|sa|risponde)\b|"
    r"weet (ik |het )?niet|geen mening|vet (ej|inte|ikke)|ved ikke|nie wiem|trudno pow|не знаю|"
    r"затрудняюсь).*|other|missing|skipped|(dk|n/?a|nsp|ns|nc|k\.? ?a)(\W.*)?"
)
_NEUTRAL = re.compile(
    r"(neither|weder|ni|nem|noch|varken|hverken|ani|ne .+ ne)\b.*|neutr\w+|neutraal"
    r"|indifferent\w?|mixed|undecided|uncertain|unentschieden|teils\W+teils|so\Wso|in between"
    r"|maybe|might or might not|(about |stayed )?the same|no (change|difference)"
    r"|(niet|not) .+ (niet|nor) .+|нейтрально"
)
_NOT = words("not no don't dont doesn't nicht pas non nao niet inte ikke nie не")
# How strongly an answer is put. With no such word, it is 4.
_STRENGTHS = {
    word: strength
    for strength, line in {
        -6: "not_at_all pas_du_tout per_niente per_nulla nada",
        -2: "poco pouco peu wenig weniger",
        1: "slightly little bit mildly etwas un_peu un_poco beetje",
        2: "somewhat tend partly partially kind_of sort_of probably eher teilweise plutot algo "
        "parcialmente parte enigszins eerder delvis raczej скорее",
        3: "moderately moderate fairly rather reasonably ziemlich assez abbastanza redelijk",
        3.5: "mostly mainly generally largely uberwiegend",
        4.5: "quite quite_a_bit pretty bastante",
        5: "very much lot highly strongly really so too sehr stark tres vraiment fortement muy "
        "mucho muito molto zeer heel mycket meget bardzo очень",
        5.5: "very_much great_deal",
        6: "extremely completely totally entirely fully absolutely definitely voll vollig ganz gar "
        "uberhaupt tout_a_fait totalement totalmente completamente plenamente del_tutto helemaal "
        "volledig helt zdecydowanie полностью совершенно совсем",
    }.items()
    for word in folded(line).replace(" ", "|").replace("_", " ").split("|")
}
_STRENGTH = re.compile(rf"\b({'|'.join(sorted(_STRENGTHS, key=len, reverse=True))})\b")
_FILLERS = words("i i'm am a do does to of me at all amount yes und de en em in mee sie ich je")
_OPPOSITES = {
    **{"oppose": "support", "difficult": "easy", "hard": "easy"},
    **{"negative": "positive", "worse": "better", "bad": "good", "poor": "good", "low": "high"},
    **{"false": "true", "less": "more", "discordo": "concordo", "lehne ab": "stimme zu"},
}
_NEGATIVE = re.compile(r"(dis|un|in|im|ir|des|on|o|u|nie|не)(.+)")
# Lowest first; "|" joins words of equal rank.
_LADDERS = (
    "never|none of the time|nie|niemals|jamais|nunca|mai|nooit, "
    "almost never|very rarely|hardly ever|casi nunca, "
    "rarely|a little of the time|seldom|selten|rarement|raramente|rara vez|zelden, "
    "occasionally|gelegentlich, "
    "sometimes|some of the time|manchmal|parfois|a veces|as vezes|a volte|soms, "
    "about half the time, often|frequently|oft|haufig|souvent|a menudo|frequentemente|spesso|vaak, "
    "usually|very often|most of the time|sehr oft, almost always|casi siempre, "
    "always|all the time|all of the time|immer|toujours|siempre|sempre|altijd",
    "never, rarely, yearly|annually|once a year, quarterly, less than once a month, "
    "monthly|once a month, a few times a month|fortnightly, weekly|once a week, "
    "a few times a week|several times a week, daily|every day|once a day, several times a day",
    "terrible|very poor|very bad|sehr schlecht|tres mauvais|muy malo, "
    "poor|bad|schlecht|mauvais|malo, below average, fair, "
    "average|ok|okay|neutral|mittel|moyen|regular, above average, good|gut|bon|bueno, "
    "very good|sehr gut|tres bon|muy bueno, great, excellent|excelente, outstanding",
    "none, very low, low, medium|moderate|mid|middle|normal|average, high, very high, "
    "critical|urgent",
    "none, mild|minor, moderate, severe|major, critical",
    "none, a little, some, a lot",
    "xxs, xs|extra small, s|small, m|medium, l|large, xl|extra large, xxl",
    "basic, bronze, silver, gold, platinum, diamond",
    "beginner|novice, intermediate, advanced, expert",
)
_RUNGS = [
    {word: rank for rank, rung in enumerate(ladder.split(", ")) for word in rung.split("|")}
    for ladder in _LADDERS
]
_AMOUNT = re.compile(r"(\d+(?:[,. ]\d{3}(?!\d))*(?:[.,]\d+)?)\s*(k\b)?")
_MINUTES = {"mi": 1, "h": 60, "d": 1440, "w": 10080, "m": 43830, "y": 525960}
_TIME_UNIT = re.compile(
    r"(?<![a-z])(mi(?=n)|h(?=our|rs?\b|\b)|d(?=ay)|w(?=e*k)|m(?=o?n?th)|y(?=(ea)?r))"
)
_BELOW = re.compile(r"\b(less|under|below|fewer|up to|within|younger)\b|[<≤]")
_ABOVE = re.compile(r"\b(more|over|above|greater|older)\b|[>≥]|\d\s*\w{0,2}\+")
_SPAN = re.compile(r"\d[a-z ]*([-–—]| to | and )\s*\D{0,3}\d")
# "1 - Poor", "2", "Very good (5)".
_POINT = re.compile(r"(?P<before>\D*?)[(\[]?(?P<point>(?:^[-+])?\d{1,2})(?P<after>\D*)")
_MARKS = " -–—=.:,()[]"


def sides_of_ends(answers: Mapping[str, "pd.Series[str]"], others: Sequence[Floats]) -> Ranks:
    """For words beside 2, 3 and 4: above zero if their rows are otherwise like those of the 4s.

    The size is in standard errors, over all the columns that have the word.
    """
    coded = [pd.factorize(cells, sort=True) for cells in answers.values()]
    rows = sample_rows([codes * 1.0 for codes, _ in coded] + [*others[:200]], 2000)
    given = [np.array([*levels, ""])[codes[rows]] for codes, levels in coded]
    points = [pd.to_numeric(cells.tolist(), "coerce").astype(float) for cells in given]
    columns = points + [numbers[rows] for numbers in others[:200]]
    ranks = pd.DataFrame(np.column_stack(columns)).rank()
    scores = ((ranks - ranks.mean()) / ranks.std()).fillna(0).to_numpy()
    ties = scores.T @ scores[:, : len(answers)]
    np.fill_diagonal(ties, 0)
    evidence: dict[str, list[float]] = {}
    for at, cells in enumerate(given):
        expected, worded = scores @ ties[:, at], np.isnan(points[at])
        # It says as much as the column's numbers go with the others, beyond what chance gives.
        chance = np.sqrt(max(len(columns) - 1, 1))
        tied = np.sum(ties[:, at] ** 2) / max(np.count_nonzero(~worded), 1)
        if tied > chance**2 + chance:
            scaled = (expected - expected[~worded].mean()) / expected.std()
            for word, own in pd.Series(scaled[worded]).groupby(cells[worded]):
                evidence.setdefault(str(word), []).extend(own)
    return {word: sum(own) / len(own) ** 0.5 for word, own in evidence.items()}


def has_worded_ends(levels: Collection[str]) -> bool:
    """Whether it has bare numbers, and answers with none."""
    texts = _answers(levels).values()
    return sum(map(str.isdecimal, texts)) > 1 and not all(map(_AMOUNT.search, texts))


def shared_orders(
    levels: Mapping[str, frozenset[str]], sides: Ranks | None = None
) -> dict[str, tuple[str, ...]]:
    """Columns on one scale share it whole, though nobody gave some answer to some question."""
    scales: list[tuple[str, ...]] = []
    place_of = {}
    off_scale: set[str] = set()
    unplaced: set[str] = set()  # ends that could be either, also where only one was chosen
    for found in sorted(set(levels.values()), key=lambda found: (-len(found), sorted(found))):
        own = order_of(found, sides) if unplaced.isdisjoint(found) else ()
        if not own and has_worded_ends(found):
            unplaced.update(level for level in _answers(found) if not _AMOUNT.search(level))
        answers = [level for level in own or _answers(found) if level not in off_scale]
        for at, scale in enumerate(scales if len(answers) > 1 else ()):
            known = set(map(str.casefold, scale))
            new = [level for level in answers if level.casefold() not in known]
            if (
                len(new) == 1
                and len(own) > 2
                and len(wider := order_of([*scale, *new], sides)) > len(scale)
            ):
                scales[at], new = wider, []
            if not new:
                place_of[found] = at
                break
        if found not in place_of and len(own) > 2:  # two answers alone are two categories
            place_of[found] = len(scales)
            scales.append(own)
            off_scale |= found.difference(own)
    return {name: scales[place_of[found]] for name, found in levels.items() if found in place_of}


def order_of(levels: Collection[str], sides: Ranks | None = None) -> tuple[str, ...]:
    """The levels, lowest first, less "Don't know" and its like; () if there is no order."""
    answers = _answers(levels)
    texts = list(answers.values())
    known = {text: (sides or {}).get(level, 0.0) for level, text in answers.items()}
    numbered = partial(_numbered, sides=known)
    rules: list[Callable[[Sequence[str]], Ranks]] = [numbered, _ladder, _graded, _bands]
    for rule in rules if len(answers) > 1 else ():
        ranks = rule(texts)
        order = {ranks[text]: level for level, text in answers.items() if text in ranks}
        if len(order) == len({a.casefold() for a in answers if answers[a] in ranks}) > 1:
            low, high = int(min(order)), int(max(order))
            if rule is numbered and high - low <= 10 and any(map(str.isdecimal, texts)):
                # A point that nobody chose still lies between its neighbours.
                order = {float(point): str(point) for point in range(low, high)} | order
            return tuple(order[rank] for rank in sorted(order))
    return ()


def ascending(order: tuple[str, ...]) -> tuple[str, ...]:
    """Turned round if its first answer is the one that says more, as "1 Strongly agree" does."""
    ends = [text.strip(_MARKS + "0123456789") for text in _answers(order[:1] + order[-1:]).values()]
    if len(set(ends)) < 2 or not all(ends) or any(map(_is_band, ends)):
        return order
    first, last = map(_leanings(ends).__getitem__, ends)
    return order[::-1] if first >= 0 >= last and first > last else order


def is_no_answer(level: str) -> bool:
    """Such as "Don't know". Among choices, "Other" and "None of these" are answers."""
    return not _answers([level]) and not re.search("(?i)other|none of", level)


def _answers(levels: Collection[str]) -> dict[str, str]:
    texts = {level: " ".join(folded(level).replace("’", "'").split()) for level in levels}
    return {
        level: text
        for level, text in texts.items()
        if not _NO_ANSWER.fullmatch(text.strip(_MARKS + "0123456789"))
    }


def _ladder(texts: Sequence[str]) -> Ranks:
    return next(({t: rungs[t] for t in texts} for rungs in _RUNGS if rungs.keys() >= {*texts}), {})


def _graded(texts: Sequence[str]) -> Ranks:
    """One quality, or it and its opposite, in several strengths: "Agree a little", "Unfair"."""
    neutral = [text for text in texts if _NEUTRAL.fullmatch(text)]
    grades = _grades([text for text in texts if text not in neutral])
    roots = [root for root, _ in grades.values() if root]
    usual = ("", max(sorted(roots), key=roots.count, default=""))
    ranks = {text: rank for text, (root, rank) in grades.items() if root in usual}
    # Beside a scale that is whole, with a middle and two like sides, a stray answer is no opinion.
    sides = sum(rank < 0 for rank in ranks.values()), sum(rank > 0 for rank in ranks.values())
    whole = neutral and sides[0] == sides[1] >= 2
    if len(grades) - len(ranks) > (2 if whole else 0) or any(map(_AMOUNT.search, ranks)):
        return {}
    # From "Not at all" up, "Slightly" is still below the middle.
    one_sided = sides[0] == 1 and min(ranks.values()) == -6 and 1 in ranks.values()
    return ranks | dict.fromkeys(neutral, 1.5 if one_sided else 0.0)


def _grades(texts: Sequence[str]) -> dict[str, tuple[str, float]]:
    """Each answer's quality, and how much of it the answer gives: below zero for its opposite."""
    grades = {text: _grade(text) for text in texts}
    stems = {stem for stem, _ in grades.values()}
    for text, (stem, rank) in grades.items():
        prefixed = _NEGATIVE.fullmatch(stem)
        if stem in _OPPOSITES:
            grades[text] = _OPPOSITES[stem], -rank
        elif prefixed and (prefixed[2] in stems or prefixed[1] in ("dis", "un")):
            grades[text] = prefixed[2], -rank
    return grades


def _grade(text: str) -> tuple[str, float]:
    text = re.sub(r"\bnot (.+) at all$", r"not at all \1", text)
    found = _STRENGTH.search(text)
    strength = _STRENGTHS[found[0]] if found else 4
    rest = re.findall(r"[\w']+", re.sub(r"\bd'", "", _STRENGTH.sub(" ", text)))
    stem = " ".join(word for word in rest if word not in _NOT and word not in _FILLERS)
    stem = "support" if stem in ("favour", "favor") else stem
    if _NOT.isdisjoint(rest) or strength < 0:
        return stem, strength
    # "Not very" is milder than "not", and "definitely not" is stronger.
    softened = found and strength > 4 and _NOT.intersection(text[: found.start()].split())
    return stem, -3 if softened else -strength


def _numbered(texts: Sequence[str], sides: Ranks) -> Ranks:
    """Such as "1 - Poor", "2", "Very good 5"; or 2, 3 and 4 between ends that are words alone."""
    found = {text: parts for text in texts if (parts := _POINT.fullmatch(text))}
    ranks = {text: float(parts["point"]) for text, parts in found.items()}
    labels = {t: (p["before"] + p["after"]).strip(_MARKS) for t, p in found.items()}
    worded = [text for text in texts if text not in found]
    marked = {t for t, p in found.items() if not p["before"] and p["after"].strip()[:1] in _MARKS}
    if not found or any(_is_band(text) and text not in marked for text in found):
        return {}
    if "" not in labels.values():  # "Store 1" and "2 rooms" are no points of a scale
        said = list(set(labels.values()))
        return (
            ranks
            if not worded
            and (marked == {*found} or len(_graded(said) or _ladder(said)) == len(found))
            else {}
        )
    low, high = min(ranks.values()), max(ranks.values())
    if not worded:
        return ranks
    if high - low > 10 or len(worded) > 3 or any(map(_AMOUNT.search, worded)):
        return {}
    if labels[min(ranks, key=ranks.__getitem__)] and labels[max(ranks, key=ranks.__getitem__)]:
        return ranks  # both ends are taken, so the other words are off the scale
    unused = [point for point in range(int(low), int(high)) if point not in ranks.values()]
    for text in filter(_NEUTRAL.fullmatch, worded[:] if len(unused) == 1 else ()):
        ranks[text] = unused[0]
        worded.remove(text)
    leaning: Ranks = _leanings(worded)
    # Some scales start at "Strongly agree", so the rows outweigh the words where they are clear.
    told = [sides[text] for text in worded]
    spread = np.ptp(told) / 2**0.5 if len(told) == 2 else abs(sum(told))
    stray = len(told) == 1 and low != 2  # it may be no end at all
    if spread > (4 if stray or any(leaning.values()) else 2):
        leaning = sides
    worded.sort(key=leaning.__getitem__)
    if len(worded) == 2 and leaning[worded[0]] < leaning[worded[1]]:
        return ranks | {worded[0]: low - 1, worded[1]: high + 1}
    if len(worded) == 1 and (leaning[worded[0]] or low == 2):
        return ranks | {worded[0]: high + 1 if leaning[worded[0]] > 0 else low - 1}
    # One stray word beside a scale that starts at 0 or 1 is an empty cell, as among any numbers.
    return ranks if len(worded) < 2 else {}


def _leanings(ends: Sequence[str]) -> dict[str, float]:
    """Below zero for words of a low end, above for a high end, and zero if they don't tell."""
    leanings: dict[str, float] = {}
    for text, (stem, rank) in _grades(ends).items():
        rungs = next((rungs for rungs in _RUNGS if text in rungs), None)
        if rungs:
            leanings[text] = rungs[text] - max(rungs.values()) / 2 + 0.1
        else:
            leanings[text] = 0 if rank == 4 and stem == text else rank
    return leanings


def _is_band(text: str) -> bool:
    return any(pattern.search(text) for pattern in (_BELOW, _ABOVE, _SPAN))


def _bands(texts: Sequence[str]) -> Ranks:
    if not any(map(_is_band, texts)):
        return {}
    texts = [text for text in texts if not re.fullmatch(r"-[\d.]+|99+(\.0)?", text)]  # codes
    # "65 and over" needs no unit beside "55 to 64 years".
    in_minutes = len({unit for text in texts for unit in _TIME_UNIT.findall(text)}) > 1
    ranks = {text: start for text in texts if (start := _band(text, in_minutes)) is not None}
    return ranks if len(ranks) == len(texts) else {}


def _band(text: str, in_minutes: bool) -> float | None:
    """Where a band starts. "Under 20" is just before "20 to 29", and "over 60" just after 60."""
    if text in ("zero", "none", "nothing", "never"):
        return -1.0
    amounts = list(_AMOUNT.finditer(text))
    longest = 8 if _is_band(text) else 3  # words: "2 cars" can stand beside "3 or more"
    if not 1 <= len(amounts) <= 2 or len(text.split()) > longest:
        return None
    digits = re.sub(r"[,. ](?=\d{3}(?!\d))", "", amounts[0][1]).replace(",", ".")
    start = float(digits) * (1000 if amounts[-1][2] and float(digits) < 1000 else 1)
    if in_minutes and (unit := _TIME_UNIT.search(text, amounts[0].end())):
        start *= _MINUTES[unit[1]]
    if len(amounts) == 1 and _BELOW.search(text):
        return start * (1 - 1e-6)
    return start * (1 + 1e-6) if _ABOVE.search(text) else start
