"""The docs' examples run, their links lead somewhere, and the reference matches the code."""

import inspect
import re
import shlex
import shutil
import textwrap
from dataclasses import fields, is_dataclass

import pytest

import clustering_core as cc
from clustering_core.algorithms import ALGORITHMS
from clustering_core.cache import Cache, keeping
from clustering_core.preparing import OPTIONS
from cutline.cli import main
from cutline.paths import HOME

PAGES = [HOME / "README.md", *sorted((HOME / "docs").rglob("*.md"))]
REFERENCE = (HOME / "docs" / "reference" / "python.md").read_text("utf-8")


def name_of(page):
    return page.relative_to(HOME).as_posix()


def examples(page):
    """In order, each Python block as text and each command that starts no server as words."""
    for language, block in re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8")):
        if language in ("python", "py"):
            yield textwrap.dedent(block)
        else:
            lines = re.findall(r"(?m)^[ $]*cutline +([a-z].*)", block.replace("\\\n", " "))
            yield from (shlex.split(line, comments=True) for line in lines)


@pytest.fixture(scope="module")
def cache():
    return Cache()


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=name_of)
def test_a_pages_examples_run_one_after_another_on_the_samples(page, cache, tmp_path, monkeypatch):
    shutil.copytree(HOME / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {}
    with keeping(cache):
        for example in examples(page):
            if isinstance(example, str):
                exec(example, names)
            else:
                assert main(example) == 0, example


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page for page in PAGES[1:] if f"({name_of(page)})" not in readme] == []


def test_the_guides_are_short_and_each_has_a_picture_and_no_code():
    guides = [page.read_text("utf-8") for page in PAGES if page.parent.name == "guides"]
    assert 0 < len(" ".join(guides).split()) <= 8000
    assert all("![" in guide and "`" not in guide for guide in guides)


def table(heading):
    """Of the reference's table with this first heading: each row's other cells, by its first."""
    rows = re.search(rf"(?m)^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", REFERENCE)[1].splitlines()
    return {cells[0].strip("`"): cells[1:] for cells in (row[2:-2].split(" | ") for row in rows)}


def public(is_kind):
    return {name: getattr(cc, name) for name in cc.__all__ if is_kind(getattr(cc, name))}


def test_the_reference_has_every_function_with_its_parameters():
    listed = {call.replace("**", "") for call in table("Function")}
    assert listed == {
        f"{name}({', '.join(inspect.signature(function).parameters)})"
        for name, function in public(lambda value: not inspect.isclass(value)).items()
    }


def test_the_reference_has_every_class_and_only_attributes_that_exist():
    listed, classes = table("Class"), public(inspect.isclass)
    assert listed.keys() == classes.keys()
    for name, kind in classes.items():
        own = [field.name for field in fields(kind)] if is_dataclass(kind) else []
        own += dir(cc.Problem("", "") if kind is cc.Problem else kind)
        own += getattr(kind, "model_fields", [])
        assert set(re.findall(r"`(\w+)[`(]", listed[name][0])) <= set(own), name


def test_the_reference_has_every_algorithm_and_setting():
    assert list(table("Setting")) == list(OPTIONS)
    listed = {name: set(re.findall(r"`(\w+)`", row[0])) for name, row in table("Algorithm").items()}
    assert listed == {
        name: kind.model_fields.keys() - {"name", "seed"} for name, kind in ALGORITHMS.items()
    }


def test_the_reference_has_every_command_and_option(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit):
            main([*command, "--help"])
        return capsys.readouterr().out

    commands = re.findall(r"(?m)^    (\w+)  ", help_of())
    assert [line.split()[1:2] for line in table("Command")] == [[], *([c] for c in commands)]
    for command in ([], *([name] for name in commands)):
        name = f"`{command[0] if command else 'cutline'}`"
        listed = {flag.split()[0] for flag, row in table("Option").items() if name in row[0]}
        assert listed == set(re.findall(r"(?m)^  (--[\w-]+)", help_of(*command))), name
