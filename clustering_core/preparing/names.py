"""Finding columns from what an analyst types."""

import re
from collections.abc import Collection, Iterable, Sequence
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
    # A name may itself hold "to" or a dash, so try each place where the range could divide.
    for divider in _RANGE.finditer(term):
        first, last = _end(names, term[: divider.start()]), _end(names, term[divider.end() :])
        if first is not None and last is not None:
            return set(range(min(first, last), max(first, last) + 1))
    return set()


def _end(names: list[str], typed: str) -> int | None:
    """The column with this name, or else the only one that starts with it."""
    if typed in names:
        return names.index(typed)
    starting = [place for place, name in enumerate(names) if name.startswith(typed)]
    return starting[0] if len(starting) == 1 else None
