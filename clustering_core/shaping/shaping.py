"""The list of steps between reading and preparing, and the table that it makes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from clustering_core.arrays import Ints
from clustering_core.cache import digest, remembered
from clustering_core.problems import Names, Notice, Problem
from clustering_core.reading import Purpose, Source, Table
from clustering_core.settings import Settings
from clustering_core.shaping.join import Join
from clustering_core.shaping.proposal import roll_up_steps
from clustering_core.shaping.rollup import RollUp
from clustering_core.shaping.rows import Derive, Filter, Transpose
from clustering_core.shaping.step import Applied, Files, Step
from clustering_core.shaping.within import Within

MOST_STEPS = 50
AnyStep = Annotated[
    Filter | Derive | RollUp | Transpose | Join | Within, Field(discriminator="step")
]


class Shaping(Settings):
    """How the rows of a file become the rows to cluster."""

    steps: tuple[AnyStep, ...] = Field(default=(), max_length=MOST_STEPS)

    def __bool__(self) -> bool:
        return bool(self.steps)

    def then(self, *steps: Step | Mapping[str, Any]) -> Self:
        return self.changed(steps=[*self.steps, *steps])

    def replacing(self, at: int, *steps: Step, count: int = 1) -> Self:
        """The steps after these are settled afresh, as they will meet other rows."""
        later = self.changed(steps=self.steps[at + count :]).afresh()
        return self.changed(steps=[*self.steps[:at], *steps, *later.steps])

    @property
    def key_columns(self) -> tuple[str, ...]:
        """The columns that say what each row is; none if the rows are the file's."""
        for step in reversed(self.steps):
            if isinstance(step, RollUp | Transpose):
                return step.by if isinstance(step, RollUp) else (step.name,)
        return ()

    @property
    def day(self) -> date | None:
        """The day that "days since" counts from."""
        days = (step.as_of for step in self.steps if isinstance(step, RollUp))
        return max(filter(None, days), default=None)

    def as_of(self, day: date) -> Self:
        """Counting from this day, wherever the lines end."""
        return self._with_roll_ups(lambda step: step.changed(as_of=day, last_day=None))

    def afresh(self) -> Self:
        """For other lines than it was settled on. A day set by hand stays."""

        def opened(step: RollUp) -> RollUp:
            day = None if step.as_of == step.last_day else step.as_of
            measures = [measure.changed(levels=None) for measure in step.measures]
            return step.changed(measures=measures, as_of=day, last_day=None, days=None)

        return self._with_roll_ups(opened)

    def _with_roll_ups(self, change: Callable[[RollUp], RollUp]) -> Self:
        return self.changed(steps=[change(s) if isinstance(s, RollUp) else s for s in self.steps])

    @property
    def added(self) -> set[str]:
        """The columns that formulas and joins make."""
        joined = (name for s in self.steps if isinstance(s, Join) for name in s.columns or ())
        return {*joined, *(step.name for step in self.steps if isinstance(step, Derive))}

    @property
    def joins(self) -> list[Join]:
        return [step for step in self.steps if isinstance(step, Join)]

    def inputs(self, wanted: Iterable[str]) -> set[str]:
        """The file's columns that it takes to make these."""
        needed = set(wanted)
        for step in reversed(self.steps):
            needed = step.inputs(needed)
        return needed

    def only_for(self, wanted: Iterable[str]) -> Self:
        """The same rows, with no work for columns other than these."""
        needed, steps = set(wanted), list[Step]()
        for step in reversed(self.steps):
            if kept := step.only_for(needed):
                steps.insert(0, kept)
                needed = kept.inputs(needed)
        return self.changed(steps=steps)


@dataclass(frozen=True)
class Stage:
    """A step as it went."""

    sentence: Notice
    rows: int | None  # after it; None if it was done elsewhere
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Shaped(Table):
    """Its `reading` is the file's, so it names the file's columns."""

    shaping: Shaping  # leaving nothing open
    stages: tuple[Stage, ...]
    source: Table | None = None  # what it was made from; None if the rows came ready shaped
    moves: tuple[Ints, ...] = ()  # for each step that changed the rows, where each one went
    files: Files = ()

    def places(self) -> Ints:
        """For each of the source's rows, its row here, or -1."""
        places = np.arange(len(source_of(self).frame))
        for move in self.moves:
            places = np.append(move, -1)[places]
        return places


def shaping_of(table: Table) -> Shaping:
    return table.shaping if isinstance(table, Shaped) else Shaping()


def source_of(table: Table) -> Table:
    """The earliest rows at hand."""
    return table.source if isinstance(table, Shaped) and table.source else table


def stages_of(table: Table) -> tuple[Stage, ...]:
    return table.stages if isinstance(table, Shaped) else ()


def files_of(table: Table) -> Files:
    return table.files if isinstance(table, Shaped) else ()


def shape(table: Table, shaping: Shaping, files: Files = ()) -> Table:
    """The file's rows after these steps, even if `table` was shaped another way.

    Each step is cached, so changing one repeats only those after it.
    """
    if shaping_of(table) == shaping and not files:
        return table
    files, source = (*files, *files_of(table)), source_of(table)
    done = shaping_of(source).steps
    if shaping.steps[: len(done)] != done:
        raise Problem(
            "already_shaped",
            "These rows came already reshaped, without the lines behind them, so those steps "
            "can't be changed. Open the original file for that.",
        )
    if len(shaping.steps) == len(done):
        return source
    if source.path and any(join.sheet and not join.file for join in shaping.joins):
        files = (*files, Source.from_path(source.path))
    steps: list[Step] = [*done]
    stages = [*stages_of(source)]
    table, moves = _plain(source), []
    for given in shaping.steps[len(done) :]:
        for step in _with_measures(table, given):
            applied, stage = _applied(step, table, files)
            if applied.places is not None:
                moves.append(applied.places)
            table = applied.table
            steps.append(applied.step)
            stages.append(stage)
    said = tuple(notice for stage in stages for notice in stage.notices)
    # A guess and the same choice made by hand share a table's key, but not these.
    own = {name: getattr(source, name) for name in ("name", "reading", "in_effect", "path")}
    settled = Shaping.of(steps=steps)
    table = replace(table, notices=said + _still_of_note(source, settled, table), **own)
    shaped = ready_shaped(table, settled)
    files = tuple({file.key: file for file in files}.values())
    shaped = replace(shaped, stages=tuple(stages), source=source, moves=tuple(moves), files=files)
    if moves and shaped.row_numbers is None and not shaped.shaping.key_columns:
        return replace(shaped, row_numbers=np.flatnonzero(shaped.places() >= 0) + 1)
    return shaped


def _still_of_note(source: Table, shaping: Shaping, shaped: Table) -> tuple[Notice, ...]:
    """The file's notices, less what was decided about columns that a roll-up leaves behind."""
    if any(isinstance(step, Transpose) for step in shaping.steps):
        return source.notices
    unread = source.kinds.keys() - shaping.inputs(shaped.kinds)

    def is_moot(notice: Notice) -> bool:
        columns = notice.fields.get("columns")
        return notice.level == "info" and isinstance(columns, Names) and unread >= set(columns)

    return tuple(notice for notice in source.notices if not is_moot(notice))


def _with_measures(table: Table, step: Step) -> list[Step]:
    """A roll-up that names none gets those proposed, which may take a derived column."""
    if not isinstance(step, RollUp) or step.measures:
        return [step]
    *before, last = roll_up_steps(table, step.by)
    return [*before, last.changed(**step.model_dump(exclude_defaults=True))]


def _applied(step: Step, table: Table, files: Files) -> tuple[Applied, Stage]:
    other = step.other(files) if isinstance(step, Join) else None

    def work() -> tuple[Applied, Stage]:
        applied = step.apply(table, files)
        # Keyed on the step as settled, so that a replay finds all that was worked out from it.
        made = replace(applied.table, key=digest(table, applied.step, other))
        stage = Stage(applied.step.sentence(table), len(made.frame), applied.notices)
        return replace(applied, table=made), stage

    applied, stage = remembered(("shape", table, step, other), work)
    if not any(notice.code == "other_span" for notice in stage.notices):  # a replay has none
        remembered(("shape", table, applied.step, other), lambda: (applied, stage))
    return applied, stage


def _plain(table: Table) -> Table:
    return Table(**{each.name: getattr(table, each.name) for each in fields(Table)})


def ready_shaped(table: Table, shaping: Shaping) -> Shaped:
    """These rows as the outcome of the steps, with what the steps know about their columns."""
    purposes: dict[str, Purpose] = dict(table.purposes)
    blocks: dict[tuple[str, ...], bool] = dict(table.blocks)
    for step in shaping.steps:
        if isinstance(step, Transpose):
            purposes, blocks = {step.name: "key"}, {}
        elif isinstance(step, RollUp):
            purposes, blocks = dict.fromkeys(step.by, "key"), {}
            for measure in step.measures:
                purpose: Purpose = "describing" if measure.describes else "measure"
                if measure.describes and measure.how in ("first", "last"):
                    purpose = "attribute"
                purposes |= dict.fromkeys(measure.names, purpose)
                if len(names := tuple(n for n in measure.names if n in table.kinds)) > 1:
                    blocks[names] = measure.is_series
    purposes = {name: purpose for name, purpose in purposes.items() if name in table.kinds}
    known = replace(_plain(table), purposes=purposes, blocks=blocks)
    stages = tuple(Stage(step.sentence(), None) for step in shaping.steps)
    return Shaped(**vars(known), shaping=shaping, stages=stages)
