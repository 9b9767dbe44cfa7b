"""What to tell the analyst about a model."""

from clustering_core.assigning.model import Model
from clustering_core.explaining import percent
from clustering_core.preparing import Categories
from clustering_core.problems import Notice
from clustering_core.wording import count, listing, quote

RELIABLE = 0.9


def disclosure(model: Model) -> Notice:
    """What somebody who is given the file can learn from it."""
    anchors, held = len(model.rule.anchors), model.rows_held
    words = "The model holds no rows, only settings and figures such as averages and medians."
    if held:
        words = (
            f"The model holds the clustered values of {count(held, 'row')}, which it needs for "
            "placing new ones. Share it as carefully as the data."
        )
    elif anchors > len(model.clusters):
        words = f"The model holds no rows, but the averages of {anchors:,} small groups of them."
    elif pairs := model.sizes[1:].count(2):
        words = (
            f"The model holds no rows, but the average of {count(pairs, 'cluster')} of only two."
        )
    if model.fitted.scaling == "minmax" and not held:
        words += " Min-max scaling keeps each column’s lowest and highest value in it."
    listed = [each.column.name for each in model.fitted.columns if isinstance(each, Categories)]
    if listed:
        words += f" It lists every category of {listing(map(quote, listed))}."
    return Notice("model_holds", words, "warning" if held else "info")


def approximation(model: Model) -> tuple[Notice, ...]:
    """How well the rule for new rows stands in for the method, where it is not the method."""
    trial = model.trial
    if trial.exact:
        return ()
    share = trial.reproduced_as_new / trial.rows
    message = (
        "With this method, a new row follows the original rows nearest to it. Treated as new, "
        f"{percent(share)} of {count(trial.rows, 'original row')} got their fitted cluster back."
    )
    if trial.reproduced < trial.rows:
        same = percent(trial.reproduced / trial.rows)
        message += f" Assigning the original file itself gives back {same}."
    return (Notice("approximate_rule", message, "info" if share >= RELIABLE else "warning"),)
