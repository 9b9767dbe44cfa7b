"""Seeded tables of several shapes, ten columns wide unless the name says otherwise."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 2027
FOLDER = Path(tempfile.gettempdir()) / "cutline-benchmark-inputs"


def _frame(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"x{i}" for i in range(values.shape[1])])


def _groups(rows: int, columns: int, apart: float) -> np.ndarray:
    """Six groups of unequal size and spread."""
    random = np.random.default_rng(SEED)
    centres, spreads = random.normal(0, apart, (6, columns)), random.uniform(0.7, 1.4, (6, 1))
    group = random.choice(6, rows, p=[0.35, 0.25, 0.17, 0.12, 0.08, 0.03])
    return centres[group] + random.normal(size=(rows, columns)) * spreads[group]


def groups(rows: int, columns: int = 10) -> pd.DataFrame:
    return _frame(_groups(rows, columns, 3))


def no_groups(rows: int) -> pd.DataFrame:
    return _frame(_groups(rows, 10, 0))


def skewed(rows: int) -> pd.DataFrame:
    return _frame(np.exp(3 + 0.5 * _groups(rows, 10, 1.2)))


def tied(rows: int) -> pd.DataFrame:
    """Ratings from 1 to 5."""
    return _frame(np.clip(np.round(3 + 0.6 * _groups(rows, 10, 1.5)), 1, 5))


def wide(rows: int) -> pd.DataFrame:
    """200 columns."""
    return _frame(_groups(rows, 200, 1))


def mixed(rows: int) -> pd.DataFrame:
    """An ID, amounts with gaps, categories, yes/no and dates."""
    values, random = _groups(rows, 9, 2), np.random.default_rng(SEED + 1)
    frame = _frame(np.round(np.exp(4 + 0.3 * values[:, :5]), 2))
    frame = frame.mask(random.random(frame.shape) < 0.02)
    frame.insert(0, "customer id", [f"C{number:07}" for number in range(rows)])
    regions = np.array(["North", "South", "East", "West", "Islands"])
    frame["region"] = regions[np.digitize(values[:, 5], [-2, -1, 1, 2])]
    frame["plan"] = np.where(values[:, 6] > 0, "Monthly", "Yearly")
    frame["member"] = np.where(values[:, 7] > 0, "yes", "no")
    frame["joined"] = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.round(60 * values[:, 8]), "D")
    return frame


def categories(rows: int, columns: int = 14, levels: int = 30) -> pd.DataFrame:
    """Four groups. Half of the cells hold one of the three levels that the row's group favours."""
    random = np.random.default_rng(SEED)
    favoured = random.integers(levels, size=(4, columns, 3))
    group = random.choice(4, (rows, 1), p=[0.4, 0.3, 0.2, 0.1])
    codes = favoured[group, np.arange(columns), random.integers(3, size=(rows, columns))]
    codes = np.where(
        random.random(codes.shape) < 0.5, codes, random.integers(levels, size=codes.shape)
    )
    return _frame(
        np.array([f"kind{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(levels)])[codes]
    )


SHAPES = {
    shape.__name__: shape for shape in (groups, no_groups, skewed, tied, wide, mixed, categories)
}


def file_of(shape: str, rows: int, suffix: str, **options: int) -> Path:
    """Written once, and kept for later runs."""
    path = FOLDER / f"{'-'.join(map(str, [shape, rows, *options.values(), SEED]))}{suffix}"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        frame, partial = SHAPES[shape](rows, **options), path.with_stem(f"partial-{os.getpid()}")
        frame = frame.round(dict.fromkeys(frame.select_dtypes("number"), 4))
        (frame.to_csv if suffix == ".csv" else frame.to_excel)(partial, index=False)
        partial.rename(path)
    return path
