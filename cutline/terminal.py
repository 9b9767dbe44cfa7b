"""Messages, tables and progress in a terminal."""

import codecs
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
    for first, *rest in rows:
        if len(first) > widths[0]:  # such as a survey's question: the rest stays in its columns
            _print(first)
            first = ""
        _print("  ".join(map(str.ljust, [first, *rest], widths)).rstrip())


def rows(csv: bytes) -> None:
    """The byte-order mark is for Excel; in a pipe it would spoil the first column's name."""
    start = len(codecs.BOM_UTF8) if csv.startswith(codecs.BOM_UTF8) else 0
    sys.stdout.buffer.write(memoryview(csv)[start:])  # without a copy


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


def _print(line: str) -> None:
    print(_plain(line).encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


def _plain(words: str) -> str:
    """A terminal would obey the control characters in a cell or a name."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", words)
