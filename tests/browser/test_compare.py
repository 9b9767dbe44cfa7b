from playwright.sync_api import expect


def click(visitor, name, which=0):
    visitor.page.get_by_role("button", name=name).nth(which).click()
    visitor.settle()


def test_adopting_a_suggestion_gives_the_clustering_shown(visitor):
    visitor.open("/cluster?sample=penguins")
    click(visitor, "Suggest")
    dialog = visitor.page.get_by_role("dialog")
    expect(dialog.locator(".cl-verdict")).to_have_count(3)
    expect(dialog.get_by_role("figure").nth(2).locator(".point")).to_have_count(342)
    clusters, *sizes, _left_out = (
        dialog.locator(".cl-sizes").nth(2).locator("span").all_inner_texts()
    )

    click(visitor, "Use this", 2)
    expect(dialog).to_have_count(0)
    visitor.expect_clusters(int(clusters.split()[0]))
    assert visitor.table_sizes() == [int(size) for size in sizes]


def test_two_pins_show_every_score_on_one_screen_and_their_flows(visitor):
    page = visitor.page
    visitor.open("/cluster?sample=penguins")
    click(visitor, "Pin")
    visitor.go_to("Dendrogram")
    click(visitor, "Pin")
    visitor.go_to("Compare")
    name = "**bold** <b>mine</b>"
    page.get_by_role("textbox", name="Name of pin 1").fill(name)
    page.keyboard.press("Enter")
    scores = page.get_by_role("region", name="Scores")
    expect(scores).to_contain_text(name)
    expect(scores).to_be_in_viewport(ratio=1)
    expect(page.locator(".cl-verdict")).to_have_count(2)

    page.get_by_text("Who moved").click()
    expect(page.get_by_role("figure", name="Flow of rows")).to_contain_text(name[:30])
    page.get_by_text("As k grows").click()
    expect(page.get_by_role("figure", name="How the clusters split")).to_contain_text(
        "Clusters (k)"
    )

    page.get_by_text("Side by side").click()
    page.get_by_role("button", name="Open", exact=True).first.click()
    expect(page.get_by_role("heading", name="Cluster", level=1)).to_be_visible()
    expect(page.get_by_role("button", name="Pinned")).to_be_visible()
