"""Messages, tables and progress in a terminal."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TextIO

from tqdm import tqdm

from clustering_core import progress
from clustering_core.problems import Notice, Problem

WIDEST_PADDING = 48


def say(words: str) -> None:
    with suppress(OSError):  # nobody is listening, but the rows may still be wanted
        _write(sys.stderr, _encoded(words, sys.stderr))


def notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        say(f"{'Warning' if notice.level == 'warning' else 'Note'}: {notice.message}")


def line(words: str) -> None:
    _output(_encoded(words, sys.stdout))


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [min(WIDEST_PADDING, max(map(len, column))) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        if len(first) > widths[0]:  # such as a survey's question: the rest stays in its columns
            line(first)
            first = ""
        line("  ".join(map(str.ljust, [first, *rest], widths)).rstrip())


def rows(csv: bytes) -> None:
    """The byte-order mark is for Excel; in a pipe it would spoil the first column's name."""
    start = len(codecs.BOM_UTF8) if csv.startswith(codecs.BOM_UTF8) else 0
    _output(memoryview(csv)[start:])  # without a copy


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


def _encoded(words: str, stream: TextIO) -> bytes:
    """A terminal would obey the control characters in a cell or a name."""
    plain = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", words)
    return (plain + os.linesep).encode(stream.encoding, "replace")


def _output(data: bytes | memoryview) -> None:
    try:
        _write(sys.stdout, data)
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"The output can't be written ({error.strerror}). Check that its disk has room."
        raise Problem("unwritable_file", message) from None


def _write(stream: TextIO, data: bytes | memoryview) -> None:
    try:
        while data:  # under `python -u`, a write may take only a part
            data = data[stream.buffer.write(data) :]
        stream.buffer.flush()
    except OSError:
        # Or Python would try the rest again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
