"""Finding columns by name: as an analyst types them, and as another file spells them."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches

from clustering_core.problems import Problem
from clustering_core.wording import listing, quote

_RANGE = re.compile(r"\s+(?:to|-|–)\s+|\s*(?:\.\.+|:)\s*")


def require(names: Iterable[str], known: Collection[str]) -> list[str]:
    """The names once each; a `Problem` that suggests the near match if one is unknown."""
    wanted = list(dict.fromkeys(map(str, [names] if isinstance(names, str) else names)))
    for name in wanted:
        if name not in known:
            folded = {other.casefold(): other for other in known}
            typed = name.strip().casefold()
            near = get_close_matches(typed, folded, 1) or [f for f in folded if typed in f]
            advice = (
                f"Did you mean {quote(folded[near[0]])}?"
                if near
                else f"Choose from {listing(map(quote, known), 8)}."
            )
            raise Problem("unknown_column", f"There is no column called {quote(name)}. {advice}")
    return wanted


def named_columns(typed: str | Iterable[str], known: Sequence[str]) -> list[str]:
    """From whole names and ranges such as "W0 to W51", in a list or with commas between."""
    if not isinstance(typed, Iterable):
        message = f"{quote(typed)} is not a list of columns. Give settings by name, as in k=3."
        raise Problem("bad_setting", message)
    places = {name: at for at, name in enumerate(known)}

    def span(term: str) -> list[str]:
        return [term] if term in places else [known[at] for at in _range(term, places.get)]

    if isinstance(typed, str):
        parts = next(csv.reader([" ".join(typed.splitlines())], skipinitialspace=True))
        typed = span(typed) or [part.strip() for part in parts if part]
    return require((name for term in map(str, typed) for name in span(term) or [term]), places)


def find_columns(names: Sequence[str], query: str) -> list[str]:
    """The names that match a search, in file order.

    A search is part of a name or a range such as "W0 to W51", or several with commas between.
    """
    folded = [name.casefold() for name in names]
    query = query.strip().casefold()
    found = _matches(folded, query) or {
        place for part in query.split(",") if part.strip() for place in _matches(folded, part)
    }
    return [names[place] for place in sorted(found)]


def _matches(names: list[str], term: str) -> set[int]:
    term = term.strip()
    if containing := {place for place, name in enumerate(names) if term in name}:
        return containing
    return set(_range(term, lambda typed: _end(names, typed)))


def _range(term: str, place_of: Callable[[str], int | None]) -> range:
    # A name may itself hold "to" or a dash, so try each place where the range could divide.
    for divider in _RANGE.finditer(term):
        first, last = place_of(term[: divider.start()]), place_of(term[divider.end() :])
        if first is not None and last is not None:
            return range(min(first, last), max(first, last) + 1)
    return range(0)


def _end(names: list[str], typed: str) -> int | None:
    """The column with this name, or else the only one that starts with it."""
    if typed in names:
        return names.index(typed)
    starting = [place for place, name in enumerate(names) if name.startswith(typed)]
    return starting[0] if len(starting) == 1 else None


def name_key(name: str) -> str:
    """Without spaces, but for those between digits: Q1_1 is not Q11."""
    spaced = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced)


def found_columns(wanted: Sequence[str], names: Collection[str]) -> dict[str, str]:
    """For those wanted that are there, their name among `names`. No name serves twice."""
    found = {name: name for name in wanted if name in names}
    spare, open_ = defaultdict(list), defaultdict(list)
    for name in names:
        if name not in found:
            spare[name_key(name)].append(name)
    for name in wanted:
        if name not in found:
            open_[name_key(name)].append(name)
    for key, (name, *rivals) in open_.items():
        if len(spare[key]) == 1 and not rivals:
            found[name] = spare[key][0]
    return {name: found[name] for name in wanted if name in found}
