"""What a link carries. Links stored by any release must open in every later one.

Stored: one line of JSON (`Shared`), then the rows as Parquet if they go too.
"""

import base64
import hashlib
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Literal, Self

import numpy as np
from pydantic import Field, ValidationError

from clustering_core import explaining
from clustering_core.aligning import aligned, reopened
from clustering_core.analysis import Analysis, Heading, place_of
from clustering_core.pipeline import apply
from clustering_core.problems import Problem
from clustering_core.reading import Source, read
from clustering_core.run import Run
from clustering_core.settings import Settings
from clustering_core.shaping import Files, shape, source_of

VERSION = 1
MOST_IN_ADDRESS = 2**20  # bytes, once unpacked
GONE = "This link doesn't open anything. It may have expired or been revoked. Ask for a new one."
_DAMAGED = "This link doesn't open anything: its settings {}. Ask for a new one."

Plain = bool | int | float | str


class Shared(Settings):
    version: Literal[1] = 1
    file: str
    analysis: Analysis
    names: tuple[str, ...]  # of clusters 1 to k
    labels_hash: str  # tells whether the recipient has the very result that was named
    view: Mapping[str, Plain]  # the axes, and the like
    report: explaining.ReportSettings = Field(
        default=explaining.ReportSettings(), exclude_if=lambda report: not report
    )

    @classmethod
    def describing(
        cls, run: Run, names: tuple[str, ...], view: Mapping[str, Plain], columns: Collection[str]
    ) -> Self:
        """With no word of any column but `columns` and those that are needed, and their sources."""
        reading, preparation = run.analysis.reading, run.analysis.preparation
        kept, location = {*columns, *preparation.needed}, preparation.location
        shaping = run.analysis.shaping.only_for(kept)
        lines, named = source_of(run.table), shaping.inputs(kept)
        analysis = run.analysis.changed(
            reading=reading.changed(types={n: k for n, k in lines.kinds.items() if n in named}),
            shaping=shaping,
            preparation=preparation.changed(
                columns=[column for column in preparation.columns if column.name in kept],
                by_shape=preparation.shapes,
                location=location if location and kept >= {*location.columns} else None,
            ),
        )
        withheld = run.table.written.keys() - kept
        view = {name: value for name, value in view.items() if value not in withheld}
        return cls(
            file=run.table.name, analysis=analysis, names=names, labels_hash=_hash(run), view=view
        )

    def applied_to(self, source: Source, files: Files = ()) -> Run:
        """To the sender's file exactly as it was applied there; to another, as well as it fits."""
        with suppress(Problem):
            table = shape(
                read(source, self.analysis.reading), self.analysis.shaping, [source, *files]
            )
            run = apply(aligned(self.analysis, table, others="ignore"), table)
            if self.is_result(run):
                return run
        return apply(*reopened(self.analysis, source, files=files))

    def is_result(self, run: Run) -> bool:
        return _hash(run) == self.labels_hash

    def names_for(self, run: Run) -> explaining.Given:
        """On other rows, cluster 2 need not be the group that was named."""
        given: explaining.Given = ()
        if self.is_result(run):
            for cluster, name in enumerate(self.names, 1):
                if name != explaining.proposed_names(run)[cluster - 1]:
                    with suppress(Problem):  # too long to have been typed
                        given = explaining.with_name(given, run, cluster, name)
        return given

    def report_for(self, run: Run) -> explaining.ReportSettings:
        return self.report if self.is_result(run) else self.report.changed(descriptions=())

    def packed(self, rows: bytes = b"") -> bytes:
        return self.model_dump_json().encode() + b"\n" + rows

    @classmethod
    def unpacked(cls, content: bytes) -> tuple[Self, bytes]:
        line, _, rows = content.partition(b"\n")
        try:
            return cls.model_validate_json(line), rows
        except ValidationError as error:
            faults = error.errors()
        if faults[0]["type"] == "json_invalid":
            raise Problem("no_link", GONE)
        with suppress(ValidationError):
            if Heading.model_validate_json(line).version > VERSION:
                message = "A newer Cutline made this link. Ask to have this server upgraded."
                raise Problem("newer_link", message)
        raise Problem("no_link", _DAMAGED.format(f"are damaged{place_of(faults[0])}"))

    def for_address(self) -> str:
        """A sample is no secret, so its link holds everything and nothing is stored."""
        return base64.urlsafe_b64encode(zlib.compress(self.packed(), 9)).decode().rstrip("=")

    @classmethod
    def from_address(cls, text: str) -> Self:
        content = b""
        with suppress(ValueError, zlib.error):
            packed = base64.urlsafe_b64decode(text + "==")
            content = zlib.decompressobj().decompress(packed, MOST_IN_ADDRESS)
        if len(content) == MOST_IN_ADDRESS:
            raise Problem("no_link", _DAMAGED.format("are larger than an address can hold"))
        return cls.unpacked(content)[0]


def _hash(run: Run) -> str:
    return hashlib.sha256(run.labels.to_numpy(np.dtype("<i8"), na_value=-1).tobytes()).hexdigest()
