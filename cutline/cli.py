"""The `cutline` command: its arguments, and starting the dashboard."""

import argparse
import gc
import re
import runpy
import signal
from functools import partial
from pathlib import Path

from cutline.paths import HOME


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if options.command is None:
        return _serve(options)
    # Ctrl-C ends it at once. A library can swallow a KeyboardInterrupt, or fail on one.
    if (before := signal.getsignal(signal.SIGINT)) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # imports make many objects and next to no garbage
    try:
        from cutline import commands  # late: the server sets its thread limits before NumPy loads

        gc.enable()
        return commands.carry_out(options)
    finally:
        signal.signal(signal.SIGINT, before)


def _serve(options: argparse.Namespace) -> int:
    gc.disable()  # until the server has loaded its libraries
    from streamlit.web.cli import main as streamlit

    flags = [f"--server.address={options.host}", f"--server.headless={options.no_browser}"]
    if options.host not in ("0.0.0.0", "::"):
        flags.append(f"--browser.serverAddress={options.host}")
    if options.port is not None:
        flags.append(f"--server.port={options.port}")
    streamlit(["run", str(HOME / "app.py"), *flags], prog_name="cutline")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cutline",
        description="Explore clusters in a spreadsheet. With no command, starts the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"Cutline {_version()}")
    parser.add_argument("--host", default="127.0.0.1", help="listen here (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="default: 8501, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", help="don't open a browser")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    inspect = commands.add_parser("inspect", help="show how a file is read, and each column's role")
    _add_file(inspect)
    _add_shaping(inspect)

    run = commands.add_parser("run", help="cluster a file and write its labelled rows")
    _add_file(run)
    run.add_argument(
        "--analysis", type=Path, metavar="A.json", help="repeat a saved analysis, or refit a model"
    )
    run.add_argument(
        "--columns", metavar="a,b", help='cluster on these: names, or a range such as "W0 to W51"'
    )
    run.add_argument("--scaling", help="standard, minmax, robust or none")
    weights = run.add_mutually_exclusive_group()
    weights.add_argument("--weights", metavar="COLUMN", help="a row of weight 2 counts as two")
    weights.add_argument(
        "--no-weights",
        dest="weights",
        action="store_const",
        const=False,
        help="all rows count alike",
    )
    run.add_argument(
        "--location", metavar="LAT,LON", help="group by distance on the globe, with any --columns"
    )
    run.add_argument("--algorithm", metavar="NAME", help="default: kmeans")
    _add_pairs(run, "--set", "a setting of the algorithm or the preparation, such as k=3")
    _add_shaping(run)
    _add_edits(run)
    _add_as_of(run)
    _add_out(run)
    run.add_argument(
        "--solutions", action="store_true", help="print a table of 2 to 8 clusters, not the rows"
    )
    run.add_argument(
        "--crosstab", metavar="COLUMNS", help="print these columns by cluster, not the rows"
    )
    run.add_argument(
        "--include-rows", action="store_true", help="name and list rows in a report or slides"
    )
    run.add_argument(
        "--amount", metavar="COLUMN", help="give each cluster's share of it in a report or slides"
    )
    _add_report(run)
    _add_scoring(run)

    assign = commands.add_parser("assign", help="give a file's rows the clusters of a saved model")
    assign.add_argument("model", type=Path, metavar="MODEL.json")
    _add_file(assign)
    _add_joined(assign)
    _add_as_of(assign)
    _add_out(assign)
    return parser


def _version() -> str:
    """Not by importing it: the core would load NumPy before the server sets its thread limits."""
    file = Path(__file__).parents[1] / "clustering_core" / "version.py"
    return str(runpy.run_path(str(file))["__version__"])


def _add_shaping(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--per", action="append", metavar="KEY", help="roll up to one row for each of these")
    add(
        "--where",
        action="append",
        default=[],
        metavar="CONDITION",
        help="keep only these rows, as in year=2007 or '[Order Date] >= \"2017-01-01\"'",
    )
    _add_pairs(parser, "--derive", "add a column, as in Margin=Profit/Sales")
    add("--transpose", action="store_true", help="turn the columns into rows")
    add(
        "--steps", type=Path, metavar="STEPS.json", help="a list of any reshaping steps, done first"
    )
    _add_joined(parser)


def _add_scoring(parser: argparse.ArgumentParser) -> None:
    about = "A .sql file, or an .xlsx file with --formulas, places new rows without Cutline."
    add = parser.add_argument_group("scoring", about).add_argument
    add(
        "--dialect",
        metavar="NAME",
        help="postgres (default), duckdb, sqlite, tsql, snowflake or bigquery",
    )
    add("--formulas", action="store_true", help="make the .xlsx file a workbook to paste rows into")
    add(
        "--typing-tool",
        action="store_true",
        help="print accuracy by number of questions, not the rows",
    )
    add(
        "--questions", type=int, metavar="N", help="make either file the typing tool of this length"
    )


def _add_joined(parser: argparse.ArgumentParser) -> None:
    words = "a file that a step adds columns from"
    parser.add_argument(
        "--with", dest="files", type=Path, action="append", default=[], metavar="FILE", help=words
    )


def _add_edits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "edits by hand", "Applied in order. The clusters are numbered by size again after each."
    )
    for kind, pattern, example, words in (
        ("merge", r"\d+(,\d+)+", "2,3", "make these clusters one"),
        ("split", r"\d+(:\d+)?", "1:2", "cut cluster 1 in 2"),
        ("move", r"\d+(,\d+)*:\d+", "17,40:2", "put the file's rows 17 and 40 in cluster 2"),
    ):
        group.add_argument(
            f"--{kind}",
            type=partial(_edit, kind, pattern, example),
            dest="edits",
            action="append",
            default=[],
            metavar=example,
            help=words,
        )


def _edit(kind: str, pattern: str, example: str, text: str) -> tuple[str, list[int]]:
    if not re.fullmatch(pattern, text.replace(" ", "")):
        raise argparse.ArgumentTypeError(f"write {text!r} like {example}")
    return kind, [int(number) for number in re.findall(r"\d+", text)]


def _add_report(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("slides and report").add_argument
    add("--title", metavar="TEXT")
    add("--noun", metavar="WORD", help="what the rows are called, such as customers")
    add("--unit", metavar="UNIT", help="the currency, or the amount's unit")
    add(
        "--describe",
        type=_pair,
        action="append",
        default=[],
        metavar="2=TEXT",
        help="a cluster's description",
    )
    words = "a setting of the heat map, such as colours=values; --out FILE.svg or .png saves it"
    add("--heat-map", type=_pair, action="append", default=[], metavar="NAME=VALUE", help=words)
    add("--template", type=Path, metavar="FIRM.potx", help="a .pptx or .potx file for the slides")


def _add_as_of(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--as-of", metavar="DAY", help="the day that dates count back from, such as 2027-01-31"
    )


def _add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="files to write, by suffix (default: CSV on standard output)",
    )
    parser.add_argument(
        "--lines", action="store_true", help="label the original rows, not the reshaped ones"
    )


def _add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    _add_pairs(parser, "--read", "override a guess about the file, such as sheet=Data")


def _add_pairs(parser: argparse.ArgumentParser, flag: str, words: str) -> None:
    parser.add_argument(
        flag, type=_pair, action="append", default=[], metavar="NAME=VALUE", help=words
    )


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {text!r} as NAME=VALUE")
    return name.strip(), value
