"""Seeded tables whose groups are known. Each maker gives the rows and their groups, from 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.datasets import make_circles, make_moons

Random = np.random.Generator
Labelled = tuple[Any, np.ndarray]

ROWS = (200, 400, 1000, 3000)


def _layout(random: Random, unequal: bool, gap: tuple[float, float]) -> Labelled:
    """Each row's centre. 5 to 30 columns, 2 to 7 groups, the closest `gap` deviations apart."""
    rows, columns, k = random.choice(ROWS), random.integers(5, 31), random.integers(2, 8)
    centres = random.normal(size=(k, columns)) * random.uniform(0.3, 1.5, columns)
    centres *= random.uniform(*gap) / pdist(centres).min()
    shares = np.geomspace(1, 8 if unequal else 1.5, k)
    group = random.choice(k, rows, p=shares / shares.sum())
    return centres[group], group + 1


def round_groups(random: Random) -> Labelled:
    centres, group = _layout(random, False, (3.5, 7))
    return centres + random.normal(size=centres.shape), group


def unequal(random: Random) -> Labelled:
    centres, group = _layout(random, True, (4, 8))
    spreads = random.uniform(0.5, 1.4, group.max() + 1)
    return centres + random.normal(size=centres.shape) * spreads[group, None], group


def families(random: Random) -> Labelled:
    """Some groups are far closer to each other than to the rest."""
    centres, group = _layout(random, True, (5, 8))
    apart = random.normal(0, 4, (3, centres.shape[1]))
    return centres + apart[group % 3] + random.normal(size=centres.shape), group


def correlated(random: Random) -> Labelled:
    centres, group = _layout(random, random.random() < 0.5, (3.5, 7))
    loadings = random.normal(size=(group.max() + 1, 2, centres.shape[1])) * 0.6
    shared = np.einsum("nf,nfd->nd", random.normal(size=(len(group), 2)), loadings[group])
    return centres + shared + 0.7 * random.normal(size=centres.shape), group


def skewed(random: Random) -> Labelled:
    rows, group = unequal(random)
    return np.exp(3 + random.uniform(0.4, 0.9) * rows / rows.std(axis=0)), group


def heavy_tailed(random: Random) -> Labelled:
    centres, group = _layout(random, True, (5, 9))
    tails = np.sqrt(random.chisquare(4, (len(group), 1)) / 4)
    return centres + random.normal(size=centres.shape) / tails, group


def ratings(random: Random) -> Labelled:
    rows, group = round_groups(random)
    return np.round(3 + 1.2 * (rows - rows.mean(axis=0)) / rows.std(axis=0)).clip(1, 5), group


def mixed(random: Random) -> Labelled:
    """Some columns become categories or yes/no, and one of each has nothing to do with the rest."""
    rows, group = unequal(random)
    frame = pd.DataFrame(rows).add_prefix("x")
    frame["x0"] = pd.qcut(frame["x0"], 4, labels=list("ABCD")).astype("str")
    frame["x1"] = frame["x1"] > frame["x1"].median()
    frame["x2"] = np.exp(0.5 * frame["x2"])
    frame["region"] = random.choice(["North", "South", "East"], len(frame))
    frame["member"] = random.random(len(frame)) < 0.3
    return frame, group


def many_blobs(random: Random) -> Labelled:
    k, centres = random.integers(4, 32), [np.zeros(2)]
    gap = random.uniform(3.8, 7)
    while len(centres) < k:
        centre = random.uniform(-0.8, 0.8, 2) * gap * np.sqrt(k)
        if np.linalg.norm(np.array(centres) - centre, axis=1).min() > gap:
            centres.append(centre)
    group = random.integers(0, k, k * random.integers(40, 150))
    return np.array(centres)[group] + random.normal(size=(len(group), 2)), group + 1


def shapes(random: Random) -> Labelled:
    """Moons, rings, spirals, stripes, or blobs inside a ring."""
    n, kind = int(random.choice(ROWS[1:])), random.integers(5)
    if kind < 2:
        settings = {"noise": random.uniform(0.04, 0.08), "random_state": random.integers(2**31)}
        rows, group = make_moons(n, **settings) if kind else make_circles(n, factor=0.4, **settings)
        return rows, group + 1
    group, along, blur = random.integers(0, 3, n), random.random(n), random.normal(size=(n, 2))
    if kind == 2:
        places = (0.3 + along) * np.exp(1j * (6 * along + 2.094 * group))
    elif kind == 3:
        places = (along + 0.15j * group) * np.exp(1j * random.uniform(0, 3))
    else:
        places = np.where(group, 0.7 * group - 1.05, np.exp(6.283j * along))
        blur *= np.where(group, 4, 2)[:, None]
    return np.c_[places.real, places.imag] + 0.022 * blur, group + 1


def uneven_blobs(random: Random) -> Labelled:
    """Two to four columns; stretched groups of unequal size and spread, among stray rows (0)."""
    n, columns, k = random.choice(ROWS[1:]), random.integers(2, 5), random.integers(2, 7)
    centres = random.normal(size=(k, columns))
    centres *= random.uniform(4, 7) / pdist(centres).min()
    shares = np.geomspace(1, 5, k)
    group = random.choice(k, n, p=shares / shares.sum())
    turns = np.linalg.qr(random.normal(size=(k, columns, columns)))[0]
    offsets = random.normal(size=(n, columns)) * random.uniform(0.3, 1.6, (k, columns))[group]
    rows = centres[group] + np.einsum("nd,nde->ne", offsets, turns[group])
    stray = random.random(n) < random.choice([0, 0.08])
    rows[stray] = random.uniform(rows.min(axis=0), rows.max(axis=0), (stray.sum(), columns))
    return rows, np.where(stray, 0, group + 1)


MAKERS: dict[str, Callable[[Random], Labelled]] = {
    "round groups": round_groups,
    "unequal sizes and spreads": unequal,
    "correlated columns": correlated,
    "skewed": skewed,
    "heavy tails": heavy_tailed,
    "ratings": ratings,
    "mixed columns": mixed,
    "2-D, up to 31 blobs": many_blobs,
    "2-D, curved shapes": shapes,
    "2-D to 4-D, uneven blobs": uneven_blobs,
    "near and far groups": families,
}
