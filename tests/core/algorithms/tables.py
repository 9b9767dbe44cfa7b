"""Seeded tables, ordinary and awkward, and ways to compare partitions."""

import hashlib

import numpy as np
import pandas as pd

from clustering_core.points import Points


def points_of(matrix):
    """In an order that depends on the values alone, as preparation leaves them."""
    matrix = np.asarray(matrix, float)
    hashes = pd.util.hash_pandas_object(pd.DataFrame(matrix), index=False).to_numpy()
    matrix = np.ascontiguousarray(matrix[np.argsort(hashes)])
    return Points(f"{matrix.shape} {hashlib.sha256(matrix).hexdigest()}", matrix)


def blobs(rows, columns=4, groups=4, apart=10, seed=0):
    random = np.random.default_rng(seed)
    centres = random.uniform(-apart, apart, (groups, columns))
    return centres[random.integers(groups, size=rows)] + random.normal(size=(rows, columns))


def normal(rows, columns=4, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def ratings(rows, columns=4, seed=0):
    return np.random.default_rng(seed).integers(1, 6, (rows, columns)).astype(float)


# Where no two distances tie, so that there is one right tree.
UNTIED = {
    "blobs": blobs,
    "no groups": normal,
    "skewed": lambda rows: np.exp(normal(rows)),
    "near 1e9": lambda rows: 1e9 + 100 * blobs(rows),
    "one column": lambda rows: blobs(rows, columns=1),
    "500 columns": lambda rows: blobs(rows // 3, columns=500, apart=1),
    "tight and far apart": lambda rows: blobs(rows, apart=1e8),
    "one wild row": lambda rows: np.r_[blobs(rows), [[1e12] * 4]],
    "huge": lambda rows: 1e60 * blobs(rows),
    "tiny": lambda rows: 1e-60 * blobs(rows),
}
AWKWARD = UNTIED | {
    "ratings": ratings,
    "duplicates": lambda rows: np.repeat(blobs(rows // 4), np.arange(rows // 4) % 7 + 1, axis=0),
}


def same_partition(one, other):
    return np.array_equal(pd.factorize(np.asarray(one))[0], pd.factorize(np.asarray(other))[0])


def inertia(matrix, labels):
    groups = (matrix[labels == label] for label in np.unique(labels))
    return sum((rows - rows[0]).var(axis=0).sum() * len(rows) for rows in groups)
