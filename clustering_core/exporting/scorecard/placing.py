"""From a prepared row to its cluster: a method's own rule as arithmetic, or short if-then rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustering_core import explaining
from clustering_core.algorithms import Classes, GowerRule, MixtureRule, Rule
from clustering_core.arrays import Floats
from clustering_core.cache import cached
from clustering_core.explaining import Among, DecisionRule, Variable
from clustering_core.exporting.scorecard.cells import CellReader
from clustering_core.exporting.scorecard.preparation import ReadRow, weighted_sum
from clustering_core.exporting.scorecard.terms import (
    Term,
    Working,
    all_of,
    call,
    case,
    squared,
    when,
)
from clustering_core.run import Run


def is_formula(run: Run) -> bool:
    clustering = run.clustering
    return not clustering.by_neighbours and clustering.rule.metric in ("euclidean", "manhattan")


def by_rule(work: Working, rule: Rule, point: Sequence[Term]) -> Term:
    """`Rule.follow`."""
    clusters = rule.clusters.tolist()
    if isinstance(rule, GowerRule):
        work.section = "Stretch the columns, for Gower's distance."
        pairs = zip(point, np.broadcast_to(rule.stretch, len(point)).tolist(), strict=True)
        point = [work.let(f"Stretched {n}", term * by) for n, (term, by) in enumerate(pairs, 1)]
    if isinstance(rule, MixtureRule):
        work.section = "Measure how unlikely the row is in each group. The lowest wins."
        given = _answers_given(work, rule.model, point) if isinstance(rule.model, Classes) else []
        costs = [_surprise(work, rule, point, given, at) for at in range(len(clusters))]
    else:
        work.section = "Measure how far the row is from each centre. The nearest wins."
        costs = distances(work, "Distance", point, rule.anchors, rule.metric == "manhattan")
    label, lowest = least(work, costs, clusters)
    for number, division in enumerate(rule.divisions, 1):
        work.section = f"Split {number}, made by hand: its rows go on to the nearest part."
        parts = distances(work, f"Split {number}, distance", point, division.centres)
        part, _ = least(work, parts, division.clusters.tolist())
        label = work.let(
            f"After split {number}", when(label.among([division.cluster]), part, label)
        )
    if rule.reach is not None:
        label = when(call("SQRT", lowest) > rule.reach, 0, label)
    return label


def distances(
    work: Working, label: str, point: Sequence[Term], centres: Floats, manhattan: bool = False
) -> list[Term]:
    """Squared, unless they are Manhattan's."""
    found = []
    for number, centre in enumerate(centres.tolist(), 1):
        gaps = (term - at for term, at in zip(point, centre, strict=True))
        parts = (call("ABS", gap) if manhattan else squared(gap) for gap in gaps)
        found.append(work.total(f"{label} {number}", parts))
    return found


def least(work: Working, costs: Sequence[Term], clusters: Sequence[int]) -> tuple[Term, Term]:
    """The cluster of the first of the lowest costs, and that cost."""
    lowest = work.extreme("Lowest", "LEAST", costs)
    pairs = zip(costs, clusters, strict=True)
    return work.let("Best", case((cost.among([lowest]), own) for cost, own in pairs)), lowest


def _answers_given(work: Working, model: Classes, point: Sequence[Term]) -> list[Term]:
    """1 or 0 for each answer that latent classes know."""
    pairs = zip(model.answers.columns.tolist(), model.answers.values.tolist(), strict=True)
    return [
        work.let(f"Gave answer {n}", when(call("ABS", point[at] - value) <= 1e-12, 1, 0))
        for n, (at, value) in enumerate(pairs, 1)
    ]


def _surprise(
    work: Working, rule: MixtureRule, point: Sequence[Term], given: Sequence[Term], at: int
) -> Term:
    """Minus the log of one group's density, times its share."""
    model, name = rule.model, f"Group {at + 1}"
    gaps = [term - mean for term, mean in zip(point, model.means[at].tolist(), strict=True)]
    whitening = model.whitening[at].tolist()
    if model.whitening.ndim == 3:
        axes = enumerate(whitening, 1)
        gaps = [weighted_sum(work, f"{name}, axis {n}", gaps, axis) for n, axis in axes]
    else:
        gaps = [gap * by for gap, by in zip(gaps, whitening, strict=True) if by]
    squares = work.total(f"{name}, distance", map(squared, gaps))
    cost = squares / 2.0 - float(model.log_peaks[at])
    if isinstance(model, Classes):
        cost -= weighted_sum(work, f"{name}, answers", given, model.log_chances[at].tolist())
    return work.let(f"{name}, cost", cost)


@dataclass(frozen=True)
class DecisionList:
    """The rules of the Explain page, surest first. The first that a row meets decides."""

    rules: tuple[tuple[DecisionRule, int], ...]
    otherwise: int  # the commonest label of the rows that meet none
    agreement: float  # with the labels of all clustered rows, noise included


@cached
def decision_list(run: Run) -> DecisionList:
    labels, measured = run.clustering.labels, explaining.all_variables(run.features)
    found = [(rule, n) for n, own in enumerate(explaining.rules(run), 1) for rule in own]
    # A figure that adds up categories means nothing outside the Explain page.
    amounts = {each.column.name for each in run.features.fitted.columns if each.kind == "measure"}
    found = [f for f in found if all({*c.variable.columns} <= amounts for c in f[0].conditions)]
    found.sort(key=lambda pair: -pair[0].precision)
    given = np.full(len(labels), -1)
    for rule, cluster in reversed(found):
        holds = [each.holds(measured[each.variable]) for each in rule.conditions]
        given[np.all(holds, axis=0)] = cluster
    otherwise = int(np.bincount(labels[given < 0] if given.min() < 0 else labels).argmax())
    agreement = float(
        np.average(
            np.where(given < 0, otherwise, given) == labels, weights=run.features.points.weights
        )
    )
    return DecisionList(tuple(found), otherwise, agreement)


def by_decisions(work: Working, run: Run, cells: CellReader, found: ReadRow) -> Term:
    work.section = "Work out what the rules test."
    decisions, values = decision_list(run), dict[Variable, Term]()
    branches = []
    for rule, cluster in decisions.rules:
        tests = []
        for condition in rule.conditions:
            variable = condition.variable
            if variable not in values:
                values[variable] = _tested(work, run, variable, found)
            value = values[variable]
            if isinstance(condition, Among):
                levels = [variable.levels[at] for at in condition.places]
                test = value.among(cells.keys(variable.name, levels))
                tests.append(~test if condition.negated else test)
                continue
            tests += [value >= condition.low] if math.isfinite(condition.low) else []
            tests += [value < condition.high] if math.isfinite(condition.high) else []
        branches.append((all_of(tests), cluster))
    work.section = "The first rule that holds decides."
    return work.let("By the rules", case(branches, decisions.otherwise))


def _tested(work: Working, run: Run, variable: Variable, found: ReadRow) -> Term:
    """A variable's value. Dates are moved back as far as the rows have moved on."""
    if variable.part == "column":
        value = found.values[variable.name]
        since = run.features.preparation.by_name[variable.name].days_before
        if variable.axis == "longitude":
            turns = [
                (value < variable.seam, value + 360),
                (value > variable.seam + 360, value - 360),
            ]
            return work.let(f"Eastward {variable.name}", case(turns, value))
        if variable.kind == "date" and since:
            return work.let(f"Date {variable.name}", call("DAYS", str(since)) - value)
        return value

    def total(label: str, names: Sequence[str]) -> Term:
        return work.total(label, (found.values[name].otherwise(0.0) for name in names))

    own = total(f"Total for {variable.name}", variable.columns)
    given = work.total("Cells", (when(found.values[n].empty, 0, 1) for n in variable.columns))
    if variable.summed:
        return work.let(variable.name, when(given > 0, own))
    whole = total("Total of block", variable.out_of) if variable.out_of else given
    return work.let(variable.name, when((given > 0) & (whole > 0), own / whole))
