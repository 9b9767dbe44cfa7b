"""The colours of a profile: how far a cluster is from all rows, in standard deviations."""

import numpy as np

ABOVE, BELOW = (232, 110, 20), (33, 120, 220)
STRONGEST, OPACITY = 1.6, 0.8
STEPS = 20  # a workbook holds a limited number of styles

# See-through in the middle, so that the page's own text colour reads on light and on dark.
SCALE = [
    [0, f"rgba{(*BELOW, OPACITY)}"],
    [0.5, "rgba(138, 147, 157, 0.06)"],
    [1, f"rgba{(*ABOVE, OPACITY)}"],
]


def shade(difference: float) -> str:
    """As it looks on white, for a table's cell."""
    cover = OPACITY * round(STEPS * min(abs(difference) / STRONGEST, 1)) / STEPS
    colour = 255 + cover * (np.array(ABOVE if difference > 0 else BELOW) - 255)
    return "#" + bytes(colour.round().astype(np.uint8)).hex()
