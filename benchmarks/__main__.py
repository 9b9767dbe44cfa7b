import argparse
import importlib
import os
import platform
from functools import partial
from importlib.metadata import version

from benchmarks.timing import apart

SUITES = (
    "peers",
    "python",
    "command_line",
    "browser",
    "heat_map",
    "new_rows",
    "shaping",
    "verdict",
    "suggest",
    "load",
)
LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "fastcluster", "streamlit")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Prints Markdown tables.")
parser.add_argument("suites", nargs="*", help=f"default: all of {', '.join(SUITES)}")
parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
options = parser.parse_args()


def run(suite: str) -> None:
    importlib.import_module(f"benchmarks.{suite}").main(options.only)


libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
print(
    f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {libraries}"
)
for suite in options.suites or SUITES:
    print(f"\n## {suite}\n", flush=True)
    apart(partial(run, suite))  # so that none inherits another's libraries and threads
