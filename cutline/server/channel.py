"""Messages between the server and one worker. They take turns, and nothing touches the disk.

A file, table or large array crosses once. From then on both ends know it by a number: the worker
holds its copy for only as long as the server holds its own.
"""

import io
import itertools
import pickle
import socket
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import is_dataclass
from functools import cache
from typing import Any

import cloudpickle
import numpy as np
from pydantic import BaseModel

from clustering_core.points import Points
from clustering_core.preparing import Features
from clustering_core.reading import Source, Table

SHARED = (Source, Table, Features, Points)  # they never change
SHARED_BYTES = 2**14  # of an array; those in a result never change either
_MEMOISED: type[Any] = type(cache(int))


class Closed(Exception):
    """The process at the other end is gone."""


class Dropped(Exception):
    """The worker named an object just as the server let go of it."""


class Channel:
    """The worker's end."""

    def __init__(self, link: socket.socket, first_number: int = 1) -> None:
        self.link, self._file = link, link.makefile("rwb", 2**16)
        self._fresh = itertools.count(first_number, 2)  # odd at one end, even at the other
        self._numbers: dict[int, int] = {}  # by the object's `id`
        self._objects: dict[int, Any] = {}
        self._dropped: deque[int] = deque()  # that the other end is yet to be told of

    def send(self, *message: Any) -> None:
        """What can't be pickled raises before anything is sent."""
        head, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
        writer = _Writer(self, head, buffers)
        writer.dump(message)
        for number, value in writer.new.values():
            self._hold(number, value)
        dropped = [self._dropped.popleft() for _ in range(len(self._dropped))]
        parts = [head.getbuffer(), *(buffer.raw() for buffer in buffers)]
        try:
            pickle.dump((dropped, [part.nbytes for part in parts]), self._file)
            self._file.writelines(parts)
            self._file.flush()
        except OSError:
            raise Closed from None

    def receive(self, expect: Callable[[int], object] = int) -> Any:
        """`expect` is told the message's size before room is taken for it."""
        try:
            dropped, sizes = pickle.load(self._file)
            expect(sum(sizes))
            head, *buffers = (np.empty(size, np.uint8).data for size in sizes)
            if [self._file.readinto(part) for part in (head, *buffers)] != sizes:
                raise Closed
        except (OSError, EOFError, pickle.UnpicklingError):
            raise Closed from None
        for number in dropped:
            self._numbers.pop(id(self._objects.pop(number, None)), None)
        return _Reader(self, head, buffers).load()

    def close(self) -> None:
        with suppress(OSError):  # it tries to flush
            self._file.close()
        self.link.close()

    def _hold(self, number: int, value: object) -> None:
        self._numbers[id(value)], self._objects[number] = number, value

    def _held(self, number: int) -> object:
        return self._objects[number]


class ServerEnd(Channel):
    """Keeps nothing alive but what the step under way has used."""

    def __init__(self, link: socket.socket) -> None:
        super().__init__(link, first_number=0)
        self.in_use: list[object] = []

    @property
    def has_news(self) -> bool:
        """Whether the worker holds something that it should drop."""
        return bool(self._dropped)

    def drop_all(self) -> None:
        """Between steps."""
        self._numbers.clear()
        self._dropped.extend(self._objects.copy())
        self._objects.clear()

    def _hold(self, number: int, value: object) -> None:
        identity = id(value)

        def drop(_: object) -> None:  # on any thread
            self._numbers.pop(identity, None)
            self._objects.pop(number, None)
            self._dropped.append(number)

        self._numbers[identity], self._objects[number] = number, weakref.ref(value, drop)
        self.in_use.append(value)

    def _held(self, number: int) -> object:
        if (reference := self._objects.get(number)) is None or (value := reference()) is None:
            raise Dropped
        self.in_use.append(value)
        return value


class _Writer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, channel: Channel, head: io.BytesIO, buffers: list[Any]) -> None:
        super().__init__(head, 5, buffers.append)
        self.channel = channel
        self.new: dict[int, tuple[int, object]] = {}
        self.numbered: object = None

    def reducer_override(self, value: Any) -> Any:
        if is_dataclass(type(value)) or isinstance(value, BaseModel):
            # Another thread may add a cached property to the original while it is being written.
            return copy(value).__reduce_ex__(5)
        if type(value) is _MEMOISED and "<locals>" in value.__qualname__:
            return cache, (value.__wrapped__,)  # pickle would look for it by its name
        return super().reducer_override(value)

    def persistent_id(self, value: object) -> object:
        """A known object's number, or a new one's number and contents."""
        is_large = type(value) is np.ndarray and value.nbytes >= SHARED_BYTES
        if not (is_large or isinstance(value, SHARED)):
            return None
        if value is self.numbered:  # now for its contents
            self.numbered = None
            return None
        if (number := self.channel._numbers.get(id(value))) is not None:
            self.channel._held(number)
            return number
        if id(value) in self.new:
            return self.new[id(value)][0]
        self.numbered = value
        return self.new.setdefault(id(value), (next(self.channel._fresh), value))


class _Reader(pickle.Unpickler):
    def __init__(self, channel: Channel, head: memoryview, buffers: list[memoryview]) -> None:
        super().__init__(io.BytesIO(head), buffers=buffers)
        self.channel = channel

    def persistent_load(self, numbered: Any) -> object:
        if isinstance(numbered, int):
            return self.channel._held(numbered)
        self.channel._hold(*numbered)
        return numbered[1]
