"""The slow imports that the steps put off until they need them."""

import importlib
import threading

_PUT_OFF = (
    "scipy.cluster.hierarchy",
    "scipy.sparse.csgraph",
    "scipy.sparse.linalg",
    "sklearn.decomposition",
    "sklearn.manifold",
    "sklearn.neighbors",
)
_loading = threading.Lock()


def load() -> None:
    """For a server: two threads that enter these packages at once can each get half of one."""
    with _loading:
        for name in _PUT_OFF:
            importlib.import_module(name)
