"""Results side by side: what differs, how they score, and who moved. See docs/comparing.md."""

from clustering_core.comparing.agreement import Agreement, agreement, labels_on
from clustering_core.comparing.differences import (
    Difference,
    differences,
    method_of,
    spelled_setting,
)
from clustering_core.comparing.pins import MOST_PINS, Pin, Pins
from clustering_core.comparing.scoreboard import Line, Scoreboard, scoreboard
from clustering_core.run import LEFT_OUT

__all__ = [
    "LEFT_OUT",
    "MOST_PINS",
    "Agreement",
    "Difference",
    "Line",
    "Pin",
    "Pins",
    "Scoreboard",
    "agreement",
    "differences",
    "labels_on",
    "method_of",
    "scoreboard",
    "spelled_setting",
]
