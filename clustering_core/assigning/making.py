"""From a run to its model."""

import numpy as np

from clustering_core import figures
from clustering_core.algorithms import Reaching
from clustering_core.analysis import Analysis
from clustering_core.assigning.baselines import baseline
from clustering_core.assigning.model import Cluster, Model, Trial
from clustering_core.assigning.stored_rule import StoredRule
from clustering_core.assigning.trial import as_if_new, copies_of_anchors, extents, usual_gap
from clustering_core.cache import cached
from clustering_core.explaining import proposed_names
from clustering_core.numerics import even_sample
from clustering_core.preparing import values_of
from clustering_core.run import Run

TRIED_ROWS = 5_000
SUMMARISED_ROWS = 20_000


def model_of(run: Run, names: tuple[str, ...]) -> Model:
    """With these names for clusters 1 to k, and the colours that the screen shows."""
    slots = figures.colour_slots(run)
    return _named(run, run.analysis, names, tuple(slots.tolist()))


def plain_model(run: Run) -> Model:
    """For labels alone: finding the screen's colours can take a whole sweep."""
    return _named(run, run.analysis, proposed_names(run), tuple(range(run.clustering.k)))


@cached
def _named(run: Run, analysis: Analysis, names: tuple[str, ...], colours: tuple[int, ...]) -> Model:
    """`analysis` is the run's. Its key tells a guessed reading from one set by hand."""
    features, clustering, table = run.features, run.clustering, run.table
    matrix, rule, k = features.points.matrix, clustering.rule, clustering.k
    if not k:  # all is noise, and it takes no rows to say so
        rule = rule.with_only(np.zeros(len(rule.anchors), bool))
    exact = not (analysis.algorithm.grows_tree or isinstance(rule, Reaching))
    copies = copies_of_anchors(rule, matrix)

    some = even_sample(len(matrix), TRIED_ROWS)
    sample, labels = matrix[some], clustering.labels[some]
    plain = rule.follow(sample)
    tried = as_if_new(rule, sample, plain, len(matrix) / len(sample), copies)
    radii, limits = extents(tried, k, usual_gap(rule, sample))
    reproduced = np.count_nonzero(plain.labels == labels)
    trial = Trial.of(
        rows=len(sample),
        exact=exact and reproduced == len(sample),
        reproduced=reproduced,
        reproduced_as_new=np.count_nonzero(tried.labels == labels),
        far=np.count_nonzero(tried.gaps > np.r_[0, limits][tried.closest]),
        labels=np.bincount(tried.labels, minlength=k + 1).tolist(),
    )

    rows = features.rows[even_sample(len(matrix), SUMMARISED_ROWS)]
    baselines = []
    for fitted in features.fitted.columns:
        values, name = values_of(table, fitted.column).take(rows), fitted.column.name
        baselines.append(baseline(fitted, values, table.kinds[name], table.units.get(name, "")))
    facts = zip(names, colours, clustering.sizes.tolist(), radii, limits, strict=True)
    return Model.of(
        rows_held=np.count_nonzero(copies),
        clusters=[dict(zip(Cluster.model_fields, each, strict=True)) for each in facts],
        noise=len(matrix) - int(clustering.sizes.sum()),
        left_out=len(features.left_out),
        trial=trial,
        analysis=analysis,
        fitted=features.fitted,
        baselines=baselines,
        rule=StoredRule.from_rule(rule, matrix.shape[1]),
    )
