"""The heat map's colours: the key for its cells, and the strips that describe its rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clustering_core import explaining
from clustering_core.arrays import Floats, Ints
from clustering_core.figures.colours import NOISE_COLOUR
from clustering_core.preparing import Features
from clustering_core.preparing.scaling import signed_log
from clustering_core.wording import number

Pixels = NDArray[np.uint8]  # red, green, blue and opacity along the last axis

STEPS = 255
# Clear in the middle, so that the average is the page's own colour, light or dark.
DIVERGING = ("#1560bdff", "#2178dca0", "#2178dc00", "#e86e1400", "#e86e14b0", "#d4500aff")
DIVERGING_AT = (-1, -0.5, -1e-9, 1e-9, 0.5, 1)
VIRIDIS = (
    "#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c",
    "#28ae80", "#5ec962", "#addc30", "#fde725",
)  # fmt: skip
# Paul Tol's muted scheme, for colour-blind readers, and unlike the clusters' first colours.
LEVELS = ("#aa4499", "#ddcc77", "#44aa99", "#882255", "#88ccee", "#999933", "#cc6677", "#117733")
RANGES = ("#e3d9ee", "#bfa8d9", "#9a78c2", "#7449a6", "#54278f")
EMPTY = "#00000000"
_NUMBER_AT_END = r"(?i)[ _.-]*(?:rep(?:licate)?)?[ _.-]*[0-9]+$"


def pixels(colours: Sequence[str]) -> Pixels:
    """From "#rrggbb", with or without two more digits for the opacity."""
    return np.array([[*bytes.fromhex(f"{code[1:]}ff"[:8])] for code in colours], np.uint8)


@dataclass(frozen=True)
class Key:
    """A scale of colours from `low` to `high`. Values beyond them get the colour of the end."""

    title: str
    low: float
    high: float
    log_unit: float = 0  # if it is a log scale

    @classmethod
    def of_scores(cls, strongest: float, logged: bool) -> Self:
        return cls("Z-score" + " after log" * logged, -strongest, strongest)

    @classmethod
    def of_values(cls, values: Floats, unit: str, logged: bool) -> Self:
        """It leaves out a hundredth at each end, or one far value would pale all the rest."""
        known = values[np.isfinite(values)]
        known = known if len(known) else np.zeros(1)
        low, high = np.quantile(known, [0.01, 0.99], method="nearest").tolist()
        if low == high:
            low, high = float(known.min()), float(known.max())
        if low < 0 < high and 0.2 < -low / high < 5:  # changes, or values that are centred
            low, high = -max(-low, high), max(-low, high)
        log_unit = float(np.quantile(known[known > 0], 0.01)) if logged and 0 <= low < high else 0
        title = f"Value ({unit})" if unit else "Value"
        return cls(title + ", log scale" * bool(log_unit), low, high, log_unit)

    def place(self, values: Floats) -> Floats:
        """From -1 at `low` to 1 at `high`."""
        ends = np.array([self.low, self.high])
        if self.log_unit:
            values, ends = signed_log(values, self.log_unit), signed_log(ends, self.log_unit)
        return np.asarray((values - ends.mean()) / (np.ptp(ends) / 2 or 1))

    @property
    def ticks(self) -> list[float]:
        """A few round values."""
        if self.log_unit and self.high > 30 * (least := max(self.low, self.log_unit)):
            powers = range(math.floor(math.log10(least)), math.floor(math.log10(self.high)) + 1)
            factors = (1, 3) if len(powers) < 4 else (1,)
            ticks = (
                by * 10.0**power for power in powers[:: len(powers) // 7 + 1] for by in factors
            )
            return [tick for tick in ticks if least <= tick <= self.high]
        return round_ticks(self.low, self.high)

    @property
    def colours(self) -> Pixels:
        """`STEPS` of them from low to high, and last that of an empty cell."""
        diverging = self.low == -self.high
        stops = pixels(DIVERGING if diverging else VIRIDIS)
        at = DIVERGING_AT if diverging else np.linspace(-1, 1, len(stops))
        steps = [np.interp(np.linspace(-1, 1, STEPS), at, channel) for channel in stops.T]
        return np.vstack([np.transpose(steps).round(), pixels([NOISE_COLOUR])]).astype(np.uint8)

    def painted(self, places: Floats) -> Pixels:
        steps = np.rint((np.clip(places, -1, 1) + 1) * (STEPS // 2))
        return self.colours[np.nan_to_num(steps, nan=STEPS).astype(np.uint8)]


def round_ticks(low: float, high: float) -> list[float]:
    if high <= low:
        return [low]
    power = 10.0 ** math.floor(math.log10((high - low) / 3))
    step = power * next(by for by in (1, 2, 5, 10) if (high - low) / (power * by) <= 6)
    return [at * step for at in range(math.ceil(low / step), math.floor(high / step) + 1)]


@dataclass(frozen=True, eq=False)
class Strip:
    """A describing column, as a few levels."""

    title: str
    levels: tuple[str, ...]
    colours: tuple[str, ...]
    column: str
    of_leaf: Ints  # a place among the levels; the commonest of a leaf's rows


def strip_columns(features: Features) -> tuple[list[str], list[str]]:
    """The columns to offer as strips, and those proposed.

    The rows' names serve if they hold the kind of row, as in Control_1 and Treated_1.
    """
    preparation, kinds = features.preparation, features.table.kinds
    proposed = [name for name in preparation.named("known_label") if name in kinds]
    if (
        (name := preparation.row_name) in kinds
        and name
        and _kinds_in_names(features, name) is not None
    ):
        proposed.append(name)
    return [*proposed, *(name for name in preparation.described if name in kinds)], proposed


def strips_of(
    features: Features, chosen: Sequence[str] | None, leaf_of_row: Ints
) -> tuple[Strip, ...]:
    """A column that the table no longer has is passed over."""
    strips, leaves, used = [], int(leaf_of_row.max()) + 1, 0
    for name in strip_columns(features)[1] if chosen is None else dict.fromkeys(chosen):
        if name not in features.table.kinds:
            continue
        title, cells = features.table.codebook.title(name), features.column(name)
        named = name == features.preparation.row_name
        if named and (kinds := _kinds_in_names(features, name)) is not None:
            title, cells = f"{title} prefix", kinds
        if cells.dtype.kind in "iufM" and cells.nunique() > len(RANGES):
            codes, levels, colours = _ranges(cells)
        else:
            codes, levels, colours = _levels(cells, used)
            used += len(levels)
        if (codes < 0).any():
            codes = np.where(codes < 0, len(levels), codes)
            levels, colours = [*levels, "(empty)"], [*colours, EMPTY]
        votes = np.bincount(leaf_of_row * len(levels) + codes, minlength=leaves * len(levels))
        commonest = votes.reshape(leaves, -1).argmax(axis=1)
        strips.append(Strip(title, tuple(levels), tuple(colours), name, commonest))
    return tuple(strips)


def _kinds_in_names(features: Features, column: str) -> "pd.Series[str] | None":
    """The names without their numbers, if that leaves a few kinds with several rows each."""
    names = features.column(column).astype("str")
    for some in (names.iloc[:1000], names):  # most columns fail on the first few
        kinds = some.str.replace(_NUMBER_AT_END, "", regex=True)
        if not 1 < kinds.nunique() <= len(LEVELS):
            return None
    sizes = kinds.value_counts()
    return kinds if sizes.min() > 1 and all(sizes.index) else None


def _levels(cells: "pd.Series[Any]", used: int) -> tuple[Ints, list[str], list[str]]:
    """The commonest in their own order, in colours that follow those `used` by earlier strips."""
    sizes = cells.value_counts(sort=False).sort_index()
    kept = sizes[sizes > 0].nlargest(len(LEVELS)).sort_index().index
    codes, levels = kept.get_indexer(pd.Index(cells)), [*map(explaining.printed, kept)]
    colours = [LEVELS[(used + at) % len(LEVELS)] for at in range(len(levels))]
    if (others := (codes < 0) & cells.notna().to_numpy()).any():
        return np.where(others, len(kept), codes), [*levels, "(others)"], [*colours, NOISE_COLOUR]
    return codes, levels, colours


def _ranges(cells: "pd.Series[Any]") -> tuple[Ints, list[str], list[str]]:
    """Fifths of the rows, each named by its lowest and highest value."""
    fifths = np.ceil(cells.rank(pct=True) * len(RANGES))
    codes, found = pd.factorize(fifths, sort=True)
    spelled = (lambda day: f"{day:%Y-%m-%d}") if cells.dtype.kind == "M" else number
    ends = cells.groupby(fifths).agg(["min", "max"]).itertuples(index=False)
    levels = [" to ".join(dict.fromkeys(map(spelled, pair))) for pair in ends]
    return codes, levels, [RANGES[int(fifth) - 1] for fifth in found]
