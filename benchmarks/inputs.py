"""Seeded tables of several shapes, ten columns wide unless the name says otherwise."""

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


SHAPES = {shape.__name__: shape for shape in (groups, no_groups, skewed, tied, wide, mixed)}


def file_of(shape: str, rows: int, suffix: str, **options: int) -> Path:
    """Written once, and kept for later runs."""
    path = FOLDER / f"{'-'.join(map(str, [shape, rows, *options.values(), SEED]))}{suffix}"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        frame, partial = SHAPES[shape](rows, **options), path.with_stem("partial")
        frame = frame.round(dict.fromkeys(frame.select_dtypes("number"), 4))
        (frame.to_csv if suffix == ".csv" else frame.to_excel)(partial, index=False)
        partial.rename(path)
    return path
