"""The words under each of the page's views."""

from collections.abc import Sequence

from clustering_core import explaining
from clustering_core.run import Run
from clustering_core.wording import quote
from cutline.dashboard import text


def show(run: Run, most: int, *sentences: str) -> None:
    """How to read a view, and that it leaves out the smallest clusters if it does."""
    if run.clustering.k > most:
        sentences += (f"Shown: the largest {most} of {run.clustering.k:,} clusters.",)
    if (name := run.analysis.preparation.weights) is not None:
        sentences += (f"Weighted by {quote(name)}; counts are of real rows.",)
    if words := " ".join(filter(None, sentences)):
        text.line(words, quiet=True)


def how_to_read(lines: Sequence[explaining.Line]) -> str:
    words = "Figures are averages, or shares of rows."
    if any(line.variable.kind == "ordered" for line in lines):
        words += " Answers are averaged too, counting the lowest as 1, and the nearest is named."
    if not all(line.variable.clustered for line in lines):
        words += " Columns in italics were not clustered on."
    return words
