"""Names that the analyst gave. Each is tied to rows, not to a cluster's number."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering_core.arrays import Ints
from clustering_core.cache import cached, digest
from clustering_core.explaining.naming import NOISE, numbered, proposed_names
from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.run import Run
from clustering_core.wording import quote

LONGEST_NAME = 60
# Rows in both as a share of rows in either. Above a half, no two clusters can match one name.
SAME_GROUP = 2 / 3


@dataclass(frozen=True)
class GivenName:
    name: str  # empty where the analyst went back to the proposed name
    sheet: str  # a key of the rows that `members` counts along
    members: bytes  # one bit for each row of the file, so that reading it otherwise moves no name

    @cached_property
    def key(self) -> str:
        return digest(self.sheet, hashlib.sha256(self.members).hexdigest())


Given = tuple[GivenName, ...]  # oldest first


def cluster_names(run: Run, given: Given = ()) -> tuple[str, ...]:
    """For clusters 1 to k, all different: the given name that fits best, or else the proposed."""
    proposed = proposed_names(run)
    landed = _landed(run, given)
    if not landed:
        return proposed
    others = numbered(proposed, taken=landed.values())
    return tuple(landed.get(cluster, name) for cluster, name in enumerate(others, 1))


def with_name(given: Given, run: Run, cluster: int, name: str) -> Given:
    """Give a cluster's rows this name. An empty one brings back the proposed name."""
    name = " ".join(name.split())
    if not 1 <= cluster <= run.clustering.k:
        raise Problem("no_cluster", f"There is no cluster {cluster} to name.")
    if len(name) > LONGEST_NAME:
        raise Problem("long_name", f"A name can have up to {LONGEST_NAME} characters.")
    taken = [other for at, other in _landed(run, given).items() if at != cluster]
    if name.casefold() in map(str.casefold, [NOISE, *taken]):
        raise Problem("name_taken", f"{quote(name)} already names other rows. Choose another name.")
    members = np.bincount(_file_rows(run)[run.clustering.labels == cluster]) > 0
    new = GivenName(name, _sheet(run.table), np.packbits(members).tobytes())
    return (*(old for old in given if old.key != new.key), new)


def _landed(run: Run, given: Given) -> dict[int, str]:
    """The closest fit wins a cluster, and a name's text; of equally close ones, the latest."""
    sheet = _sheet(run.table)
    matches = [
        (*_closest(run, one), age, one.name) for age, one in enumerate(given) if one.sheet == sheet
    ]
    landed: dict[int, str] = {}
    for overlap, cluster, _, name in sorted(matches, key=lambda m: (m[0], m[2]), reverse=True):
        repeated = name and name.casefold() in map(str.casefold, landed.values())
        if overlap > SAME_GROUP and not repeated:
            landed.setdefault(cluster, name)
    return {cluster: name for cluster, name in landed.items() if name}


@cached
def _closest(run: Run, given: GivenName) -> tuple[float, int]:
    """The best Jaccard overlap with a cluster, and that cluster."""
    sizes = run.clustering.sizes
    if not len(sizes):
        return 0.0, 0
    rows, bits = _file_rows(run), np.frombuffer(given.members, np.uint8)
    members = np.unpackbits(bits, count=max(8 * len(bits), int(rows.max()) + 1)).view(bool)
    inside = run.clustering.labels[members[rows]]
    shared = np.bincount(inside, minlength=len(sizes) + 1)[1:]
    overlaps = shared / (sizes + np.count_nonzero(members) - shared)
    return float(overlaps.max()), int(overlaps.argmax()) + 1


def _file_rows(run: Run) -> Ints:
    numbers = run.table.row_numbers
    return run.features.rows if numbers is None else numbers[run.features.rows]


def _sheet(table: Table) -> str:
    return table.key if table.row_numbers is None else digest(table.name, table.in_effect.sheet)
