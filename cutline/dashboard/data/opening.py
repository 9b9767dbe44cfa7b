"""Ways to open a file: upload it, paste it, or pick a sample."""

import streamlit as st

from clustering_core.problems import Problem
from clustering_core.reading import SUFFIXES, Source, limits
from clustering_core.wording import count
from cutline.dashboard import controls, events, files, projects, state, text, transfer
from cutline.project import SUFFIX, is_project
from cutline.samples import SAMPLES, Sample
from cutline.server import capacity


def welcome() -> None:
    """The page before any file is open."""
    text.line(
        "Open a spreadsheet of the things to group, such as customers, products or "
        "responses, or of their order lines. Cutline finds the table in it and proposes a "
        "first clustering."
    )
    uploading, pasting = st.columns([3, 2])
    with uploading, st.card("Upload a file", icon=":material/upload_file:"):
        _uploader()
        kept = f" This browser keeps your work for {count(capacity.KEEP_DAYS, 'day')}."
        text.line(
            "Titles, notes, total rows and numbers such as $1,200 or 12,5% can stay as they are. "
            f"The file goes to this server and nowhere else.{kept * bool(capacity.KEEP_DAYS)}",
            quiet=True,
        )
    with pasting, st.card("Paste from a spreadsheet", icon=":material/content_paste:"):
        _paste_box()
    st.header("Or try a sample", anchor=False)
    with st.grid(len(SAMPLES)):
        for name, sample in SAMPLES.items():
            with st.container(border=True, height="stretch", gap="xsmall"):
                _sample_button(name, sample)
                text.line(sample.about)
                text.line(sample.credit, quiet=True)


def another() -> None:
    """The same ways, folded away once a file is open."""
    with st.popover("Open another file", icon=":material/folder_open:", key=_fresh_key("another")):
        _uploader()
        _paste_box()
        with st.container(horizontal=True, gap="xsmall"):
            for name, sample in SAMPLES.items():
                _sample_button(name, sample, small=True)


def _fresh_key(name: str) -> str:
    """A new key for each file: once one is chosen, the fold closes."""
    upload = state.upload()
    return f"data-{name}-{upload.source.key if upload else ''}"


def _uploader() -> None:
    reopen = events.later(projects.open_file, any_file=True)

    def chosen(source: Source) -> None:
        (reopen if is_project(source) else files.open_file)(source)

    kinds = [*SUFFIXES, SUFFIX]
    transfer.uploader("Spreadsheet file", kinds, chosen, key="data-file", max_mb=limits().max_mb)


def _paste_box() -> None:
    @events.later
    def use(cells: str) -> None:
        if not cells.strip():
            raise Problem("nothing_pasted", "Copy cells in a spreadsheet and paste them first.")
        files.open_file(Source("Pasted cells", cells.encode(errors="replace")))

    with st.form("data-paste", clear_on_submit=True, border=False):
        st.text_area(
            "Pasted cells",
            key="data-pasted",
            height=68,
            placeholder="Copy the cells with their header row, and paste them here",
            label_visibility="collapsed",
        )
        st.form_submit_button(
            "Use pasted cells", on_click=lambda: use(state.widget_value("data-pasted") or "")
        )


def _sample_button(name: str, sample: Sample, small: bool = False) -> None:
    controls.button(
        sample.title,
        lambda: files.open_file(sample.source()),
        key=f"data-sample-{name}",
        any_file=True,
        width="content" if small else "stretch",
        size="small" if small else None,
    )
