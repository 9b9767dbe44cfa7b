"""The summary table and the rules."""

from collections.abc import Mapping
from html import escape

import pandas as pd

from clustering_core import explaining
from clustering_core.explaining import MOST_DESCRIBED, DecisionRule, in_units, percent
from clustering_core.run import Run
from clustering_core.wording import quote
from cutline.dashboard import names, tables, text
from cutline.dashboard.explain import footnotes


def summary(run: Run, amount: str) -> None:
    table, legend = explaining.summary_table(run, amount), names.legend(run)
    unit = explaining.amount_unit(run.features, amount)
    sizes = run.features.points.sizes(run.clustering.labels)
    has_gaps = bool((table["count"] < table["rows"]).any())

    def cells(row: Mapping[str, float], share: float) -> list[str]:
        return [
            f"{row['rows']:,.0f}",
            percent(share),
            *[f"{row['count']:,.0f}"] * has_gaps,
            *(escape(in_units(row[name], unit)) for name in ("mean", "median", "sum")),
            percent(row["share"]) if pd.notna(row["share"]) else "–",
        ]

    body = [
        [
            tables.tag(legend, cluster),
            *cells(table.loc[cluster].to_dict(), sizes[cluster] / sizes.sum()),
        ]
        for cluster in table.index[table.index <= MOST_DESCRIBED]
    ]
    body.append(["All rows", *cells(explaining.overall_summary(run.features, amount), 1)])
    text.line(f"{quote(amount)} in each cluster", strong=True)
    share = "Share of rows" if run.weights is None else "Share by weight"
    header = ["Cluster", "Rows", share, *["With a value"] * has_gaps]
    header += ["Mean", "Median", "Sum", "Share of sum"]
    tables.html_table("Summary of the amount", header, body, "cl-totalled")
    footnotes.show(run, MOST_DESCRIBED, "Mean and median are for one row.")


def rules(run: Run) -> None:
    legend = names.legend(run)
    body = []
    for cluster, found in enumerate(explaining.rules(run), 1):
        tag = tables.tag(legend, cluster)
        body += [["or" if at else tag, *_rule(rule)] for at, rule in enumerate(found)]
        if not found:
            body.append([tag, "No short rule picks it out.", "–", "–"])
    header = ["Cluster", "Rule", "Right", "Covers"]
    tables.html_table("Rules", header, body, "cl-rules")
    footnotes.show(
        run,
        MOST_DESCRIBED,
        "Right: how many of the rows that meet the rule are in the cluster. Covers: how many of "
        "the cluster’s rows meet it. Both count every row, and an empty cell meets no condition.",
    )


def _rule(rule: DecisionRule) -> list[str]:
    conditions = (
        f"{escape(condition.variable.title)} <b>{escape(condition.words)}</b>"
        for condition in rule.conditions
    )
    return [
        "<br>and ".join(conditions),
        f"<b>{percent(rule.precision)}</b> ({rule.right:,} of {rule.matched:,})",
        f"<b>{percent(rule.coverage)}</b> ({rule.right:,} of {rule.size:,})",
    ]
