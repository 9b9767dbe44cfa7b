"""Shares the server between visitors. Every run and download is a job, paced at its reports.

A job is light until it proves heavy. Heavy jobs take turns at a few slots, give way to light
ones, and are stopped past a time or memory cap.
"""

import ctypes
import gc
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import psutil
import pyarrow as pa
import streamlit as st

from clustering_core import progress
from clustering_core.cache import keeping, owning
from clustering_core.problems import Problem
from cutline.server import capacity, tab, workspaces
from cutline.server.workspace import Workspace

LIGHT_SECONDS = 2.0  # of processor time
LIGHT_BYTES = 10 * capacity.MB  # of file and table
GIVE_WAY = 2  # times as long as its last step took, at most: light jobs can't starve a heavy one
WEIGH_EVERY = 0.05  # seconds: asking for the memory in use costs more than a short step
WAITING = "Waiting for other analysts’ large jobs to finish"

_changed = threading.Condition()
_light: set["_Job"] = set()
_heavy: list["_Job"] = []  # in order of arrival
_current: ContextVar["_Job | None"] = ContextVar("job", default=None)


class Stopped(Exception):
    """Not a `Problem`, or a step would take it for a fault of its settings and cache that."""


@contextmanager
def running(workspace: Workspace, show: progress.Listener | None = None) -> Iterator[None]:
    """Raises `Stopped`. `show` is told of progress and of waiting."""
    job = _Job(workspace, show)
    if outer := _current.get():  # or a job could wait for a slot that its own thread holds
        outer.join(None)
    token = _current.set(job)
    job.join(_light.add)
    try:
        with (
            keeping(workspaces.CACHE),
            owning(workspace.owner),
            progress.listening(show),
            progress.pacing(job.pace),
        ):
            yield
    except MemoryError:
        raise _out_of_memory() from None
    finally:
        job.join(None)
        _current.reset(token)
        if outer:
            outer.resume()


@contextmanager
def in_fragment(show: progress.Listener) -> Iterator[None]:
    """A click in a fragment or dialog runs it alone, outside the shell and its job."""
    workspace = tab.workspace()
    workspaces.touch(workspace)
    try:
        with running(workspace, show):
            yield
    except (Stopped, Problem) as error:
        workspace.refusal = problem_of(error)
        st.rerun()


def problem_of(stopped: Stopped | Problem) -> Problem:
    return Problem(*stopped.args)


def tidy_up() -> None:
    workspaces.sweep()
    if _light or _heavy:
        gc.collect()
    else:
        _release_memory()


def _release_memory() -> None:
    """Allocators keep freed memory, which would count against the cap."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux":
        with suppress(AttributeError):  # only glibc has it
            ctypes.CDLL(None).malloc_trim(0)


class _Job:
    def __init__(self, workspace: Workspace, show: progress.Listener | None) -> None:
        self.workspace, self.owner, self.show = workspace, workspace.owner, show
        self.processor_at_start = time.thread_time()
        self.step_began = time.monotonic()
        self.worked, self.weighed = 0.0, -math.inf

    def join(self, add: Callable[["_Job"], object] | None) -> None:
        with _changed:
            _light.discard(self)
            if self in _heavy:
                _heavy.remove(self)
            if add:
                add(self)
            _changed.notify_all()

    def resume(self) -> None:
        self.step_began = time.monotonic()
        self.join(_light.add)

    def pace(self, task: str, done: float) -> None:
        step = time.monotonic() - self.step_began
        self.workspace.seen = time.monotonic()
        if isinstance(task, progress.Waiting):
            self.join(None)  # the job that it waits for may need its slot
        elif self in _heavy or self._is_heavy():
            self.worked += step
            self._take_turn()
            self._check_caps()
            with _changed:
                _changed.wait_for(lambda: not _light, GIVE_WAY * step)
        self.step_began = time.monotonic()

    def _is_heavy(self) -> bool:
        return (
            self.workspace.bytes_in_use() > LIGHT_BYTES
            or time.thread_time() - self.processor_at_start > LIGHT_SECONDS
        )

    def _take_turn(self) -> None:
        if self not in _heavy:
            self.join(_heavy.append)
        while True:
            with _changed:
                if _changed.wait_for(lambda: self in _in_slots(), 0.2):
                    return
            self.workspace.seen = time.monotonic()
            if self.show:
                self.show(WAITING, 0)

    def _check_caps(self) -> None:
        if self.worked > capacity.JOB_SECONDS:
            message = (
                f"This was stopped after {capacity.JOB_SECONDS:,} seconds, the longest that the "
                "server gives one job. Choose a quicker method or fewer columns, or use a "
                "smaller file."
            )
            raise Stopped("out_of_time", message)
        if self.worked - self.weighed < WEIGH_EVERY:
            return
        self.weighed = self.worked
        if _past_memory_cap():
            _release_memory()
            if _past_memory_cap():
                raise _out_of_memory()


def _in_slots() -> list[_Job]:
    """First come, first served; but one visitor's second job comes after anyone's first."""
    owners = [job.owner for job in _heavy]
    ranked = sorted(range(len(owners)), key=lambda at: owners[:at].count(owners[at]))
    return [_heavy[at] for at in ranked[: capacity.HEAVY_JOBS]]


def _past_memory_cap() -> bool:
    return psutil.Process().memory_info().rss > capacity.MEMORY_MB * capacity.MB


def _out_of_memory() -> Stopped:
    message = (
        "This was stopped because the server ran out of memory. Choose fewer columns, use a "
        "smaller file, or try again when the server is less busy."
    )
    return Stopped("out_of_memory", message)
