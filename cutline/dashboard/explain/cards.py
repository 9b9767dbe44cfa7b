"""A card for each cluster."""

from functools import partial
from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import explaining, validating
from clustering_core.explaining import Portrait, Trait
from clustering_core.run import Run
from clustering_core.wording import count
from cutline.dashboard import controls, edits, names, text
from cutline.dashboard.explain import footnotes
from cutline.document import Charts

MOST_CARDS = 60
ARROWS = {1: ("▲", "above"), 0: ("•", "close to"), -1: ("▼", "below")}


def choose_amount(run: Run) -> str | None:
    """The cards, the summary, the report and the slides share one choice."""
    if not (offered := list(explaining.amounts(run.features))):
        return None
    hint = "Add up an amount…"
    chosen: str | None = controls.field(
        st.selectbox,
        "Amount",
        Charts,
        "amount",
        options={None: hint, **names.of_columns(offered)},
        placeholder=hint,
        label_visibility="collapsed",
    )
    return chosen


def show(run: Run, amount: str | None) -> list[DeltaGenerator]:
    """Returns the foot of each card, for `add_stability`."""
    legend, portraits = names.legend(run), explaining.portraits(run)[:MOST_CARDS]
    shares = explaining.summary_table(run, amount)["share"].dropna().to_dict() if amount else {}

    def shares_of(cluster: int, size: int) -> str:
        share = run.shares[cluster - 1] if cluster else 1 - run.shares.sum()
        weighted = run.weights is not None
        return explaining.size_words(size, share, amount, shares.get(cluster), weighted)

    if amount and (most := explaining.most_of(run, amount, legend.names)):
        text.line(most, strong=True)
    feet = []
    across = 4 if len(portraits) == 4 else 3 if len(portraits) > 2 else 2
    with st.grid(across, min_column_width=290):
        for portrait in portraits:
            cluster = portrait.cluster
            with st.container(
                border=True, gap="xsmall", height="stretch", key=f"cl-card-{cluster}"
            ):
                _name(run, cluster, legend.names[cluster - 1], legend.colour(cluster))
                st.html(_body(portrait, shares_of(cluster, portrait.size), legend.colour(cluster)))
                feet.append(st.container())
    if noise := run.clustering.noise:
        text.line(f"Noise, in no cluster: {shares_of(0, noise)}.")
    left_out = len(run.features.left_out)
    footnotes.show(
        run,
        MOST_CARDS,
        "Click a name to change it. Point at a card to merge or split it." if portraits else "",
        footnotes.how_to_read([trait.line for portrait in portraits for trait in portrait.traits]),
        f"Shares don’t count the {count(left_out, 'row')} left out." if left_out else "",
        "Shares need totals that are not negative." if amount and not shares else "",
    )
    return feet


def add_stability(run: Run, feet: list[DeltaGenerator]) -> None:
    for foot, standing in zip(feet, validating.verdict(run).clusters, strict=False):
        with foot:
            text.line(f"Stability: {explaining.stability_of(standing)}", quiet=True)


def _name(run: Run, cluster: int, name: str, colour: str) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
        badge = f'<b class="cl-badge" style="border-color:{colour}">{cluster}</b>'
        st.html(badge, width="content")
        controls.bound(
            st.text_input,
            f"Name of cluster {cluster}",
            key=f"cl-name-{cluster}",
            value=name,
            about=run.key,
            on_change=partial(names.rename, run, cluster),
            label_visibility="collapsed",
        )
        edits.card_menu(run, cluster)


def _body(portrait: Portrait, size: str, colour: str) -> str:
    traits = "".join(map(_trait, portrait.traits))
    head = "<tr><td></td><td></td><th>Here</th><th>Overall</th></tr>"
    return (
        f'<div class="cl-card"><div class="cl-share"><i style="width:{portrait.share:.1%};'
        f'background:{colour}"></i></div><p>{escape(size)}</p>'
        + (f"<table><thead>{head}</thead><tbody>{traits}</tbody></table>" if traits else "")
        + f'<p class="cl-quiet">Most typical: {escape(", ".join(portrait.typical_names))}</p></div>'
    )


def _trait(trait: Trait) -> str:
    arrow, side = ARROWS[trait.direction]
    style = "" if trait.line.variable.clustered else "cl-describes"
    base = f'<div class="cl-quiet">base&nbsp;{trait.base:,}</div>' if trait.base else ""
    return (
        f'<tr title="{escape(trait.words)}"><td class="cl-arrow{trait.direction}" role="img" '
        f'aria-label="{side} the overall figure">{arrow}</td>'
        f'<th scope="row" class="{style}"><div>{escape(trait.line.shortened(72))}</div></th>'
        f"<td><b>{escape(trait.figure)}</b>{base}</td>"
        f"<td>{escape(trait.overall_figure)}</td></tr>"
    )
