"""A Python file that repeats the run. Users' text gets into it only through `repr`."""

import base64
import hashlib
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import PurePath
from pprint import pformat

from clustering_core.edits import Edits
from clustering_core.exporting.method import versions
from clustering_core.exporting.summary import Summary
from clustering_core.preparing import Preparation
from clustering_core.reading import Reading, Table
from clustering_core.shaping import Shaping

WIDTH = 100
SCRIPT = '''\
"""Repeats a Cutline result from the original rows.

    python SCRIPT [FILE]           prints each row's cluster: 0 is noise, empty is left out
    python SCRIPT FILE OUT ...     writes each OUT by its suffix, such as rows.csv or report.html

{versions}
"""

import hashlib
import os
import sys
{imports}
import clustering_core as cc

FILE = {file!r}
FINGERPRINT = {fingerprint!r}  # of the labels when this was saved
{names}{report}


def columns(*names, **settings):
    return [{{"name": name, **settings}} for name in names]


analysis = cc.Analysis.of(
    reading={{
{reading}
    }},{shaping}
    preparation={{
{preparation}
    }},
    algorithm={{
{algorithm}
    }},{edits}{colours}
)

file, *outputs = sys.argv[1:] or [FILE]
{without_file}try:
    run = cc.repeat(analysis, file{files})
    labels = run.labels.to_csv(index=False, lineterminator="\\n")
    same = hashlib.sha256(labels.encode()).hexdigest().startswith(FINGERPRINT)
    if not same:
        print("The labels differ from those saved: is it the same file?", file=sys.stderr)
    for output in outputs:
        cc.export(run, output, names=NAMES if same else None{reported})
    if not outputs:
        print(labels, end="", flush=True)
except cc.Problem as problem:
    sys.exit(problem.message)
except KeyboardInterrupt:
    sys.exit(130)
except OSError as error:  # standard output is closed or full
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(0 if isinstance(error, BrokenPipeError) else error.strerror)
'''
ASK_FOR_FILE = """\
if file == "-":
    sys.exit(f"The rows came from no file. Save them as CSV, and run: python {sys.argv[0]} FILE")
"""
OWN_ROWS = '''\
if file == "-":  # the rows themselves, as Parquet
    rows = """
{}
"""
    file = pd.read_parquet(io.BytesIO(base64.b64decode(rows)))
'''


def script_bytes(summary: Summary) -> bytes:
    run = summary.run
    labels = run.labels.to_csv(index=False, lineterminator="\n")
    analysis, table = run.analysis, run.table
    file, imports, without_file = table.name, "", ""
    joined = [*dict.fromkeys(join.file for join in analysis.shaping.joins if join.file)]
    if table.path is None and summary.include_rows:
        analysis, joined = analysis.with_step(Shaping()), []  # the rows go as they were shaped
        file, without_file = "-", OWN_ROWS.format(_packed(table))
        imports = "import base64\nimport io\n\nimport pandas as pd\n"
    elif table.path is None and not PurePath(file).suffix:  # pasted cells, or a DataFrame
        file, without_file = "-", ASK_FOR_FILE
    said = summary.report.model_dump(exclude_defaults=True)
    return SCRIPT.format(
        versions=textwrap.fill(f"Made with {versions()}.", WIDTH, break_on_hyphens=False),
        file=file,
        imports=imports,
        edits="".join(f"\n    {line}" for line in _edits(analysis.edits)),
        colours=f"\n    colours={analysis.colours.model_dump()!r}," if analysis.colours else "",
        without_file=without_file,
        fingerprint=hashlib.sha256(labels.encode()).hexdigest()[:16],
        names=_wrapped("NAMES = [", map(repr, summary.names), "]", 0),
        report=f"\nREPORT = {pformat(said, width=WIDTH, sort_dicts=False)}" if said else "",
        reported=", report=REPORT if same else None" if said else "",
        reading="\n".join(_reading(analysis.reading)),
        shaping=_shaping(analysis.shaping),
        files=f", files={joined!r}" if joined else "",
        preparation="\n".join(_preparation(analysis.preparation)),
        algorithm="\n".join(_entries(analysis.algorithm.model_dump(mode="json"))),
    ).encode()


def _packed(table: Table) -> str:
    """Text goes as categories, which are never taken for numbers or dates."""
    texts = {name: "category" for name, kind in table.kinds.items() if kind in ("text", "code")}
    rows = table.frame.astype(texts).to_parquet(index=False, compression="zstd")
    return base64.encodebytes(rows).decode().rstrip()


def _reading(reading: Reading) -> Iterator[str]:
    unsaid = {"types"} if reading.notations else {"types", "notations"}
    yield from _entries(reading.model_dump(mode="json", exclude_none=True, exclude=unsaid))
    yield f"{'':8}'types': {{"
    for kind in dict.fromkeys(reading.types.values()):
        names = (repr(name) for name, own in reading.types.items() if own == kind)
        yield _wrapped("**dict.fromkeys([", names, f"], {kind!r}),", 12)
    yield f"{'':8}}},"


def _shaping(shaping: Shaping) -> str:
    if not shaping:
        return ""
    steps = [
        {"step": step.step} | step.model_dump(mode="json", exclude_defaults=True)
        for step in shaping.steps
    ]
    body = textwrap.indent(pformat(steps, width=WIDTH - 8, sort_dicts=False), " " * 8)
    return f"\n    shaping={{\n{'':8}'steps':\n{body},\n    }},"


def _preparation(preparation: Preparation) -> Iterator[str]:
    """Neighbours that are treated alike share a line. Their order is the matrix's."""
    yield f"{'':8}'columns': ["
    for settings, alike in groupby(
        preparation.columns,
        lambda column: (
            {"role": column.role}
            | column.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
        ),
    ):
        names = [repr(column.name) for column in alike]
        options = [f"{name}={value!r}" for name, value in settings.items()]
        yield _wrapped("*columns(", names + options, "),", 12)
    yield f"{'':8}],"
    yield from _entries(preparation.model_dump(mode="json", exclude_none=True, exclude={"columns"}))


def _edits(edits: Edits) -> Iterator[str]:
    if edits:
        yield "edits={  # edited by hand: these apply only to the result that they were made on"
        yield "    'steps': ["
        yield from (f"{'':8}{step.model_dump(mode='json')!r}," for step in edits.steps)
        yield "    ],"
        yield from (line[4:] for line in _entries(edits.model_dump(exclude={"steps"})))
        yield "},"


def _entries(settings: dict[str, object]) -> Iterator[str]:
    return (f"{'':8}{name!r}: {value!r}," for name, value in settings.items())


def _wrapped(opening: str, items: Iterable[str], closing: str, indent: int) -> str:
    """Lines break between items only, never inside a name."""
    margin, listed = " " * indent, list(items)
    if len(whole := f"{margin}{opening}{', '.join(listed)}{closing}") <= WIDTH:
        return whole
    lines = [margin + opening]
    for item in listed:
        if len(lines) == 1 or len(lines[-1]) + len(item) + 2 > WIDTH:
            lines.append(f"{margin}   ")
        lines[-1] += f" {item},"
    return "\n".join([*lines, margin + closing])
