"""The trade's names for customer segments, from recency, frequency and spend (RFM)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering_core.arrays import Floats, Ints
from clustering_core.explaining.rows import members
from clustering_core.explaining.variables import Measured, Variable, variables
from clustering_core.numerics import even_sample, repeated
from clustering_core.preparing import spaced
from clustering_core.run import Run

SAMPLED_ROWS = 5_000
MOST_SEGMENTS, MOST_COLUMNS = 12, 100
# The chance that a row of the cluster has more than another row: 0.5 is no difference.
LOW, HIGH = 0.33, 0.67
BEST, LAPSED = "best customers", "lapsed customers"

_BUYING = (
    r"(?:orders?|purchases?|purchased|ordered|bought|transactions?|invoices?|bookings?|kauf|kaufe"
    r"|einkauf|einkaufe|bestellung|bestellungen|achats?|commandes?|compras?|pedidos?|acquist[oi]"
    r"|ordin[ei]|aankoop|aankopen|bestelling|bestellingen)"
)
_LATEST = r"(?:last|latest|recent|letzte[mnr]?|dernier|derniere|ultim[oa]|laatste)"
_SINCE = re.compile(
    r"\b(?:since|ago|days|weeks|months|seit|depuis|desde|sinds|jours|dias|giorni)\b"
)
_LAST_BOUGHT = re.compile(rf"\b(?:{_LATEST} {_BUYING}|(?<=since ){_BUYING})\b")
_RECENCY = re.compile(r"(?:purchase |order )?recency(?: in)?(?: days| weeks| months)?")
_FIRST_BOUGHT = re.compile(
    rf"\b(?:(?:first|erste[mnr]?|premiere?|primera?) {_BUYING}|sign(?:ed)? ?up|join\w*|enrol\w*"
    r"|regist\w+|(?:customer|member|client) since)\b"
)
_TENURE = re.compile(r"\btenure\b|^account age\b|\bas (?:a )?customer\b")
_FREQUENCY = re.compile(rf"\b{_BUYING}\b|^freq(?:uency)?(?: times)?$")
_SPEND = re.compile(
    r"\b(?:monetary|spend|spending|spent|sales|revenue|turnover|amount|mnt|umsatz|ausgaben|montant"
    r"|depenses|gasto|importe|ventas|spesa|omzet|total(?: \w+)? (?:value|price|paid))\b|^total$"
)
# None of these is a count of orders or a sum of money.
_OTHER = re.compile(
    r"\b(?:per(?! year| month)|avg|average|mean|median|max|min|score|rank|share|rate|ratio|pct|id"
    r"|percent|last|first|days|months|between|size|tax|discount|refund\w*|return\w*|cancel\w*|time"
    r"|hours|minutes|deals|quantity|items|lines|largest|smallest)\b"
)
_HINTS = _FIRST_BOUGHT, _FREQUENCY, _SPEND, re.compile("tenure|recency|frequency|account|customer")
_CUSTOMER = re.compile(r"cust|client|buyer|shopper|member|guest|account|user|kunde|klant")
_NO_CUSTOMER = re.compile(
    r"\b(?:product|produkt|produit|producto|item|sku|stock|arti[ck]\w+|store|shop|branch|filiale"
    r"|supplier|vendor|seller|category|city|state|country|region|rep|salesperson|donor|patient)\b"
)


def is_recency(variable: Variable) -> bool:
    """The date of the last purchase, or the time since. A score from 1 to 5 may run either way."""
    words = spaced(variable.wording)
    if variable.kind == "date":
        return bool(_LAST_BOUGHT.search(words))
    if variable.kind != "number":
        return False
    if _RECENCY.fullmatch(words):
        return variable.spread > 3 or words != "recency"
    return bool(_LAST_BOUGHT.search(words) and _SINCE.search(words))


def _is_tenure(variable: Variable) -> bool:
    words = spaced(variable.wording)
    if variable.kind == "date":
        return bool(_FIRST_BOUGHT.search(words))
    since = _FIRST_BOUGHT.search(words) and _SINCE.search(words)
    return variable.kind == "number" and bool(since or _TENURE.search(words))


def _measure(variable: Variable) -> str:
    """Which of "recency", "tenure", "spend" and "orders" it is, if any."""
    if is_recency(variable):
        return "recency"
    if _is_tenure(variable):
        return "tenure"
    words = spaced(variable.wording)
    if variable.kind != "number" or variable.unit == "%" or _OTHER.search(words):
        return ""
    if _SPEND.search(words):
        return "spend"
    counts = not variable.unit and variable.whole and "value" not in words
    return "orders" if counts and _FREQUENCY.search(words) else ""


def _by_measure(measured: Measured) -> dict[str, Measured]:
    found: dict[str, dict[Variable, Floats]] = {}
    for variable, values in measured.items():
        if variable.part == "column" and not variable.block and (measure := _measure(variable)):
            found.setdefault(measure, {})[variable] = values
    return dict(found)


def _values(measure: str, columns: Measured) -> Floats:
    """Time counts back, as in days since. Orders or spend in several columns are added up."""
    if measure in ("orders", "spend"):
        return np.asarray(sum(columns.values()))
    variable, values = next(iter(columns.items()))
    return np.nanmax(values) - values if variable.kind == "date" else values


@dataclass(frozen=True)
class _Level:
    """A cluster's values of one measure beside the other rows'. Without any, no test holds."""

    rank: float = np.nan  # as for LOW and HIGH
    median: float = np.nan
    others: float = np.nan  # their median
    mean_of_all: float = np.nan

    @property
    def big(self) -> bool:
        """Where most rows have next to nothing, having more than them is not yet much."""
        return self.rank > HIGH and self.median > 0.9 * self.mean_of_all

    @classmethod
    def of(cls, values: Floats, own: Ints, other: Ints) -> Self:
        here, there = (np.sort(v[~np.isnan(v)]) for v in (values[own], values[other]))
        if not len(here) or not len(there):
            return cls()
        beaten = there.searchsorted(here) + there.searchsorted(here, "right")
        rank = round(float(beaten.mean()) / 2 / len(there), 9)
        return cls(rank, float(np.median(here)), float(np.median(there)), float(np.nanmean(values)))


def segment_names(run: Run, leading: Iterable[Variable | None]) -> dict[int, str]:
    """By cluster, where its figures bear a name out. `leading` is each one's strongest trait."""
    measured = variables(run.features, True)
    if run.clustering.k > MOST_SEGMENTS or len(measured) > MOST_COLUMNS:
        return {}
    if not _are_customers(run, set(clustered := _by_measure(measured))):
        return {}
    described = spaced(" ".join(run.analysis.preparation.described))
    # Reading every describing column would hold up the first result.
    helps = any(pattern.search(described) for pattern in _HINTS)
    found = (_by_measure(variables(run.features, False)) if helps else {}) | clustered
    values = {measure: _values(measure, columns) for measure, columns in found.items()}
    labels, groups = run.clustering.labels, members(run)
    if (weights := run.features.points.weights) is not None:  # from here on, each row has copies
        counted = repeated(weights)
        labels, values = labels[counted], {name: each[counted] for name, each in values.items()}
        groups = {cluster: np.flatnonzero(labels == cluster) for cluster in groups}
    sample, names, spends, absences = even_sample(len(labels), SAMPLED_ROWS), {}, {}, {}
    for (cluster, rows), lead in zip(groups.items(), leading, strict=False):
        own, other = rows[even_sample(len(rows), SAMPLED_ROWS)], sample[labels[sample] != cluster]
        levels = {measure: _Level.of(each, own, other) for measure, each in values.items()}
        recency, orders, spend, tenure = (
            levels.get(measure, _Level()) for measure in ("recency", "orders", "spend", "tenure")
        )
        name = _stage(recency, orders, spend, tenure)
        # A cluster that stands out in something else, such as discounts, is named after that.
        if not name and (lead is None or _measure(lead)):
            name = _habit(recency, orders, spend)
        if name:
            names[cluster], spends[cluster], absences[cluster] = name, spend.median, recency.median
    best = sorted((at for at in names if names[at] == BEST), key=lambda at: -spends[at])
    lapsed = sorted((at for at in names if names[at] == LAPSED), key=lambda at: -absences[at])
    if len(lapsed) > 1 and absences[lapsed[0]] > 1.5 * absences[lapsed[1]]:
        names[lapsed[0]] = "lost customers"
    return names | dict.fromkeys(best[1:], "loyal customers")


def _are_customers(run: Run, measures: set[str]) -> bool:
    """Products and stores have last orders and sales too, so the rows' names have a say."""
    columns = list(run.table.kinds)
    if "T" in columns:  # a lifetime model's layout, whose "recency" runs the other way
        return False
    for name in filter(None, (run.analysis.preparation.row_name, columns[0])):
        if name not in run.analysis.preparation.clustered:
            if _NO_CUSTOMER.search(spaced(name)):
                return False
            if _CUSTOMER.search(spaced(name)):
                return len(measures - {"tenure"}) > 1
    return "recency" in measures and not measures.isdisjoint(("orders", "spend"))


def _stage(recency: _Level, orders: _Level, spend: _Level, tenure: _Level) -> str:
    """Lapsed, new or best: these say more than any single trait."""
    if recency.rank > 0.75 and recency.median > max(2 * recency.others, 1.1 * recency.mean_of_all):
        if spend.big:
            return "lapsed big spenders"
        if orders.rank > HIGH:
            return "lapsed regulars"
        return "lapsed one-time buyers" if orders.median == 1 else LAPSED
    recent = recency.rank < LOW or recency.median < 0.6 * recency.mean_of_all
    # Few orders can as well be an old customer's, so a tenure has the last word.
    young = tenure.rank < 0.2 and tenure.median < tenure.others / 2
    if recent and (young or (np.isnan(tenure.rank) and orders.median <= 2 and orders.rank < 0.5)):
        return "new customers"
    return BEST if orders.rank > 0.7 and spend.rank > 0.75 and not recency.rank > 0.6 else ""


def _habit(recency: _Level, orders: _Level, spend: _Level) -> str:
    often, seldom = orders.rank > HIGH, orders.rank < LOW
    much, little = spend.big, spend.rank < LOW
    if recency.rank > HIGH:
        return "big spenders at risk" if much else "regulars at risk" if often else "slipping away"
    if much:
        return "occasional big spenders" if seldom else "big spenders"
    if often:
        return "frequent small spenders" if little else "regulars"
    if recency.rank < LOW:
        return "recent small spenders" if little else "recent buyers"
    if seldom:
        return "occasional small spenders" if little else "occasional buyers"
    if np.isnan(spend.rank):
        return ""
    return "small spenders" if little else "mid-value customers"
