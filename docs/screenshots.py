"""Retakes the pictures in docs/images. Run `make screenshots`."""

from pathlib import Path

from tests.browser.driver import Server, Visitor, launch

IMAGES = Path(__file__).parent / "images"

with launch() as browser, Server() as server, Visitor(browser, server.url) as visitor:
    visitor.open("/cluster?sample=customers")
    visitor.expect_clusters(4)
    visitor.page.screenshot(path=IMAGES / "cluster.png")

    visitor.open("/dendrogram?sample=penguins")
    visitor.type_number("Clusters (k)", 3)
    visitor.expect_clusters(3)
    visitor.page.get_by_role("heading", level=1).click()
    visitor.page.screenshot(path=IMAGES / "dendrogram.png")
