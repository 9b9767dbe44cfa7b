"""The words for one trait in a cluster's name: "few orders", "bought long ago", "older"."""

import re

from clustering_core.explaining.customers import is_recency
from clustering_core.explaining.profiles import Line
from clustering_core.explaining.variables import TICKS, Variable
from clustering_core.preparing import order_of, spaced, words_of
from clustering_core.shortening import NEGATION, clipped, statement

LONGEST_LEVEL, LONGEST_STATEMENT = 20, 42
OFF_CENTRE = 0.1  # of a scale's length: further than this from its middle, answers take a side

_WHO = r"(?:(?:customer|client|member|respondent|patient|employee|user|what is your|your) )?"
# By a column's words: what to say of less, and of more. A later date is more.
_AMOUNTS = (
    (rf"{_WHO}(?:age|alter|edad|eta|idade|leeftijd)(?: in)?(?: years| group| band| range)?"
     "|how old are you", "younger", "older"),
    (rf"{_WHO}(?:tenure|length of service)(?: in)?(?: days| months| years)?",
     "short tenure", "long tenure"),
    ("distance to centre", "close together", "spread out"),
    (r"lat|latitude(?: generated)?", "further south", "further north"),
    (r"lon|lng|longitude(?: generated)?", "further west", "further east"),
)  # fmt: skip
_BORN = re.compile(r"\b(?:birth\w*|born|dob|geburts\w+|naissance|nacimiento)\b")
_JOINED = re.compile(r"(?:date )?(?:enrol\w*|join\w*|sign(?:ed)? ?up|regist\w+)(?: date| on)?")
_SINCE = re.compile(r"(?:days|weeks|months|years|time) since (?:the )?(.+?)(?: date)?")
_LAST = re.compile(r"(?:date of )?((?:last|latest|first) .+?)(?: date| on| at)?")
_COUNTED = re.compile(
    r"(?:num|number of|no of) .*s|(?!mnt|amt|amount|value|share|pct|percent)(?:\w+ ){0,2}(?:orders"
    r"|purchases|transactions|visits|items|calls|children|kids|sessions|clicks|complaints|flights"
    r"|trips|bookings|logins|tickets|invoices|employees)"
)
_AGREEMENT = re.compile(r"agree|stimme|trifft|accord|acuerdo|[ns]cordo|eens", re.IGNORECASE)
_IMPORTANCE = re.compile(r"important|wichtig|belangrijk", re.IGNORECASE)
_ASKING = (
    ("how important", "care less about {}", "care more about {}"),
    ("how satisfied", "less satisfied with {}", "more satisfied with {}"),
)


def phrase(line: Line, above: bool, mean: float, than_twins: bool = False) -> str:
    """`above` is against the other rows or, if `than_twins`, against clusters of the same name."""
    variable = line.variable
    short = variable.short
    if variable.kind == "yes_no" and variable.item:
        # With a verb, or a name such as Not “Asian” would seem to say who people are.
        verbs = ("often picks", "picks") if above else ("doesn’t pick", "less often picks")
        return f"{verbs[mean > (0.5 if above else 0.2)]} {_item(variable)}"
    if variable.part == "average" and short == TICKS:
        return f"{(('few', 'many'), ('fewer', 'more'))[than_twins][above]} boxes ticked"
    if variable.kind in ("categories", "yes_no"):
        return _share(line, above, mean)
    if variable.kind == "share":
        return f"{'strong' if above else 'weak'} in {short}"
    if words := _in_time(variable, above, than_twins):
        return words
    if variable.kind in ("date", "year"):
        return f"{'later' if above else 'earlier'} {short}"
    if variable.scale:
        return _on_scale(variable, above, mean, than_twins)
    return _amount(variable, above, than_twins)


def subject(variable: Variable) -> str:
    """What follows "high", "mid" or "low"."""
    if said := statement(variable.wording, LONGEST_STATEMENT):
        return f"on “{said}”"
    if variable.item and variable.item != variable.name:
        return f"on {_item(variable)}"
    over_series = variable.part == "average" and variable.block
    return f"across {variable.short}" if over_series else variable.short


def _item(variable: Variable) -> str:
    return f"“{clipped(variable.item, LONGEST_STATEMENT)}”"


def _amount(variable: Variable, above: bool, than_twins: bool) -> str:
    words = variable.axis or spaced(variable.wording)
    for pattern, *said in _AMOUNTS:
        if re.fullmatch(pattern, words):
            return said[above]
    for start, *said in _ASKING:
        if words.startswith(start) and not NEGATION.search(words):
            return said[above].format(variable.short)
    if variable.whole and not variable.unit and _COUNTED.fullmatch(words):
        counted = re.sub(r"(?i)^(?:number|no\.?) of ", "", variable.short)
        return f"{(('few', 'many'), ('fewer', 'more'))[than_twins][above]} {counted}"
    return f"{'high' if above else 'low'}{'er' * than_twins} {subject(variable)}"


def _in_time(variable: Variable, above: bool, than_twins: bool) -> str:
    """Of a date, or of the time since one, in which more is longer ago."""
    words, dated = spaced(variable.wording), variable.kind in ("date", "year")
    recent = above == dated
    when = (("long ago", "recently"), ("longer ago", "more recently"))[than_twins][recent]
    if is_recency(variable):
        return f"bought {when}"
    if dated and _BORN.search(words):
        return "younger" if recent else "older"
    found = (_LAST if dated else _SINCE).fullmatch(words)
    if _JOINED.fullmatch(words if dated else found[1] if found else ""):
        return f"joined {when}"
    if not found or len(found[1]) > LONGEST_LEVEL:
        return ""
    return f"{'more ' * than_twins}recent {found[1]}" if recent else f"{found[1]} {when}"


def _on_scale(variable: Variable, above: bool, mean: float, than_twins: bool) -> str:
    """In the scale's own words where the cluster takes a side, and else by its direction."""
    (low, first), *_, (high, last) = variable.scale
    place = (mean - low) / (high - low) - 0.5
    takes_side = not than_twins and (place if above else -place) > OFF_CENTRE
    upwards = _runs_upwards(first, last)
    if upwards is not None and _AGREEMENT.search(first + last):
        agrees = above == upwards
        verb = ("agree less", "agree more", "disagree", "agree")[2 * takes_side + agrees]
        if variable.part == "average":
            return f"{verb} overall"
        return f"{verb}: “{statement(variable.wording, LONGEST_STATEMENT, certain=True)}”"
    if upwards is not None and variable.item and _IMPORTANCE.search(first + last):
        return f"care {'more' if above == upwards else 'less'} about {_item(variable)}"
    graded = re.search(r"(?i)\d|\b(?:low|high)\b", first + " " + last)  # such as "20 to 29"
    if upwards is not None and (graded or not takes_side or variable.part == "average"):
        return _amount(variable, above == upwards, than_twins)
    side = [point for point in variable.scale if (2 * point[0] > low + high) == above]
    answer = min(side, key=lambda point: abs(point[0] - mean))[1]
    about = subject(variable).removeprefix("on ")
    return f"{about}: {'nearer ' * (not takes_side)}{clipped(answer, LONGEST_LEVEL)}"


def _runs_upwards(first: str, last: str) -> bool | None:
    """Whether a scale runs from less to more. None if its ends don't tell."""
    if order := order_of((first, last)):
        return order[0] == first
    negated = bool(NEGATION.search(first)), bool(NEGATION.search(last))
    return negated[0] if negated[0] != negated[1] else None


def _share(line: Line, above: bool, mean: float) -> str:
    variable = line.variable
    said = statement(variable.wording, LONGEST_STATEMENT)
    short = f"“{said}”" if said else variable.short.rstrip("?")
    if variable.kind == "categories":
        level = clipped(" ".join(variable.levels[line.place].split()), LONGEST_LEVEL)
        often = ("often ", "")[mean > 0.5] if above else ("not ", "less often ")[mean > 0.2]
        if often == "not " and NEGATION.search(level):
            often = "other than "
        return f"{short}: {often}{level}"
    if above:
        return short if mean > 0.5 else f"often {short}"
    if mean > 0.2:
        return f"less often {short}"
    verb, _, rest = short.partition(" ")
    if said or NEGATION.search(short) or (rest and len(words_of(variable.wording)) > 3):
        return f"{short}: no"
    if rest and verb in ("has", "is"):
        return f"{'no' if verb == 'has' else 'not'} {rest}"
    return f"not {short}"
