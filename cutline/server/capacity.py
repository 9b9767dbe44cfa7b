"""How much one server takes on. Each figure is a `CUTLINE_*` environment variable."""

import os
from contextlib import suppress
from pathlib import Path

import loky
import psutil

MB = 2**20


def _memory_mb() -> int:
    """Of this machine, or of the container if that is less."""
    total = psutil.virtual_memory().total
    for file in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):  # no container, or no limit
            total = min(total, int(Path("/sys/fs/cgroup", file).read_text()))
    return total // MB


def _setting(name: str, default: int, least: int = 1) -> int:
    text = os.environ.get(f"CUTLINE_{name}", "").strip() or str(default)
    if not text.isdecimal() or int(text) < least:
        raise SystemExit(f"Set CUTLINE_{name} to a whole number{' above 0' * least}.")
    return int(text)


IDLE_MINUTES = _setting("IDLE_MINUTES", 60)
KEEP_DAYS = _setting("KEEP_DAYS", 7, least=0)  # in the browser
CLOSED_TABS = _setting("CLOSED_TABS", 100)
MEMORY_MB = _setting("MEMORY_MB", _memory_mb() * 4 // 5)
UPLOADS_MB = _setting("UPLOADS_MB", min(2048, MEMORY_MB // 4))
CACHE_MB = _setting("CACHE_MB", min(2048, MEMORY_MB // 4))
HEAVY_JOBS = _setting("HEAVY_JOBS", max(1, min(loky.cpu_count(), MEMORY_MB // 750)))
JOB_SECONDS = _setting("JOB_SECONDS", 600)
SIGN_IN_HOURS = _setting("SIGN_IN_HOURS", 10)
