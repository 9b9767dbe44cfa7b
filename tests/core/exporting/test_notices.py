"""A notice's words are ours, so leaving its quotations out leaves every cell out."""

import ast
import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plotly.offline import get_plotlyjs

import clustering_core as cc
from clustering_core.exporting import export_bytes
from clustering_core.reading import Source, read

ROOT = Path(cc.__file__).parents[1]
MAKERS = {"Notice": 1, "approximated": 0}  # and the place of the template among the arguments


def is_constant(node, constants):
    """A literal, a choice or sum of them, or a name that is never given anything else."""
    match node:
        case ast.Constant(value=str()) | ast.Attribute(attr="template"):  # or another notice's
            return True
        case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, op=ast.Add(), right=other):
            return is_constant(one, constants) and is_constant(other, constants)
        case ast.BinOp(left=words, op=ast.Mult()):
            return is_constant(words, constants)
        case ast.Dict(values=values) | ast.Tuple(elts=values):
            return bool(values) and all(is_constant(value, constants) for value in values)
        case ast.Subscript(value=ast.Name() as table):
            return is_constant(table, constants)
        case ast.Name(id=name):
            return name in constants and all(is_constant(v, constants) for v in constants[name])
    return False


def bindings(nodes):
    """Every value that each name is given in this code, and None where that can't be told."""
    nodes, plain, given = [part for node in nodes for part in ast.walk(node)], {}, {}
    for node in nodes:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                plain.update(zip(targets, values, strict=False))
            case ast.Assign(targets=[target]) | ast.AnnAssign(target) | ast.AugAssign(target):
                plain[target] = node.value
            case ast.For(ast.Tuple(targets), ast.Tuple(rows)):  # over a table of cases
                for at, target in enumerate(targets):
                    plain[target] = ast.Tuple(
                        [row.elts[at] for row in rows if hasattr(row, "elts")]
                    )
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                given.setdefault(name, []).append(plain.get(node))
    return given


def built_templates(source):
    """The lines of the notices whose template is put together as the program runs."""
    body = ast.parse(source).body
    shared = bindings(part for part in body if not isinstance(part, ast.FunctionDef | ast.ClassDef))
    for part in body:
        if getattr(part, "name", None) in MAKERS:  # it passes on what its callers give it
            continue
        for node in ast.walk(part):
            if (
                isinstance(node, ast.Call)
                and (name := ast.unparse(node.func).split(".")[-1]) in MAKERS
            ):
                named = [word.value for word in node.keywords if word.arg == "template"]
                template = next(iter(named + node.args[MAKERS[name] :]), None)
                if not is_constant(template, shared | bindings([part])):
                    yield node.lineno


@pytest.mark.parametrize(
    ("source", "built"),
    [
        ('Notice("a", "Read {n}.", n=n)', False),
        ('A = {1: "One."}\nNotice("a", A[n] + (" More." if n else ""))', False),
        ('Notice("a", f"Read {cell}.")', True),
        ('cc.Notice("a", template="Read " + cell)', True),
        ('Notice("a", "Read {}.".format(cell))', True),
        ('words = "Read"\nwords += cell\nNotice("a", words)', True),
        ('words = "Read"\ndef tell(words): return Notice("a", words)', True),
        ('for a, b in ((x, "One."), (y, "Two.")): Notice(a, b)', False),
        ('for a, b in ((x, "One."), (y, f"{y}.")): Notice(a, b)', True),
        ("Notice(*parts)", True),
    ],
)
def test_a_built_template_is_told_from_a_constant_one(source, built):
    assert bool(list(built_templates(source))) == built


def test_every_template_is_a_constant():
    files = [
        f for top in ("clustering_core", "cutline", "pages") for f in ROOT.glob(f"{top}/**/*.py")
    ]
    built = [
        f"{file.relative_to(ROOT)}:{line}"
        for file in files
        for line in built_templates(file.read_text(encoding="utf-8"))
    ]
    assert not built, "\n".join(built)


@pytest.fixture(scope="module")
def marked():
    """A mark in each kind of cell that reading or preparing remarks on. None is a common value."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "who": [f"Zq{n}name" for n in range(200)],
            "spend": random.normal(np.repeat([200, 900], 100), 30).round(2),
            "visits": random.normal(np.repeat([5, 25], 100), 1).round(1),
            "age": random.integers(20, 60, 200),
            "town": ["Leeds", "York"] * 100,
            "agrees": ["Agree", "Disagree", "Neutral", "Strongly agree"] * 50,
        }
    ).astype(str)
    frame.loc[3, "spend"] = "ask “Zqbob”: he. Zqknows"
    frame.loc[4, "spend"] = "731.37 b"
    frame.loc[5, "visits"] = "86427.5"
    frame.loc[6, "town"] = "LEeDs"
    frame.loc[7, "town"] = "Zqhamlet"
    frame.loc[8, "agrees"] = "Zqrefused"
    frame.loc[9, ["spend", "visits", "age", "town", "agrees"]] = ""
    lines = frame.to_csv(index=False).splitlines()
    lines[20] += ",Zqextra,Zqmore"
    text = "\n".join(["Made for Zqtitle", "", *lines, "", "Source: Zqfooter"])
    table = read(Source("marked.csv", text.encode()))
    run = cc.cluster(table, k=2)
    preparation = run.analysis.preparation.with_role(["spend", "visits", "town"], "cluster")
    return cc.repeat(run.analysis.with_step(preparation.changed(extremes="cap")), table)


def marks_in(data):
    if zipfile.is_zipfile(io.BytesIO(data)):  # slides, and the workbooks behind their charts
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            parts = (name for name in package.namelist() if name.endswith((".xml", ".xlsx")))
            return {mark for name in parts for mark in marks_in(package.read(name))}
    text = data.decode().replace(get_plotlyjs(), "")
    return set(re.findall(r"Zq\w+|LEeDs|731\.37|86,?42[78]\b", text))


@pytest.mark.parametrize("suffix", [".html", ".pptx", ".py"])
def test_no_output_without_rows_holds_a_marked_cell(marked, suffix):
    assert marks_in(export_bytes(marked, suffix)) == set()


@pytest.mark.parametrize("suffix", [".html", ".pptx"])
def test_with_rows_the_notices_quote_them(marked, suffix):
    quoted = marks_in(" ".join(notice.message for notice in marked.notices).encode())
    assert quoted >= {"Zqtitle", "Zqfooter", "Zqbob", "LEeDs", "731.37"}
    assert marks_in(export_bytes(marked, suffix, include_rows=True)) >= quoted


@pytest.mark.parametrize("include_rows", [False, True])
def test_the_latest_date_is_named_only_with_rows(include_rows):
    days = np.random.default_rng(0).integers(10, 300, 60)
    seen = pd.Timestamp("2031-07-19") - pd.to_timedelta(np.r_[0, days], "D")
    run = cc.cluster(pd.DataFrame({"Last seen": seen, "x": np.arange(61) % 7 / 3}), k=2)
    assert (b"2031-07-19" in export_bytes(run, ".html", include_rows=include_rows)) == include_rows
