"""Results kept for later, by name. A pin holds no rows: its analysis gives the result again."""

from collections.abc import Callable
from itertools import count
from typing import Self

from pydantic import Field

from clustering_core.analysis import Analysis
from clustering_core.cache import digest
from clustering_core.comparing.comparison import method_of
from clustering_core.preparing import Preparation
from clustering_core.problems import Problem
from clustering_core.reading import distinct
from clustering_core.settings import Settings

MOST_PINS = 8
LONGEST_NAME = 80


class Pin(Settings):
    id: str  # stays through every edit, and means no other result later
    name: str = Field(min_length=1)
    analysis: Analysis


class Pins(Settings):
    """In the order they were made, each with a name of its own. An unknown id changes nothing."""

    pins: tuple[Pin, ...] = Field(default=(), max_length=MOST_PINS)

    def get(self, id: str) -> Pin | None:
        return next((pin for pin in self.pins if pin.id == id), None)

    def find(self, analysis: Analysis) -> Pin | None:
        """The pin with the same result. Roles such as the known label change no result."""
        return next((pin for pin in self.pins if _core(pin.analysis) == _core(analysis)), None)

    def added(self, analysis: Analysis) -> Self:
        if self.find(analysis):
            return self
        if len(self.pins) == MOST_PINS:
            raise Problem(
                "too_many_pins",
                f"Up to {MOST_PINS} results can be pinned. Remove one on the Compare page first.",
            )
        # Not a counter: Undo would wind that back, and a stale click could reach the next pin.
        ids = (digest(analysis, copy)[:12] for copy in count())
        id = next(each for each in ids if not self.get(each))
        pin = Pin(id=id, name=self._unused(_proposed(analysis)), analysis=analysis)
        return self.changed(pins=(*self.pins, pin))

    def without(self, id: str) -> Self:
        return self.changed(pins=[pin for pin in self.pins if pin.id != id])

    def renamed(self, id: str, typed: str) -> Self:
        """An empty name brings back the proposed one."""
        wanted = " ".join(typed.split())[:LONGEST_NAME]
        others = self.without(id)
        return self.changed(
            pins=[
                pin.changed(name=others._unused(wanted or _proposed(pin.analysis)))
                if pin.id == id
                else pin
                for pin in self.pins
            ]
        )

    def prepared(self, edit: Callable[[Preparation], Preparation]) -> Self:
        """Every pin with the same edit to its preparation."""
        return self.changed(
            pins=[
                pin.changed(analysis=pin.analysis.with_step(edit(pin.analysis.preparation)))
                for pin in self.pins
            ]
        )

    def _unused(self, name: str) -> str:
        return distinct([name], (pin.name for pin in self.pins))[0]


def _proposed(analysis: Analysis) -> str:
    return method_of(analysis.algorithm) + ", edited" * bool(analysis.edits)


def _core(analysis: Analysis) -> Analysis:
    return analysis.changed(preparation=analysis.preparation.for_matrix(), colours=None)
