"""Work with its files, as a project file holds it and as the browser keeps it.

Stored: one line of JSON (`Project`), then the bytes of each file that it lists, in its order.
Projects saved by any release must open in every later one.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from clustering_core import assigning
from clustering_core.analysis import parsed
from clustering_core.problems import Problem
from clustering_core.reading import Source, Table, limits
from clustering_core.settings import Settings
from clustering_core.shaping import Shaping, files_of, shaping_of, source_of
from clustering_core.wording import quote
from cutline.document import Document
from cutline.links.rows import Copy

SUFFIX = ".cutline"
MOST_FILES = 64
_START = b'{"format":"cutline-project"'


class File(Settings):
    name: str
    size: int = Field(ge=0)
    digest: str  # the source's key: of its name and bytes, so damage shows


class Project(Settings):
    """The document and the fields after it name files by their keys."""

    format: Literal["cutline-project"] = "cutline-project"
    version: Literal[1] = 1
    document: Document
    files: tuple[File, ...] = Field(min_length=1, max_length=MOST_FILES)
    joined: tuple[str, ...] = ()  # where the open table's joins found their columns
    lookups: tuple[str, ...] = ()  # where any other join may look
    linked: Shaping | None = None  # for rows that came by link, the steps that they came after

    @model_validator(mode="after")
    def _whole(self) -> Self:
        document, listed = self.document, sorted(file.digest for file in self.files)
        if listed != sorted({*document.files, *self.joined, *self.lookups}):
            raise ValueError("it lists other files than it uses")
        if bool(document.file) != bool(document.analysis):
            raise ValueError("a file and its analysis go together")
        return self


@dataclass(frozen=True)
class Bundle:
    """A project, and its files by their keys."""

    project: Project
    sources: Mapping[str, Source]

    @classmethod
    def of(
        cls,
        document: Document,
        files: Iterable[Source],
        table: Table | None,
        lookups: Iterable[Source],
    ) -> Self:
        """`files` are those that the document names, and `table` is the open one's."""
        sources = {source.key: source for source in files}
        in_table = files_of(table) if table else ()
        joined = _needed(document, (each for each in in_table if isinstance(each, Source)))
        others = _needed(document, lookups)
        sources = dict(sorted((others | joined | sources).items()))
        came_by_link = table and isinstance(sources[document.file or ""], Copy)
        project = Project(
            document=document,
            files=tuple(File(name=s.name, size=len(s.data), digest=k) for k, s in sources.items()),
            joined=tuple(joined),
            lookups=tuple(others),
            linked=shaping_of(source_of(table)) if table and came_by_link else None,
        )
        return cls(project, sources)

    @cached_property
    def head(self) -> bytes:
        return self.project.model_dump_json().encode() + b"\n"

    def packed(self) -> bytes:
        """A file that this server would refuse to open is not made."""
        parts = [self.head, *(source.data for source in self.sources.values())]
        if sum(map(len, parts)) > limits().max_bytes:
            message = (
                f"The project’s files come to more than {limits().max_mb:,} MB, the most that "
                "Cutline opens. Download the analysis instead, or raise CUTLINE_MAX_MB on the "
                "server."
            )
            raise Problem("too_big", message)
        return b"".join(parts)

    @classmethod
    def unpacked(cls, saved: Source) -> Self:
        """It only parses and checks. Nothing is compressed, so nothing outgrows the upload."""
        data, name = saved.data, quote(saved.name)
        if not is_project(saved, by_content=True):
            message = f"{name} is not a Cutline project. Save one on the dashboard’s Share page."
            raise Problem("not_a_project", message)
        at = data.find(b"\n", 0, assigning.MOST_MB * 2**20) + 1
        if not at:
            raise damaged(saved)
        project, sources = parsed(data[:at], name, {"cutline-project": Project}), {}
        for file in project.files:
            limits().check_size(file.size)
            is_copy = project.linked is not None and file.digest == project.document.file
            sources[file.digest] = (Copy if is_copy else Source)(
                file.name, data[at : at + file.size]
            )
            at += file.size
        if at != len(data) or any(key != source.key for key, source in sources.items()):
            raise damaged(saved)
        return cls(project, sources)


def is_project(source: Source, by_content: bool = False) -> bool:
    return source.data.startswith(_START) or (not by_content and source.name.endswith(SUFFIX))


def damaged(saved: Source) -> Problem:
    message = (
        f"{quote(saved.name)} is damaged, cut short or changed by hand. Save it again on the "
        "dashboard’s Share page."
    )
    return Problem("damaged_project", message)


def _needed(document: Document, lookups: Iterable[Source]) -> dict[str, Source]:
    """A file left over from other work must not travel with this."""
    held = list(lookups)
    analyses = filter(None, [document.analysis, *(pin.analysis for pin in document.pins.pins)])
    named = {join.file for analysis in analyses for join in analysis.shaping.joins if join.file}
    # A join that finds no file of its name goes by columns, and a saved model has its own joins.
    any_of_them = named - {each.name for each in held} or document.new_rows.model
    return {each.key: each for each in held if any_of_them or each.name in named}
