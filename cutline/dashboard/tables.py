"""Tables of clusters and rows."""

from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from clustering_core import explaining
from clustering_core.figures import Legend
from clustering_core.reading import Table
from clustering_core.run import Run
from clustering_core.wording import listing
from cutline.dashboard import names, text

MOST_CLUSTERS = explaining.MOST_DESCRIBED
MOST_COLUMNS = 60
MOST_LISTED = 5_000
COPY = '<button type="button" class="cl-copy" title="Copy this table for Excel">Copy</button>'
LONG_HEADER = 24  # characters, past which a column is widened for its name


def centres(run: Run) -> None:
    """Each cluster's size and centre."""
    table, legend = explaining.centres(run), names.legend(run)
    columns, shares = list(table)[:MOST_COLUMNS], run.shares
    body = [
        [
            tag(legend, at + 1),
            *_size(size, shares[at]),
            *(escape(table[name][at]) for name in columns),
        ]
        for at, size in enumerate(run.clustering.sizes[:MOST_CLUSTERS])
    ]
    if noise := run.clustering.noise:
        body.append([tag(legend, 0), *_size(noise, 1 - shares.sum())])
    st.header("Sizes and centres", anchor=False)
    share = "Share" if run.weights is None else "Share by weight"
    html_table("Sizes and centres", ["Cluster", "Rows", share, *columns], body)
    words = "A centre is the average of the cluster's rows, or its commonest category."
    if run.features.fitted.sphere:
        words += " That of places is their middle on the globe, in degrees north and east."
    if run.clustering.k > MOST_CLUSTERS:
        words += f" The largest {MOST_CLUSTERS} clusters are listed."
    if len(table) > MOST_COLUMNS:
        words += f" The first {MOST_COLUMNS} columns are shown."
    text.line(words, quiet=True)


def loners(run: Run) -> None:
    """Who is in the smallest clusters, where they are a few rows apart from the rest."""
    if found := explaining.loners(run):
        parts = (f"Cluster {at} is only {listing(rows, len(rows))}." for at, rows in found.items())
        text.line(" ".join(parts))


def rows(
    frame: pd.DataFrame, table: Table, alt: str, most: int = MOST_LISTED, **looks: Any
) -> None:
    """The first rows of `frame`. Those of its columns that are the table's look as in the file."""
    shown, formats = frame.head(most).copy(), dict[str, Any]()
    for name in shown.columns.intersection(list(table.kinds)):
        kind, filled = table.kinds[name], shown[name].dropna()
        if kind == "date" and (filled.dt.normalize() == filled).all():
            formats[name] = st.column_config.DateColumn(format="YYYY-MM-DD")
        elif kind == "yes_no":  # an unticked box would look the same for no and for empty
            shown[name] = shown[name].map({True: "Yes", False: "No"})
        elif table.units.get(name) == "%":
            formats[name] = st.column_config.NumberColumn(format="percent")
        if table.codebook.entry(name).text:
            formats[name] = {**formats.get(name, {}), "label": table.codebook.named(name)}
    grid(shown, alt, column_config=formats, **looks)
    if len(frame) > most:
        text.line(f"Only the first {most:,} rows are listed here.", quiet=True)


def grid(frame: pd.DataFrame, alt: str, height: int = 307, **options: Any) -> Any:
    height = min(height, 30 * len(frame) + 37)
    return st.dataframe(frame, height=height, row_height=30, placeholder="", alt=alt, **options)


def html_table(
    label: str, header: Iterable[str], body: Iterable[list[str]], style: str = ""
) -> None:
    """The header is text; the body's cells are HTML, so escape what they quote."""
    head = "".join(
        f'<th title="{escape(name)}"><div class="{"cl-long" * (len(name) > LONG_HEADER)}">'
        f"{escape(name)}</div></th>"
        for name in header
    )
    lines = "".join(
        f'<tr><th scope="row">{first}</th>{"".join(f"<td>{cell}</td>" for cell in rest)}</tr>'
        for first, *rest in body
    )
    framed(label, head, f"<tbody>{lines}</tbody>", style)


def framed(label: str, head: str, bodies: str, style: str) -> None:
    """A table's HTML in a region that scrolls, with its Copy button."""
    st.html(
        f'<div class="cl-copied">{COPY}'
        f'<div class="cl-table {style}" role="region" tabindex="0" aria-label="{label}">'
        f"<table><thead><tr>{head}</tr></thead>{bodies}</table></div></div>"
    )


def tag(legend: Legend, cluster: int) -> str:
    return cluster_tag(legend.title(cluster), legend.code(cluster))


def cluster_tag(name: str, colour: str) -> str:
    return f'<i class="cl-dot" style="background:{colour}"></i>{escape(name)}'


def _size(size: int, share: float) -> list[str]:
    return [f"{size:,}", escape(explaining.percent(share))]
