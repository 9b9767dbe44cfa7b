import struct
from xml.etree import ElementTree

from playwright.sync_api import expect

NAME = "![x](/x) <b>Big</b> &"


def svg_text(path):
    return list(ElementTree.parse(path).getroot().itertext())


def test_charts_and_the_report_show_a_name_as_typed_and_save_as_shown(visitor, tmp_path):
    page = visitor.page
    visitor.open("/explain?sample=twelve-points")
    page.get_by_role("textbox", name="Name of cluster 1").fill(NAME)
    for view, chart in (
        ("Profile", "Profile of each cluster"),
        ("Distributions", "Distribution in each cluster"),
        ("Rows", "Silhouette plot"),
    ):
        page.get_by_role("radio", name=view, exact=True).click()
        expect(page.get_by_role("figure", name=chart)).to_contain_text("<b>Big</b>")

    visitor.go_to("Dendrogram")
    visitor.type_number("Clusters (k)", 4)
    visitor.expect_clusters(4)
    saved = {}
    for kind in ("PNG", "SVG"):
        with visitor.page.expect_download() as started:
            visitor.page.locator(".cl-tools").get_by_role("button", name=kind).click()
        saved[kind] = started.value.path()
    assert struct.unpack(">4x4s8x2I", saved["PNG"].read_bytes()[:24])[1:] == (2200, 1000)
    assert any(words.endswith(": 4 clusters") for words in svg_text(saved["SVG"]))

    visitor.go_to("Share")
    for kind in ("slides", "report", "Excel", "CSV", "model"):
        expect(page.get_by_role("button", name=f"Download {kind}", exact=True)).to_be_in_viewport()
    private = visitor.download("Download report", tmp_path)

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(private.as_uri())
    expect(page.get_by_role("heading", name=NAME)).to_be_visible()
    chart = page.get_by_role("figure", name="Where the clusters lie")
    expect(chart.locator(".legendtext").first).to_have_text(f"1 · {NAME}")
    assert requests[requests.index(private.as_uri()) + 1 :] == []
    chart.hover()
    with page.expect_download() as started:
        chart.get_by_role("button", name="Download as SVG").click()
    assert f"1 · {NAME}" in svg_text(started.value.path())
