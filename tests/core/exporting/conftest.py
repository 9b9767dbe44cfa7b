"""Runs to export, and readers that are not the libraries that wrote the files."""

import io
import json
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest

import clustering_core as cc
from clustering_core.cache import Cache, keeping
from clustering_core.exporting import export_bytes

_CACHE = Cache()
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


@pytest.fixture(autouse=True)
def _judged_once():
    with keeping(_CACHE):
        yield


@pytest.fixture(scope="session")
def shop_file(tmp_path_factory):
    """Three groups of 40, 30 and 20 customers, then one with no values. A title sits on top."""
    random, group = np.random.default_rng(0), np.repeat([0, 1, 2], [40, 30, 20])
    frame = pd.DataFrame(
        {
            "customer": [f"Person {number:03}" for number in range(90)],
            "spend": random.normal(np.array([200, 900, 500])[group], 30).round(2),
            "visits": random.normal(np.array([5, 6, 25])[group], 1).round(1),
            "balance": random.normal(np.array([-50, 40, -10])[group], 5).round(2),
            "region": np.array(["North", "South", "East"])[group],
        }
    )
    frame.loc[3, "spend"] = np.nan
    path = tmp_path_factory.mktemp("shop") / "shop.csv"
    path.write_text(f"Made for Ms Secret\n{frame.to_csv(index=False)}Person 090,,,,North\n")
    return path


@pytest.fixture(scope="session")
def shop(shop_file):
    return cc.cluster(cc.read_table(shop_file), algorithm="agglomerative", k=3)


class Report(HTMLParser):
    def __init__(self, data):
        super().__init__()
        self.tags, self.texts, self.rows, self.charts, self._open = [], [], [], {}, None
        self.feed(data.decode())
        self.words = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self._open = tag, dict(attributes)
        self.tags.append(self._open)
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        tag, attributes = self._open or (None, {})
        if attributes.get("type") == "application/json":
            self.charts[self.tags[-2][1]["aria-label"]] = json.loads(data)
        elif tag not in ("script", "style") and data.strip():
            self.texts.append(data.strip())
            if tag in ("td", "th", "b") and self.rows:
                self.rows[-1].append(data.strip())


class Deck:
    """Every part is parsed, so a slide that is not well-formed fails here."""

    def __init__(self, data):
        self.data, package = data, zipfile.ZipFile(io.BytesIO(data))
        names = package.namelist()
        self.parts = {
            n: ElementTree.fromstring(package.read(n)) for n in names if n.endswith(".xml")
        }
        self.books = [
            openpyxl.load_workbook(io.BytesIO(package.read(n)))
            for n in names
            if n.endswith(".xlsx")
        ]
        count = sum(name.startswith("ppt/slides/slide") for name in names)
        self.slides = [self._texts(f"ppt/slides/slide{n + 1}.xml") for n in range(count)]
        self.words = " ".join(text for name in self.parts for text in self._texts(name))

    def _texts(self, part):
        return [node.text.strip() for node in self.parts[part].iter(f"{_DRAWING}t")]


@pytest.fixture(scope="session")
def opened():
    readers = {
        ".html": Report,
        ".pptx": Deck,
        ".xlsx": lambda data: openpyxl.load_workbook(io.BytesIO(data)),
    }
    return lambda run, suffix, **options: readers[suffix](export_bytes(run, suffix, **options))
