"""The one value that says what to compute."""

import json
from typing import Literal, Self

from pydantic import BaseModel

from clustering_core.algorithms import AnyAlgorithm
from clustering_core.preparing import Preparation
from clustering_core.problems import Problem
from clustering_core.reading import Reading
from clustering_core.settings import Settings

VERSION = 1


class Analysis(Settings):
    """How to read a file, prepare its columns and group its rows."""

    version: Literal[1] = 1
    reading: Reading
    preparation: Preparation
    algorithm: AnyAlgorithm

    def with_step(self, step: BaseModel) -> Self:
        """A copy that uses this reading, preparation or algorithm."""
        if isinstance(step, Reading):
            return self.changed(reading=step)
        if isinstance(step, Preparation):
            return self.changed(preparation=step)
        return self.changed(algorithm=step)

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            stored = json.loads(text)
            newer = stored["version"] > VERSION
        except (ValueError, TypeError, KeyError, RecursionError):
            raise Problem(
                "not_an_analysis",
                "This is not a Cutline analysis. Save one on the dashboard's Share page.",
            ) from None
        if newer:
            raise Problem(
                "newer_analysis", "A newer Cutline saved this analysis. Upgrade Cutline to open it."
            )
        return cls.of(**stored)
