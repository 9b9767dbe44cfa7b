"""Tables of clusters and rows."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import streamlit as st

from clustering_core import explaining, views
from clustering_core.run import Run
from clustering_core.wording import number
from cutline.dashboard import names, text

MOST_CLUSTERS = explaining.MOST_DESCRIBED
MOST_COLUMNS = 60


def centres(run: Run) -> None:
    """Each cluster's size and centre."""
    table, total = explaining.centres(run), len(run.features.points)
    columns = list(table)[:MOST_COLUMNS]
    slots = views.colour_slots(run.features.points, run.analysis.algorithm)
    body = [
        [cluster_tag(name, views.colour(slot)), *_size(size, total)]
        + [escape(table[column][place]) for column in columns]
        for place, name, slot, size in zip(
            range(MOST_CLUSTERS), numbered_names(run), slots, run.clustering.sizes, strict=False
        )
    ]
    if noise := total - run.clustering.sizes.sum():
        body.append([cluster_tag("Noise", views.NOISE_COLOUR), *_size(noise, total)])
    html_table("Sizes and centres", ["Cluster", "Rows", "Share", *columns], body)
    words = "A centre is the average of the cluster's rows, or its commonest category."
    if run.clustering.k > MOST_CLUSTERS:
        words += f" The largest {MOST_CLUSTERS} clusters are listed."
    if len(table) > MOST_COLUMNS:
        words += f" The first {MOST_COLUMNS} columns are shown."
    text.line(words, quiet=True)


def numbered_names(run: Run) -> list[str]:
    return [f"{cluster} · {name}" for cluster, name in enumerate(names.of(run), 1)]


def rows(frame: pd.DataFrame, most: int) -> None:
    st.dataframe(frame.head(most), height=min(320, 35 * len(frame) + 38), placeholder="")
    if len(frame) > most:
        text.line(f"The first {most:,} are listed.", quiet=True)


def html_table(
    label: str, header: Iterable[str], body: Iterable[list[str]], style: str = ""
) -> None:
    """The header is text; the body's cells are HTML, so escape what they quote."""
    head = "".join(f'<th title="{escape(name)}"><div>{escape(name)}</div></th>' for name in header)
    lines = "".join(
        f'<tr><th scope="row">{first}</th>{"".join(f"<td>{cell}</td>" for cell in rest)}</tr>'
        for first, *rest in body
    )
    st.html(
        f'<div class="cl-table {style}" role="region" tabindex="0" aria-label="{label}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{lines}</tbody></table></div>"
    )


def cluster_tag(name: str, colour: str) -> str:
    return f'<i class="cl-dot" style="background:{colour}"></i>{escape(name)}'


def _size(size: int, total: int) -> list[str]:
    return [f"{size:,}", f"{number(100 * size / total, 2)}%"]
