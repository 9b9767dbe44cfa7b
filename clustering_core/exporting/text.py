"""Users' text on a page or a slide."""

import re

# XML can hold few of these, and no font has a picture for any.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """On one line."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())
