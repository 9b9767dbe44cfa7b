"""The SPSS file that was read, given back with each case's cluster."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from clustering_core.arrays import Ints
from clustering_core.explaining import NOISE
from clustering_core.exporting.rows import has_lines
from clustering_core.problems import Problem
from clustering_core.reading import Table, with_variable
from clustering_core.run import LEFT_OUT
from clustering_core.shaping import Shaped, shaping_of, source_of


def has_sav(table: Table) -> bool:
    """Whether the rows come from the cases of an SPSS file that is at hand."""
    from_cases = has_lines(table) or not shaping_of(table).key_columns
    return source_of(table).codebook.file is not None and from_cases


def sav_bytes(table: Table, labels: Ints, names: Sequence[str]) -> bytes:
    source = source_of(table)
    if not (source.codebook.file and has_sav(table)):
        raise Problem(
            "not_from_spss",
            "A .sav file is the SPSS file that was opened with the clusters added, and these rows "
            "are not the cases of one. Write .xlsx or .csv instead.",
        )
    if isinstance(table, Shaped):
        labels = np.append(labels, LEFT_OUT)[table.places()]
    taken = {name.casefold() for name in source.kinds}
    free = (f"cluster_{n}".removesuffix("_1") for n in count(1))
    return with_variable(
        source.codebook.file.data,
        source.in_effect.encoding or "ascii",
        next(name for name in free if name not in taken),
        "Cluster",
        np.where(labels == LEFT_OUT, np.nan, labels),
        ({0: NOISE} if (labels == 0).any() else {}) | dict(enumerate(names, 1)),
    )
