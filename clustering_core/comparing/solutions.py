"""One method's results for 2 to 8 clusters, to choose between."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clustering_core import progress
from clustering_core.algorithms import Algorithm, fit
from clustering_core.analysis import Analysis
from clustering_core.choosing import sweep
from clustering_core.explaining import proposed_names
from clustering_core.problems import Problem
from clustering_core.run import Run
from clustering_core.scoring import internal_scores
from clustering_core.validating import Verdict, verdict

TASK = "Trying 2 to 8 clusters"
COUNTS = range(2, 9)


@dataclass(frozen=True, eq=False)
class Solution:
    """The method's own result, without hand edits. Each figure is worked out when asked for."""

    run: Run

    @property
    def k(self) -> int:
        return self.run.clustering.k

    @property
    def verdict(self) -> Verdict:
        return verdict(self.run)

    @property
    def stability(self) -> float | None:
        return self.verdict.stability if self.verdict.judged else None

    @property
    def smallest(self) -> float:
        """The smallest cluster's share of the rows."""
        return float(self.run.shares.min())

    @property
    def explained(self) -> float:
        """The share of the prepared columns' variance that lies between clusters, noise aside."""
        points, labels = self.run.features.points, self.run.clustering.labels
        left, total = (
            internal_scores(points, each, ["inertia"])[0].value or 0
            for each in (labels, np.sign(labels))
        )
        return 1 - left / total if total else 0.0


def solutions(run: Run) -> list[Solution]:
    """One for each count that the run's method gives on its features, fewest clusters first."""
    found: dict[int, Solution] = {}
    unedited = Analysis.of(**{name: v for name, v in run.analysis if name != "edits"})
    for index, algorithm in enumerate(algorithms := _settings(run)):
        with progress.part(TASK, index, len(algorithms)):
            try:
                clustering = fit(run.features.points, algorithm)
            except Problem:  # more clusters than the rows allow
                continue
        if clustering.k in COUNTS and (
            clustering.k not in found or clustering.key == run.clustering.key
        ):
            own = Run(unedited.with_step(algorithm), run.table, run.features, clustering)
            found[clustering.k] = Solution(own)
    return [found[k] for k in sorted(found)]


def _settings(run: Run) -> list[Algorithm]:
    """A method without a k is tried as it is, and at the values of its tuning plot."""
    algorithm = run.analysis.algorithm
    if algorithm.tuned == "k":
        return [algorithm.with_setting("k", k) for k in COUNTS]
    values = sweep(run.features.points, algorithm).labelings
    return [algorithm, *(algorithm.with_setting(algorithm.tuned, value) for value in values)]


def solution_frame(found: Sequence[Solution]) -> pd.DataFrame:
    """Indexed by the number of clusters."""
    rows = []
    for index, each in enumerate(found):
        with progress.part(TASK, index, len(found)):
            names = proposed_names(each.run)
            rows.append(
                (each.verdict.kind, each.stability, each.smallest, each.explained, names, each.run)
            )
    columns = ["kind", "stability", "smallest", "variance_explained", "names", "run"]
    frame = pd.DataFrame(rows, pd.Index([each.k for each in found], name="k"), columns)
    return frame.astype({"stability": float})
