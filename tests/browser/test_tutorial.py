"""The jobs in docs/guides, step by step. `make screenshots` saves their pictures."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pptx
import pytest
from playwright.sync_api import expect

import clustering_core as cc
from cutline.paths import HOME
from tests.browser.driver import Visitor, centre

SEGMENTS = ["Lapsed", "Bargain hunters", "Newcomers", "Loyal big spenders"]
PICTURES = os.environ.get("CUTLINE_PICTURES")


@pytest.fixture
def picture(visitor):
    def take(name, showing=None):
        if PICTURES:
            visitor.page.get_by_role("heading", level=1).click()
            if showing:
                showing.evaluate("part => part.scrollIntoView({block: 'center'})")
            visitor.page.wait_for_load_state("networkidle")
            visitor.page.wait_for_timeout(1500)
            visitor.page.screenshot(path=Path(PICTURES) / f"{name}.png")

    return take


def picture_export_beside_slide(browser, export, deck):
    """The README's picture. It takes LibreOffice and Poppler."""
    for command in (
        ["soffice", f"-env:UserInstallation={deck.parent.as_uri()}", "--convert-to", "pdf", deck],
        ["pdftoppm", "-png", "-f", "2", "-singlefile", deck.with_suffix(".pdf"), "slide"],
    ):
        subprocess.run(command, cwd=deck.parent, check=True)
    lines = pd.read_csv(export, dtype=str, nrows=13, keep_default_na=False)
    sheet = deck.with_name("picture.html")
    sheet.write_text(
        """<style>
        body { display: flex; gap: 18px; align-items: center; justify-content: center; margin: 0;
            height: 100vh; background: #eef2f5; font: 40px sans-serif }
        table { border-collapse: collapse; background: white; font-size: 15px }
        th, td, img { border: 1px solid #ccd3d9 } th, td { padding: 5px 9px; text-align: left }
        </style>"""
        + lines[["Order date", "Customer no", "Product", "Sales"]].to_html(index=False, border=0)
        + "&rarr;<img src='slide.png' height='400'>"
    )
    with Visitor(browser, "", viewport={"width": 1366, "height": 440}) as viewer:
        viewer.page.goto(sheet.as_uri())
        viewer.page.screenshot(path=Path(PICTURES) / "export-to-deck.png")


def expect_verdict(visitor, kind):
    verdict = visitor.page.locator(".cl-verdict")
    expect(verdict).to_contain_text(kind)
    expect(verdict).to_be_in_viewport(ratio=1)


def figures(visitor, table, header):
    """One column of a table, for clusters 1 to k."""
    region = visitor.page.get_by_role("region", name=table)
    place = region.locator("thead th").all_text_contents().index(header) + 1
    cells = region.locator(f"tbody td:nth-child({place})").all_text_contents()
    return [float(cell.replace(",", "")) for cell in cells]


def test_customers_from_file_to_slides_link_and_new_rows(visitor, browser, picture, tmp_path):
    export = HOME / "data" / "order-lines.csv"
    page, run = visitor.page, cc.cluster(export, per="Customer no")
    visitor.open()
    visitor.click("Order lines")
    visitor.click("600 customers")
    expect(page.get_by_role("figure", name="Scatter plot of 4 clusters")).to_be_in_viewport(ratio=1)
    expect_verdict(visitor, "Natural groups")
    picture("data")
    visitor.click("Tune the clusters")
    visitor.expect_clusters(4)
    picture("cluster")

    page.get_by_role("link", name="Name the clusters").click()
    for cluster, name in enumerate(SEGMENTS, 1):
        page.get_by_role("textbox", name=f"Name of cluster {cluster}").fill(name)
        page.keyboard.press("Enter")
        visitor.settle()
    visitor.choose("Amount", "Total Profit")
    spend = run.table.frame["Total Profit"].groupby(run.labels).sum()
    share = spend[4] / spend.sum()
    most = f"“Loyal big spenders”, has the largest part of “Total Profit”: {share:.0%}"
    expect(page.get_by_text(most)).to_be_in_viewport()
    expect(page.locator(".cl-card").last).to_be_in_viewport(ratio=1)
    picture("explain")

    visitor.go_to("Share")
    deck = visitor.download("Download slides", tmp_path)
    titles = [slide.shapes.title.text for slide in pptx.Presentation(deck).slides]
    assert titles[4:8] == [f"{at} · {name}" for at, name in enumerate(SEGMENTS, 1)]
    assert titles[1].endswith(f"% of customers bring {share:.0%} of profit")
    picture("share")
    if PICTURES:
        picture_export_beside_slide(browser, export, deck)
    lines = visitor.download("Download original lines", tmp_path)
    visitor.click("Create link")
    with Visitor(browser, "") as colleague:
        colleague.open(page.get_by_test_id("stCode").inner_text())
        expect(colleague.page.get_by_text(most)).to_be_visible()

    visitor.go_to("New rows")
    page.locator("input[type=file]").set_input_files(lines)
    expect(page.get_by_role("region", name="Shares")).to_contain_text("4 · Loyal big spenders")
    visitor.settle()
    picture("new-rows")
    placed = pd.read_csv(visitor.download("Download CSV", tmp_path))
    assert placed["cluster_name"].tolist() == [SEGMENTS[at - 1] for at in run.labels]


def test_sales_by_size_then_by_shape(visitor, picture):
    path, k = HOME / "data" / "weekly-sales.csv", 4
    visitor.open("/cluster?sample=weekly-sales")
    visitor.type_number("Clusters (k)", k)
    visitor.go_to("Explain")
    visitor.choose("Amount", "Total across W0–W51")
    yearly = pd.read_csv(path).filter(regex=r"^W\d+$").sum(axis=1)
    expected = [*yearly.groupby(cc.cluster(path, k=k).labels).mean(), yearly.mean()]
    assert figures(visitor, "Summary of the amount", "Mean") == pytest.approx(expected, rel=1e-3)

    visitor.go_to("Features")
    visitor.show("Shape")
    visitor.go_to("Explain")
    visitor.show("Curves")
    curves = visitor.page.get_by_role("figure", name="Curve of each cluster")
    expect(curves.locator(".js-fill")).to_have_count(k)
    expect_verdict(visitor, "Natural groups")
    picture("curves")


def test_a_survey_is_grouped_by_its_ratings_and_described_by_the_rest(visitor, picture):
    page = visitor.page
    visitor.open("/explain?sample=survey")
    expect(page.locator(".cl-heading")).to_contain_text("clustering on 12 columns")
    expect(page.locator(".cl-card")).to_have_count(3)
    visitor.show("Profile")
    profile = page.get_by_role("figure", name="Profile of each cluster")
    expect(profile).to_contain_text("I expect to be here in two years")
    expect(profile).to_contain_text("Team: Sales")
    visitor.show("Crosstab")
    expect(page.get_by_text("Question, with its base")).to_be_in_viewport()
    picture("crosstab")

    visitor.go_to("Share")
    page.get_by_text("Database, Excel and typing tool").click()
    page.get_by_text("Find the fewest questions or columns").click()
    accuracy = page.get_by_role("figure", name="Accuracy against the number of questions")
    expect(accuracy).to_be_visible()
    picture("typing-tool", accuracy)

    visitor.go_to("Features")
    expect(page.locator(".cl-question")).to_have_count(3)
    visitor.click("Cluster on this instead: What matters in a job?")
    expect(page.locator(".cl-heading")).to_contain_text("clustering on 9 columns")
    expect(page.get_by_label("Remove response style").first).to_be_checked()
    page.get_by_text("Set aside straight-liners").click()
    expect(page.get_by_text("who gave every rating the same answer")).to_contain_text("Set aside")
    page.get_by_role("button", name="What matters in a job?", exact=True).click()
    expect(page.locator(".cl-item")).to_have_count(9)
    picture("questions")
    visitor.go_to("Explain")
    visitor.show("Groups")
    expect(page.locator(".cl-card")).to_have_count(3)
    expect(page.locator(".cl-card").first).to_contain_text("base")


def test_the_cut_is_dragged_through_the_penguins(visitor, picture):
    visitor.open("/dendrogram?sample=penguins")
    mouse, (x, y) = visitor.page.mouse, centre(visitor.cut_line)
    mouse.move(x, y)
    mouse.down()
    mouse.move(x, y + 92, steps=3)
    mouse.up()
    expect(visitor.number("Clusters (k)")).to_have_value("3")
    visitor.expect_clusters(3)
    picture("dendrogram")
    if PICTURES:
        visitor.open("/cluster?sample=customers")
        visitor.click("Compare 2 to 8 clusters")
        picture("solutions")


def test_stores_are_grouped_by_where_they_are(visitor, picture, tmp_path):
    random, sizes = np.random.default_rng(0), [120, 100, 80, 60, 40]
    towns = np.repeat([(47.6, 2.4), (51.6, 13.2), (40.2, -3.9), (46.5, 23), (53, -1.6)], sizes, 0)
    stores = pd.DataFrame(random.normal(towns, 0.7).round(4), columns=["Latitude", "Longitude"])
    stores["Sales"] = random.lognormal(12, 0.4, len(stores)).round()
    stores["Staff"] = random.integers(4, 40, len(stores))
    stores.to_csv(path := tmp_path / "stores.csv", index=False)
    visitor.open()
    visitor.upload(path)
    visitor.show("Where")
    visitor.click("Tune the clusters")
    visitor.expect_clusters(5)
    assert visitor.legend_sizes() == sizes
    picture("map")


def test_samples_in_columns_become_a_heat_map(visitor, picture, tmp_path):
    random, treatments = np.random.default_rng(0), ["Control", "Drug", "Placebo"]
    responses = [(-1, 2, -1), (1, -2, 0), (-1, 0, 2), (2, 0, -1)]
    levels = np.repeat(np.repeat(responses, 15, 0), 10, 1) + random.normal(8, 1, (60, 1))
    pd.DataFrame(
        random.normal(levels, 0.7).round(2),
        index=pd.Index([f"G{random.bytes(2).hex().upper()}" for _ in levels], name="Gene"),
        columns=[f"{name}_{number}" for name in treatments for number in range(1, 11)],
    ).to_csv(path := tmp_path / "expression.csv")
    visitor.open()
    visitor.upload(path)
    visitor.click("the 30 columns")
    visitor.go_to("Dendrogram")
    visitor.type_number("Clusters (k)", 3)
    visitor.type_number("Column groups", 4)
    visitor.expect_clusters(3)
    assert visitor.legend_sizes() == [10, 10, 10]
    picture("heat-map")
