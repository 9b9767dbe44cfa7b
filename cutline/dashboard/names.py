"""What the clusters are called on every page."""

from clustering_core import explaining
from clustering_core.run import Run
from cutline.dashboard import state


def of(run: Run) -> tuple[str, ...]:
    """For clusters 1 to k. They are users' text."""
    return explaining.cluster_names(run, given())


def rename(run: Run, cluster: int, name: str) -> None:
    """An empty name brings back the proposed one."""
    state.prefer("given_names", explaining.with_name(given(), run, cluster, name))


def given() -> explaining.Given:
    return state.preference("given_names", ())
