"""Whether the clusters are real: in brief beside the charts, and in full on the Explain page."""

from collections.abc import Callable
from functools import partial
from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import figures, validating
from clustering_core.figures import Legend
from clustering_core.run import Run
from clustering_core.wording import count, listing
from cutline.dashboard import names, tables, text
from cutline.dashboard.tables import MOST_CLUSTERS
from cutline.server import jobs

KINDS = (
    "Natural groups have real gaps between them. Reproducible segments have none, but come back on "
    "resampling, so they are sound to use: most tables of customers are like that. Arbitrary cuts "
    "don’t come back."
)


def summary(run: Run, about: str = "") -> None:
    """The kind, and what may be claimed. Call it last: it takes a moment the first time."""
    _summary(_verdict(run), about)


def coming(*runs: Run) -> list[Callable[[], None]]:
    """`summary` for each, to be called last. Their checks start now if cores are free."""
    verdicts = jobs.ahead([partial(_verdict, run) for run in runs])
    return [partial(lambda verdict: _summary(verdict()), verdict) for verdict in verdicts]


def _verdict(run: Run) -> validating.Verdict:
    with jobs.unhurried():
        return validating.verdict(run)


def _summary(verdict: validating.Verdict, about: str = "") -> None:
    st.html(
        f'<div class="cl-verdict cl-{verdict.kind}" role="status">'
        f"<p>{about} {badge(verdict)}</p><p>{escape(verdict.sentence)}</p></div>"
    )


def place() -> DeltaGenerator:
    """Room for `summary` at the head of a page, kept so that nothing jumps when it comes."""
    room = st.container(key="cl-verdict-room", gap=None)
    room.space(1)  # an empty container would keep no room
    return room


def badge(verdict: validating.Verdict, brief: bool = False) -> str:
    """HTML. In brief, the sentence is its tooltip."""
    words, tip = verdict.title, ""
    if brief and verdict.testable:
        words, tip = verdict.kind.capitalize(), f' title="{escape(verdict.sentence)}"'
        if verdict.kind == "natural" and len(verdict.groups) < len(verdict.judged):
            words += f", {len(verdict.groups)} groups"
    return f'<span class="cl-kind cl-{verdict.kind}"{tip}>{words}</span>'


def details(run: Run) -> None:
    """Both checks for each cluster, and how to read them."""
    verdict, legend = validating.verdict(run), names.legend(run)
    body = [_row(verdict, standing, legend) for standing in verdict.clusters[:MOST_CLUSTERS]]
    if verdict.by_chance:
        chance = _bar(max(verdict.by_chance), figures.NOISE_COLOUR)
        body.append(
            ["Data without groups", "", "", "", chance, "The clearest gap that chance gave"]
        )
    if body:
        header = ["Cluster", "Rows", "Stability", "Reading", "Gap", "Is it set apart?"]
        tables.html_table("Stability and gap of each cluster", header, body, "cl-scores")
    if len(verdict.clusters) > MOST_CLUSTERS:
        text.line(f"The largest {MOST_CLUSTERS} clusters are listed.", quiet=True)
    for words in (KINDS, _on_stability(verdict), _on_gaps(verdict), " ".join(verdict.notes)):
        if words:
            text.line(words, quiet=True)


def _row(verdict: validating.Verdict, standing: validating.Standing, legend: Legend) -> list[str]:
    return [
        tables.tag(legend, standing.cluster),
        f"{standing.size:,}",
        "–" if standing.stability is None else f"<b>{standing.stability:.2f}</b>",
        standing.reading.capitalize(),
        "–" if standing.dip is None else _bar(standing.dip, legend.code(standing.cluster)),
        _apart(verdict, standing),
    ]


def _bar(share: float, colour: str) -> str:
    fill = f"linear-gradient(90deg,{colour} {share:.0%},rgb(128 138 150/0.2) 0)"
    return f'<b>{share:.0%}</b><i class="cl-bar" style="background:{fill}"></i>'


def _apart(verdict: validating.Verdict, standing: validating.Standing) -> str:
    if standing.dip is None:
        words = "Too few rows to judge" if standing.group is None else "Nothing to compare it with"
    elif others := [
        str(other.cluster)
        for other in verdict.clusters
        if other.group == standing.group and other is not standing
    ]:
        words = f"No: it runs together with {listing(others, 5)}"
    else:
        words = "Yes" if standing.clear else "Yes, with some overlap"
    return words + (". It seems to hold separate groups itself" if standing.holds_groups else "")


def _on_stability(verdict: validating.Verdict) -> str:
    if not verdict.resamples:
        return "There are too few rows to repeat the clustering on a part of them."
    return (
        f"Stability: the clustering was repeated {count(verdict.resamples, 'time')} on a random "
        "part of the rows. At 1, the same rows came back together every time. From 0.85 is highly "
        "stable, from 0.75 stable, and under 0.6 not to be trusted. The result is reproducible "
        f"from an average of {verdict.needed:.2f}, with no cluster under 0.6; here the average is "
        f"{verdict.stability:.2f}."
    )


def _on_gaps(verdict: validating.Verdict) -> str:
    if not verdict.by_chance:
        return ""
    return (
        "Gap: how far the rows thin out between a cluster and its closest neighbour, allowing for "
        "chance. At 0% they don’t, and at 100% the space is empty. For comparison, the same "
        f"method was run on {count(len(verdict.by_chance), 'made-up table')} with your columns’ "
        "spreads and correlations but no groups. The clearest gap it found there was "
        f"{max(verdict.by_chance):.0%}, and a gap counts as real above {verdict.bar:.0%}. "
        + verdict.evidence
    )
