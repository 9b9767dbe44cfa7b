import json
import re
from html import unescape

import pytest
from streamlit.testing.v1 import AppTest

from cutline.paths import HOME
from cutline.samples import SAMPLES, Sample


class Visit:
    def __init__(self, sample):
        self.app = AppTest.from_file(HOME / "app.py", default_timeout=120)
        self.app.query_params["sample"] = sample
        self.go_to("cluster")

    def run(self, changed):
        changed.run()
        assert not self.app.exception
        return self

    def go_to(self, page):
        return self.run(self.app.switch_page(f"pages/{page}.py"))

    def set(self, key, value):
        return self.run(self.app.get_by_key(key).set_value(value))

    def click(self, label, which=0):
        return self.run([b for b in self.app.button if b.label == label][which].click())

    @property
    def work(self):
        return self.app.session_state["cutline"].work

    @property
    def html(self):
        return " ".join(element.proto.body for element in self.app.get("html"))

    def table(self, label):
        (table,) = re.findall(f'aria-label="{label}">(.*?)</table>', self.html)
        rows = [re.findall(r"<t[hd]\b.*?</t[hd]>", row) for row in table.split("</tr>")[:-1]]
        cells = [[unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in rows]
        return {first: rest for first, *rest in cells}


@pytest.fixture
def two_pins():
    visit = Visit("penguins").set("kmeans-k", 2).click("Pin").set("kmeans-k", 3).click("Pin")
    return visit.go_to("compare")


def test_before_any_pin_the_current_result_is_shown_in_every_view():
    visit = Visit("twelve-points").go_to("compare")
    assert visit.table("Scores")["Score"] == ["Better", "Current result"]
    assert "Pin a result" in visit.set("compare-view", "Who moved").html
    assert "splits off" in visit.set("compare-view", "As k grows").html


def test_a_pin_can_be_named_opened_and_removed(two_pins):
    name = "<b>**two**"
    visit = two_pins.set("pin-name-0", name)
    assert visit.table("What differs") == {
        "What differs": [name, "k-means, k = 3"],
        "Clusters (k)": ["2", "3"],
    }
    assert "<b>**two**" not in visit.html
    assert visit.click("Open").work.algorithm.k == 2
    assert visit.app.get_by_key("pin").label == "Pinned"
    visit.go_to("compare").click("Unpin")
    assert visit.table("Scores")["Score"] == ["Better", "k-means, k = 3", "Current result"]


def test_the_rows_that_moved_are_listed(two_pins):
    visit = two_pins.set("compare-view", "Who moved")
    moved = int(re.search(r"(\d+) of 342 rows moved", visit.html)[1])
    assert len(visit.app.dataframe[0].value) == moved > 0


def test_different_features_are_not_comparable_until_the_pins_are_redone():
    visit = Visit("penguins").click("Pin").go_to("features").set("scaling", "minmax")
    visit.go_to("compare")
    assert "Separation (not comparable)" in visit.table("Scores")
    assert visit.table("What differs")["Scaling"] == ["Z-score", "Min-max"]
    assert "Separation" in visit.click("Redo all on the current features").table("Scores")


def test_the_red_wine_from_the_proposal_to_the_reference_scores(outside_data, monkeypatch):
    expected = json.loads((outside_data / "reference/expected.json").read_text())["red_wine"]
    file = outside_data / "reference" / expected["file"]
    monkeypatch.setitem(SAMPLES, "wine", Sample(str(file), "", "", ""))
    visit = Visit("wine").set("algorithm", "mean_shift").click("Pin")
    visit.set("algorithm", "agglomerative").set("agglomerative-k", 7).click("Pin")
    visit.go_to("compare").set("compare-known-label", "quality")
    assert "clustered on “quality” itself" in visit.html
    visit.click("Redo without it").click("Undo the cap in all")

    assert "Neither result tracks “quality”" in visit.html
    shown = visit.table("Scores")
    titles = {
        "adjusted_rand": "Adjusted Rand",
        "adjusted_mutual_info": "Adjusted mutual information",
        "v_measure": "V-measure",
        "fowlkes_mallows": "Fowlkes-Mallows",
        "silhouette": "Silhouette",
        "calinski_harabasz": "Calinski-Harabasz",
        "davies_bouldin": "Davies-Bouldin",
    }
    for name, title in titles.items():
        better, *values = shown[title]
        assert better == ("lower" if name == "davies_bouldin" else "higher")
        assert [float(value) for value in values] == [
            float(f"{expected[result]['scores'][name]:.3g}") for result in ("mean_shift", "ward_7")
        ]
