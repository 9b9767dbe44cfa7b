import json
import re
from html import unescape

import pytest

from cutline.samples import SAMPLES, Sample
from tests.app.conftest import Dashboard


class Visit(Dashboard):
    def table(self, label):
        (table,) = re.findall(f'aria-label="{label}">(.*?)</table>', self.words)
        rows = [re.findall(r"<t[hd]\b.*?</t[hd]>", row) for row in table.split("</tr>")[:-1]]
        cells = [[unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in rows]
        return {first: rest for first, *rest in cells}


def visit_to(sample):
    return Visit.start("cluster", sample=sample)


@pytest.fixture
def two_pins():
    visit = visit_to("penguins").set("kmeans-k", 2).click("Pin").set("kmeans-k", 3).click("Pin")
    return visit.go_to("compare")


def test_before_any_pin_the_current_result_is_shown_in_every_view():
    visit = visit_to("twelve-points").go_to("compare")
    assert visit.table("Scores")["Score"] == ["Better", "Current result"]
    assert "Pin a result" in visit.set("compare-view", "Who moved").words
    assert "splits off" in visit.set("compare-view", "As k grows").words


def test_a_pin_can_be_named_opened_and_removed(two_pins):
    name = "<b>**two**"
    visit = two_pins
    visit.app.text_input[0].set_value(name)
    visit.run()
    assert visit.table("What differs") == {
        "What differs": [name, "k-means, k = 3"],
        "Clusters (k)": ["2", "3"],
    }
    assert "<b>**two**" not in visit.words
    assert visit.click("Open").work.algorithm.k == 2
    assert visit.app.get_by_key("pin").label == "Pinned"
    visit.go_to("compare").click("Unpin")
    assert visit.table("Scores")["Score"] == ["Better", "k-means, k = 3", "Current result"]


def test_the_rows_that_moved_are_listed(two_pins):
    visit = two_pins.set("compare-view", "Who moved")
    moved = int(re.search(r"(\d+) of 342 rows moved", visit.words)[1])
    listed = visit.app.dataframe[0].value
    assert len(listed) == moved > 0
    table = visit.work.table
    in_file = table.frame.set_axis(table.row_numbers).loc[listed.index.get_level_values(0)]
    assert listed["body_mass_g"].tolist() == in_file["body_mass_g"].tolist()


def test_matching_groups_have_one_colour_in_every_pin():
    """Ten rows change sides, and the other group becomes the larger."""
    sides = [(0, 0)] * 45 + [(9, 9)] * 40 + [(0, 9)] * 10
    rows = "".join(f"{x + n / 100},{y + n % 7 / 10}\n" for n, (x, y) in enumerate(sides))
    visit = Visit.start().upload("f.csv", f"x,y\n{rows}".encode())
    for column in "xy":
        visit.cluster_only_on(column).go_to("cluster").set("kmeans-k", 2).click("Pin")
    tags = re.findall(r'background:([^"]+)"></i>(\d+)<', visit.go_to("compare").words)
    colours = {int(size): colour for colour, size in tags}
    assert colours[55] == colours[45] != colours[40] == colours[50]


def test_different_features_are_not_comparable_until_the_pins_are_redone():
    visit = visit_to("penguins").click("Pin").go_to("features").set("scaling", "minmax")
    visit.go_to("compare")
    assert "Separation (not comparable)" in visit.table("Scores")
    assert visit.table("What differs")["Scaling"] == ["Z-score", "Min-max"]
    assert "Separation" in visit.click("Redo all on the current features").table("Scores")


def test_the_red_wine_from_the_proposal_to_the_reference_scores(outside_data, monkeypatch):
    expected = json.loads((outside_data / "reference/expected.json").read_text())["red_wine"]
    file = outside_data / "reference" / expected["file"]
    monkeypatch.setitem(SAMPLES, "wine", Sample(str(file), "", "", ""))
    visit = visit_to("wine").set("algorithm", "mean_shift").click("Pin")
    visit.set("algorithm", "agglomerative").set("agglomerative-k", 7).click("Pin")
    visit.go_to("compare").set("known-label", "quality")
    assert "clustered on “quality” itself" in visit.words
    visit.click("Redo without it").click("Undo the cap in all")

    assert "Neither result tracks “quality”" in visit.words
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


def test_the_known_labels_heat_map_leaves_out_no_row():
    rows = "".join(f"{n % 2 * 9 + n / 200},team {min(n, 39):02}\n" for n in range(100))
    visit = Visit.start().upload("f.csv", f"x,team\n{rows}".encode()).go_to("features")
    figure = visit.set("known-label", "team").go_to("cluster").drawn("contingency")["figure"]
    lines = zip(figure["layout"]["yaxis"]["ticktext"], figure["data"][0]["z"], strict=True)
    rows_in = {label: sum(line) for label, line in lines}
    assert (rows_in["team 39"], rows_in["10 others"], sum(rows_in.values())) == (61, 10, 100)


def solution_rows(visit):
    rows = re.findall(r'<div class="cl-solution">(.*?)</div>', visit.words)
    cells = (re.split(r'<span role="group"[^>]*>', row)[1:] for row in rows)
    return [[unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in cells]


def test_a_solution_is_reached_from_k_and_adopted_in_one_click():
    visit = visit_to("customers")
    assert "Cutline chose 4 clusters" in visit.words
    visit.click("Compare 2 to 8 clusters").go_to("compare")
    rows = solution_rows(visit)
    assert [row[0] for row in rows] == [str(k) for k in range(2, 9)]
    assert rows[2][1:3] == ["Natural", "1.00"]
    assert "Use 4" not in [button.label for button in visit.app.button]
    assert visit.click("Use 6").work.algorithm.k == 6
    assert "Cutline chose" not in visit.go_to("cluster").words
    assert visit.click("Undo").work.algorithm.k is None


def test_the_solutions_are_those_of_the_current_result_or_of_a_pin(two_pins):
    visit = two_pins.go_to("features").set("scaling", "minmax").go_to("cluster")
    visit.click("Compare 2 to 8 clusters").go_to("compare").click("Use 5")
    assert (visit.work.preparation.scaling, visit.work.algorithm.k) == ("minmax", 5)
    visit.go_to("compare").set("compare-result", visit.workspace.document.pins.pins[0].id)
    visit.click("Use 4")
    assert (visit.work.preparation.scaling, visit.work.algorithm.k) == ("standard", 4)


@pytest.mark.parametrize("page", ["data", "cluster", "dendrogram", "explain", "compare", "share"])
def test_every_page_with_a_result_says_its_kind(page):
    assert "Natural groups" in Visit.start(page, sample="penguins").words
