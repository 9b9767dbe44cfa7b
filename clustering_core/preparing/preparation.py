"""What to do with each column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from clustering_core.preparing.column_names import require
from clustering_core.problems import Problem
from clustering_core.settings import Settings, omitted_at
from clustering_core.wording import quote

Role = Literal["cluster", "describe", "row_name", "known_label", "weight", "ignore"]
Treatment = Literal["number", "categories", "ordered", "yes_no", "date"]
Scaling = Literal["standard", "minmax", "robust", "none"]
EmptyCells = Literal["median", "mean", "zero", "leave_out", "estimate"]
Extremes = Literal["keep", "cap", "set_aside"]
Axis = Literal["north", "east", "up"]

ROLES: dict[Role, str] = {
    "cluster": "Cluster on",
    "describe": "Describe only",
    "row_name": "Row name",
    "known_label": "Known label",
    "weight": "Row weight",
    "ignore": "Ignore",
}
TREATMENTS: dict[Treatment, str] = {
    "number": "Number",
    "categories": "Categories",
    "ordered": "Ordered answers",
    "yes_no": "Yes/no",
    "date": "Date",
}
SCALINGS: dict[Scaling, str] = {
    "standard": "Z-score",
    "minmax": "Min-max",
    "robust": "Robust",
    "none": "None",
}
EMPTY_CELLS: dict[EmptyCells, str] = {
    "median": "Fill with the median",
    "mean": "Fill with the mean",
    "zero": "Fill with zero",
    "leave_out": "Leave the row out",
    "estimate": "Go by the row’s other answers",
}
EXTREMES: dict[Extremes, str] = {"keep": "Keep", "cap": "Cap", "set_aside": "Set the row aside"}

# Only one column at a time can have one of these roles.
SINGLE_ROLES: tuple[Role, ...] = ("row_name", "known_label", "weight")
HEAVIEST = 100.0
MOST_OUTLIER_ROUNDS = 5


class Column(Settings):
    """One column's role, and how its cells become numbers when it is clustered on."""

    name: str
    role: Role = "cluster"
    treat_as: Treatment = "number"
    weight: float = Field(default=1.0, gt=0, le=HEAVIEST, description="2 counts as two columns.")
    log: bool = False
    missing_codes: tuple[float, ...] = Field(default=(), description="Numbers that mean empty.")
    missing_answers: tuple[str, ...] = omitted_at((), description="Answers that mean empty.")
    order: tuple[str, ...] = Field(default=(), description="Ordered answers, lowest first.")
    days_before: date | None = Field(default=None, description="Dates count back from this day.")
    former_role: Role | None = omitted_at(
        None,
        description="What a column with a single role, or one that varies little, goes back to.",
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if len(set(self.order)) < len(self.order):
            raise ValueError(f"List each answer of {quote(self.name)} only once.")
        if self.treat_as == "date" and self.days_before is None:
            raise ValueError(f"Give the day that the dates of {quote(self.name)} count back from.")
        return self

    @property
    def is_amount(self) -> bool:
        """Whether a log and a cap can apply."""
        return self.treat_as in ("number", "date")


class Location(Settings):
    """Two columns of degrees that are one place. It is clustered on when both columns are."""

    latitude: str
    longitude: str
    east: Literal[180, 360] = Field(default=180, description="The largest longitude.")
    unit: Literal["km", "miles"] = Field(default="km", title="Distances in")
    balance: float = Field(
        default=0.5,
        gt=0,
        lt=1,
        title="Balance",
        description="The location’s share of the distance between rows. The other columns have "
        "the rest.",
    )

    @property
    def columns(self) -> tuple[str, str]:
        return self.latitude, self.longitude

    @property
    def axes(self) -> dict[str, tuple[Axis, ...]]:
        """The matrix columns that each of the two stands for."""
        return {self.latitude: ("north",), self.longitude: ("east", "up")}

    def renamed(self, names: Mapping[str, str]) -> Self | None:
        """In another table; None if that lacks one of its columns."""
        if not names.keys() >= {*self.columns}:
            return None
        return self.changed(latitude=names[self.latitude], longitude=names[self.longitude])


class Preparation(Settings):
    """How a table becomes points. A column that is not listed is ignored."""

    columns: tuple[Column, ...] = ()
    scaling: Scaling = Field(
        default="standard",
        title="Scaling",
        description="Z-score gives every column an equal say. Min-max squeezes each into 0 to 1. "
        "Robust measures spread by the middle half of the rows. With none, big numbers decide.",
    )
    empty_cells: EmptyCells = Field(
        default="median",
        title="Empty cells",
        description="A row missing over half of its features is left out. When rows go by their "
        "other answers, it is left out only if it has under half as many as is usual.",
    )
    extremes: Extremes = Field(
        default="keep",
        title="Extreme values",
        description="A few far-off values can take a cluster to themselves. Capping pulls them "
        "in. Rows set aside stay in the download, with the reason.",
    )
    outlier_rounds: int = Field(
        default=0,
        ge=0,
        le=MOST_OUTLIER_ROUNDS,
        title="Outliers set aside",
        description="How many times the rows with almost no others near them are found and set "
        "aside. They stay in the download, with the reason.",
    )
    no_straight_liners: bool = omitted_at(
        False,
        title="Set aside straight-liners",
        description="People who gave every rating the same answer. They stay in the download, "
        "with the reason.",
    )
    by_shape: tuple[tuple[str, ...], ...] = Field(
        default=(), description="Blocks of like columns in which each row is scaled on its own."
    )
    most_varying: int | None = omitted_at(
        None,
        ge=1,
        title="Most varying",
        description="Cluster on only this many of the columns of numbers: those that vary most "
        "before scaling, on a log scale if most are logged. It suits columns in the same unit.",
    )
    variance_kept: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        title="Reduce with PCA",
        description="Cluster on the fewest principal components that keep this much of the "
        "variance. Columns that repeat each other merge, and faint noise is dropped.",
    )
    location: Location | None = omitted_at(None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.location and len(self.by_name.keys() & self.location.columns) < 2:
            raise ValueError("A location takes two of the listed columns.")
        if len(self.by_name) < len(self.columns):
            raise ValueError("Each column can be listed only once.")
        shaped = [name for block in self.by_shape for name in block]
        if len(set(shaped)) < len(shaped):
            raise ValueError("A column can be in only one block that is grouped by shape.")
        for role in SINGLE_ROLES:
            if len(self.named(role)) > 1:
                raise ValueError(f"Only one column can be the {ROLES[role].lower()}.")
        return self

    @property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.role == "cluster"]

    def named(self, role: Role) -> list[str]:
        return [column.name for column in self.columns if column.role == role]

    @property
    def clustered(self) -> list[str]:
        return self.named("cluster")

    @property
    def described(self) -> list[str]:
        return self.named("describe")

    @property
    def row_name(self) -> str | None:
        return next(iter(self.named("row_name")), None)

    @property
    def known_label(self) -> str | None:
        return next(iter(self.named("known_label")), None)

    @property
    def weights(self) -> str | None:
        return next(iter(self.named("weight")), None)

    @property
    def clustered_location(self) -> Location | None:
        """None if there is no location, or it only describes."""
        if self.location is None:
            return None
        pair = [column for column in self.features if column.name in self.location.columns]
        return self.location if [c.treat_as for c in pair] == ["number"] * 2 else None

    @property
    def distance_unit(self) -> str:
        """Km or miles where rows are grouped by their location alone; otherwise empty."""
        location = self.clustered_location
        return location.unit if location and len(self.clustered) == 2 else ""

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The columns that are clustered on as a location. No other treatment applies to them."""
        return location.columns if (location := self.clustered_location) else ()

    @property
    def needed(self) -> list[str]:
        """The columns without which the same clusters can't be made again."""
        return self.clustered + self.named("weight")

    @property
    def shapeable(self) -> list[str]:
        placed = self.coordinates
        return [
            c.name for c in self.features if c.treat_as != "categories" and c.name not in placed
        ]

    @property
    def shapes(self) -> tuple[tuple[str, ...], ...]:
        """`by_shape` as it takes effect: clustered columns only, and at least two to a block."""
        if not self.by_shape:
            return ()
        usable = set(self.shapeable)
        blocks = (tuple(name for name in block if name in usable) for block in self.by_shape)
        return tuple(block for block in blocks if len(block) > 1)

    def is_shaped(self, *names: str) -> bool:
        """Whether any of these columns is in a block that is grouped by shape."""
        return any(name in block for block in self.by_shape for name in names)

    def for_matrix(self) -> Self:
        """Without what has no effect on the points, so that changing that refits nothing."""
        weight = [c.changed(former_role=None) for c in self.columns if c.role == "weight"]
        placed = self.coordinates
        columns = [c.changed(weight=1, log=False) if c.name in placed else c for c in self.features]
        columns += weight
        if self.distance_unit:
            rounds = self.outlier_rounds
            return self.of(columns=columns, location=self.location, outlier_rounds=rounds)
        return self.changed(columns=columns, by_shape=self.shapes, location=self.clustered_location)

    def with_columns(self, names: Iterable[str], /, **values: Any) -> Self:
        """Set fields of `Column`, such as `log=False` or `weight=2`, on each of these columns."""
        chosen = set(require(names, self.by_name))
        edited = (c.changed(**values) if c.name in chosen else c for c in self.columns)
        return self.changed(columns=tuple(edited))

    def with_role(self, names: Iterable[str], role: Role) -> Self:
        """A column given a single role takes over from the old one, which gets its role back."""
        chosen = require(names, self.by_name)
        if role not in SINGLE_ROLES:
            return self.with_columns(chosen, role=role, former_role=None)
        if len(chosen) > 1:
            raise Problem("one_column", f"Only one column can be the {ROLES[role].lower()}.")
        if chosen == self.named(role):
            return self
        edited = self
        for name in self.named(role):
            former = self.by_name[name].former_role or "describe"
            taken = former in SINGLE_ROLES and self.named(former)
            edited = edited.with_columns(
                [name], role="describe" if taken else former, former_role=None
            )
        for name in chosen:
            column = self.by_name[name]
            former = column.former_role or column.role
            kept = None if former in ("describe", role) else former
            edited = edited.with_columns([name], role=role, former_role=kept)
        return edited

    @property
    def least_varying(self) -> list[str]:
        """The columns that `most_varying` left out."""
        return [c.name for c in self.columns if (c.role, c.former_role) == ("ignore", "cluster")]

    def with_all_varying(self) -> Self:
        return self.with_role(self.least_varying, "cluster").changed(most_varying=None)

    def with_only(self, names: Iterable[str], role: Role) -> Self:
        """These columns and no others have the role."""
        others = [] if role in SINGLE_ROLES else self.named(role)
        return self.with_role(others, "describe").with_role(names, role)

    @property
    def day(self) -> date | None:
        """The day that the clustered dates count from; None if no date is clustered on."""
        return counting_day(self.columns)

    def as_of(self, day: date) -> Self:
        """Counting from another day."""
        return self.changed(columns=counted_from(self.columns, day))

    def with_typed_codes(self, name: str, typed: str) -> Self:
        """Set a column's missing-value codes from text such as "-1; -999"."""
        try:
            codes = {float(code) for code in re.split(r"[;\s]|,(?=[\s-]|$)", typed) if code}
        except ValueError:
            raise Problem(
                "bad_codes",
                "Type the numbers that mean missing with semicolons between, such as -1; -99.9.",
            ) from None
        return self.with_columns([name], missing_codes=sorted(codes))

    def with_shape(self, block: Sequence[str], by_shape: bool = True) -> Self:
        """Group a block of like columns by shape, or else by size."""
        names = require(block, self.by_name)
        others = [other for other in self.by_shape if set(other).isdisjoint(names)]
        return self.changed(by_shape=[*others, names] if by_shape else others)


def counting_day(columns: Iterable[Column]) -> date | None:
    dates = (c for c in columns if c.role == "cluster" and c.treat_as == "date")
    return max((c.days_before for c in dates if c.days_before), default=None)


def counted_from(columns: Sequence[Column], day: date) -> list[Column]:
    """Every date column moves on by the same number of days, so each keeps its meaning."""
    days = (day - (counting_day(columns) or day)).days

    def moved(start: date) -> date:
        return date.fromordinal(min(max(start.toordinal() + days, 1), date.max.toordinal()))

    return [c.changed(days_before=moved(c.days_before)) if c.days_before else c for c in columns]
