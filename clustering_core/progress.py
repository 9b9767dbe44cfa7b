"""Long work reports how far it is; whoever called it may listen.

A listener stops superseded work by raising, so report between steps of about 0.1 s.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_pacer: ContextVar[Listener | None] = ContextVar("pacer", default=None)


def report(task: str, done: float) -> None:
    """Say that `task` (fixed words such as "Building the tree") is `done` of the way, 0 to 1."""
    if pacer := _pacer.get():
        pacer(task, done)
    if listener := _listener.get():
        listener(task, min(max(done, 0.0), 1.0))


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def pacing(pacer: Listener) -> Iterator[None]:
    """`pacer` hears every report first, whoever listens. It may stop the work."""
    token = _pacer.set(pacer)
    try:
        yield
    finally:
        _pacer.reset(token)


@contextmanager
def part(task: str, index: int, total: int) -> Iterator[None]:
    """Count whatever reports inside as part `index` (from 0) of `total` parts of `task`."""
    report(task, index / total)
    outer = _listener.get()
    with listening(outer and (lambda _, done: outer(task, (index + done) / total))):
        yield
