"""The profile's colours as they look on white, for table cells.

They repeat those in `figures.profile`, so that a workbook needs no Plotly. A test holds them equal.
"""

import numpy as np

ABOVE, BELOW = (232, 110, 20), (33, 120, 220)
STRONGEST, OPACITY = 1.6, 0.8
STEPS = 20  # a workbook holds a limited number of styles


def shade(difference: float) -> str:
    """For a cluster's distance from all rows, in standard deviations."""
    cover = OPACITY * round(STEPS * min(abs(difference) / STRONGEST, 1)) / STEPS
    colour = 255 + cover * (np.array(ABOVE if difference > 0 else BELOW) - 255)
    return "#" + bytes(colour.round().astype(np.uint8)).hex()
