"""How well bell-shaped clouds, one for each cluster, describe the rows."""

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.numerics import group_rows

FLOOR = 1e-3  # of the mean variance: no cloud is thinner
BORROWED_ROWS = 2  # each cloud's shape leans on the common one by this many rows


def bell_fit(matrix: Floats, owners: Ints) -> float:
    """The log-likelihood of a row with BIC's charge for parameters, under the best kind of cloud.

    Clouds may be round, upright or tilted, and all alike or each its own.
    """
    (rows, d), sizes = matrix.shape, np.bincount(owners)
    k = len(sizes)
    groups = [matrix[own] for own in group_rows(owners)]
    scatters = np.array([(off := group - group.mean(axis=0)).T @ off for group in groups])
    common = scatters.sum(axis=0, keepdims=True) / rows
    own = (scatters + BORROWED_ROWS * common) / (sizes + BORROWED_ROWS)[:, None, None]
    floor = (FLOOR * matrix.var(axis=0).mean() or 1) * np.eye(d)
    costs = []
    for shapes, weights in ((common + floor, np.array([rows])), (own + floor, sizes)):
        variances = shapes.diagonal(axis1=1, axis2=2)
        for volumes, parameters in (
            (d * np.log(variances.mean(axis=1)), 1),
            (np.log(variances).sum(axis=1), d),
            (np.linalg.slogdet(shapes)[1], d * (d + 1) / 2),
        ):
            costs.append(weights @ volumes + np.log(rows) * (len(shapes) * parameters + k * d + k))
    return float((sizes @ np.log(sizes / rows) - min(costs) / 2) / rows)
