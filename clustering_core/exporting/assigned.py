"""Every row and column of a new file, with the cluster that a model gave it."""

import numpy as np
import pandas as pd

from clustering_core.assigning import Assignment
from clustering_core.exporting.csv_file import csv_bytes
from clustering_core.exporting.rows import Field, with_added
from clustering_core.exporting.sheets import check_fits_excel, rows_workbook
from clustering_core.problems import Problem


def assigned_bytes(assigned: Assignment, suffix: str) -> bytes:
    if suffix.lower() == ".csv":
        return csv_bytes(_fields(assigned))
    if suffix.lower() != ".xlsx":
        message = "New rows are written as a table. End the name in .csv or .xlsx."
        raise Problem("unknown_format", message)
    check_fits_excel(assigned.table)
    return rows_workbook(_fields(assigned))


def _fields(assigned: Assignment) -> list[Field]:
    added = []
    for name, values in assigned.frame.reset_index(drop=True).items():
        if values.dtype.kind == "i":
            numbers = pd.Series(values.to_numpy(np.float64, na_value=np.nan))
            added.append(Field(str(name), "number", numbers))
        elif values.dtype.kind == "b":
            added.append(Field(str(name), "yes_no", values.astype("boolean")))
        else:
            added.append(Field(str(name), "text", values))
    return with_added(assigned.table, added)
