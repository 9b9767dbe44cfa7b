"""The steps of an analysis, in order."""

from clustering_core.algorithms import fit
from clustering_core.analysis import Analysis
from clustering_core.choosing import settle
from clustering_core.preparing import prepare
from clustering_core.reading import Table
from clustering_core.run import Run


def apply(analysis: Analysis, table: Table) -> Run:
    """Prepare and fit. A number of clusters left open is chosen here and recorded."""
    features = prepare(table, analysis.preparation)
    algorithm = settle(features.points, analysis.algorithm)
    return Run(analysis.with_step(algorithm), table, features, fit(features.points, algorithm))
