"""The files that open with one click, or with `?sample=NAME`."""

from collections.abc import Mapping
from dataclasses import dataclass

from clustering_core.reading import Source
from cutline.paths import HOME

_SYNTHETIC = "Synthetic data, made for Cutline."


@dataclass(frozen=True)
class Sample:
    file: str
    title: str
    about: str
    credit: str

    def source(self) -> Source:
        return Source.from_path(HOME / "data" / self.file)


SAMPLES: Mapping[str, Sample] = {
    "penguins": Sample(
        "penguins.xlsx",
        "Penguins",
        "344 birds, measured. Do the clusters find the three species?",
        "Kristen Gorman and Palmer Station LTER; packaged by Horst, Hill and Gorman. CC0.",
    ),
    "customers": Sample(
        "customers.xlsx",
        "Customers",
        "900 customers in a messy workbook, with a title, typed-in cells and a total row.",
        _SYNTHETIC,
    ),
    "order-lines": Sample(
        "order-lines.csv",
        "Order lines",
        "Two years of a shop’s sales, a line for each item. One click groups its customers.",
        _SYNTHETIC,
    ),
    "weekly-sales": Sample(
        "weekly-sales.csv",
        "Weekly sales",
        "480 products over 52 weeks. Group them by size, or by seasonal shape.",
        _SYNTHETIC,
    ),
    "survey": Sample(
        "survey.csv",
        "Staff survey",
        "420 people answer two batteries of ratings and a list to tick, with a weight.",
        _SYNTHETIC,
    ),
    "twelve-points": Sample(
        "twelve-points.csv",
        "Twelve points",
        "Few enough to follow every merge of the dendrogram.",
        "A small teaching example with known groups.",
    ),
}
