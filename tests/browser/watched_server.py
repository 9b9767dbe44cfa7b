"""Cutline, sweeping quickly, with a fault to trip over and a way to see what it still holds."""

import gc
import sys
import threading
import time
import warnings
from collections import Counter
from pathlib import Path

from cutline import cli
from cutline.dashboard.cluster import scores
from cutline.server import startup as server

HOLDERS = {"Source", "Table", "Run", "Clustering", "DownloadTicket"}


def take_census(file):
    """Whenever `file` is missing."""
    while True:
        time.sleep(0.05)
        if not file.exists():
            gc.collect()
            held = Counter(
                type(each).__name__
                for each in gc.get_objects()
                if type(each).__name__ in HOLDERS
                and not type(each).__module__.startswith("sqlalchemy")
            )
            file.with_suffix(".new").write_text(" ".join(sorted(held)))
            file.with_suffix(".new").replace(file)


def faulty(run, sound=scores.internal):
    if run.table.name == "fault.csv":
        cell = run.table.frame.iloc[0, 0]
        warnings.warn(f"odd value {cell}", stacklevel=1)
        raise ValueError(f"bad value {cell}")
    sound(run)


if __name__ == "__main__":
    server.SWEEP_SECONDS, scores.internal = 0.5, faulty
    threading.Thread(target=take_census, args=[Path(sys.argv[1])], daemon=True).start()
    cli.main(sys.argv[2:])
