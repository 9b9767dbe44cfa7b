"""Each column's role and the reason for it, given what the other columns are."""

from collections.abc import Mapping

from clustering_core.preparing.preparation import Role
from clustering_core.preparing.proposing.natures import Nature

Verdict = tuple[Role, str]

_ALONE: dict[Nature, Verdict] = {
    Nature.EMPTY: ("ignore", "Has no values"),
    Nature.CONSTANT: ("ignore", "The same in every row"),
    Nature.MOSTLY_EMPTY: ("describe", "Over half of its cells are empty"),
    Nature.NEARLY_CONSTANT: ("describe", "The same in nearly every row"),
    Nature.COUNTER: ("ignore", "Only numbers the rows"),
    Nature.ID: ("ignore", "An ID, not a measure"),
    Nature.NAME: ("ignore", "Text that differs from row to row"),
    Nature.FREE_TEXT: ("ignore", "Free text"),
    Nature.CODE: ("describe", "A code, not a measure"),
    Nature.LABEL: ("describe", "Named like an existing grouping"),
    Nature.SURVEY_RECORD: ("describe", "Recorded by the survey tool, not an answer"),
    Nature.CALENDAR: ("describe", "A point in time, not a measure"),
    Nature.DATE: ("describe", "A point in time, not a measure"),
    Nature.RECENCY: ("cluster", "Tells how recent each row is"),
    Nature.MANY_CATEGORIES: ("describe", "Too many categories to group by"),
    Nature.CATEGORY: ("describe", "Would only split by its categories"),
    Nature.FEW_VALUES: ("describe", "Would only split by its few values"),
    Nature.ORDERED: ("cluster", "Answers with a natural order"),
    Nature.MEASURE: ("cluster", "A measure that varies"),
}
GRADED = (Nature.MEASURE, Nature.ORDERED, Nature.RECENCY)
COARSE = (Nature.CATEGORY, Nature.FEW_VALUES)


def roles_of(natures: Mapping[str, Nature]) -> dict[str, Verdict]:
    def having(*wanted: Nature) -> list[str]:
        return [name for nature in wanted for name in natures if natures[name] is nature]

    roles = {name: _ALONE[nature] for name, nature in natures.items()}
    # A clean split on one category always beats a gradual measure, so a few categories among
    # measures would decide everything. They are clustered on when they are what the table holds.
    graded, coarse = having(*GRADED), having(*COARSE)
    if len(coarse) >= 2 * len(graded):
        roles |= dict.fromkeys(coarse, ("cluster", "The table is mostly categories like this"))
    if not graded and not coarse:
        last_resort = having(Nature.NEARLY_CONSTANT, Nature.DATE, Nature.CALENDAR)
        roles |= dict.fromkeys(last_resort, ("cluster", "No other kind of column varies"))
    for name in having(Nature.LABEL)[:1]:
        roles[name] = ("known_label", "Named like an existing grouping")
    for name in having(Nature.NAME, Nature.ID, Nature.COUNTER)[:1]:
        roles[name] = (
            "row_name",
            "Names each row" if natures[name] is Nature.NAME else roles[name][1],
        )
    return roles
