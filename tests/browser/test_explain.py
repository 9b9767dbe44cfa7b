from playwright.sync_api import expect

MARKUP = "![x](/x.png) <b>Big</b>"


def test_a_given_name_shows_everywhere_as_typed_and_follows_its_group(visitor):
    visitor.open("/explain?sample=penguins")
    box = visitor.page.get_by_role("textbox", name="Name of cluster 2")
    box.fill(MARKUP)
    box.press("Enter")
    visitor.settle()
    for view, chart in (
        ("Profile", "Profile of each cluster"),
        ("Distributions", "Distribution in each cluster"),
        ("Rows", "Silhouette plot"),
    ):
        visitor.show(view)
        expect(visitor.page.get_by_role("figure", name=chart)).to_contain_text("<b>Big</b>")
    visitor.go_to("Cluster")
    table = visitor.page.get_by_role("region", name="Sizes and centres")
    visitor.type_number("Clusters (k)", 4)  # which halves the Gentoo
    expect(table.get_by_role("row")).to_have_count(5)
    expect(table).not_to_contain_text(MARKUP)
    visitor.type_number("Clusters (k)", 2)
    expect(table).to_contain_text(f"2 · {MARKUP}123")
