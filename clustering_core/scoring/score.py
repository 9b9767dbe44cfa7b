"""One number about a clustering, with what the analyst needs to read it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Score:
    name: str
    title: str
    reading: str  # one line on how to read it
    value: float | None = None  # None where it is undefined, and then `reason` says why
    reason: str | None = None
    note: str | None = None  # rows left out, or an estimate

    def given(self, outcome: float | str, notes: Iterable[str] = ()) -> Self:
        """With its value, or with the reason why it has none."""
        if isinstance(outcome, str):
            return replace(self, reason=outcome)
        return replace(self, value=float(outcome), note=" ".join(notes) or None)


def wanted(scores: Iterable[Score], only: Collection[str] | None) -> list[Score]:
    return [score for score in scores if only is None or score.name in only]
