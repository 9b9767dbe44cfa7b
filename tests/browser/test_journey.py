from functools import partial

import pandas as pd
from playwright.sync_api import expect

import clustering_core as cc
from tests.browser.driver import centre

COLUMNS = ["bill_length_mm", "bill_depth_mm"]


def test_from_upload_to_labelled_rows(visitor, outside_data, tmp_path):
    workbook, page = outside_data / "reference" / "penguins.xlsx", visitor.page
    table = cc.read_table(workbook)
    visitor.open()
    visitor.upload(workbook)

    visitor.go_to("Features")
    for name in table.frame:
        page.get_by_role("checkbox", name=f"Cluster on {name}").set_checked(name in COLUMNS)
    expect(page.locator(".cl-heading")).to_contain_text("clustering on 2 columns")

    visitor.go_to("Cluster")
    visitor.type_number("Clusters (k)", 4)
    visitor.expect_clusters(4)
    assert (
        visitor.legend_sizes() == cc.cluster(table, columns=COLUMNS, k=4).clustering.sizes.tolist()
    )

    visitor.go_to("Dendrogram")
    x, y = centre(visitor.cut_line)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 170, steps=8)
    page.mouse.up()
    k = int(visitor.cut_line.get_attribute("aria-valuetext").split()[0])
    assert k > 4  # neither where the line started nor the k typed before
    expect(visitor.number("Clusters (k)")).to_have_value(str(k))

    visitor.go_to("Share")
    expected = cc.cluster(table, columns=COLUMNS, algorithm="agglomerative", k=k).labels
    original = pd.read_excel(workbook, engine="openpyxl")
    for button, read in (
        ("Download CSV", pd.read_csv),
        ("Download Excel", partial(pd.read_excel, engine="openpyxl")),
    ):
        rows = read(visitor.download(button, tmp_path))
        assert rows["cluster"].astype("Int64").tolist() == expected.tolist()
        pd.testing.assert_frame_equal(rows[list(original)], original, check_dtype=False)

    visitor.page.get_by_text("Save or repeat this work").click()
    analysis = cc.Analysis.from_json(visitor.download("Download analysis", tmp_path).read_bytes())
    assert cc.repeat(analysis, workbook).labels.equals(expected)
