from playwright.sync_api import expect


def test_a_cards_menu_comes_with_the_keyboard_and_merges(visitor):
    visitor.open("/explain?sample=penguins")
    page = visitor.page
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)
    page.get_by_role("textbox", name="Name of cluster 1").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("menuitem", name="Merge with cluster 3").press("Enter")
    expect(page.get_by_text("Edited by hand: 1 merge.")).to_be_visible()
    expect(page.get_by_role("textbox", name="Name of cluster")).to_have_count(2)
    assert page.evaluate("!!document.activeElement.closest('[data-testid=stMain]')")
