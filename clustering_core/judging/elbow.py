"""The number of clusters past which more help little."""

import pandas as pd

from clustering_core.points import Points


def elbow(points: Points, inertia: "pd.Series[float]") -> int | None:
    return int((inertia + 0.09 * inertia.iloc[0] * inertia.index).idxmin())
