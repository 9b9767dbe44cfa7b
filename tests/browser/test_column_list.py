"""The Features page's list of columns, which AppTest can't click."""

from playwright.sync_api import expect


def test_quick_clicks_all_count_and_roles_stay_in_step(visitor):
    page = visitor.page
    visitor.open("/features?sample=penguins")
    page.get_by_role("checkbox", name="Cluster on flipper_length_mm").uncheck()
    page.get_by_role("checkbox", name="Cluster on body_mass_g").uncheck()
    expect(page.locator(".cl-heading")).to_contain_text("clustering on 2 columns")

    page.get_by_role("combobox", name="Role of island").select_option("known_label")
    expect(page.get_by_role("combobox", name="Role of species")).to_have_value("describe")

    page.get_by_role("button", name="bill_depth_mm").click()
    expect(page.get_by_role("figure", name="Distribution of the column")).to_be_visible()

    # The list and the tabs both choose the panel, and neither may hold it against the other.
    for name in ("body_mass_g", "bill_length_mm"):
        page.get_by_role("radio", name="Scaling").click()
        expect(page.get_by_role("figure", name="share of the distance")).to_be_visible()
        page.get_by_role("button", name=name).dblclick(delay=100)
        expect(page.get_by_role("combobox", name="Column", exact=True)).to_have_value(name)
    page.get_by_role("radio", name="Correlation").click()
    page.get_by_role("radio", name="Column").click()
    visitor.settle()
    expect(page.get_by_role("radio", name="Column")).to_be_checked()
    expect(page.get_by_role("figure", name="Distribution of the column")).to_be_visible()
