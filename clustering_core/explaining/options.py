"""Questions that take several answers, which a form joins in one cell: "Email;Social media"."""

from collections import Counter

import numpy as np

from clustering_core.arrays import Floats
from clustering_core.preparing import Values

MOST_OPTIONS = 12
FEWEST_ROWS = 3  # a rarer answer was typed in under "Other", and may tell who gave it
RECURRING = 0.8


def ticked_options(cells: Values) -> dict[str, Floats]:
    """For each option, commonest first, 1 where a row has it. Empty for ordinary categories."""
    places = np.nan_to_num(cells.numbers, nan=len(cells.levels)).astype(np.intp)
    rows = np.bincount(places, minlength=len(cells.levels) + 1)[:-1].tolist()
    for joint in (";", ", "):
        if any(joint in level for level in cells.levels):
            parts = [dict.fromkeys(map(str.strip, level.split(joint))) for level in cells.levels]
            if options := _options([tuple(filter(None, own)) for own in parts], rows):
                return {
                    o: np.array([*(o in own for own in parts), np.nan])[places] for o in options
                }
    return {}


def _options(answers: list[tuple[str, ...]], rows: list[int]) -> list[str]:
    """Options turn up alone and in several combinations, which those of "Leeds, UK" do not."""
    combinations = Counter(option for answer in answers for option in answer)
    ticks = Counter[str]()
    for answer, count in zip(answers, rows, strict=True):
        ticks.update(dict.fromkeys(answer, count))
    recurring = sum(count for option, count in ticks.items() if combinations[option] > 1)
    alone = sum(len(answer) == 1 and combinations[answer[0]] > 1 for answer in answers)
    if alone < 2 or recurring < RECURRING * ticks.total():
        return []
    return [option for option, count in ticks.most_common(MOST_OPTIONS) if count >= FEWEST_ROWS]
