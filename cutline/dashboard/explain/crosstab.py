"""The crosstab: clusters across, and questions down."""

from html import escape

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import explaining
from clustering_core.explaining import SCALES, Crosstab, Section
from clustering_core.figures import MOST_DRAWN
from clustering_core.run import Run
from clustering_core.wording import count
from cutline.dashboard import controls, names, tables, text
from cutline.dashboard.explain import footnotes

MOST_CELLS = 4_000
MOST_DIFFERENT, INDEX = "Most different first", "Index"
ARROWS = {
    1: '<i class="cl-arrow1" role="img" aria-label="higher">▲</i> ',
    0: "",
    -1: '<i class="cl-arrow-1" role="img" aria-label="lower">▼</i> ',
}


def show(run: Run, picker: DeltaGenerator) -> None:
    found, scales = explaining.crosstab(run), None
    with picker:
        sought = controls.search(
            "Find a question", "crosstab_search", "Find a question", label_visibility="collapsed"
        )
    with st.container(horizontal=True):
        order = controls.views("crosstab_order", [MOST_DIFFERENT, "File order"], "Order")
        figure = controls.views("crosstab_figures", ["Percent", INDEX], "Figures")
        if any(stub.figure == "top_two" for stub in found.stubs):
            scales = controls.views("crosstab_scales", list(SCALES.values()), "Scales")
    chosen = next((key for key, title in SCALES.items() if title == scales), None)
    sections = [
        section
        for section in found.sections(chosen, order == MOST_DIFFERENT)
        if _matches(found, section, sought.strip().casefold())
    ]
    if not sections:
        text.line("No question or answer has those words.")
        return
    before = np.cumsum([0, *(len(section.lines) for section in sections)])[:-1]
    shown = sections[
        : np.count_nonzero(before * min(run.clustering.k + 2, MOST_DRAWN) < MOST_CELLS)
    ]
    _table(run, found, shown, figure == INDEX)
    more = len(sections) - len(shown)
    footnotes.show(
        run,
        MOST_DRAWN,
        "An index of 100 is the figure for all rows." * (figure == INDEX),
        explaining.how_to_read_crosstab(run),
        f"Search to reach {count(more, 'more question')}." * bool(more),
    )


def _matches(found: Crosstab, section: Section, sought: str) -> bool:
    columns = (found.stubs[line].variable.name for line in section.lines)
    return any(sought in words.casefold() for words in (section.title, *section.labels, *columns))


def _table(run: Run, found: Crosstab, sections: list[Section], as_index: bool) -> None:
    legend, indices, small = names.legend(run), found.indices, found.small
    places = [*(at for at, cluster in enumerate(found.clusters) if cluster <= MOST_DRAWN), -1]

    def base(line: int, at: int) -> str:
        return f"<small>{found.bases[line, at]:,}{'*' * bool(small[line, at])}</small>"

    def cell(line: int, at: int, with_base: bool) -> str:
        figure = escape(found.stubs[line].printed(found.values[line, at]))
        if as_index and at >= 0:
            figure = "–" if np.isnan(indices[line, at]) else f"{indices[line, at]:,.0f}"
        mark = found.marks[line, at]
        style = f"cl-mark{mark}" + " cl-small" * bool(small[line, at])
        return f'<td class="{style}">{ARROWS[mark]}{figure}{base(line, at) * with_base}</td>'

    bodies = []
    for section in sections:
        lines = list(section.lines)
        alike = bool((found.bases[lines] == found.bases[lines[0]]).all())
        bases = (f"<td>{base(lines[0], at) * alike}</td>" for at in places)
        note = " <small>clustered on</small>" * section.clustered
        rows = [f'<tr><th scope="rowgroup">{escape(section.title)}{note}</th>{"".join(bases)}</tr>']
        for line, label in zip(lines, section.labels, strict=True):
            cells = "".join(cell(line, at, not alike) for at in places)
            rows.append(f'<tr><th scope="row">{escape(label)}</th>{cells}</tr>')
        bodies.append(f"<tbody>{''.join(rows)}</tbody>")
    heads = [*(tables.tag(legend, found.clusters[at]) for at in places[:-1]), "All rows"]
    head = "".join(f'<th scope="col"><div>{words}</div></th>' for words in heads)
    head = f'<th scope="col">Question, with its base</th>{head}'
    tables.framed("Crosstab", head, "".join(bodies), "cl-crosstab")
