"""Each further method, as the analyst meets it."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import clustering_core as cc
from clustering_core.algorithms import ALGORITHMS
from cutline.paths import HOME
from tests.browser.driver import centre

PENGUINS = HOME / "data" / "penguins.xlsx"


def sizes_with_noise(run):
    noise = int((run.labels == 0).sum())
    return run.clustering.sizes.tolist() + [noise] * bool(noise)


def test_each_method_opens_on_its_own_curve_and_recolours_before_release(visitor):
    table, page = cc.read_table(PENGUINS), visitor.page
    visitor.open("/cluster?sample=penguins")
    curves = {
        "hdbscan": "Clusters found",
        "dbscan": "k-distance",
        "mixture": "BIC",
        "kmedoids": "Silhouette by this distance",
    }
    for name, curve in curves.items():
        kind = ALGORITHMS[name]
        visitor.choose("Method", kind.title)
        expect(page.get_by_text(kind.summary)).to_be_visible()
        plot = page.get_by_role("figure", name=curve)
        expect(plot).to_contain_text("proposed")
        assert visitor.legend_sizes() == sizes_with_noise(cc.cluster(table, algorithm=name))

        values = cc.sweep(table, algorithm=name).frame.index.tolist()
        box, frames = page.locator(".cl-surface").bounding_box(), len(visitor.sent)
        page.mouse.move(box["x"] + box["width"] * 3.5 / len(values), box["y"] + 60)
        page.mouse.down()
        chosen = cc.cluster(table, algorithm=name, **{kind.tuned: values[3]})
        visitor.expect_clusters(chosen.clustering.k)
        assert visitor.legend_sizes() == sizes_with_noise(chosen)
        assert len(visitor.sent) == frames
        page.mouse.up()
        visitor.settle()
        assert visitor.table_sizes() == sizes_with_noise(chosen)

    named = page.get_by_role("region", name="Medoids").locator("td:nth-child(2)")
    rows = table.row_numbers[chosen.features.rows[chosen.clustering.medoids]]
    expect(named).to_have_text([f"Row {row}" for row in rows])


def test_a_divisive_tree_is_cut_on_the_same_dendrogram(visitor):
    visitor.open("/dendrogram?sample=penguins")
    visitor.choose("Method", "Divisive")
    visitor.type_number("Clusters (k)", 4)
    expected = cc.cluster(cc.read_table(PENGUINS), algorithm="divisive", k=4)
    assert visitor.legend_sizes() == visitor.table_sizes() == sizes_with_noise(expected)

    x, y = centre(visitor.cut_line)
    visitor.page.mouse.move(x, y)
    visitor.page.mouse.down()
    visitor.page.mouse.move(x, y - 110, steps=4)
    visitor.expect_clusters(2)
    visitor.page.mouse.up()
    expect(visitor.number("Clusters (k)")).to_have_value("2")


def test_the_row_table_gives_a_mixtures_probabilities(visitor):
    visitor.open("/cluster?sample=penguins")
    visitor.choose("Method", "Gaussian mixture")
    visitor.go_to("Explain")
    visitor.page.get_by_text("Rows", exact=True).first.click()
    header = visitor.page.get_by_role("columnheader", name="Probability", include_hidden=True)
    expect(header).to_be_attached()


@pytest.mark.parametrize("eps", [0.5, 0.001])
def test_noise_stays_noise_on_every_page(visitor, tmp_path, eps):
    run = cc.cluster(cc.read_table(PENGUINS), algorithm="dbscan", eps=eps)
    visitor.open("/cluster?sample=penguins")
    visitor.choose("Method", "DBSCAN")
    visitor.type_number("Radius (eps)", eps)
    assert visitor.legend_sizes() == visitor.table_sizes() == sizes_with_noise(run)
    expect(visitor.page.get_by_text("Every row is noise: none")).to_have_count(int(eps < 0.1))
    for title in ("Dendrogram", "Explain", "Share"):
        visitor.go_to(title)
        expect(visitor.page.get_by_test_id("stException")).to_have_count(0)
    saved = pd.read_csv(visitor.download("Download CSV", tmp_path))
    assert (saved["cluster"] == 0).sum() == sizes_with_noise(run)[-1]
