"""A file's name and bytes."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

from clustering_core.cache import digest
from clustering_core.problems import Problem
from clustering_core.reading.limits import limits
from clustering_core.wording import quote


@dataclass(frozen=True)
class Source:
    """The format is told from the bytes: exports are often given the wrong suffix."""

    name: str
    data: bytes = field(repr=False)

    @cached_property
    def key(self) -> str:
        return digest(self.name, hashlib.sha256(self.data).hexdigest())

    @classmethod
    def from_path(cls, path: str | PathLike[str]) -> Self:
        file, limit = Path(path), limits()
        try:
            limit.check_size(file.stat().st_size)
            with file.open("rb") as stream:
                # A pipe has no size: read one byte past the limit, which `read` then refuses.
                return cls(file.name, stream.read(-1 if file.is_file() else limit.max_bytes + 1))
        except FileNotFoundError:
            message = f"There is no file {quote(file.name)} there. Check its name and folder."
            raise Problem("missing_file", message) from None
        except OSError:
            message = (
                f"{quote(file.name)} can't be opened. Check that it is a file you may read, "
                "and close it in any other program."
            )
            raise Problem("unreadable_file", message) from None
