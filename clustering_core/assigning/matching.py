"""Finding a saved result's columns in another table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.wording import listing, quote


def folded(name: str) -> str:
    """Without spaces, but for those between digits: Q1_1 is not Q11."""
    spaced = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced)


def found_columns(wanted: Sequence[str], names: Collection[str]) -> dict[str, str]:
    """For those wanted that are there, their name among `names`. No name serves twice."""
    found = {name: name for name in wanted if name in names}
    spare, open_ = defaultdict(list), defaultdict(list)
    for name in names:
        if name not in found:
            spare[folded(name)].append(name)
    for name in wanted:
        if name not in found:
            open_[folded(name)].append(name)
    for key, (name, *rivals) in open_.items():
        if len(spare[key]) == 1 and not rivals:
            found[name] = spare[key][0]
    return {name: found[name] for name in wanted if name in found}


def required_columns(wanted: Sequence[str], table: Table) -> dict[str, str]:
    """A column with a name but no values counts as there."""
    found = found_columns(wanted, table.written)
    missing = [name for name in wanted if name not in found]
    if not missing:
        return found
    spare = [name for name in table.written if name not in found.values()]
    if len(twins := [name for name in spare if folded(name) == folded(missing[0])]) > 1:
        raise Problem(
            "ambiguous_column",
            f"{listing(map(quote, twins))} could each be the column {quote(missing[0])}. "
            "Rename one of them.",
        )
    by_folded = {folded(name): name for name in spare}
    if near := get_close_matches(folded(missing[0]), by_folded, 1, cutoff=0.7):
        advice = f"If {quote(by_folded[near[0]])} is {quote(missing[0])}, rename it."
    elif found:
        advice = f"Add {'it' if len(missing) == 1 else 'them'} and try again."
    else:
        advice = f"It has {listing(map(quote, spare), 4)}. Is it the right file?"
    raise Problem(
        "missing_column",
        f"{quote(table.name)} lacks {'a column' if len(missing) == 1 else 'columns'} that the "
        f"clusters were made from: {listing(map(quote, missing), 8)}. {advice}",
    )
