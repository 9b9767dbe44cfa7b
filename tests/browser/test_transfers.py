"""The upload box and the download button, on a running server."""

from playwright.sync_api import expect

from cutline.paths import HOME
from tests.browser.driver import PATIENCE, Visitor
from tests.browser.light_client import LightClient

POINTS = HOME / "data" / "twelve-points.csv"
DROP = """(box, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text, copies] of files)
        dataTransfer.items.add(new File(Array(copies ?? 1).fill(new Blob([text])), name));
    box.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


def test_each_visitor_gets_their_own_file_and_only_while_they_are_there(server):
    rows = "".join(f"{n % 7}.5,{n % 3}.5,{n} {'x' * 3000}\n" for n in range(400))
    with LightClient(server.url) as first:
        with LightClient(server.url) as second:
            visitors = {"AAA": first, "BBB": second}
            for mark, client in visitors.items():
                text = "a,b,note\n" + rows.replace(",100 xxx", f",100 {mark}")
                client.upload("staff.csv", text.encode())
                client.go_to("share")
            for mark, client in visitors.items():
                response = client.download("Download CSV")
                assert f",100 {mark}" in response.text
                assert response.headers["Cache-Control"] == "no-store"
        first.go_to("share")  # by when the server has seen the other leave
        assert first.post(second.ticket("Download CSV")).status_code == 404

        left_behind = first.ticket("Download CSV")
        first.go_to("")
        assert first.post(left_behind).status_code == 404


def test_streamlits_own_upload_route_is_closed(server):
    with LightClient(server.url) as client:
        address = f"{server.url}/_stcore/upload_file/{client.session.initialize.session_id}/1"
        headers = {"X-Xsrftoken": client.http.cookies["_streamlit_xsrf"]}
        put = client.http.put(address, files={"file": b"a"}, headers=headers, timeout=PATIENCE)
    assert put.status_code == 405


def test_files_by_keyboard_and_by_dropping_with_progress_and_failures(browser, server, tmp_path):
    with Visitor(browser, server.url) as visitor:
        page, held = visitor.page, []
        visitor.open()
        box, alert = page.get_by_role("group", name="Spreadsheet file"), page.get_by_role("alert")
        box.evaluate(DROP, [["a.csv", "a"], ["b.csv", "b"]])
        expect(alert).to_have_text("Drop one file at a time.")
        box.evaluate(DROP, [["huge.csv", "x" * 2**20, 201]])
        expect(alert).to_contain_text("larger than the limit of 200 MB")

        page.route("**/transfer", lambda route: held.append(route))
        with page.expect_file_chooser() as chooser:
            box.get_by_role("button", name="Upload").press("Enter")
        chooser.value.set_files(POINTS)
        expect(box.get_by_role("progressbar")).to_be_visible()
        box.get_by_role("button", name="Cancel").press("Enter")
        expect(box.get_by_role("progressbar")).to_be_hidden()
        expect(alert).to_have_count(0)
        page.unroute("**/transfer")

        box.evaluate(DROP, [["<b>naïve 表's %41.csv", POINTS.read_text()]])
        expect(page.locator(".cl-heading")).to_contain_text("<b>naïve 表's %41.csv")
        visitor.go_to("Share")
        saved = []
        page.on("download", lambda download: saved.append(download))
        page.route(
            "**/transfer",
            lambda route: route.fulfill(status=502, content_type="text/html"),
            times=1,
        )
        page.get_by_role("button", name="Download CSV").click()
        expect(alert).to_contain_text("The file didn't arrive")
        file = visitor.download("Download CSV", tmp_path)
        assert file.name.endswith("naïve 表's %41 clusters.csv")
        assert len(file.read_text("utf-8").splitlines()) == 13
        assert len(saved) == 1
        expect(alert).to_have_count(0)
