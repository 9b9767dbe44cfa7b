"""All of an analyst's work as one immutable value, and the history that Undo steps through.

A document holds plain values only. It names files by digest; tables and runs are derived from it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field

from clustering_core.algorithms import AnyAlgorithm
from clustering_core.analysis import Analysis
from clustering_core.comparing import Pins
from clustering_core.explaining import Given, ReportSettings
from clustering_core.figures import AxisName, ProjectionName
from clustering_core.reading import Reading
from clustering_core.settings import Settings

MOST_STEPS = 100
MOST_CLOSED_FILES = 4  # kept only for Undo


class Charts(Settings):
    """What is None is proposed by the page that draws it."""

    axis_across: AxisName | None = None
    axis_up: AxisName | None = None
    projection: ProjectionName | Literal["axes"] | None = None  # wide data and places have others
    colour_by_known: bool = False
    cut_height: float | None = None
    curves: Mapping[str, str] = Field(default_factory=dict)  # the tuning plot's, by its first one
    beta: float = 1.0
    amount: str | None = None  # "" for none


class Sharing(Settings):
    """What reports and links give away."""

    include_rows: bool = False
    link_rows: bool = True
    # By role and column, so that one the analyst took out stays out when other roles change.
    link_columns: Mapping[str, Mapping[str, bool]] = Field(default_factory=dict)
    dialect: str = "postgres"
    questions: int | None = None  # the typing tool's length; None for the one proposed


class NewRows(Settings):
    use_saved: bool = False
    use_typed: bool = False
    model: str | None = None
    file: str | None = None
    earlier: str | None = None  # the file that the model was made from
    overrides: Reading = Reading()
    as_of: date | None = None
    typed: Mapping[str, str] = Field(default_factory=dict)  # by column
    typed_overrides: Reading = Reading()
    id_column: str | None = None


class Document(Settings):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    file: str | None = None
    overrides: Reading = Reading()  # what the analyst chose about reading it
    analysis: Analysis | None = None
    as_is: bool = False  # the analyst turned down the offer to reshape it
    methods: Mapping[str, AnyAlgorithm] = Field(default_factory=dict)  # as each was last left
    names: Given = ()
    descriptions: Given = ()  # tied to rows as names are, so `report` holds none
    report: ReportSettings = ReportSettings()
    template: str | None = None
    pins: Pins = Pins()
    charts: Charts = Charts()
    sharing: Sharing = Sharing()
    new_rows: NewRows = NewRows()

    @property
    def files(self) -> set[str]:
        named = self.file, self.new_rows.model, self.new_rows.file, self.new_rows.earlier
        return {digest for digest in (*named, self.template) if digest}

    def with_analysis(self, analysis: Analysis) -> Self:
        methods, old = dict(self.methods), self.analysis
        if old and old.algorithm.name != analysis.algorithm.name:
            methods[old.algorithm.name] = old.algorithm
        return self.changed(analysis=analysis, methods=methods)


class StepForm(Settings):
    """A step of reshaping that is being written."""

    id: str  # keeps its widgets apart from those of earlier forms
    kind: str
    at: int | None = None  # the step that it edits
    digest: str = ""  # of that step, as Undo can put another in its place


class View(Settings):
    """Where the analyst is looking. It outlasts a page switch, but is not work: Undo skips it."""

    data_view: str | None = None
    step_form: StepForm | None = None
    features_view: str | None = None
    find_columns: str = ""
    features_column: str | None = None
    features_block: tuple[str, ...] = ()
    lasso: Mapping[str, list[list[float]]] = Field(default_factory=dict)  # by what was plotted
    explain_view: str | None = None
    profile_line: int | None = None
    crosstab_search: str = ""
    crosstab_order: str | None = None
    crosstab_figures: str | None = None
    crosstab_scales: str | None = None
    distribution_column: str | None = None
    curves_block: str | None = None
    to_drop: str | None = None
    dropped: tuple[str, ...] = ()
    row_search: str = ""
    row_kind: str | int | None = None
    compare_view: str | None = None
    compare_from: str | None = None
    compare_to: str | None = None
    compare_result: str | None = None
    new_rows_view: str | None = None
    new_rows_flagged: bool = False
    typing_tool: bool = False
    wording_shown: bool = False
    link_page: str = "cluster"


@dataclass(frozen=True)
class History:
    steps: tuple[Document, ...] = ()
    at: int = -1

    @property
    def files(self) -> set[str]:
        return {digest for step in self.steps for digest in step.files}

    def recorded(self, document: Document) -> "History":
        if document == (self.steps[self.at] if self.steps else Document()):
            return self
        steps = (*self.steps[: self.at + 1], document)[-MOST_STEPS:]
        return History(steps, len(steps) - 1).keeping(MOST_CLOSED_FILES)

    def keeping(self, closed: int) -> "History":
        """Without its oldest steps, until they name at most this many files that aren't open."""
        history = self
        while history.at and len(history.files - self.steps[self.at].files) > closed:
            history = History(history.steps[1:], history.at - 1)
        return history

    def can_move(self, by: int) -> bool:
        return 0 <= self.at + by < len(self.steps)

    def retracted(self) -> "History | None":
        """As if the present algorithm, which gives no result, had not been chosen.

        What was done since stays. None if more than the algorithm changed then.
        """
        present, first = self.steps[self.at], self.at
        while first and self.steps[first - 1].analysis == present.analysis:
            first -= 1
        before = self.steps[max(first - 1, 0)]
        if not (first and before.analysis and present.analysis and before.file == present.file):
            return None
        if before.analysis.with_step(present.analysis.algorithm) != present.analysis:
            return None
        mended = present.changed(analysis=before.analysis, methods=before.methods)
        if present.pins.find(present.analysis) and not before.pins.find(present.analysis):
            mended = mended.changed(pins=before.pins)
        history = History(self.steps[:first], first - 1).recorded(mended)
        return replace(history, steps=history.steps + self.steps[self.at + 1 :])


def rebased(seen: Any, wanted: Any, present: Any) -> Any:
    """What `wanted` changes in the settings `seen`, changed in the `present` ones instead."""
    if wanted == seen:
        return present
    if present == seen or not type(seen) is type(wanted) is type(present):
        return wanted
    if isinstance(wanted, Settings):
        own, now = dict(seen), dict(present)
        return wanted.changed(**{name: rebased(own[name], new, now[name]) for name, new in wanted})
    columns = isinstance(wanted, tuple) and all(isinstance(each, Settings) for each in wanted)
    if columns and len(seen) == len(wanted) == len(present):
        return tuple(map(rebased, seen, wanted, present))
    return wanted
