"""The steps of an analysis, in order. Links, models, scripts, pins and refits all run these."""

from clustering_core.algorithms import Algorithm, fit
from clustering_core.aligning import reopened
from clustering_core.analysis import Analysis
from clustering_core.choosing import choose
from clustering_core.edits import replayed
from clustering_core.preparing import Features, Preparation, prepare, prepare_answers
from clustering_core.reading import Source, Table
from clustering_core.run import Run


def apply(analysis: Analysis, rows: Source | Table) -> Run:
    """Read, shape, prepare, fit and edit. A number of clusters left open is chosen and recorded."""
    analysis, table = reopened(analysis, rows)
    features = features_for(table, analysis.preparation, analysis.algorithm)
    algorithm, why_k = choose(features, analysis.algorithm)
    clustering = fit(features.points, algorithm)
    if analysis.edits:
        edits, clustering = replayed(features, algorithm, analysis.edits)
        analysis = analysis.with_step(edits)
    return Run(analysis.with_step(algorithm), table, features, clustering, why_k)


def features_for(table: Table, preparation: Preparation, algorithm: Algorithm) -> Features:
    return (prepare_answers if algorithm.reads_answers else prepare)(table, preparation)
