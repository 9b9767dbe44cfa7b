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
