"""The steps of an analysis, in order. Links, models, scripts, pins and refits all run these."""

from clustering_core.algorithms import fit
from clustering_core.aligning import reopened
from clustering_core.analysis import Analysis
from clustering_core.choosing import settle
from clustering_core.preparing import prepare
from clustering_core.reading import Source, Table
from clustering_core.run import Run


def apply(analysis: Analysis, rows: Source | Table) -> Run:
    """Read, shape, prepare and fit. A number of clusters left open is chosen here and recorded."""
    analysis, table = reopened(analysis, rows)
    features = prepare(table, analysis.preparation)
    algorithm = settle(features.points, analysis.algorithm)
    clustering = fit(features.points, algorithm)
    # Whatever changes labels after the fit belongs here: all that follows reads the run's.
    return Run(analysis.with_step(algorithm), table, features, clustering)
