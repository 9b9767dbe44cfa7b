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
# Words without which the rest says the opposite.
NEGATION = re.compile(
    r"\b(?:not|no|never|none|nothing|nobody|nowhere|neither|nor|cannot|without|hardly|barely"
    r"|rarely|seldom|too|\w+n['’]t|(?:do|does|did|is|are|ca|wo|would)nt|nicht|nichts|nie|niemals"
    r"|kein\w*|ohne|kaum|pas|jamais|rien|aucune?|sans|non|nunca|nada|não|sem|senza|niet|nooit"
    r"|geen|zonder|inte|ikke|aldrig|не|нет|никогда)\b",
    re.IGNORECASE,
)
_LINK = re.compile(r"per|pro|par|por|et|und|de|du|la|le|der|von|à|vs|than")
_VERB = re.compile(
    r"^(?:i|i['’]\w+|my|we|our|it|ich|mein\w*|je|j['’]\w+|ik|yo|me)\s"
    r"|\b(?:is|are|was|were|has|have|can|should|will|would|makes?|does|do|ist|sind|est|sont)\b",
    re.IGNORECASE,
)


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
    if len(short) <= longest or NEGATION.search(short):
        return short
    return shortened(short, longest - ENDING) + short[-ENDING:]  # such as a year


def statement(name: str, longest: int, certain: bool = False) -> str:
    """The sentence that a column asks people to rate, without its stem. Empty for other names."""
    text = _subject(" ".join(name.replace("_", " ").split())).rstrip(".")
    asks = "?" in text or re.match(r"(?i)(?:how|what|which|please|has|have|is|are|do|does)\b", text)
    says = _VERB.search(text) or NEGATION.search(text.partition(" ")[2])
    return clipped(text, longest) if certain or (says and not asks and text.count(" ") > 1) else ""


def clipped(text: str, longest: int) -> str:
    """Without words from its middle. A negation stays, with the word after it."""
    words = text.split()
    if len(text) <= longest or len(words) < 3:
        return text if NEGATION.search(text) else shortened(text, longest)
    fixed = {at + by for at, word in enumerate(words) if NEGATION.search(word) for by in (0, 1)}
    # The start says what it is about, and the end what is said of it.
    spare = sorted(set(range(len(words))) - fixed, key=lambda at: abs(at - 0.55 * len(words)))
    for gone in range(1, len(spare)):
        left = " ".join("…" if at in spare[:gone] else word for at, word in enumerate(words))
        if len(text := re.sub("…(?: …)+", "…", left)) <= longest:
            break
    return text


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:] if words.partition(" ")[0].islower() else words


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Each different from the others, wherever the names differ in a word."""
    tidy = {name: _spaced(name) for name in names}
    words = {name: _WORD.findall(_subject(text)) for name, text in tidy.items()}
    wordy = {name: found for name, found in words.items() if _is_wordy(tidy[name], found)}
    uses = Counter(word for found in wordy.values() for word in set(map(str.casefold, found)))
    # What most of the questions mention, such as the firm's name, tells none of them apart.
    common = {word for word, times in uses.items() if times > max(2, len(wordy) / 2)}
    common = {word for word in common if not NEGATION.search(word)}
    shorts = {
        name: _keywords(words[name], common, asks=_asks(text)) if name in wordy else _subject(text)
        for name, text in tidy.items()
    }
    for name in wordy:  # a wide table's "Share of votes: Green" needs no word of a common stem
        stem, _, item = tidy[name].casefold().rpartition(": ")
        if stem and len(item) <= LONGEST and common.issuperset(_WORD.findall(stem)):
            shorts[name] = tidy[name].rpartition(": ")[2]
    sharing = defaultdict(list)
    for name, short in shorts.items():
        sharing[_cut(short or tidy[name], LONGEST)].append(name)
    return {
        name: _told_apart(tidy[name], short, [tidy[twin] for twin in twins if twin != name])
        for short, twins in sharing.items()
        for name in twins
    }


def _spaced(name: str) -> str:
    """A code without a word in it, such as 1052_s_at, stays as it is."""
    is_code = re.fullmatch(r"\d+(?:_[a-z]{1,2})+", name)
    return name if is_code else " ".join(_JOINT.sub(" ", name).split()) or name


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
    place = words.index(kept[-1]) if kept else 0
    if kept[-1:] == ["per"]:
        kept += words[place + 1 : place + 2]
    elif place and len(kept) == 1 and len(kept[0]) < TELLING and words[place - 1] in common:
        kept = [word for word in words[place - 1 : place + 1] if not _FILLER.fullmatch(word)]
    while len(kept) > 1 and _LINK.fullmatch(kept[-1].casefold()):
        kept.pop()
    negations = [at for at, word in enumerate(words) if NEGATION.search(word)]
    if negations and kept:
        kept = _with_negations(words, kept, negations)
    how_often = len(kept) == 1 and [word.casefold() for word in words[:2]] == ["how", "often"]
    return " ".join(kept or words) + _HOW_OFTEN * how_often


def _with_negations(words: list[str], kept: list[str], negations: list[int]) -> list[str]:
    """Each negation with the telling word that it governs, and the others that still fit."""
    telling = [at for at, word in enumerate(words) if not _FILLER.fullmatch(word.casefold())]
    places = {*negations}
    for negation in negations:
        places.update([at for at in telling if at > negation][:1])
    for at in sorted({words.index(word) for word in kept} - places):
        if sum(len(words[place]) + 1 for place in (*places, at)) <= LONGEST + 1:
            places.add(at)
    return [words[at] for at in sorted(places)]


def _cut(words: str, longest: int) -> str:
    """Too long is better than the opposite, or than a cut that saves next to nothing."""
    return (
        words if len(words) <= longest + 3 or NEGATION.search(words) else shortened(words, longest)
    )


def _told_apart(text: str, short: str, twins: list[str]) -> str:
    if not twins:
        return short
    if len(text) <= LONGEST:
        return text
    shared = {word for twin in twins for word in _WORD.findall(twin)}
    own = [word for word in _WORD.findall(text) if word not in shared]
    own.sort(key=lambda word: bool(_FILLER.fullmatch(word.casefold())))
    return " ".join([_cut(short, LONGEST - 6), *(shortened(word, 12) for word in own[:1])])
