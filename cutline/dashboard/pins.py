"""Pinned results: keeping one, and going back to it."""

from clustering_core.analysis import Analysis
from clustering_core.comparing import Pin, Pins
from clustering_core.pipeline import apply
from clustering_core.run import Run
from cutline.dashboard import controls, files, state
from cutline.document import Document


def kept() -> Pins:
    return state.document().pins


def keep(pins: Pins) -> None:
    state.edit(Document, pins=pins)


def add(*analyses: Analysis) -> None:
    for analysis in analyses:
        keep(kept().added(analysis))


def run_of(pin: Pin) -> Run:
    return apply(pin.analysis, files.table_for(pin.analysis, state.work()))


def button(run: Run) -> None:
    """If a setting is changed before the click, it pins the result that is on its way."""
    seen = state.work().analysis
    pinned = kept().find(run.analysis) is not None

    def pin() -> None:
        present = state.work().analysis
        add(run.analysis if present == seen else present)

    controls.button(
        "Pinned" if pinned else "Pin",
        pin,
        key="pin",
        size="small",
        icon=":material/keep:",
        help=None if pinned else "Keep this result, to compare it with others or come back to it.",
    )


def return_to(pin: Pin) -> None:
    """The known label stays, unless it would change the result."""
    work, analysis = state.work(), pin.analysis
    preparation, known = analysis.preparation, work.preparation.known_label
    if known in preparation.by_name and known not in preparation.clustered:
        analysis = analysis.with_step(preparation.with_role([str(known)], "known_label"))
    files.open_analysis(work.source, files.table_for(analysis, work), analysis)
