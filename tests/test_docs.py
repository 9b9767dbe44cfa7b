import re
import shlex
import shutil

import pytest

from cutline.cli import main
from cutline.paths import HOME

PAGES = [HOME / "README.md", *sorted((HOME / "docs").glob("*.md"))]


def examples(language):
    text = (HOME / "docs" / "reference.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def in_a_checkout(tmp_path, monkeypatch):
    shutil.copytree(HOME / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("example", examples("python"), ids=lambda text: str(len(text)))
def test_the_references_python_runs_and_its_assertions_hold(in_a_checkout, example):
    exec(example, {})


def test_the_references_commands_succeed(in_a_checkout):
    (commands,) = examples("sh")
    for command in commands.splitlines():
        assert main(shlex.split(command)[1:]) == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
