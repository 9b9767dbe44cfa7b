"""Work on every core. Arrow, NumPy and hashlib release the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")


def side_by_side(step: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """As `map`. Unlike a pool's, it keeps only a few parts ahead, so results never pile up."""
    workers = min(os.cpu_count() or 1, 8)
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for part in parts:
            started.append(pool.submit(step, part))
            if len(started) > 2 * workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
