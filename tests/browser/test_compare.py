from playwright.sync_api import expect


def test_a_suggestion_is_adopted_as_shown_and_compared_on_one_screen(visitor):
    page = visitor.page
    visitor.open("/cluster?sample=twelve-points")
    page.get_by_role("button", name="Pin").click()
    expect(page.get_by_role("button", name="Pinned")).to_be_visible()
    page.get_by_role("button", name="Suggest").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("figure").nth(2).locator(".point")).to_have_count(12)
    expect(dialog.locator(".cl-verdict")).to_have_count(3)
    expect(dialog).to_contain_text("The best with your method: k-means")
    clusters, *sizes = dialog.locator(".cl-sizes").last.locator("span").all_inner_texts()
    dialog.get_by_role("button", name="Use this").last.click()
    expect(dialog).to_have_count(0)
    visitor.expect_clusters(int(clusters.split()[0]))
    visitor.settle()
    assert visitor.table_sizes() == [int(size) for size in sizes]

    visitor.go_to("Compare")
    name = "**bold** <b>mine</b>"
    page.get_by_role("textbox", name="Name of pin 1").fill(name)
    page.keyboard.press("Enter")
    scores = page.get_by_role("region", name="Scores")
    expect(scores).to_contain_text(name)
    expect(scores).to_be_in_viewport(ratio=1)
    page.get_by_text("Who moved").click()
    expect(page.get_by_role("figure", name="Flow of rows")).to_contain_text(name)
    page.get_by_text("As k grows").click()
    expect(page.get_by_role("figure", name="How the clusters split")).to_be_visible()
