"""Both themes, small screens, a screen reader's view, and no mouse."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.driver import Visitor

OUR_PARTS = {"include": [[".cl-component"], [".stHtml"]]}
PAGES = {
    "Data": ".cl-figure svg",
    "Features": ".cl-columns select",
    "Cluster": ".cl-legend li",
    "Dendrogram": ".cl-legend li",
    "Explain": ".cl-card",
    "Compare": ".cl-figure svg",
    "New rows": ".cl-upload button",
    "Share": ".cl-download button",
}
# The controls that 0.2.0 showed on the penguins: in the first screen, and on the whole page.
CEILINGS = {
    "Data": (32, 32),
    "Features": (54, 54),
    "Cluster": (34, 38),
    "Dendrogram": (46, 46),
    "Explain": (26, 26),
    "Compare": (25, 25),
    "New rows": (18, 18),
    "Share": (24, 24),
}
CONTROLS = "button, a[href], input, select, textarea, summary, [role=slider], [role=radio]"
TOPS = """controls => controls.flatMap(control => {
    const seen = (control.matches("[type=checkbox]") && control.closest("label")) || control;
    const box = seen.getBoundingClientRect();
    const shown = seen.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    return shown && box.width > 2 && box.height > 2 ? [box.top] : [];
})"""
TABLET = {"width": 768, "height": 1024}


@pytest.mark.parametrize(
    ("sample", "screen"),
    [("penguins", {}), ("customers", {"color_scheme": "dark", "viewport": TABLET})],
    ids=["light", "dark tablet"],
)
def test_every_page_passes_axe_fits_the_width_and_stays_calm(browser, server, sample, screen):
    with Visitor(browser, server.url, **screen) as visitor:
        page = visitor.page
        visitor.open(f"/?sample={sample}")
        expect(page.get_by_test_id("stTopNavLink").filter(has_text="Share").first).to_be_visible()
        for title, drawn in PAGES.items():
            visitor.go_to(title)
            page.locator(drawn).first.wait_for()
            found = Axe().run(page, OUR_PARTS, {"resultTypes": ["violations"]})
            assert found.violations_count == 0, f"{title}: {found.generate_report()}"
            assert "color-contrast" in [rule["id"] for rule in found.response["passes"]]
            assert page.get_by_test_id("stMain").evaluate("e => e.scrollWidth <= e.clientWidth")
            for part in page.locator(".cl-scatter, .cl-dendrogram, .cl-card").all():
                assert part.bounding_box()["width"] > 250, title
            if sample == "penguins":
                tops = page.locator(CONTROLS).evaluate_all(TOPS)
                in_view = sum(top < page.viewport_size["height"] for top in tops)
                assert 0 < in_view <= CEILINGS[title][0], title
                assert len(tops) <= CEILINGS[title][1], title


def test_a_heat_map_and_its_buttons_fit_a_phone(browser, server):
    with Visitor(browser, server.url, viewport={"width": 390, "height": 1400}) as visitor:
        visitor.open("/dendrogram?sample=weekly-sales")
        expect(visitor.page.get_by_role("button", name="Save SVG")).to_be_in_viewport(ratio=1)
        assert visitor.page.get_by_test_id("stMain").evaluate("e => e.scrollWidth <= e.clientWidth")


def tab_to(visitor, target):
    target.wait_for()
    for _ in range(80):
        visitor.page.keyboard.press("Tab")
        if target.evaluate("e => e === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}.")


def test_from_the_first_page_to_a_report_by_keyboard_alone(visitor):
    page = visitor.page

    def press(target, key="Enter"):
        tab_to(visitor, target)
        page.keyboard.press(key)
        visitor.settle()

    visitor.open()
    press(page.get_by_role("button", name="Penguins"))
    press(page.get_by_role("button", name="Tune the clusters"))
    visitor.expect_clusters(3)
    press(page.get_by_role("slider", name="Clusters (k) slider"), "ArrowRight")
    visitor.expect_clusters(4)
    press(page.get_by_role("link", name="Dendrogram"))
    press(visitor.cut_line, "ArrowDown")
    expect(visitor.number("Clusters (k)")).to_have_value("3")
    press(page.get_by_role("link", name="Share"))
    with page.expect_download() as started:
        press(page.get_by_role("button", name="Download report"))
    assert "Agglomerative put 342 rows in 3 clusters" in started.value.path().read_text("utf-8")
