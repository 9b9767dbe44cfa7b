"""Results side by side: what differs, scores, and who moved. See docs/reference/comparing.md."""

from clustering_core.comparing.comparison import (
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
from clustering_core.comparing.solutions import Solution, solution_frame, solutions
