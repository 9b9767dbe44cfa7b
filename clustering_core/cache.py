"""Results of costly steps, keyed on content and bounded in bytes.

Nothing is kept unless a caller provides a `Cache`: the dashboard keeps one for the server's life,
and the Python API one for the length of a call.
"""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import is_dataclass
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd
from cachetools import TTLCache

P = ParamSpec("P")
T = TypeVar("T")

Runner = Callable[[Callable[[], Any]], Any]

_ABSENT = object()


def digest(*parts: object) -> str:
    """One key from earlier keys (anything with `.key`) and plain values."""
    return hashlib.sha256(repr(_keys(parts)).encode()).hexdigest()


def _keys(value: object) -> object:
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Series | pd.Index):
        raise TypeError("An array prints only some of its values, so it can't be part of a key.")
    if isinstance(value, tuple | list):
        return [_keys(part) for part in value]
    return getattr(value, "key", value)


def size_of(value: object) -> int:
    """Bytes held, near enough. What two results share counts for both."""
    seen: set[int] = set()  # a column's description is shared by a line for each of its levels

    def size(part: Any) -> int:
        if part is None or isinstance(part, (str, int, float)):
            return sys.getsizeof(part)
        if isinstance(part, (tuple, list)):
            return sum(map(size, part))
        if is_dataclass(part):
            if id(part) in seen:
                return 0
            seen.add(id(part))
            return size([*vars(part).values()])  # another thread may add a cached property
        if isinstance(part, Mapping):
            return sum(map(size, part.values()))
        if isinstance(part, np.ndarray):
            return part.nbytes
        if isinstance(part, pd.DataFrame | pd.Series):
            return int(np.sum(part.memory_usage(deep=True)))
        if hasattr(part, "indptr"):  # SciPy's sparse arrays
            return size((part.data, part.indices, part.indptr))
        return getattr(part, "nbytes", None) or sys.getsizeof(part)

    return size(value)


class Cache:
    """Drops the least recently used results past `max_bytes`, and any older than `seconds`."""

    def __init__(self, max_bytes: int = 2**30, seconds: float = 3600) -> None:
        self._results: TTLCache[str, Any] = TTLCache(max_bytes, seconds, getsizeof=size_of)
        self._owners: dict[str, set[str]] = {}
        self._lock = threading.Lock()

    def get(self, key: str, compute: Callable[[], T]) -> T:
        if found := self.find(key):
            return cast(T, found[0])
        self.put(key, result := compute())
        return result

    def find(self, key: str) -> tuple[object, ...]:
        """The result alone, or nothing."""
        with self._lock:
            if (result := self._results.get(key, _ABSENT)) is _ABSENT:
                return ()
            self._note_owner(key)
        return (result,)

    def put(self, key: str, result: object) -> None:
        with self._lock, suppress(ValueError):  # raised for a result larger than the cache
            self._results[key] = result
            self._note_owner(key)

    def _note_owner(self, key: str) -> None:
        if owner := _owner.get():
            self._owners.setdefault(key, set()).add(owner)

    def keep_only(self, owners: Set[str]) -> None:
        """Drop every result that none of these has asked for."""
        with self._lock:
            self._results.expire()
            kept = {key: self._owners.get(key, set()) & owners for key in self._results}
            self._owners = {key: who for key, who in kept.items() if who}
            for key in kept.keys() - self._owners.keys():
                self._results.pop(key, None)


_cache: ContextVar[Cache | None] = ContextVar("cache", default=None)
_owner: ContextVar[str | None] = ContextVar("owner", default=None)
_runner: ContextVar[Runner | None] = ContextVar("runner", default=None)


@contextmanager
def delegating(runner: Runner) -> Iterator[None]:
    """Results not found inside are computed by `runner`, which may do so in another process.

    What it is given has the step's `__module__`, and can be sent by cloudpickle.
    """
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)


@contextmanager
def owning(owner: str) -> Iterator[None]:
    """Results used inside count as this owner's, for `Cache.keep_only`."""
    token = _owner.set(owner)
    try:
        yield
    finally:
        _owner.reset(token)


@contextmanager
def keeping(cache: Cache | None = None) -> Iterator[None]:
    """Keep results in `cache`; without one, in the caller's cache or else a fresh one."""
    token = _cache.set(cache or _cache.get() or Cache())
    try:
        yield
    finally:
        _cache.reset(token)


def remembered(key: tuple[object, ...], compute: Callable[[], T]) -> T:
    """For a result that depends on less than it is computed from. `key` starts with its name."""
    if runner := _runner.get():
        compute = partial(runner, compute)
    cache = _cache.get()
    return compute() if cache is None else cache.get(digest(*key), compute)


def cached(step: Callable[P, T]) -> Callable[P, T]:
    """For a pure function whose arguments each have a `.key` or are plain values.

    Results are shared between visitors: never change one in place.
    """

    @wraps(step)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> T:
        key = step.__module__, step.__qualname__, *args, *kwargs, *kwargs.values()
        compute = partial(_afresh, lookup, args, kwargs)
        compute.__module__ = step.__module__
        return cast(T, remembered(key, compute))

    return lookup


def _afresh(lookup: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Pickle finds a function by its name, which is the wrapper's."""
    return lookup.__wrapped__(*args, **kwargs)
