"""The slow imports that the steps put off until they need them.

Two threads that enter one of these packages at once can each get half of it.
"""

import importlib
import threading

# Nearly every run needs SciPy's. Few need scikit-learn, which takes three times as long to load:
# a step imports that itself, inside `with libraries.LOCK`.
_USUAL = (
    "scipy.cluster.hierarchy",
    "scipy.sparse.csgraph",
    "scipy.sparse.linalg",
    "scipy.spatial.distance",
    "scipy.special",
)
LOCK = threading.Lock()


def load() -> None:
    """For a server, before its threads run any step."""
    for name in _USUAL:
        importlib.import_module(name)
