"""The order of answers such as "Disagree" to "Agree", or "Under 20" to "60 and over"."""

import re
from collections.abc import Callable, Collection

_NO_ANSWER = re.compile(
    r"(i )?(do not|don't|dont) know|not (sure|applicable|stated)|unsure|unknown|no (answer|opinion)"
    r"|(i )?(prefer|would rather|rather) not.*|refused|other|n/?a"
)
_NEUTRAL = re.compile(r"neutral|undecided|neither .*|mixed")
_POLES = (
    ("disagree", "agree"),
    ("dissatisfied|unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("unhappy", "happy"),
    ("difficult|hard", "easy"),
    ("negative", "positive"),
    ("worse", "better"),
    ("oppose", "support|favou?r"),
    ("disapprove", "approve"),
    *((f"un{word}", word) for word in ("interested", "familiar", "comfortable", "concerned")),
    *((f"un{word}", word) for word in ("helpful", "confident", "useful")),
)
_STRENGTHS = {
    **{"not at all": -5, "not": -4, "not very": -3, "not so": -3},
    **{"slightly": 1, "a little": 1, "somewhat": 2, "tend to": 2, "moderately": 3, "fairly": 3},
    **{"": 4, "quite": 4.5, "mostly": 4.5, "very": 5, "much": 5, "highly": 5, "strongly": 5},
    **{"extremely": 6, "completely": 6, "totally": 6},
}
# Lowest first; "|" joins words of equal rank.
_LADDERS = (
    "never, almost never|very rarely, rarely|seldom, occasionally, sometimes, about half the time, "
    "often|frequently, usually|very often|most of the time, almost always, always",
    "never, rarely, yearly|annually|once a year, quarterly, less than once a month, "
    "monthly|once a month, a few times a month|fortnightly, weekly|once a week, "
    "a few times a week|several times a week, daily|every day|once a day, several times a day",
    "terrible|very poor|very bad, poor|bad, below average, fair, average|ok|okay|neutral, "
    "above average, good, very good, great, excellent, outstanding",
    "none, very low, low, medium|moderate|mid|middle|normal|average, high, very high, "
    "critical|urgent",
    "none, mild|minor, moderate, severe|major, critical",
    "not at all, slightly|a little, somewhat, moderately|a moderate amount, quite a bit, "
    "very|a lot, very much|a great deal, extremely",
    "definitely not, probably not, maybe|might or might not, probably|probably yes, "
    "definitely|definitely yes",
    "xxs, xs|extra small, s|small, m|medium, l|large, xl|extra large, xxl",
    "basic, bronze, silver, gold, platinum, diamond",
    "beginner|novice, intermediate, advanced, expert",
)
_AMOUNT = re.compile(r"(\d+(?:[,. ]\d{3}(?!\d))*(?:[.,]\d+)?)\s*(k\b)?")
_MINUTES = {"min": 1, "h": 60, "day": 1440, "week": 10080, "month": 43830, "year": 525960}
_TIME_UNIT = re.compile(r"(?<![a-z])(min|h(?=our|rs?\b|\b)|day|week|month|year)")
_BELOW = re.compile(r"\b(less|under|below|fewer|up to|within|younger)\b|[<≤]")
_ABOVE = re.compile(r"\b(more|over|above|greater|older)\b|[>≥]|\d\s*\w{0,2}\+")
_SPAN = re.compile(r"\d[a-z ]*([-–—]| to | and )\s*\D{0,3}\d")
_NUMBERED = re.compile(r"(\d+)\s*[-–=.:()]\s*[^\W\d]\D*")


def order_of(levels: Collection[str]) -> tuple[str, ...]:
    """The levels, lowest first, less "Don't know" and its like; () if there is no order."""
    spelled = {level: " ".join(level.casefold().replace("’", "'").split()) for level in levels}
    answers = {level: text for level, text in spelled.items() if not _NO_ANSWER.fullmatch(text)}
    if len(answers) < 2:
        return ()
    rules: list[Callable[[str], float | None]] = [_agreement, *map(_ladder, _LADDERS), _numbered]
    if any(map(_is_band, answers.values())):
        rules.append(_band)
    for rule in rules:
        ranks = [(rank, level) for level in answers if (rank := rule(answers[level])) is not None]
        if len(dict(ranks)) == len(answers):
            return tuple(level for _, level in sorted(ranks))
    return ()


def _agreement(text: str) -> float | None:
    if _NEUTRAL.fullmatch(text):
        return 0
    words = text.split() or [""]
    # "Strongly agree", or "Agree strongly".
    for pole, rest in ((words[-1], words[:-1]), (words[0], words[1:])):
        strength = _STRENGTHS.get(" ".join(rest))
        for against, towards in _POLES if strength else ():
            if strength and re.fullmatch(f"{against}|{towards}", pole):
                return strength if re.fullmatch(towards, pole) else -strength
    return None


def _ladder(ladder: str) -> Callable[[str], float | None]:
    rungs = enumerate(ladder.split(", "))
    return {word: float(rank) for rank, words in rungs for word in words.split("|")}.get


def _numbered(text: str) -> float | None:
    """Such as "1 - Poor", "2" and "5 (Excellent)"."""
    if text.isdecimal():
        return float(text)
    return float(found[1]) if (found := _NUMBERED.fullmatch(text)) else None


def _is_band(text: str) -> bool:
    return any(pattern.search(text) for pattern in (_BELOW, _ABOVE, _SPAN))


def _band(text: str) -> float | None:
    """Where a band starts. "Under 20" is just before "20 to 29", and "over 60" just after 60."""
    if text in ("zero", "none", "nothing", "never"):
        return -1.0
    amounts = list(_AMOUNT.finditer(text))
    longest = 8 if _is_band(text) else 3  # words: "2 cars" can stand beside "3 or more"
    if not 1 <= len(amounts) <= 2 or len(text.split()) > longest:
        return None
    digits = re.sub(r"[,. ](?=\d{3}(?!\d))", "", amounts[0][1]).replace(",", ".")
    start = float(digits) * (1000 if amounts[-1][2] and float(digits) < 1000 else 1)
    if unit := _TIME_UNIT.search(text, amounts[0].end()):
        start *= _MINUTES[unit[1]]
    if len(amounts) == 1 and _BELOW.search(text):
        return start * (1 - 1e-6)
    return start * (1 + 1e-6) if _ABOVE.search(text) else start
