"""Writing a model, and opening a saved model or analysis. Opening only ever parses and checks."""

import codecs
from os import PathLike
from pathlib import Path

from pydantic import BaseModel, StrictInt, ValidationError

from clustering_core import analysis
from clustering_core.analysis import Analysis
from clustering_core.assigning import model
from clustering_core.assigning.model import Model
from clustering_core.cache import cached
from clustering_core.problems import Problem
from clustering_core.reading import Source
from clustering_core.wording import quote

MOST_MB = 50
_AGAIN = "Download it again from the dashboard's Share page."

Saved = Source | str | PathLike[str]


class _Heading(BaseModel):
    format: str | None = None  # an analysis has none
    version: StrictInt


def model_bytes(made: Model) -> bytes:
    if len(made.stored) > MOST_MB * 2**20:
        raise Problem(
            "model_too_big",
            f"This model would be larger than {MOST_MB} MB, the most that Cutline opens. Cluster "
            "on fewer columns, reduce them with PCA, or use k-means.",
        )
    return made.stored


def load(file: Saved) -> Model | Analysis:
    if not isinstance(file, Source):
        if (path := Path(file)).is_file():
            _check_file_size(path.name, path.stat().st_size)
        file = Source.from_path(path)
    _check_file_size(file.name, len(file.data))
    return _parsed(file)


def load_model(file: Saved) -> Model:
    if isinstance(found := load(file), Analysis):
        raise Problem(
            "not_a_model",
            "This is a saved analysis: it holds settings, but no clusters to put new rows in. "
            "Download the model from the dashboard's Share page.",
        )
    return found


def _check_file_size(name: str, size: int) -> None:
    if size > MOST_MB * 2**20:
        message = f"{quote(name)} is larger than {MOST_MB} MB, so it is no saved model or analysis."
        raise Problem("saved_too_big", f"{message} Choose the .json file from the Share page.")


@cached
def _parsed(file: Source) -> Model | Analysis:
    name, data = quote(file.name), file.data.removeprefix(codecs.BOM_UTF8)
    damaged = Problem("damaged", f"{name} is damaged, cut short or changed by hand. {_AGAIN}")
    foreign = Problem(
        "not_an_analysis",
        f"{name} is not a Cutline analysis or model. Save one on the dashboard's Share page.",
    )
    ours = model.FORMAT.encode() in data[:200] or b'"reading"' in data[:200]
    try:
        heading = _Heading.model_validate_json(data)
    except ValidationError:
        raise (damaged if ours else foreign) from None
    if heading.format not in (None, model.FORMAT):
        raise foreign
    if heading.version > (model.VERSION if heading.format else analysis.VERSION):
        message = f"A newer Cutline saved {name}. Upgrade Cutline to open it."
        raise Problem("newer_version", message)
    try:
        return (Model if heading.format else Analysis).model_validate_json(data)
    except ValidationError:
        raise (damaged if ours or b'"preparation"' in data else foreign) from None
