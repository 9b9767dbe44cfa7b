from playwright.sync_api import expect

MARKUP = "![x](/x.png) <b>Big</b>"


def show(visitor, view):
    visitor.page.get_by_role("radio", name=view, exact=True).click()
    visitor.settle()


def test_the_first_screen_says_who_they_are_and_whether_to_trust_them(visitor):
    visitor.open("/explain?sample=customers")
    expect(visitor.page.get_by_text("Evidence of real groups")).to_be_in_viewport(ratio=1)
    cards = visitor.page.locator(".cl-card")
    expect(cards).to_have_count(4)
    for card in cards.all():
        expect(card).to_be_in_viewport(ratio=1)
    visitor.choose("Amount", "Annual spend")
    expect(cards.first).to_contain_text("% of Annual spend")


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
        show(visitor, view)
        expect(visitor.page.get_by_role("figure", name=chart)).to_contain_text("<b>Big</b>")
    visitor.go_to("Cluster")
    table = visitor.page.get_by_role("region", name="Sizes and centres")
    visitor.type_number("Clusters (k)", 4)  # which halves the Gentoo
    expect(table.get_by_role("row")).to_have_count(5)
    expect(table).not_to_contain_text(MARKUP)
    visitor.type_number("Clusters (k)", 2)
    expect(table).to_contain_text(f"2 · {MARKUP}123")


def test_a_block_gets_a_banded_curve_for_each_cluster(visitor):
    visitor.open("/explain?sample=weekly-sales")
    clusters = visitor.page.locator(".cl-card").count()
    show(visitor, "Curves")
    curves = visitor.page.get_by_role("figure", name="Curve of each cluster")
    expect(curves.locator(".js-fill")).to_have_count(clusters)
    assert clusters > 1
