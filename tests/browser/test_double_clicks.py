"""Clicks that overtake the server's answer. The rules are tested in app/test_stale_screens.py."""

from playwright.sync_api import expect

from tests.browser.driver import centre

DELAYS = (0, 100)  # milliseconds


def fields(visitor):
    visitor.settle()
    return visitor.page.get_by_role("textbox").evaluate_all("all => all.map(each => each.value)")


def test_a_double_click_does_what_its_first_click_meant(visitor):
    page = visitor.page
    undo, redo = (page.get_by_role("button", name=name) for name in ("Undo", "Redo"))
    visitor.open("/cluster?sample=twelve-points")
    for k in (2, 3, 6, 5):
        visitor.number("Clusters (k)").fill(str(k))
        page.get_by_role("button", name="Pin").dblclick(delay=DELAYS[k % 2])
        visitor.expect_clusters(k)

    visitor.go_to("Compare")
    pins = [f"k-means, k = {k}" for k in (2, 3, 6, 5)]
    assert fields(visitor) == pins
    unpin = page.get_by_role("button", name="Unpin").first
    for gone, delay in enumerate(DELAYS, 1):
        unpin.dblclick(delay=delay)
        assert fields(visitor) == pins[gone:]

    # The second half lands after the next pin has slid under the pointer.
    page.mouse.click(*centre(unpin))
    expect(page.get_by_role("textbox")).to_have_count(1)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert fields(visitor) == pins[3:]

    page.get_by_role("textbox").fill("Mine")
    page.locator("[class*=st-key-pin-open] button:visible").click()
    visitor.expect_clusters(5)

    visitor.go_to("Explain")
    proposed = fields(visitor)
    for at, name in enumerate("AB"):
        page.get_by_role("textbox").nth(at).fill(name)
        page.keyboard.press("Enter")
    named = ["A", "B", *proposed[2:]]
    assert fields(visitor) == named
    # Streamlit may send two clicks as one, so either is right; but no name may move.
    steps = [proposed, ["A", *proposed[1:]], named]
    for delay in DELAYS:
        undo.dblclick(delay=delay)
        assert fields(visitor) in steps[:2]
        redo.dblclick(delay=delay)
        if fields(visitor) == steps[1]:
            redo.click()
        expect(page.get_by_role("textbox").nth(1)).to_have_value("B")
    assert fields(visitor) == named
