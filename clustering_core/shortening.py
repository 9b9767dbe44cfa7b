"""A few words that stand for a long column name, in a cluster's name or on a chart."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from clustering_core.wording import shortened

LONGEST = 22
ROOMY = 40  # characters, in which a question's start can say what it is about
PICKED = 32
ENDING = 4
TELLING = 7  # letters, from which one word can be a subject: "service", but not "come"
_WORD = re.compile(r"[^\s,.;:?!…()\[\]\"“”]+")
_JOINT = re.compile(r"_|(?<=[A-Za-z][a-z]{2})(?=[A-Z][a-z]{2})")  # in web_visits or WebVisits
# Brackets, a question's number, a leading "Your" or "Num", a trailing unit.
_ASIDE = re.compile(
    r"\(.*?\)|(?i:^(?:q(?:uestion)? ?)?\d+\w?[.):] |^(?:your|num|mnt|amt) (?=\D{3}))"
    r"|(?<=\w{4}) (?:[kmc]m|[km]?g|usd|eur)$"
)
# Form builders head a grid's columns "Question [Item]" or "Question - Item".
_ITEM = re.compile(r".{20,}(?:\[(.+)\]|\s[-–]\s(.+))")
_FILLER = re.compile(
    r"a|an|the|i|my|me|we|our|you|your|it|its|this|that|these|there|here|is|are|am|was|were|be"
    r"|been|do|does|did|doing|have|has|had|can|could|will|would|should|how|what|which|when|where"
    r"|who|why|much|many|often|likely|important|satisfied|of|to|in|on|at|for|with|by|from|as"
    r"|about|and|or|if|please|rate|average|usually|normally|currently|following|extent|agree"
    r"|scale|compared|other|most|get|feel|think|during|come|\W+"
)
_HOW_OFTEN = " frequency"


def labels(names: Sequence[str], longest: int) -> list[str]:
    """The names where they fit, and else as `abridged`."""
    if all(len(name) <= longest for name in names):
        return list(names)
    shorts = short_names(names)
    made = [abridged(name, shorts[name], longest) for name in names]
    # Two that start alike need their key words, whatever the room.
    uses = Counter(made)
    return [
        label if uses[label] == 1 else abridged(name, shorts[name], min(longest, ROOMY - 1))
        for name, label in zip(names, made, strict=True)
    ]


def titles(names: Sequence[str]) -> dict[str, str]:
    """For a list to pick from, which cuts names off: a long one has its key words in front."""
    return {
        name: name if label == name else f"{label}: {name}"
        for name, label in zip(names, labels(names, PICKED), strict=True)
    }


def abridged(name: str, short: str, longest: int) -> str:
    """A long name's first words if they hold its key words, and else those alone."""
    if len(name) <= longest:
        return name
    start = name[:longest].rpartition(" ")[0].rstrip(" ,;:(")
    keys = short.removesuffix(_HOW_OFTEN).casefold().split()
    if longest >= ROOMY and start and all(key in start.casefold() for key in keys):
        return f"{start}…"
    short = capitalised(short)
    if len(short) <= longest:
        return short
    return shortened(short, longest - ENDING) + short[-ENDING:]  # such as a year


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:] if words.partition(" ")[0].islower() else words


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Each different from the others, wherever the names differ in a word."""
    tidy = {name: " ".join(_JOINT.sub(" ", name).split()) or name for name in names}
    words = {name: _WORD.findall(_subject(text)) for name, text in tidy.items()}
    wordy = {name: found for name, found in words.items() if _is_wordy(tidy[name], found)}
    uses = Counter(word for found in wordy.values() for word in set(map(str.casefold, found)))
    # What most of the questions mention, such as the firm's name, tells none of them apart.
    common = {word for word, times in uses.items() if times > max(2, len(wordy) / 2)}
    shorts = {
        name: _keywords(words[name], common, asks=_asks(text)) if name in wordy else _subject(text)
        for name, text in tidy.items()
    }
    sharing = defaultdict(list)
    for name, short in shorts.items():
        sharing[shortened(short or tidy[name], LONGEST)].append(name)
    return {
        name: _told_apart(tidy[name], short, [tidy[twin] for twin in twins if twin != name])
        for short, twins in sharing.items()
        for name in twins
    }


def _subject(text: str) -> str:
    if item := _ITEM.fullmatch(text):
        text = item[1] or item[2]
    return " ".join(_ASIDE.sub(" ", text).split()) or text


def _is_wordy(text: str, words: list[str]) -> bool:
    has_filler = len(words) > 3 and any(_FILLER.fullmatch(word.casefold()) for word in words)
    return has_filler or len(_subject(text)) > LONGEST


def _asks(text: str) -> bool:
    return not _ITEM.fullmatch(text) and ("?" in text or len(text) > 40)


def _keywords(words: list[str], common: set[str], asks: bool) -> str:
    """A question's subject is its first run of telling words; a statement needs more of them."""
    kept: list[str] = []
    for word in words:
        if word.casefold().removesuffix("'s") in common or _FILLER.fullmatch(word.casefold()):
            if asks and (len(kept) > 1 or len("".join(kept)) >= TELLING):
                break
        elif kept and len(" ".join([*kept, word])) > LONGEST:
            break
        else:
            kept.append(word)
    how_often = len(kept) == 1 and [word.casefold() for word in words[:2]] == ["how", "often"]
    return " ".join(kept or words) + _HOW_OFTEN * how_often


def _told_apart(text: str, short: str, twins: list[str]) -> str:
    if not twins:
        return short
    if len(text) <= LONGEST:
        return text
    shared = {word for twin in twins for word in _WORD.findall(twin)}
    own = [word for word in _WORD.findall(text) if word not in shared]
    own.sort(key=lambda word: bool(_FILLER.fullmatch(word.casefold())))
    return " ".join([shortened(short, LONGEST - 6), *(shortened(word, 12) for word in own[:1])])
