"""Every row of the table with its cluster and fit, and a search through them."""

import numpy as np
import pandas as pd

from clustering_core.arrays import Flags
from clustering_core.cache import cached
from clustering_core.explaining.fits import fits
from clustering_core.preparing import outliers
from clustering_core.reading import Table
from clustering_core.run import Run


@cached
def row_fits(run: Run) -> pd.DataFrame:
    """By position in the table: `cluster`, `silhouette`, `runner_up` and `outlier`, or else the
    reason why the row was `left_out`. What a row lacks is missing.
    """
    features, found = run.features, fits(run)
    total = len(run.table.frame)
    place = np.full(total, -1)
    place[features.rows] = np.arange(len(features.rows))
    runner_up = np.pad(found.runner_up, (0, 1))[place].astype(np.int32)
    columns = {
        "cluster": run.labels.array,
        "silhouette": np.append(found.silhouette, np.nan)[place],
        "probability": pd.Series(run.clustering.probabilities, features.rows, float),
        "runner_up": pd.arrays.IntegerArray(runner_up, mask=runner_up == 0),
        "outlier": np.append(outliers(features.points), False)[place],
        "left_out": features.left_out,
    }
    return pd.DataFrame(columns, pd.RangeIndex(total))


@cached
def rows_matching(table: Table, query: str) -> Flags:
    """Rows with this text in some cell, in any letter case, or with a number equal to it."""
    query = query.strip()
    found = np.full(len(table.frame), not query)
    number = pd.to_numeric(query.replace(",", ""), errors="coerce")
    for name, kind in table.kinds.items() if query else ():
        cells = table.frame[name]
        if kind == "number":
            found |= cells.to_numpy(float, na_value=np.nan) == number
        elif kind != "yes_no":
            texts = cells.astype("str")
            found |= texts.str.contains(query, case=False, regex=False, na=False).to_numpy(bool)
    return found
