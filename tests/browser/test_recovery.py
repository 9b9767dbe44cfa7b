"""Work that the browser keeps, through a real restart of the server."""

import copy

from playwright.sync_api import expect

from cutline.paths import HOME
from tests.browser.driver import Server, Visitor
from tests.browser.test_keeping import TOKEN, heading, name, press

STORED = """async (store) => {
    const [made] = await indexedDB.databases();
    if (!made) return [];
    const done = (asked) => new Promise((go) => (asked.onsuccess = () => go(asked.result)));
    const database = await done(indexedDB.open(made.name));
    const all = await done(database.transaction(store).objectStore(store).getAll());
    database.close();
    return all.map((each) => each.head ?? each.size);
}"""


def until_kept(page, check, store="works"):
    for _ in range(600):
        if check(page.evaluate(STORED, store)):
            return
        page.wait_for_timeout(100)
    raise AssertionError(page.evaluate(STORED, store))


def rename(visitor, words):
    name(visitor).fill(words)
    name(visitor).press("Enter")
    until_kept(visitor.page, lambda heads: any(words in head for head in heads))


def new_tab(visitor, path="/explain"):
    tab = copy.copy(visitor)
    tab.page = visitor.context.new_page()
    tab.page.goto(visitor.url + path)
    return tab


def without_plotly(visitor):
    visitor.context.route(
        "**/assets/figure.js", lambda route: route.fulfill(content_type="text/javascript")
    )


def test_work_outlives_a_restart_and_its_tab_until_it_is_forgotten(browser, tmp_path):
    file = tmp_path / "<b>private.csv"
    file.write_bytes((HOME / "data" / "twelve-points.csv").read_bytes())
    with Server() as server, Visitor(browser, server.url) as first:
        without_plotly(first)
        asked = []
        first.page.on(
            "request", lambda request: asked.append(request.headers.get("x-cutline-name"))
        )
        first.open()
        first.upload(file)
        first.go_to("Explain")
        rename(first, "Regulars")
        rename(first, "Locals")
        assert len(first.page.evaluate(STORED, "works")) == 1
        assert first.page.evaluate(STORED, "files") == [file.stat().st_size]
        (key,) = {
            each for each in asked if each and each in first.page.evaluate(STORED, "works")[0]
        } - {file.name}
        assert asked.count(key) == 1

        token = first.page.evaluate(TOKEN)
        server.__exit__()
        server.__enter__()
        first.page.wait_for_function(f"old => {TOKEN} !== old", arg=token)
        expect(first.page.get_by_role("button", name="Undo")).to_be_disabled()
        expect(name(first)).to_have_value("Locals")
        # Or a replica that the tab had left could hand back older work.
        first.page.wait_for_function("JSON.parse(sessionStorage['cutline /']).length === 1")

        # Each of two tabs on the same work keeps its own.
        second = new_tab(first)
        second.page.get_by_role("button", name=file.name, exact=True).click()
        expect(name(second)).to_have_value("Locals")
        rename(second, "Visitors")
        until_kept(first.page, lambda heads: len(heads) == 2)
        assert len(first.page.evaluate(STORED, "files")) == 1

        press(second, "Forget my data")
        press(second, "Forget it now")
        expect(heading(first)).to_have_text("Explain")
        until_kept(first.page, lambda sizes: not sizes, "files")
        assert first.page.evaluate(STORED, "works") == []


def test_kept_work_expires(visitor):
    without_plotly(visitor)
    visitor.open("/explain?sample=twelve-points")
    until_kept(visitor.page, len)
    visitor.page.close()
    for days, offered in ((6.9, 1), (7.1, 0)):
        page = visitor.context.new_page()
        page.add_init_script(f"{{const now = Date.now; Date.now = () => now() + {days} * 864e5}}")
        page.goto(visitor.url)
        page.locator(".cl-recovery").wait_for(state="attached")
        expect(page.get_by_role("button", name="Remove twelve-points.csv")).to_have_count(offered)
        until_kept(page, lambda sizes, offered=offered: len(sizes) == offered, "files")
        page.close()
