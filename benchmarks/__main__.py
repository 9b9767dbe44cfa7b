import argparse
import importlib
import os
import platform
from importlib.metadata import version

SUITES = ("peers", "python", "command_line", "browser", "new_rows", "verdict", "suggest", "load")
LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "fastcluster", "streamlit")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Prints Markdown tables.")
parser.add_argument("suites", nargs="*", help=f"default: all of {', '.join(SUITES)}")
parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
options = parser.parse_args()

libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
print(
    f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {libraries}"
)
for suite in options.suites or SUITES:
    print(f"\n## {suite}\n", flush=True)
    importlib.import_module(f"benchmarks.{suite}").main(options.only)
