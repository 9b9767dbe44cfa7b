"""Number formats that Excel and PowerPoint share."""

import math

from clustering_core.explaining import Variable


def with_unit(digits: str, unit: str) -> str:
    """A unit is users' text, so each of its characters is marked as a plain one."""
    return digits + "".join(f"\\{sign}" for sign in f" {unit}") if unit else digits


def average_format(variable: Variable) -> str:
    """About as many digits as the screen gives an average."""
    if variable.kind in ("share", "yes_no", "categories"):
        return "0%"
    if variable.kind == "date":
        return "yyyy-mm-dd"
    if variable.kind in ("year", "ordered"):
        return "0" if variable.kind == "year" and variable.spread > 3 else "0.0"
    scale = 100 if variable.unit == "%" else 1
    size = scale * min(abs(variable.mean) or math.inf, 10 * variable.spread or math.inf)
    size = max(size, scale * variable.spread) if size < math.inf else 100
    if not 1e-8 < size < 1e15:
        return "0.00E+00"
    decimals = max(0, 2 - math.floor(math.log10(size)))
    digits = "#,##0" + "." * (decimals > 0) + "0" * decimals
    return digits + "%" if variable.unit == "%" else with_unit(digits, variable.unit)
