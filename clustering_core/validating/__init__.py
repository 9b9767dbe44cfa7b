"""Whether the clusters are real: the verdict and the traps. See docs/reference/verdict.md."""

from clustering_core.validating.grading import DEEP, PLAIN, STABLE, Grade, Kind, Standing, Verdict
from clustering_core.validating.null_reference import shared_dimensions
from clustering_core.validating.samples import HANDFUL, evidence, independent_rows, jittered_view
from clustering_core.validating.traps import traps
from clustering_core.validating.verdicts import (
    comes_back,
    gap_finder,
    verdict,
    verdict_on,
)
