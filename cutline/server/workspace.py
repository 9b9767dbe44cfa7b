"""What the server holds for one browser tab."""

import math
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from clustering_core.algorithms import Algorithm
from clustering_core.analysis import Analysis
from clustering_core.cache import size_of
from clustering_core.edits import Edits
from clustering_core.pipeline import apply
from clustering_core.preparing import Features, Preparation, prepare
from clustering_core.problems import Notice, Problem
from clustering_core.reading import Reading, Source, Table
from clustering_core.run import Run
from clustering_core.shaping import Shaping, shape
from cutline.document import Document, History, View
from cutline.links.shared import Shared
from cutline.project import Bundle

_unguessable = partial(secrets.token_urlsafe, 32)


@dataclass(frozen=True)
class Work:
    """The document's analysis, with the file and the table that it applies to."""

    source: Source
    table: Table
    analysis: Analysis

    @property
    def preparation(self) -> Preparation:
        return self.analysis.preparation

    @property
    def algorithm(self) -> Algorithm:
        return self.analysis.algorithm

    def features(self) -> Features:
        return prepare(self.table, self.preparation)

    def run(self, algorithm: Algorithm | None = None) -> Run:
        """Given an algorithm, its own clusters without any edits: a look that changes nothing."""
        if algorithm is None:
            return apply(self.analysis, self.table)
        return apply(self.analysis.changed(algorithm=algorithm, edits=Edits()), self.table)


@dataclass(frozen=True)
class Upload:
    """A file, and its table if it was read."""

    source: Source
    reading: Reading = field(default_factory=Reading)  # only what the analyst overrode
    table: Table | None = None  # of the open file, as the analysis reshapes it
    problem: Problem | None = None
    is_new: bool = False  # just chosen, so nothing is said yet on how to read it

    @cached_property
    def holdings(self) -> dict[int, int]:
        table = {id(self.table): size_of(self.table)} if self.table else {}
        return {id(self.source): len(self.source.data)} | table


@dataclass(eq=False)
class Event:
    """Something that the analyst did, waiting for its turn."""

    action: Callable[[], object]
    then: str = ""  # the page to go to, if it succeeds
    is_edit: bool = False  # of a control's value


@dataclass
class Control:
    """A widget as the browser has it."""

    key: str
    about: object  # what it edits
    value: object


class MadeLink(NamedTuple):
    holds: str  # a digest
    address: str
    token_hash: str | None  # None if nothing is stored


@dataclass(eq=False)
class Workspace:
    token: str = field(default_factory=_unguessable, repr=False)  # the tab keeps it
    owner: str = field(default_factory=_unguessable, repr=False)  # shared by a tab's duplicates
    browser: str = field(default="", repr=False)  # its own secret, where cookies are stripped
    user: object = None  # who was signed in
    session_id: str = ""
    seen: float = field(default_factory=time.monotonic)  # last used
    connected: float = -math.inf  # when a sweep last found the tab open
    loss: str = ""  # why the work is gone, until there is new work
    # The browser's mark of its latest "Forget my data" when this work began. None until it says.
    mark: str | None = None
    resuming: bool = False  # the browser is sending the work that this tab had
    wiped: bool = False  # Streamlit has yet to drop its own copies

    document: Document = field(default_factory=Document)
    history: History = field(default_factory=History)
    uploads: Mapping[str, Upload] = field(default_factory=dict)  # those named there, by digest
    lookups: tuple[Source, ...] = ()  # files that joins add columns from, the latest first
    view: View = field(default_factory=View)
    attempt: Upload | None = None  # a file not read yet, or one with a problem
    last_good: Preparation | None = None  # of the latest result

    refusal: Problem | None = None
    notice: Notice | None = None  # about the latest step
    notice_page: str = ""  # where it was shown
    followed: frozenset[tuple[str, str]] = frozenset()  # parts of the address already acted on
    link: Shared | Problem | None = None  # settings that wait for their file, or why there are none
    made_link: MadeLink | None = None

    page: str = ""
    going_to: str = ""  # kept until it is reached, as a later event can end the run on the way
    controls: dict[str, Control] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    acting: threading.RLock = field(default_factory=threading.RLock)  # runs can overlap
    last_event: int = 0  # of the charts and lists that `bridge` mounts

    @property
    def upload(self) -> Upload | None:
        return self.uploads.get(self.document.file or "")

    @property
    def work(self) -> Work | None:
        upload, analysis = self.upload, self.document.analysis
        if upload and upload.table and analysis:
            return Work(upload.source, upload.table, analysis)
        return None

    def shaped(self, source: Source, table: Table, shaping: Shaping) -> Table:
        """The file's table after these steps, whose joins may look in it or in `lookups`."""
        return shape(table, shaping, (*self.lookups, source) if shaping.joins else ())

    def bundle(self) -> Bundle | None:
        """None if there is no work, or if a run in another thread is just changing its files."""
        document, uploads = self.document, self.uploads
        if not document.files or document.files - uploads.keys():
            return None
        table = uploads[document.file].table if document.file else None
        files = [uploads[key].source for key in document.files]
        return Bundle.of(document, files, table, self.lookups)

    def record(self) -> None:
        """End an undo step, and let go of the files that no step names any longer."""
        history = self.history.recorded(self.document)
        if history is not self.history:
            named = history.files
            self.uploads = {key: each for key, each in self.uploads.items() if key in named}
            self.history, self.notice, self.loss = history, None, ""

    def holdings(self) -> dict[int, int]:
        """Bytes of each file, table and name, by identity, so that what is shared counts once."""
        given = (step.names + step.descriptions for step in self.history.steps)
        names = {id(name): name for each in given for name in each}
        sizes = {held: size_of(name) for held, name in names.items()}
        sizes |= {id(source): len(source.data) for source in self.lookups}
        for upload in filter(None, [self.attempt, *self.uploads.values()]):
            sizes |= upload.holdings
        return sizes

    def bytes_in_use(self) -> int:
        """Of the files and the table that a job may be working on."""
        others = map(self.uploads.get, self.document.files - {self.document.file})
        uploads = filter(None, [self.attempt or self.upload, *others])
        return sum(sum(upload.holdings.values()) for upload in uploads)

    def copy(self) -> "Workspace":
        """For another tab, or this one after a refresh. What the two share is immutable."""
        return replace(
            self,
            seen=time.monotonic(),
            controls={},
            events=list(self.events),
            acting=threading.RLock(),
        )

    def wipe(self, why: str) -> None:
        self.become(Workspace(user=self.user, loss=why, followed=self.followed, wiped=True))

    def become(self, other: "Workspace") -> None:
        """In place, since Streamlit's session refers to this object."""
        own = {name: getattr(self, name) for name in ("token", "session_id", "browser")}
        vars(self).update(vars(other), **own)
