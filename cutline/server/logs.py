"""Errors and warnings are logged by type and place. Their messages can quote cells or tokens."""

import logging
import traceback
import warnings
from typing import Any

_EARLIER = "_cutline_trace"


def keep_data_out() -> None:
    make_record = logging.getLogRecordFactory()

    def record_without_messages(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.exc_info and (error := record.exc_info[1]):
            record.exc_info, record.exc_text = None, _trace(error)
        record.msg = _masked(record.msg)
        if isinstance(record.args, tuple):
            record.args = tuple(map(_masked, record.args))
        return record

    logging.setLogRecordFactory(record_without_messages)
    warnings.formatwarning = lambda message, category, filename, lineno, line=None: (
        f"{filename}:{lineno}: {category.__name__}\n"
    )


def keep_trace(error: BaseException) -> None:
    """Before it is pickled, which drops its traceback."""
    vars(error)[_EARLIER] = f"\nin a worker:\n{_trace(error)}"


def _masked(value: object) -> object:
    return type(value).__name__ if isinstance(value, BaseException) else value


def _trace(error: BaseException) -> str:
    cause = f"{_trace(error.__cause__)}\nwhich caused:\n" if error.__cause__ else ""
    lines = "".join(traceback.format_tb(error.__traceback__))
    return f"{cause}{lines}{type(error).__name__}{getattr(error, _EARLIER, '')}"
