"""The jobs in docs/tutorial.md, step by step. `make screenshots` saves their pictures."""

import os
from pathlib import Path

import pandas as pd
import pptx
import pytest
from playwright.sync_api import expect

import clustering_core as cc
from cutline.paths import HOME
from tests.browser.driver import Visitor, centre

SEGMENTS = ["Lapsed", "Bargain hunters", "Newcomers", "Loyal big spenders"]


@pytest.fixture
def picture(visitor):
    def take(name):
        if folder := os.environ.get("CUTLINE_PICTURES"):
            visitor.page.get_by_role("heading", level=1).click()
            visitor.page.wait_for_load_state("networkidle")
            visitor.page.wait_for_timeout(1500)
            visitor.page.screenshot(path=Path(folder) / f"{name}.png")

    return take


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
    page, run = visitor.page, cc.cluster(HOME / "data" / "order-lines.csv", per="Customer no")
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
    deck = pptx.Presentation(visitor.download("Download slides", tmp_path))
    titles = [slide.shapes.title.text for slide in deck.slides]
    assert titles[4:8] == [f"{at} · {name}" for at, name in enumerate(SEGMENTS, 1)]
    assert titles[1].endswith(f"% of customers bring {share:.0%} of profit")
    picture("share")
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
    visitor.show("Summary")
    yearly = pd.read_csv(path).filter(regex=r"^W\d+$").sum(axis=1)
    expected = [*yearly.groupby(cc.cluster(path, k=k).labels).mean(), yearly.mean()]
    assert figures(visitor, "Summary of the amount", "Mean") == pytest.approx(expected, rel=1e-3)

    visitor.go_to("Features")
    visitor.show("Shape")
    picture("features")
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
    picture("profile")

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
