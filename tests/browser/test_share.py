import struct
from xml.etree import ElementTree

import pandas as pd
import pptx
from playwright.sync_api import expect

NAME = "<img src=x> & =1+1"


def svg_text(path):
    return list(ElementTree.parse(path).getroot().itertext())


def test_a_given_name_reaches_every_download(visitor, tmp_path):
    page = visitor.page
    visitor.open("/explain?sample=customers")
    page.get_by_role("textbox", name="Name of cluster 1").fill(NAME)
    page.keyboard.press("Enter")
    visitor.settle()
    visitor.go_to("Share")
    for button in page.get_by_role("button", name="Download").all():
        expect(button).to_be_in_viewport()

    rows = pd.read_excel(visitor.download("Download Excel", tmp_path), engine="openpyxl")
    assert set(rows["cluster_name"][rows["cluster"] == 1]) == {NAME}
    deck = pptx.Presentation(visitor.download("Download slides", tmp_path))
    assert f"1 · {NAME}" in [slide.shapes.title.text for slide in deck.slides]
    assert repr(NAME) in visitor.download("Download script", tmp_path).read_text(encoding="utf-8")
    private = visitor.download("Download report", tmp_path)
    page.get_by_text("Include row names and rows").click()
    visitor.settle()
    full = visitor.download("Download report", tmp_path)
    someone = f"<td>{rows.iloc[0, 0]}</td>".encode()
    assert (someone in private.read_bytes(), someone in full.read_bytes()) == (False, True)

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


def test_the_dendrogram_saves_with_its_current_cut(visitor):
    visitor.open("/dendrogram?sample=penguins")
    visitor.expect_clusters(2)
    visitor.type_number("Clusters (k)", 4)
    visitor.expect_clusters(4)
    saved = {}
    for kind in ("PNG", "SVG"):
        with visitor.page.expect_download() as started:
            visitor.page.locator(".cl-tools").get_by_role("button", name=kind).click()
        saved[kind] = started.value.path()
    assert struct.unpack(">4x4s8x2I", saved["PNG"].read_bytes()[:24])[1:] == (2200, 1000)
    assert any(words.endswith(": 4 clusters") for words in svg_text(saved["SVG"]))
