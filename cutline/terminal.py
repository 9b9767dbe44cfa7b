"""Messages, tables and progress in a terminal."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tqdm import tqdm

from clustering_core import progress
from clustering_core.problems import Notice

WIDEST_PADDING = 48


def say(words: str) -> None:
    print(_plain(words), file=sys.stderr)


def notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        say(f"{'Warning' if notice.level == 'warning' else 'Note'}: {notice.message}")


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [min(WIDEST_PADDING, max(map(len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        line = _plain("  ".join(map(str.ljust, row, widths)).rstrip())
        print(line.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar on standard error after half a second, if that is a terminal."""
    layout = "{desc} {percentage:3.0f}%|{bar:30}| {elapsed}"
    with tqdm(
        total=1.0, delay=0.5, miniters=0, leave=False, disable=None, bar_format=layout
    ) as bar:

        def show(task: str, done: float) -> None:
            bar.set_description_str(task, refresh=False)
            bar.update(done - bar.n)

        with progress.listening(show):
            yield


def _plain(words: str) -> str:
    """A terminal would obey the control characters in a cell or a name."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", words)
