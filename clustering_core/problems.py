"""What stops a result (`Problem`) or qualifies it (`Notice`), in the analyst's words.

Messages are plain text and may quote the analyst's own names and cells.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from clustering_core.wording import count, listing, quote

Level = Literal["info", "warning"]


@dataclass(frozen=True)
class Remedy:
    """One click that deals with a message."""

    label: str  # a button's words: never the analyst's text
    step: BaseModel  # the `Reading`, `Preparation` or `Algorithm` to use instead


class Problem(Exception):
    """Something the analyst can fix. The message names the cause and what to do."""

    def __init__(self, code: str, message: str, remedies: tuple[Remedy, ...] = ()) -> None:
        super().__init__(code, message, remedies)
        self.code = code
        self.message = message
        self.remedies = remedies

    def __str__(self) -> str:
        return self.message

    def without_remedies(self) -> "Problem":
        return Problem(self.code, self.message)


@dataclass(frozen=True)
class Count:
    """A number of things: 1 row, 1,200 rows."""

    n: int
    noun: str
    plural: str | None = None

    def __str__(self) -> str:
        return count(self.n, self.noun, self.plural)


class Names(tuple[str, ...]):
    """Of columns, sheets or files."""

    def __str__(self) -> str:
        return listing(map(quote, self))


@dataclass(frozen=True)
class Quotation:
    """Words that give cells away, and what stands in their place where no row may be shown."""

    words: str
    instead: str = ""

    def __str__(self) -> str:
        return self.words


Detail = Count | Names | Quotation | float | str  # plain text is ours, never the analyst's


@dataclass(init=False, unsafe_hash=True)
class Notice:
    """A decision or an approximation ("info"), or a reason to doubt the result ("warning").

    `template` is a constant, with a `{place}` for each of the `fields`.
    """

    code: str
    template: str
    level: Level
    remedies: tuple[Remedy, ...] = field(hash=False)
    fields: Mapping[str, Detail] = field(hash=False)

    def __init__(
        self,
        code: str,
        template: str,
        level: Level = "info",
        remedies: tuple[Remedy, ...] = (),
        **fields: Detail,
    ) -> None:
        self.code, self.template, self.level = code, template, level
        self.remedies, self.fields = remedies, fields

    @property
    def message(self) -> str:
        return self.template.format_map(self.fields) if self.fields else self.template

    def without_remedies(self) -> "Notice":
        return Notice(self.code, self.template, self.level, (), **self.fields)

    def titled(self, title: Callable[[str], str]) -> "Notice":
        """With each column called by its `title`, such as a survey's question."""
        fields = {
            k: Names(map(title, v)) if isinstance(v, Names) else v for k, v in self.fields.items()
        }
        return Notice(self.code, self.template, self.level, self.remedies, **fields)

    def without_cells(self) -> "Notice":
        """For an output that must give no row away."""
        fields = {k: v.instead if isinstance(v, Quotation) else v for k, v in self.fields.items()}
        return Notice(self.code, self.template, self.level, self.remedies, **fields)
