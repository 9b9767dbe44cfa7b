import re

from playwright.sync_api import expect

import clustering_core as cc
from clustering_core.explaining import HeatMapSettings
from clustering_core.exporting import export_bytes
from clustering_core.figures import HeatMap
from cutline.paths import HOME
from tests.browser.driver import Visitor, centre

PENGUINS = HOME / "data" / "penguins.xlsx"
NOTE_PAINTED_WORDS = """window.painted = [];
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (words, ...rest) {
    window.painted.push(words);
    fillText.call(this, words, ...rest);
};"""


def count_on_line(visitor):
    return int(visitor.cut_line.get_attribute("aria-valuetext").split()[0].replace(",", ""))


def core_sizes(file, **settings):
    run = cc.cluster(cc.read_table(file), algorithm="agglomerative", **settings)
    return run.clustering.sizes.tolist()


def drag_without_release(visitor, down):
    x, y = centre(visitor.cut_line)
    visitor.page.mouse.move(x, y)
    visitor.page.mouse.down()
    visitor.page.mouse.move(x, y + down, steps=6)


def test_everything_follows_a_drag_before_the_server_hears_of_it(visitor):
    visitor.open("/dendrogram?sample=penguins")
    visitor.expect_clusters(2)
    canvas = visitor.page.get_by_role("img", name="Dendrogram")
    branches, frames = canvas.evaluate("c => c.toDataURL()"), len(visitor.sent)

    drag_without_release(visitor, 160)
    k = count_on_line(visitor)
    assert k > 2
    visitor.expect_clusters(k)
    assert visitor.legend_sizes() == core_sizes(PENGUINS, k=k)
    assert canvas.evaluate("c => c.toDataURL()") != branches
    assert len(visitor.sent) == frames
    dots = "dots => dots.map(dot => dot.style.background)"
    colours = visitor.page.locator(".cl-legend i").evaluate_all(dots)

    visitor.page.mouse.up()
    expect(visitor.number("Clusters (k)")).to_have_value(str(k))
    visitor.settle()
    assert visitor.table_sizes() == core_sizes(PENGUINS, k=k)
    assert visitor.page.locator(".cl-table .cl-dot").evaluate_all(dots) == colours
    assert core_sizes(PENGUINS, height=float(visitor.number("Height").input_value())) == core_sizes(
        PENGUINS, k=k
    )


def test_keys_typed_values_and_zoom_stay_in_step(visitor):
    visitor.page.add_init_script(NOTE_PAINTED_WORDS)
    visitor.open("/dendrogram?sample=penguins")
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        visitor.cut_line.press(key)
    expect(visitor.number("Clusters (k)")).to_have_value("4")
    visitor.settle()
    assert count_on_line(visitor) == 4

    visitor.type_number("Clusters (k)", 7)
    visitor.expect_clusters(7)
    assert count_on_line(visitor) == 7

    visitor.type_number("Height", 15)
    k = len(core_sizes(PENGUINS, height=15))
    expect(visitor.number("Clusters (k)")).to_have_value(str(k))
    expect(visitor.cut_line).to_have_attribute("aria-valuetext", f"{k} clusters, at height 15")

    visitor.type_number("Height", "")
    visitor.expect_clusters(2)
    assert any(words.endswith(" rows") for words in visitor.page.evaluate("painted"))
    for _ in range(3):
        visitor.page.evaluate("painted = []")
        visitor.page.get_by_role("button", name="Zoom in").first.click()
    names = [words for words in visitor.page.evaluate("painted") if words.startswith("Row ")]
    assert 40 <= len(names) <= 46  # an eighth of 342 leaves
    assert count_on_line(visitor) == 2


def test_a_finger_drags_the_line(browser, server):
    with Visitor(browser, server.url, has_touch=True) as visitor:
        visitor.open("/dendrogram?sample=penguins")
        x, y = centre(visitor.cut_line)
        screen = visitor.context.new_cdp_session(visitor.page)
        for kind, down in [("touchStart", 0), ("touchMove", 60), ("touchMove", 150)]:
            touch = {"type": kind, "touchPoints": [{"x": x, "y": y + down}]}
            screen.send("Input.dispatchTouchEvent", touch)
        expect(visitor.cut_line).not_to_have_attribute("aria-valuetext", re.compile("^2 clusters"))
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(visitor.number("Clusters (k)")).not_to_have_value("2")
        visitor.settle()
        assert len(visitor.table_sizes()) == count_on_line(visitor) > 2


def test_from_a_file_of_genes_to_a_saved_heat_map(visitor, outside_data, tmp_path):
    file, page = outside_data / "jobs" / "gene_expression.csv", visitor.page
    visitor.open()
    visitor.upload(file)
    visitor.click("the 28 columns")
    visitor.go_to("Dendrogram")
    columns = page.get_by_role("slider", name="Cut the columns")
    for _ in range(2):
        columns.press("ArrowRight")
    expect(visitor.number("Column groups")).to_have_value("3")
    visitor.settle()

    run = cc.cluster(file, transpose=True, algorithm="agglomerative")
    drawn = HeatMap.of(run, HeatMapSettings(colours="values", column_groups=3)).frame
    across, down = visitor.cut_line.bounding_box(), columns.bounding_box()
    page.mouse.move(
        across["x"] + across["width"] * 5.5 / 28, down["y"] + down["height"] * 20.3 / 30
    )
    (group, gene), tooltip = drawn.index[20], page.locator(".cl-dendrogram .cl-tooltip")
    expect(tooltip).to_contain_text(f"{drawn.columns[5]}{gene}{drawn.iloc[20, 5]:g}Z-score")
    expect(tooltip).to_contain_text(f"Column group{group}")

    saved = visitor.download("Save SVG", tmp_path).read_bytes()
    assert saved == export_bytes(run, ".svg", report={"heat_map": {"column_groups": 3}})
