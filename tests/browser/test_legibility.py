from playwright.sync_api import expect

from tests.browser.driver import Visitor

# WCAG's ratio of an element's lettering to all that is painted under it.
CONTRAST = """element => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    const luminance = (colours) => {
        for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) =>
            (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const under = [];
    for (let e = element; e; e = e.parentElement)
        under.unshift(getComputedStyle(e).backgroundColor);
    const ratio = luminance(under) / luminance([getComputedStyle(element).color]);
    return Math.max(ratio, 1 / ratio);
}"""


def test_a_phone_in_dark_mode_has_pickers_and_lettering_that_can_be_read(browser, server):
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
    with Visitor(browser, server.url, **phone) as visitor:
        page = visitor.page
        visitor.open("/compare?sample=twelve-points")
        pickers = page.get_by_test_id("stSelectbox")
        expect(pickers).to_have_count(3)
        for box in (each.bounding_box() for each in [*pickers.all(), page.locator(".cl-heading")]):
            assert 140 < box["width"] <= 390 - box["x"]
        (tab := page.get_by_text("Side by side")).hover()
        visitor.settle()
        assert tab.evaluate(CONTRAST) >= 4.5
        page.get_by_role("button", name="Forget my data").click()
        assert page.get_by_text("Forget it now").evaluate(CONTRAST) >= 4.5
