"""Links as a team uses them: on one server, behind sign-in, and on replicas."""

import json
import os
import re
import shutil
import sqlite3
import time
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from cutline.paths import HOME
from tests.browser.driver import PATIENCE, Server, Visitor
from tests.links import services

GONE = "This link doesn't open anything"


@pytest.fixture
def file(tmp_path):
    """Under another name it is no sample."""
    return shutil.copy(HOME / "data" / "penguins.xlsx", tmp_path / "birds.xlsx")


def button(visitor, name):
    return visitor.page.get_by_role("button", name=name, exact=True)


def create_link(visitor):
    visitor.go_to("Share")
    button(visitor, "Create link").click()
    link = visitor.page.get_by_test_id("stCode").inner_text()
    visitor.settle()
    assert link.startswith(visitor.url)
    return link.removeprefix(visitor.url)


def legend(visitor):
    """Names, sizes and colours."""
    return visitor.page.locator(".cl-legend").inner_html()


def stored(folder, statement="SELECT count(*) FROM cutline_links"):
    with closing(sqlite3.connect(folder / "links.sqlite")) as connection, connection:
        return connection.execute(statement).fetchone()


def test_share_and_revoke(browser, server, visitor, file):
    visitor.open()
    visitor.upload(file)
    visitor.go_to("Explain")
    name = visitor.page.get_by_role("textbox", name="Name of cluster 2")
    name.fill("**Big** birds")
    name.press("Enter")
    visitor.settle()
    visitor.go_to("Cluster")
    visitor.choose("Across", "Component 2")
    expected = legend(visitor)
    assert "**Big** birds" in expected
    path = create_link(visitor)
    token = path.removeprefix("/cluster?link=")

    with Visitor(browser, server.url) as recipient:
        referers = []
        recipient.page.on(
            "request", lambda request: referers.append(request.headers.get("referer"))
        )
        recipient.open(path)
        recipient.expect_clusters(3)
        assert legend(recipient) == expected
        expect(recipient.page.get_by_role("combobox", name="Across")).to_have_value("Component 2")
        assert recipient.page.url == f"{server.url}/cluster"
        assert set(filter(None, referers)) == {f"{server.url}/"}

        recipient.type_number("Clusters (k)", 5)
        recipient.page.go_back()  # to the address with the token
        recipient.page.reload()
        recipient.expect_clusters(5)
        assert token not in recipient.page.url

        visitor.page.close()
        visitor.page = visitor.context.new_page()
        visitor.open("/share")
        expect(visitor.page.get_by_text("birds.xlsx: 3 clusters")).to_be_visible()
        button(visitor, "Revoke").click()
        expect(button(visitor, "Revoke")).to_have_count(0)

        recipient.page.goto(server.url + path)
        expect(recipient.page.get_by_role("alert")).to_contain_text(GONE)
        assert recipient.errors == []
    assert token not in server.log()


@pytest.fixture
def issuer(monkeypatch):
    users = {
        "ada": {"email": "ada@work.example", "email_verified": True},
        "unverified": {"email": "ada@work.example", "email_verified": False},
    }
    with services.oidc_provider(monkeypatch, users) as url:
        yield url


def sign_in(visitor, user):
    button(visitor, "Sign in").click()
    button(visitor, user).first.click()


def test_sign_in_guards_a_cold_link_then_leads_to_it_until_it_expires(browser, issuer, tmp_path):
    known = json.loads((HOME / "tests/formats/links-1.json").read_text())
    shutil.copy(HOME / "tests/formats/links-1.sqlite", tmp_path / "links.sqlite")
    path = f"/explain?link={known['with_rows']}"
    # The other link has expired, and must go without anyone asking for it.
    stored(tmp_path, "UPDATE cutline_links SET expires = 1 WHERE rowid = 2")

    server = Server(env={"CUTLINE_DATA_DIR": str(tmp_path)}, cwd=tmp_path)
    with Visitor(browser, server.url) as visitor:
        # The provider's page asks for a style sheet from elsewhere.
        visitor.context.route(re.compile("^https:"), lambda route: route.abort())
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit" / "secrets.toml").write_text(
            f"""CUTLINE_ALLOW = "work.example"
            [auth]
            redirect_uri = "{server.url}/oauth2callback"
            cookie_secret = "{os.urandom(32).hex()}"
            client_id = "cutline"
            client_secret = "not checked"
            server_metadata_url = "{issuer}/.well-known/openid-configuration"
            """
        )
        with server:
            visitor.open(path)
            sign_in(visitor, "unverified")
            expect(visitor.page.get_by_text("may not use this server")).to_be_visible()
            expect(visitor.page.get_by_text("staff.xlsx")).to_have_count(0)
            button(visitor, "Use another account").click()
            visitor.page.wait_for_url(f"{issuer}/**")
            visitor.page.get_by_role("button").click()  # the provider asks before it signs out
            sign_in(visitor, "ada")
            name = visitor.page.get_by_role("textbox", name="Name of cluster 1")
            expect(name).to_have_value("Seniors")
            assert visitor.page.url == f"{server.url}/explain"

            deadline = time.monotonic() + PATIENCE
            while stored(tmp_path) != (1,):
                assert time.monotonic() < deadline
                time.sleep(0.05)
            stored(tmp_path, f"UPDATE cutline_links SET expires = {time.time()}")
            visitor.page.goto(server.url + path)
            expect(visitor.page.get_by_role("alert")).to_contain_text(GONE)

            button(visitor, "Sign out").click()
            visitor.page.wait_for_url(f"{issuer}/oauth2/end_session?*")
            assert known["with_rows"] not in server.log()


def test_a_link_made_on_one_replica_opens_on_the_other_once_the_first_is_killed(
    browser, absent, file
):
    with ExitStack() as stack:
        env = {
            "CUTLINE_DATABASE_URL": stack.enter_context(services.postgresql(absent)),
            "STREAMLIT_SERVER_COOKIE_SECRET": os.urandom(32).hex(),
            "STREAMLIT_SERVER_BASE_URL_PATH": "team/cutline",
        }
        replicas = [stack.enter_context(Server(env=env)) for _ in range(2)]
        stack.callback(lambda: print(*(each.log() for each in replicas)))  # shown on a failure
        proxy = stack.enter_context(services.nginx(absent, replicas))
        url = f"{proxy.url}/team/cutline"

        sender = stack.enter_context(Visitor(browser, url))
        sender.open()
        sender.upload(file)
        sender.go_to("Cluster")
        sender.expect_clusters(3)
        expected, path = legend(sender), create_link(sender)
        log = proxy.access_log.read_text()
        (first,) = [replica for replica in replicas if f":{replica.port}\n" in log]  # sticky
        first.process.kill()
        first.process.wait()

        recipient = stack.enter_context(Visitor(browser, url))
        # The same route as the sender's, so that the proxy must find the replica gone.
        cookies = sender.context.cookies()
        recipient.context.add_cookies([each for each in cookies if each["name"] == "cutline_route"])
        sender.context.close()
        recipient.open(path)
        recipient.expect_clusters(3)
        assert legend(recipient) == expected
        assert recipient.errors == []
        logs = [proxy.access_log.read_text(), proxy.log(), *(each.log() for each in replicas)]
        assert "GET /team/cutline/cluster 200" in logs[0]
        assert path.partition("=")[2] not in "".join(logs)
