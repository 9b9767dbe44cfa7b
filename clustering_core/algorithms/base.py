"""What every clustering method has in common."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self, get_args

from pydantic import Field, model_validator

from clustering_core import progress
from clustering_core.algorithms.clustering import Clustering
from clustering_core.arrays import Ints
from clustering_core.cache import cached, keeping
from clustering_core.points import Points
from clustering_core.problems import Detail, Notice, Problem, Remedy
from clustering_core.settings import Settings
from clustering_core.wording import count

ADVANCED: dict[str, Any] = {"advanced": True}
LENGTH: dict[str, Any] = {"length": True}  # between places, it is in km or miles
SWEPT_CLUSTERS = 10


class Algorithm(Settings):
    """A method and its settings. A subclass adds its fields and `cluster`."""

    title: ClassVar[str]
    summary: ClassVar[str]  # one line on what it is good for
    tuned: ClassVar[str] = "k"  # the setting on the tuning plot's axis
    grows_tree: ClassVar[bool] = False
    is_euclidean: ClassVar[bool] = False  # its labels depend on straight-line distances alone
    reads_answers: ClassVar[bool] = False  # it needs `Points.answers`, and takes gaps as they are
    # If `cluster` itself fills in an open tuned setting: a sentence on why, with {} for the value.
    chosen_by: ClassVar[str | None] = None
    curves: ClassVar[Mapping[str, str]] = {}  # its own measures for the tuning plot, with titles
    rivals: ClassVar[tuple[str, ...]] = ()  # settings of which only one can be in force
    labels: ClassVar[Mapping[str, str]] = {}  # for the choices that a capital doesn't make clear

    name: str
    seed: int = Field(
        default=0,
        ge=0,
        lt=2**32,
        title="Seed",
        description="Fixes every random choice, so that the same seed gives the same result.",
        json_schema_extra=ADVANCED,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        fields = [field for name, field in cls.model_fields.items() if name != "name"]
        choices = [v for field in fields for v in get_args(field.annotation) if isinstance(v, str)]
        cls.labels = {**{choice: choice.capitalize() for choice in choices}, **cls.labels}

    @model_validator(mode="after")
    def _one_rival_at_most(self) -> Self:
        if sum(getattr(self, name) is not None for name in self.rivals) > 1:
            raise ValueError(f"Give either {' or '.join(self.rivals)}, not both.")
        return self

    @abstractmethod
    def cluster(self, points: Points) -> Clustering:
        """Do the work. Callers use `fit`, which remembers the result."""

    def quick_labels(self, points: Points) -> Ints:
        """Much the labels of `cluster`, numbered anyhow, for many trials on a few thousand rows."""
        return self.cluster(points).labels

    def labels_at(self, points: Points, rows: Ints) -> Ints | None:
        """These rows' labels in `fit`, numbered anyhow, if that is far quicker than the fit."""
        return None

    @property
    def is_open(self) -> bool:
        """Whether the tuned setting is still to be chosen."""
        return all(getattr(self, name) is None for name in (self.tuned, *self.rivals))

    def specified(self, points: Points) -> Self:
        """With every automatic choice made, other than that of the tuned setting."""
        return self

    def fits(self, points: Points) -> list[Clustering]:
        """One for each of `tuning_values`. A sweep finds them remembered."""
        values, found = self.tuning_values(points), []
        for index, value in enumerate(values):
            with progress.part("Trying several settings", index, len(values)):
                found.append(fit(points, self.with_setting(self.tuned, value)))
        return found

    def tuning_values(self, points: Points) -> list[float]:
        """What a sweep tries by default, whichever value is in use."""
        return list(range(1, min(SWEPT_CLUSTERS, points.distinct) + 1))

    @classmethod
    def marked(cls, mark: str) -> list[str]:
        """The settings that are "advanced" or a "length", or those that "counts_rows" marks."""
        extras = {name: field.json_schema_extra for name, field in cls.model_fields.items()}
        return [name for name, extra in extras.items() if isinstance(extra, dict) and mark in extra]

    def title_of(self, name: str, unit: str = "") -> str:
        """Such as "Bandwidth in km". Only places give lengths a `unit`."""
        title = str(type(self).model_fields[name].title)
        return f"{title} in {unit}" if unit and name in self.marked("length") else title

    def rescaled(self, factor: float) -> Self:
        """With its lengths in another unit."""
        lengths = {name: getattr(self, name) for name in self.marked("length")}
        return self.changed(**{name: value * factor for name, value in lengths.items() if value})

    def choices(self, field: str) -> Mapping[str, str]:
        """The values open to `field` given the other settings, each with its label."""
        values = get_args(type(self).model_fields[field].annotation)
        return {value: self.labels[value] for value in values}

    def with_setting(self, name: str, value: Any) -> Self:
        """A copy with one setting changed, and whatever that displaces cleared."""
        displaced = self.rivals if name in self.rivals and value is not None else ()
        return self.changed(**{**dict.fromkeys(displaced), name: value})

    def pinned(self, clustering: Clustering) -> Self:
        """With the tuned setting as it took effect: a quantile's bandwidth, or a height's k."""
        return self.with_setting(self.tuned, clustering.used[self.tuned])

    def check_cluster_count(self, k: int, most: int, what: str = "different row") -> None:
        if k > most:
            raise Problem(
                "too_many_clusters",
                f"{count(k, 'cluster')} can't be made from {count(most, what)}. "
                f"Choose {most:,}{' or fewer' if most > 1 else ''}, or use other columns.",
                (Remedy(f"Use {count(most, 'cluster')}", self.with_setting("k", most)),),
            )


def approximated(template: str, **fields: Detail) -> tuple[Notice, ...]:
    return (Notice("approximated", template, "info", (), **fields),)


@cached
def fit(points: Points, algorithm: Algorithm) -> Clustering:
    with keeping():
        return algorithm.cluster(points)
