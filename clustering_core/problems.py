"""What stops a result (`Problem`) or qualifies it (`Notice`), in the analyst's words.

Messages are plain text and may quote the analyst's own names and cells.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel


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


@dataclass(frozen=True)
class Notice:
    """A decision or an approximation ("info"), or a reason to doubt the result ("warning")."""

    code: str
    message: str
    level: Literal["info", "warning"] = "info"
    remedies: tuple[Remedy, ...] = ()
