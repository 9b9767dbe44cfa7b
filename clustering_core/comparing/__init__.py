"""Results side by side: what differs, how they score, and who moved. See docs/comparing.md."""

from clustering_core.comparing.comparison import (
    Difference,
    Overlap,
    Scoreboard,
    ScoreRow,
    agreement,
    differences,
    labels_on,
    method_of,
    row_numbers,
    scoreboard,
    spelled_setting,
)
from clustering_core.comparing.pins import MOST_PINS, Pin, Pins
from clustering_core.run import LEFT_OUT

Line = ScoreRow

__all__ = [
    "LEFT_OUT",
    "MOST_PINS",
    "Difference",
    "Line",
    "Overlap",
    "Pin",
    "Pins",
    "ScoreRow",
    "Scoreboard",
    "agreement",
    "differences",
    "labels_on",
    "method_of",
    "row_numbers",
    "scoreboard",
    "spelled_setting",
]
