"""What the clusters and the columns are called, and how they are described."""

from collections.abc import Sequence

from clustering_core import explaining
from clustering_core.figures import Legend
from clustering_core.run import Run
from clustering_core.shortening import titles
from cutline.dashboard import state
from cutline.document import Document


def of(run: Run) -> tuple[str, ...]:
    """For clusters 1 to k. They are users' text."""
    return explaining.cluster_names(run, state.document().names)


def legend(run: Run) -> Legend:
    return Legend.of(run, of(run))


def numbered(run: Run) -> list[str]:
    """Such as "2 · High income", for clusters 1 to k."""
    return list(map(legend(run).title, range(1, run.clustering.k + 1)))


def rename(run: Run, cluster: int, name: str) -> None:
    """An empty name brings back the proposed one."""
    state.edit(Document, names=explaining.with_name(state.document().names, run, cluster, name))


def of_columns(names: Sequence[str]) -> dict[str, str]:
    """For a list to pick from: with their question texts, where the file has them."""
    codebook = state.work().table.codebook
    return {name: codebook.named(name) for name in names} if codebook else titles(names)


def report(run: Run) -> explaining.ReportSettings:
    document = state.document()
    return document.report.changed(descriptions=explaining.given_texts(run, document.descriptions))


def describe(run: Run, cluster: int, words: str) -> None:
    """An empty description brings back the proposed one."""
    (words,) = explaining.ReportSettings.of(descriptions=[words]).descriptions
    given = explaining.with_text(state.document().descriptions, run, cluster, words)
    state.edit(Document, descriptions=given)
