"""The one value that says what to compute."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, StrictInt, ValidationError
from pydantic_core import from_json

from clustering_core.algorithms import AnyAlgorithm, Clustering
from clustering_core.edits import Edits
from clustering_core.preparing import Preparation, found_columns
from clustering_core.problems import Names, Notice, Problem
from clustering_core.reading import Reading
from clustering_core.settings import Settings, omitted_at
from clustering_core.shaping import Shaping
from clustering_core.wording import quote

Saved = TypeVar("Saved", bound=Settings)
MOST_ENTRIES = 1_500_000  # lists, mappings and keys; each costs far more parsed than stored
_AGAIN = "Download it again from the dashboard's Share page."


class Colours(Settings):
    """Those that a refit took over from its model."""

    labels: str  # the key of the labels that they belong to
    slots: tuple[Annotated[int, Field(ge=0, lt=2**31)], ...]  # of the palette, for clusters 1 to k


class Analysis(Settings):
    """How to read a file, reshape it, prepare its columns, group its rows and edit the groups."""

    version: Literal[1] = 1
    reading: Reading
    shaping: Shaping = omitted_at(Shaping())
    preparation: Preparation
    algorithm: AnyAlgorithm
    edits: Edits = omitted_at(Edits())
    colours: Colours | None = omitted_at(None)

    def colours_of(self, clustering: Clustering) -> tuple[int, ...]:
        """The recorded slots, or none if they belong to other labels."""
        kept = self.colours
        fits = kept and kept.labels == clustering.key and len(kept.slots) == clustering.k
        return kept.slots if kept and fits else ()

    def toned(self, notices: Iterable[Notice]) -> Iterator[Notice]:
        """A reading's notices. Stray cells in columns that no cluster rests on are no warning."""
        used = {*self.preparation.clustered, *self.preparation.named("weight")}
        for notice in notices:
            about = notice.code == "unreadable_cells" and notice.fields["columns"]
            if not self.shaping and isinstance(about, Names) and not found_columns([*used], about):
                notice = Notice(
                    notice.code, notice.template, "info", notice.remedies, **notice.fields
                )
            yield notice

    def with_step(self, step: BaseModel) -> Self:
        """A copy that uses this reading, shaping, preparation or algorithm, or these edits."""
        if isinstance(step, Reading):
            return self.changed(reading=step)
        if isinstance(step, Shaping):
            return self.changed(shaping=step)
        if isinstance(step, Preparation):
            return self.changed(preparation=step)
        if isinstance(step, Edits):
            return self.changed(edits=step)
        return self.changed(algorithm=step)

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        data = text.encode(errors="replace") if isinstance(text, str) else text
        return parsed(data, "This file", {None: cls})


class Heading(BaseModel):
    format: str | None = None  # an analysis has none
    version: StrictInt


def parsed(data: bytes, name: str, kinds: Mapping[str | None, type[Saved]]) -> Saved:
    """A saved file, as the one of `kinds` that its format names. It only parses and checks."""
    data = data.removeprefix(codecs.BOM_UTF8)
    ours = any(sign in data[:200] for sign in (b'"cutline-', b'"reading"', b'"preparation"'))
    what = " or ".join(kind.__name__.lower() for kind in kinds.values())
    foreign = f"{name} is not a Cutline {what}. Save one on the dashboard's Share page."
    if sum(map(data.count, (b"{", b"[", b":"))) > MOST_ENTRIES:
        message = f"{name} has far more entries than any Cutline {what}. {_AGAIN}"
        raise Problem("saved_too_big", message)
    try:
        content = from_json(data)
        heading = Heading.model_validate(content)
    except ValueError:
        damaged = f"{name} is damaged, cut short or changed by hand. {_AGAIN}"
        raise Problem("not_an_analysis", damaged if ours else foreign) from None
    if not (kind := kinds.get(heading.format)):
        raise Problem("not_an_analysis", foreign)
    if heading.version > kind.model_fields["version"].default:
        message = f"{name} was saved by a newer Cutline. Upgrade Cutline to open it."
        raise Problem("newer_analysis", message)
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        faults = error.errors()
    if not ours and any(fault["type"] == "extra_forbidden" for fault in faults):
        raise Problem("not_an_analysis", foreign)
    raise Problem(
        "bad_setting", f"{name} is damaged or changed by hand{place_of(faults[0])}. {_AGAIN}"
    )


def place_of(fault: Mapping[str, Any]) -> str:
    """Such as ", at “weight” in “columns”", with the reason if it is in our own words."""
    # Between the fields stand positions, and the names of the types that were tried.
    fields = [p for p in fault["loc"] if re.fullmatch(r"(?!bool$)[a-z][a-z_]+", str(p))]
    where = f", at {' in '.join(map(quote, fields[:-3:-1]))}" if fields else ""
    ours = fault["type"] == "value_error"
    return f"{where} ({str(fault['ctx']['error']).rstrip('.')})" if ours else where
