"""The clustering engine behind Cutline. It needs no Streamlit."""

from clustering_core.analysis import Analysis
from clustering_core.api import (
    assign,
    cluster,
    crosstab,
    drift,
    probabilities,
    refit,
    repeat,
    reshape,
    scores,
    solutions,
    suggest,
    sweep,
    typing_tool,
    verdict,
    within,
)
from clustering_core.choosing import Sweep
from clustering_core.exporting import export
from clustering_core.problems import Notice, Problem
from clustering_core.reading import Table, read_table
from clustering_core.refining import merge, move, split
from clustering_core.run import Run
from clustering_core.validating import Verdict
from clustering_core.version import __version__ as __version__

__all__ = [
    "Analysis",
    "Notice",
    "Problem",
    "Run",
    "Sweep",
    "Table",
    "Verdict",
    "assign",
    "cluster",
    "crosstab",
    "drift",
    "export",
    "merge",
    "move",
    "probabilities",
    "read_table",
    "refit",
    "repeat",
    "reshape",
    "scores",
    "solutions",
    "split",
    "suggest",
    "sweep",
    "typing_tool",
    "verdict",
    "within",
]
