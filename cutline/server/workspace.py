"""What the server holds for one browser tab."""

import math
import secrets
import time
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from clustering_core.algorithms import Algorithm
from clustering_core.analysis import Analysis
from clustering_core.cache import size_of
from clustering_core.pipeline import apply
from clustering_core.preparing import Features, Preparation, prepare
from clustering_core.problems import Problem
from clustering_core.reading import Reading, Source, Table
from clustering_core.run import Run

MOST_STEPS = 100
MOST_READINGS = 3  # each holds a table of its own

_unguessable = partial(secrets.token_urlsafe, 32)


@dataclass(frozen=True)
class Work:
    """The open file and what the analyst has chosen for it."""

    source: Source
    table: Table
    preparation: Preparation
    algorithm: Algorithm

    def features(self) -> Features:
        return prepare(self.table, self.preparation)

    def run(self) -> Run:
        analysis = Analysis.of(
            reading=self.table.reading, preparation=self.preparation, algorithm=self.algorithm
        )
        return apply(analysis, self.table)


@dataclass(frozen=True)
class Upload:
    """The file on the Data page. While it has a problem, it doesn't replace the work."""

    source: Source
    reading: Reading  # only what the analyst overrode
    table: Table | None = None
    problem: Problem | None = None

    @cached_property
    def table_bytes(self) -> int:
        return size_of(self.table)


class Step(NamedTuple):
    work: Work
    upload: Upload


@dataclass(frozen=True)
class History:
    """The settings that the open file has had, for undo and redo."""

    steps: tuple[Step, ...] = ()
    at: int = -1

    def recorded(self, step: Step) -> "History":
        if self.steps and self.steps[self.at].work == step.work:
            return self
        steps = (*self.steps[: self.at + 1], step)[-MOST_STEPS:]
        while len({each.work.table for each in steps}) > MOST_READINGS:
            steps = steps[1:]
        return History(steps, len(steps) - 1)

    def retracted(self) -> "History":
        """Without the present step, which gave no result."""
        return History(self.steps[: self.at] + self.steps[self.at + 1 :], max(self.at - 1, 0))

    def can_move(self, by: int) -> bool:
        return 0 <= self.at + by < len(self.steps)


@dataclass(eq=False)
class Workspace:
    token: str = field(default_factory=_unguessable, repr=False)  # the tab keeps it
    owner: str = field(default_factory=_unguessable, repr=False)  # shared by a tab's duplicates
    user: object = None  # who was signed in
    session_id: str = ""
    seen: float = field(default_factory=time.monotonic)  # last used
    connected: float = -math.inf  # when a sweep last found the tab open
    loss: str = ""  # why the work is gone, until another file is opened
    wiped: bool = False  # Streamlit has yet to drop its own copies

    work: Work | None = None
    last_good: Work | None = None  # the latest work that gave a result
    upload: Upload | None = None  # the file of the work
    attempt: Upload | None = None  # a file not read yet, or one with a problem
    history: History = History()
    refusal: Problem | None = None
    followed: frozenset[tuple[str, str]] = frozenset()  # parts of the address already acted on
    algorithms: dict[str, Algorithm] = field(default_factory=dict)
    preferences: dict[str, Any] = field(default_factory=dict)

    page: str = ""
    widgets_before: set[str] = field(default_factory=set)  # drawn by this page's previous run
    widgets: set[str] = field(default_factory=set)

    def holdings(self) -> dict[int, int]:
        """Bytes of each file and table, by identity, so that what tabs share counts once."""
        uploads = [self.upload, self.attempt, *(step.upload for step in self.history.steps)]
        sizes = {id(each.table): each.table_bytes for each in uploads if each and each.table}
        files = [*(each.source for each in uploads if each), *self._other_files()]
        return sizes | {id(each): len(each.data) for each in files}

    def bytes_in_use(self) -> int:
        """Of the files and the table that a job may be working on."""
        upload = self.attempt or self.upload
        own = len(upload.source.data) + upload.table_bytes if upload else 0
        return own + sum(len(each.data) for each in self._other_files())

    def _other_files(self) -> list[Source]:
        """Such as new rows. The list is made first, as another thread may be adding to them."""
        return [each for each in list(self.preferences.values()) if isinstance(each, Source)]

    def copy(self) -> "Workspace":
        """For another tab, or this one after a refresh. What the two share is immutable."""
        return replace(
            self,
            seen=time.monotonic(),
            algorithms=dict(self.algorithms),
            preferences=dict(self.preferences),
            page="",
        )

    def wipe(self, why: str) -> None:
        self.become(Workspace(user=self.user, loss=why, followed=self.followed, wiped=True))

    def become(self, other: "Workspace") -> None:
        """In place, since Streamlit's session refers to this object."""
        vars(self).update(vars(other), token=self.token, session_id=self.session_id)
