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

__all__ = [
    "MOST_PINS",
    "Difference",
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
