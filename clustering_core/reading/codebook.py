"""What a statistics file says about its columns: question texts, answers, sets and the weight."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from clustering_core.reading.source import Source
from clustering_core.wording import LONGEST_QUOTE, shortened


@dataclass(frozen=True)
class Entry:
    """One column's."""

    text: str = ""
    level: str = "unknown"  # of measurement: or "nominal", "ordinal" or "scale"
    labels: Mapping[str, str] = field(default_factory=dict)  # by code, in the file's order


@dataclass(frozen=True)
class VariableSet:
    title: str
    names: tuple[str, ...]
    ticks: bool  # each column is one box to tick


@dataclass(frozen=True, eq=False)
class Codebook:
    """Empty for any other file. Answers that are declared missing are not in it."""

    entries: Mapping[str, Entry] = field(default_factory=dict)
    sets: tuple[VariableSet, ...] = ()
    weight: str | None = None  # the column that the file is weighted by
    file: Source | None = None  # an SPSS file, to be written back

    def __bool__(self) -> bool:
        return bool(self.entries)

    def entry(self, name: str) -> Entry:
        return self.entries.get(name) or Entry()

    def answers(self, name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.entry(name).labels.values()))

    def text(self, name: str) -> str:
        """The column's own text, or else its name."""
        return self.entry(name).text or name

    def title(self, name: str) -> str:
        """Its text, with what it takes to tell it from every other column's."""
        return self._titles.get(name, name)

    def named(self, name: str) -> str:
        """For a list to pick from, where the name is searched for too."""
        title = self.title(name)
        return title if name.casefold() in title.casefold() else f"{name}: {title}"

    def reworded(self, message: str) -> str:
        """With each column that it quotes `named`."""
        return re.sub(
            r"(?<=“)\w[^“” ]*(?=”)",
            lambda name: shortened(self.named(name[0]), LONGEST_QUOTE),
            message,
        )

    @cached_property
    def _titles(self) -> dict[str, str]:
        titles = {name: self.text(name) for name in self.entries}
        uses = Counter(titles.values())
        for found in self.sets:
            if any(uses[self.text(name)] > 1 for name in found.names):
                titles |= {name: f"{found.title}: {self.text(name)}" for name in found.names}
        uses = Counter([*titles.values(), *(name for name in titles if titles[name] != name)])
        return {n: t if uses[t] == 1 or t == n else f"{t} ({n})" for n, t in titles.items()}

    def stored(self, names: Collection[str]) -> dict[str, Any]:
        """As JSON, with no word of any other column."""
        sets = ((s.title, [n for n in s.names if n in names], s.ticks) for s in self.sets)
        return {
            "entries": {name: vars(entry) for name, entry in self.entries.items() if name in names},
            "sets": [found for found in sets if found[1]],
            "weight": self.weight if self.weight in names else None,
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            {name: Entry(**entry) for name, entry in stored.get("entries", {}).items()},
            tuple(
                VariableSet(t, tuple(names), ticks) for t, names, ticks in stored.get("sets", ())
            ),
            stored.get("weight"),
        )
