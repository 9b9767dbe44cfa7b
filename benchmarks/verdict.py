"""How often the verdict is fair or strong: on tables without groups, and with clear ones."""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from scipy.stats import ortho_group
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import clustering_core as cc
from benchmarks.timing import print_table, seconds
from clustering_core import validating
from clustering_core.algorithms import ALGORITHMS

Random = np.random.Generator
# Given rows, columns and a number of groups, which a table without groups ignores.
Maker = Callable[[Random, int, int, int], Any]
Labelled = tuple[np.ndarray, np.ndarray]

SEEDS = range(1000, 1024)  # the rules were developed on seeds below 1,000
ROWS = (150, 300, 600, 1500, 5000)
GAP = 6  # standard deviations between the two closest centres
FOUND = 0.9  # adjusted Rand index against the true groups
GRADES = ("strong", "fair", "weak", "none")


def correlated(random: Random, n: int, d: int, _: int = 1) -> np.ndarray:
    return random.normal(size=(n, d)) @ random.normal(size=(d, d))


def one_factor(random: Random, n: int, d: int, _: int = 1) -> np.ndarray:
    loadings = random.uniform(0.5, 0.95) * random.uniform(0.85, 1, d)
    own = random.normal(size=(n, d)) * np.sqrt(1 - loadings**2)
    return random.normal(size=(n, 1)) * loadings + own


def stretched(random: Random, n: int, d: int, _: int) -> np.ndarray:
    spreads = np.r_[random.uniform(5, 30), np.ones(d - 1)]
    return random.normal(size=(n, d)) * spreads @ ortho_group.rvs(d, random_state=random)


def log_normal(random: Random, n: int, d: int, _: int) -> np.ndarray:
    normal = one_factor(random, n, d) if random.random() < 0.5 else random.normal(size=(n, d))
    return np.exp(random.uniform(0.5, 1.5) * normal)


def heavy_tailed(random: Random, n: int, d: int, _: int) -> np.ndarray:
    return correlated(random, n, d) / np.sqrt(random.chisquare(3, (n, 1)))


def factor_ratings(random: Random, n: int, d: int, _: int) -> np.ndarray:
    leaning = random.uniform(2.7, 3.8, d)
    return np.round(leaning + random.uniform(0.9, 1.4) * one_factor(random, n, d)).clip(1, 5)


def with_zeros(random: Random, n: int, d: int, _: int) -> np.ndarray:
    """Amounts of which some columns are often 0, each for rows of its own."""
    shares = random.uniform(0.1, 0.6, d) * ((np.arange(d) == 0) | (random.random(d) < 0.3))
    return np.round(20 * log_normal(random, n, d, 1), 2) * (random.random((n, d)) > shares)


def with_answers(random: Random, matrix: np.ndarray) -> pd.DataFrame:
    """Adds up to three yes/no or category columns that have nothing to do with the rest."""
    frame = named(matrix)
    for at in range(random.integers(1, 4)):
        answers = ["yes", "no"] if random.random() < 0.5 else list("ABCDE"[: random.integers(3, 6)])
        shares = random.dirichlet(np.full(len(answers), 5))
        frame[f"answer {at}"] = random.choice(answers, len(frame), p=shares)
    return frame


def blobs(
    random: Random, n: int, d: int, k: int, unequal: bool = False, line: bool = False
) -> Labelled:
    centres = np.outer(np.arange(k), random.normal(size=d)) if line else random.normal(size=(k, d))
    centres *= GAP * random.uniform(1, 1.5) / pdist(centres).min()
    shares = np.geomspace(1, 6 if unequal else 1, k)
    spreads = random.uniform(0.4, 1.2, k) if unequal else np.ones(k)
    group = random.choice(k, n, p=shares / shares.sum())
    return centres[group] + random.normal(size=(n, d)) * spreads[group, None], group


def with_noise_columns(random: Random, n: int, d: int, k: int) -> Labelled:
    noise = max(d // 3, 1)
    matrix, group = blobs(random, n, max(d - noise, 2), k)
    return np.c_[matrix, random.normal(size=(n, noise))], group


def rating_groups(random: Random, n: int, d: int, k: int) -> Labelled:
    views = np.zeros((k, d + 4))
    while pdist(views, "cityblock").min() < 3:
        views = random.integers(0, 2, views.shape)
    group = random.integers(0, k, n)
    return np.round(random.normal(1.7 + 2.6 * views[group], 0.6)).clip(1, 5), group


def curved(random: Random, n: int, *_: int) -> Labelled:
    settings = {"n_samples": max(n, 300), "noise": 0.04, "random_state": random.integers(2**31)}
    moons = random.random() < 0.5
    return make_moons(**settings) if moons else make_circles(factor=0.4, **settings)


WITHOUT_GROUPS: dict[str, Maker] = {
    "uniform": lambda random, n, d, _: random.random((n, d)),
    "correlated Gaussian": correlated,
    "stretched Gaussian": stretched,
    "log-normal": log_normal,
    "heavy-tailed": heavy_tailed,
    "independent ratings": lambda random, n, d, _: random.integers(1, 6, (n, d)),
    "ratings with one factor": factor_ratings,
    "Gaussian with yes/no and categories": lambda random, n, d, _: with_answers(
        random, random.normal(size=(n, max(d // 2, 1)))
    ),
    "amounts with many zeros": with_zeros,
}
WITH_GROUPS: dict[str, Maker] = {
    "equal groups": blobs,
    "unequal sizes and spreads": lambda *shape: blobs(*shape, unequal=True),
    "groups along one line": lambda *shape: blobs(*shape, line=True),
    "groups with noise columns": with_noise_columns,
    "groups in ratings": rating_groups,
    "moons and rings": curved,
}


def named(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    return pd.DataFrame(table).add_prefix("x")


EVERY_METHOD: list[dict[str, Any]] = [
    *[{}] * 2,  # the default, k-means, counts three times
    *({"algorithm": name} for name in ALGORITHMS),
    *({"algorithm": "agglomerative", "linkage": way} for way in ("average", "single")),
]
# Groups are looked for with methods that can be expected to find them.
FOR_BLOBS: list[dict[str, Any]] = [
    *[{}] * 3,
    *({"algorithm": name} for name in ("agglomerative", "mixture", "hdbscan")),
]
FOR_CURVES: list[dict[str, Any]] = [
    {"algorithm": "agglomerative", "linkage": "single"},
    {"algorithm": "hdbscan"},
    {"algorithm": "dbscan"},
]


def run_for(name: str, seed: int) -> tuple[cc.Run, bool]:
    """A run, and whether it found the table's groups.

    Half of the runs leave k to the method, and half leave the preparation to Cutline.
    """
    random = np.random.default_rng([seed, *name.encode()])
    n, d, k = random.choice(ROWS), int(random.integers(2, 16)), int(random.integers(2, 7))
    if name in WITHOUT_GROUPS:
        table, truth, methods = WITHOUT_GROUPS[name](random, n, d, k), None, EVERY_METHOD
    else:
        table, truth = WITH_GROUPS[name](random, n, d, k)
        k, methods = truth.max() + 1, FOR_CURVES if WITH_GROUPS[name] is curved else FOR_BLOBS
    frame, settings = named(table), methods[seed % len(methods)]
    if random.random() < 0.5 and ALGORITHMS[settings.get("algorithm", "kmeans")].tuned == "k":
        settings = settings | {"k": int(k)}
    run = cc.cluster(frame, list(frame) if random.random() < 0.5 else None, **settings)
    return run, truth is not None and adjusted_rand_score(truth, run.labels.to_numpy(int)) >= FOUND


class Result(NamedTuple):
    grade: str
    seconds: float
    found: bool


def result(name: str, seed: int) -> Result:
    (run, found), start = run_for(name, seed), time.process_time()
    return Result(validating.verdict(run).grade, time.process_time() - start, found)


def rates(names: Sequence[str], total: str) -> Iterator[list[object]]:
    every: list[Result] = []
    for name in names:
        every += (results := [result(name, seed) for seed in SEEDS])
        yield row(name, results)
    if len(names) > 1:
        yield row(f"**{total}**", every)
    if found := [each for each in every if each.found]:
        yield row("of those, where the method found them", found)


def row(name: str, results: list[Result]) -> list[object]:
    grades, times = Counter(each.grade for each in results), [each.seconds for each in results]
    passed = f"{(grades['strong'] + grades['fair']) / len(results):.1%}"
    timing = seconds(statistics.median(times)), seconds(max(times))
    return [name, len(results), *(grades[grade] for grade in GRADES), passed, *timing]


def main(only: str) -> None:
    print_table(
        ["Table", "Runs", *map(str.title, GRADES), "Fair or strong", "Median CPU", "Longest"],
        (
            line
            for total, makers in (("Without groups", WITHOUT_GROUPS), ("With groups", WITH_GROUPS))
            for line in rates([name for name in makers if only in name], total)
        ),
    )
