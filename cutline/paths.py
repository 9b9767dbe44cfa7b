"""Where app.py, the pages, the theme and the samples are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries them in `cutline/home`; a checkout has them at its top level.
HOME = _PACKAGE / "home" if (_PACKAGE / "home").is_dir() else _PACKAGE.parent
