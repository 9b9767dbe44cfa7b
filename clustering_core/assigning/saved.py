"""Writing a model, and opening a saved model or analysis."""

from os import PathLike
from pathlib import Path

from clustering_core.analysis import Analysis, parsed
from clustering_core.assigning.model import FORMAT, Model
from clustering_core.cache import cached
from clustering_core.problems import Problem
from clustering_core.reading import Source
from clustering_core.wording import quote

MOST_MB = 50

Saved = Source | str | PathLike[str]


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
    kinds: dict[str | None, type[Model | Analysis]] = {None: Analysis, FORMAT: Model}
    return parsed(file.data, quote(file.name), kinds)
