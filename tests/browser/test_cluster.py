import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import clustering_core as cc
from cutline.paths import HOME
from tests.browser.driver import centre

PENGUINS = HOME / "data" / "penguins.xlsx"


def strip(visitor, k, of=10):
    """The middle of the elbow plot's strip for its kth value."""
    box = visitor.page.locator(".cl-surface").bounding_box()
    return box["x"] + box["width"] * (k - 0.5) / of, box["y"] + 60


def scatter_range(visitor):
    return visitor.page.locator(".cl-scatter .js-plotly-plot").evaluate("p => p.layout.xaxis.range")


def test_dragging_along_the_elbow_recolours_before_release(visitor):
    table = cc.read_table(PENGUINS)
    # A change made while Plotly loads must still get its charts.
    held = []
    visitor.page.route("**/plotly.min.js", lambda route: held.append(route))
    visitor.open("/cluster?sample=penguins")
    visitor.type_number("Clusters (k)", 2)
    held[0].continue_()
    visitor.expect_clusters(2)
    elbow = visitor.page.locator(".cl-tuning")
    expect(elbow).to_contain_text("elbow")
    expect(elbow).to_contain_text("best silhouette")
    frames = len(visitor.sent)

    visitor.page.mouse.move(*strip(visitor, 4))
    visitor.page.mouse.down()
    for k in (4, 5, 7):
        visitor.page.mouse.move(*strip(visitor, k))
        visitor.expect_clusters(k)
        assert visitor.legend_sizes() == cc.cluster(table, k=k).clustering.sizes.tolist()
    assert len(visitor.sent) == frames

    visitor.page.mouse.up()
    expect(visitor.number("Clusters (k)")).to_have_value("7")
    visitor.settle()
    assert visitor.table_sizes() == visitor.legend_sizes()


def test_the_slider_recolours_before_release_and_zoom_survives(visitor):
    visitor.open("/cluster?sample=penguins")
    visitor.expect_clusters(3)
    whole = scatter_range(visitor)
    x, y = centre(visitor.page.locator(".cl-scatter"))
    mouse = visitor.page.mouse
    mouse.move(x - 100, y - 80)
    mouse.down()
    mouse.move(x + 100, y + 80, steps=4)
    mouse.up()
    visitor.settle()
    zoomed = scatter_range(visitor)
    assert whole[0] < zoomed[0] < zoomed[1] < whole[1]

    box = visitor.page.locator(".cl-dial").bounding_box()
    mouse.move(box["x"] + box["width"] * 0.24, box["y"] + 12)
    mouse.down()
    mouse.move(box["x"] + box["width"] * 0.55, box["y"] + 12, steps=4)
    visitor.expect_clusters(6)
    expect(visitor.number("Clusters (k)")).to_have_value("3")
    mouse.up()
    expect(visitor.number("Clusters (k)")).to_have_value("6")

    visitor.choose("Method", "Mean shift")
    expect(visitor.page.locator(".cl-tuning")).to_contain_text("Bandwidth")
    assert scatter_range(visitor) == zoomed

    # A method without a k is previewed too, with its noise.
    table = cc.read_table(PENGUINS)
    visitor.choose("Method", "HDBSCAN")
    sizes = cc.sweep(table, algorithm="hdbscan").frame.index.tolist()
    chosen = cc.cluster(table, algorithm="hdbscan", min_cluster_size=sizes[0])
    mouse.move(*strip(visitor, 1, len(sizes)))
    mouse.down()
    visitor.expect_clusters(chosen.clustering.k)
    assert visitor.legend_sizes() == [*chosen.clustering.sizes, (chosen.labels == 0).sum()]


def test_hover_names_a_row_and_the_lasso_lists_rows(visitor):
    visitor.open("/cluster?sample=twelve-points")
    visitor.type_number("Clusters (k)", 4)
    visitor.expect_clusters(4)
    mouse = visitor.page.mouse
    # Plotly places the unseen corner itself, and the point (10, 10) must be painted there.
    x, y = centre(visitor.page.locator(".cl-scatter .point").last)
    mouse.move(x, y)
    expect(visitor.page.locator(".cl-tooltip dd")).to_contain_text(["4 ·", "10", "10", "3"])
    pixel = """(canvas, [x, y]) => {
        const { left, top } = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data];
    }"""
    painted = visitor.page.locator(".cl-points").evaluate(pixel, [x, y])
    dot = visitor.page.locator(".cl-legend i").last.evaluate("dot => dot.style.background")
    assert painted[:3] == pytest.approx([int(part) for part in re.findall(r"\d+", dot)], abs=2)

    visitor.page.get_by_role("button", name="Lasso Select").click()
    box = visitor.page.locator(".cl-scatter .nsewdrag").bounding_box()
    left, right = box["x"] + 3, box["x"] + box["width"] * 0.4
    top, bottom = box["y"] + 3, box["y"] + box["height"] - 3
    mouse.move(right, bottom)
    mouse.down()
    for corner in [(left, bottom), (left, top), (right, top)]:
        mouse.move(*corner, steps=5)
    mouse.up()
    expect(visitor.page.get_by_role("heading", name="7 rows in the lasso")).to_be_visible()


def test_names_and_cells_stay_text_on_every_page(visitor, server, tmp_path):
    image = f"![x]({server.url}/fetched.png)"
    tag = f"<img src={server.url}/fetched.png><b>bold</b>"
    frame = pd.DataFrame(
        {
            tag: [f"{tag} {row}" for row in range(40)],
            f"**a** {image}": [row % 7 + row // 20 * 30 + 0.5 for row in range(40)],
            "<i>b</i> %{y}": [row * 13 % 11 + 0.25 for row in range(40)],
            "label": [image, "<i>x</i>"] * 20,
        }
    )
    frame.to_csv(file := tmp_path / "_odd_ `name`.csv", index=False)
    fetched = []
    visitor.page.on("request", lambda request: fetched.append(request.url))
    visitor.open()
    visitor.upload(file)
    for page in visitor.page.get_by_test_id("stTopNavLink").all_inner_texts():
        visitor.go_to(page.strip())
        expect(visitor.page.locator(".cl-heading")).to_contain_text(file.name)
        assert visitor.page.locator("img[src*=fetched], b:text-is('bold')").count() == 0
    visitor.go_to("Cluster")
    expect(visitor.page.locator(".cl-scatter .ytitle")).to_have_text("<i>b</i> %{y}")
    assert not [url for url in fetched if "fetched" in url]
