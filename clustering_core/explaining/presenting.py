"""How a result is put to its readers: the analyst's own words, and what is proposed for them."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from clustering_core.explaining.amounts import amounts
from clustering_core.explaining.phrases import phrase
from clustering_core.explaining.traits import Trait
from clustering_core.explaining.variables import is_currency
from clustering_core.points import MOST_ANSWERS
from clustering_core.preparing import questions_of, spaced, words_of
from clustering_core.run import Run
from clustering_core.settings import Settings, omitted_at
from clustering_core.shaping import RollUp
from clustering_core.shortening import capitalised, statement
from clustering_core.wording import listing, quote

LONGEST_DESCRIPTION = 400
DESCRIBED_TRAITS = 3
LONGEST_QUOTED = 70
MOST_STRIPS = 4

_NOUNS = (
    "account applicant branch buyer city client company country customer donor employee "
    "household invoice item member order participant patient player product respondent school "
    "shop shopper state store student subscriber supplier transaction user visitor"
)
_PLURALS = {one: re.sub(r"y$", "ie", re.sub(r"ch$", "che", one)) + "s" for one in _NOUNS.split()}
_OTHER_WORDS = {
    "customers": "cust kunde kunden kundennummer cliente clientes klant 顧客",
    "products": "sku produkt produit producto artikel 商品",
    "respondents": "resp response responses survey",
}
_CALLED = {
    **_PLURALS,
    **{many: many for many in _PLURALS.values()},
    **{word: many for many, words in _OTHER_WORDS.items() for word in words.split()},
}
_IDENTIFYING = re.compile(r"\b(?:id|no|nr|number|name|code|key)\b|(?:id|num|番号|名)$")
# A file of these is named after its cells, and not after its rows.
_NO_THINGS = re.compile(
    r"(?:.*(?:ss|is|us|ics|ings)|sales|results|scores|values|stats|features|figures|numbers|totals"
    r"|measurements|clusters|segments|cells|columns|counts|prices|costs|series|details|answers)"
)

_GAIN = r"\b(?:profits?|gewinn|benefice|beneficio|lucro|winst)\b|利益"
_TAKINGS = (
    r"\b(?:sales|revenues?|turnover|spend|spending|spent|monetary|umsatz|ausgaben|ventas|ventes"
    r"|omzet|fatturato|depenses|gasto|donations?)\b|売上|購入額"
)
_MONEY = rf"{_GAIN}|{_TAKINGS}|\b(?:amount|price|costs?|income|salary|balance|fees?|charges)\b"
_NO_MONEY = re.compile(
    r"\b(?:score|rank|share|rate|ratio|pct|percent|margin|growth|index|id|code|count|number|num"
    r"|quantity|qty|units|items|orders|calls|visits|reps?|staff|time|days|hours|minutes)\b|率|数"
)
_NO_TOTAL = re.compile(r"\b(?:per|avg|average|mean|median|max|min|largest|smallest)\b|平均")
_SAME_UNIT = ("sum", "mean", "median", "min", "max", "first", "last")


def _one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


Typed = Annotated[str, AfterValidator(_one_line)]


class HeatMapSettings(Settings):
    """What is None is proposed. A table with few columns of numbers has only the defaults."""

    colours: Literal["z_scores", "values"] = Field(
        default="z_scores",
        title="Colour key",
        description="Z-scores compare each column with itself. Values put all columns on one "
        "scale, which suits columns in the same unit.",
    )
    column_tree: bool | None = Field(
        default=None,
        title="Column tree",
        description="Puts like columns together, by the linkage and distance of the rows' tree. "
        "Without it they are in the file's order.",
    )
    column_groups: int = Field(
        default=1,
        ge=1,
        title="Column groups",
        description="How many groups to cut the columns' tree into. It changes no cluster.",
    )
    optimal_order: bool = Field(
        default=True,
        title="Optimal order",
        description="Turns the branches of a tree of up to 500 leaves so that neighbours are "
        "alike. Otherwise the larger branch comes first. It changes no cluster.",
    )
    strips: tuple[str, ...] | None = Field(
        default=None,
        max_length=MOST_STRIPS,
        title="Strips",
        description="Describing columns to show as bands of colour along the rows.",
    )

    def naming_only(self, columns: Collection[str]) -> Self:
        strips = self.strips and [name for name in self.strips if name in columns]
        return self.changed(strips=strips)


class ReportSettings(Settings):
    """What is empty is proposed."""

    title: Typed = Field("", max_length=120)
    noun: Typed = Field("", max_length=30, title="Rows are called")
    unit: Typed = Field("", max_length=12, title="Currency or unit")
    # For clusters 1 to k.
    descriptions: tuple[Annotated[Typed, Field(max_length=LONGEST_DESCRIPTION)], ...] = ()
    heat_map: HeatMapSettings = omitted_at(HeatMapSettings())

    def __bool__(self) -> bool:
        worded = any((self.title, self.noun, self.unit, *self.descriptions))
        return worded or self.heat_map != HeatMapSettings()

    def carried(self, old: Sequence[str], new: Sequence[str]) -> Self:
        """Each description goes where its cluster's name went."""
        by_name = dict(zip(old, self.descriptions, strict=False))
        return self.changed(descriptions=[by_name.get(name, "") for name in new if by_name])


def is_survey(run: Run) -> bool:
    asked = {name for question in questions_of(run.table) for name in question.names}
    columns = run.analysis.preparation.by_name
    answers = (n for n in run.analysis.preparation.clustered if columns[n].treat_as != "number")
    worded = any(run.table.codebook.answers(name) for name in answers)
    return worded or not asked.isdisjoint(run.analysis.preparation.clustered)


def proposed_noun(run: Run) -> str:
    """From the column that tells the rows apart, or else from the file's name."""
    table, keys = run.table, run.analysis.shaping.key_columns
    if len(keys) > 1:
        return "rows"
    for name in filter(None, (*keys, run.analysis.preparation.row_name, next(iter(table.kinds)))):
        noun = _CALLED.get(_IDENTIFYING.sub("", spaced(name)).strip())
        # People can share a name, but a column that repeats throughout names something else.
        if noun and name in table.kinds:
            some = table.frame[name].head(5_000)
            if some.nunique() > 0.9 * len(some):
                return noun
    if keys:
        return "rows"
    if is_survey(run):
        return "respondents"
    words = [word for word in words_of(PurePath(table.name).stem) if word.isalpha()]
    if words and words[-1] in _PLURALS.values():
        return words[-1]
    plural = len(words) == 1 and re.fullmatch("[a-z]{3,}s", words[0])
    return words[0] if plural and not _NO_THINGS.fullmatch(words[0]) else "rows"


def proposed_title(run: Run, noun: str) -> str:
    for one, many in _PLURALS.items():
        if many == noun.lower():
            return f"{one.capitalize()} segments"
    return f"Segments in {run.table.name}" if noun == "rows" else f"Segments of {noun}"


def description(traits: Iterable[Trait]) -> str:
    """Without figures, which would go stale in a text that is edited and then carried on."""
    marked = [trait for trait in traits if trait.direction][:DESCRIBED_TRAITS]
    said: dict[str, list[str]] = {}  # statements, by what is said of them
    for trait in marked:
        words = phrase(trait.line, trait.apart > 0, trait.value)
        if found := re.fullmatch("([^“]+ )“(.+)”", words):
            # A description has room for what a name leaves out.
            whole = statement(trait.line.variable.wording, LONGEST_QUOTED, certain=True)
            cut = "…" in found[2] and found[1].endswith(": ")
            said.setdefault(found[1], []).append(quote(whole if cut else found[2]))
        else:
            said[words] = []
    joined = (start + (listing(items) if items else "") for start, items in said.items())
    sentences = (capitalised(words) + "." * (not words.endswith("…")) for words in joined)
    return " ".join(sentences) or "Close to the average."


def is_gain(amount: str) -> bool:
    """Whether a negative total is a loss."""
    return bool(re.search(_GAIN, spaced(amount)))


def is_takings(amount: str) -> bool:
    """Whether it is something that the rows bring in."""
    words = spaced(amount)
    return bool(re.search(f"{_GAIN}|{_TAKINGS}", words)) and not _NO_MONEY.search(words)


def proposed_amounts(run: Run) -> list[str]:
    """Sales, profit and the like, where adding them up over rows means something."""
    return [
        name
        for name, columns in amounts(run.features).items()
        if columns == (name,)
        and is_takings(name)
        and not _NO_TOTAL.search(spaced(name))
        and run.table.units.get(name) != "%"
        and run.table.frame[name].head(5_000).nunique() > MOST_ANSWERS  # or it is a rating
    ]


def units_given(run: Run, amount: str | None, unit: str) -> dict[str, str]:
    """By column. A unit goes on the amount, and a currency on every column of money.

    A column that the file gives another unit keeps it.
    """
    if not unit or unit == "%":  # which would mean a hundred times the number
        return {}
    table = run.table
    names = set(amounts(run.features)[amount] if amount else ())
    own = {"", *(table.units.get(name, "") for name in names)} - {"%"}
    if is_currency(unit):
        sources = {
            name: measure.column or name
            for step in run.analysis.shaping.steps
            if isinstance(step, RollUp)
            for measure in step.measures
            if measure.how in _SAME_UNIT
            for name in measure.names
        }
        for name in (name for name, kind in table.kinds.items() if kind == "number"):
            words = spaced(sources.get(name, name))
            if _NO_MONEY.search(words):
                names.discard(name)
            elif re.search(_MONEY, words):
                names.add(name)
    return {name: unit for name in names if table.units.get(name, "") in own}
