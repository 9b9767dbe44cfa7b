"""Links as a team uses them: behind a host's proxy, and on replicas with sign-in."""

import os
import random
import re
import time
from contextlib import ExitStack
from itertools import repeat
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect

from cutline.links.database import Database
from cutline.links.store import Store
from cutline.paths import HOME
from tests.browser.driver import PATIENCE, Server, Visitor
from tests.browser.light_client import LightClient
from tests.browser.test_recovery import new_tab, until_kept, without_plotly
from tests.links import services

pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")

GONE = "This link doesn&#x27;t open anything"
WELCOME = "Open a spreadsheet"
POINTS = (HOME / "data" / "twelve-points.csv").read_bytes()
MAX_MB = 220  # past Streamlit's own limit

# As Community Cloud's does, it serves the app under a prefix that the app knows nothing of.
COOKIELESS_PROXY = """server {
    listen 8080;
    access_log off;
    location /~/+/ {
        proxy_pass URL/;
        proxy_http_version 1.1;
        proxy_set_header Host $http_host;
        proxy_set_header Upgrade $http_upgrade;
        proxy_set_header Connection upgrade;
        proxy_set_header Cookie "";
        proxy_hide_header Set-Cookie;
    }
}"""

ADA = {"email": "ada@work.example", "email_verified": True}
USERS = {
    "ada": ADA,
    "unverified": ADA | {"email_verified": False},
    "outsider": ADA | {"email": "ada@elsewhere.example"},
    "bo": ADA | {"email": "bo@work.example"},
    "entra": {"email": "ada@work.example", "xms_edov": "1"},
    "entra-unverified": {"email": "ada@work.example", "xms_edov": "0"},
    "silent": {"email": "ada@work.example"},
    "okta": ADA | {"withheld": ["email_verified"]},
    "okta-unverified": ADA | {"email_verified": False, "withheld": ["email_verified"]},
    "authelia": ADA | {"withheld": ["email", "email_verified"]},
    "in-many-groups": ADA | {"groups": [random.Random(n).randbytes(16).hex() for n in range(75)]},
    "this-morning": ADA | {"hours_ago": 8},
    "yesterday": ADA | {"hours_ago": 11},
}


def button(visitor, name):
    return visitor.page.get_by_role("button", name=name, exact=True)


def create_link(client, name="points.csv"):
    """Gives the link's query."""
    client.upload(name, POINTS)
    client.go_to("share")
    client.click("Create link")
    return re.search(r"link=[\w-]+", client.words)[0]


def knows(replica, ticket):
    address = f"{replica.url}/team/cutline/transfer"
    return requests.get(address, headers={"X-Cutline-Ticket": ticket}, timeout=PATIENCE).ok


def test_share_and_revoke_behind_a_proxy_that_strips_cookies(browser, server, absent, tmp_path):
    file = tmp_path / "points.csv"  # under this name it is no sample
    file.write_bytes(POINTS)
    with ExitStack() as stack:
        site = COOKIELESS_PROXY.replace("URL", server.url)
        proxy = stack.enter_context(services.nginx(absent, site))
        sender = stack.enter_context(Visitor(browser, f"{proxy.url}/~/+"))
        sender.open()
        sender.upload(file)
        sender.go_to("Share")
        assert len(sender.download("Download CSV", tmp_path).read_text().splitlines()) == 13
        button(sender, "Create link").click()
        link = sender.page.get_by_test_id("stCode").inner_text()
        token = link.removeprefix(f"{sender.url}/cluster?link=")

        # A new tab has a new workspace, so only the browser can tell whose link it is.
        sender.page.close()
        with LightClient(server.url, "cluster", f"link={token}") as recipient:
            assert "points.csv" in recipient.words
        sender.page = sender.context.new_page()
        sender.page.goto(f"{sender.url}/share")
        button(sender, "Revoke").click()
        expect(button(sender, "Revoke")).to_have_count(0)
        assert sender.errors == []
    with LightClient(server.url, "cluster", f"link={token}") as recipient:
        assert GONE in recipient.words
    assert token not in server.log()


def test_a_cookie_shows_a_browser_its_own_links_and_no_others(server):
    creator, other = LightClient(server.url), LightClient(server.url, "share")
    for client in (creator, other):
        client.http.get(server.url, timeout=PATIENCE)
    with creator:
        create_link(creator, "mine.csv")
    with creator, other:
        assert "mine.csv: " in creator.words
        assert "mine.csv" not in other.words


@pytest.fixture(scope="module")
def team(absent, tmp_path_factory):
    """Two replicas under a prefix, behind the shipped nginx.conf, with sign-in and PostgreSQL."""
    folder = tmp_path_factory.mktemp("team")
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        issuer = stack.enter_context(services.oidc_provider(patch, USERS))
        database = stack.enter_context(services.postgresql(absent))
        Store(Database(database), days=1e-9).add(b"rows", "", "someone long gone")
        env = {
            "CUTLINE_DATABASE_URL": database,
            "CUTLINE_MAX_MB": str(MAX_MB),
            "STREAMLIT_SERVER_BASE_URL_PATH": "team/cutline",
        }
        replicas = [Server(env=env, cwd=folder) for _ in range(2)]
        proxy = stack.enter_context(services.nginx(absent, services.shipped_site(replicas)))
        url = f"{proxy.url}/team/cutline"
        secrets = folder / ".streamlit" / "secrets.toml"
        secrets.parent.mkdir()
        secrets.write_text(
            f"""CUTLINE_ALLOW = "work.example"
            [auth]
            redirect_uri = "{url}/oauth2callback"
            cookie_secret = "{os.urandom(32).hex()}"
            client_id = "cutline"
            client_secret = "not checked"
            server_metadata_url = "{issuer}/.well-known/openid-configuration"
            """
        )
        for replica in replicas:
            stack.enter_context(replica)
        yield SimpleNamespace(
            url=url,
            issuer=issuer,
            database=database,
            replicas=replicas,
            proxy=proxy,
            secrets=secrets,
        )


@pytest.fixture
def ada(team):
    with LightClient(team.url) as client:
        client.sign_in("ada")
        yield client


@pytest.mark.parametrize(
    ("user", "words"),
    [
        *zip(("ada", "entra", "okta", "authelia", "this-morning"), repeat(WELCOME)),
        *zip(("unverified", "entra-unverified", "okta-unverified"), repeat("may not use")),
        *zip(("silent", "outsider"), repeat("may not use")),
        ("yesterday", "Sign in again"),
    ],
)
def test_who_gets_in(team, user, words):
    with LightClient(team.url) as client:
        client.sign_in(user)
        assert words in client.words
        assert (b'"ticket"' in client.everything) == (words == WELCOME)


def test_a_large_id_token_passes_the_proxy(team):
    with LightClient(team.url) as client:
        callback = client.sign_in("in-many-groups").history[-1]
        assert len(callback.headers["Set-Cookie"]) > 4096  # nginx's own room for all headers
        assert WELCOME in client.words


def test_an_expired_link_goes_without_anyone_asking(team):
    """Before any test creates a link, which would delete it too."""
    deadline = time.monotonic() + PATIENCE
    while services.psql(team.database, "SELECT count(*) FROM cutline_links") != "0":
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_sign_in_guards_a_link_and_then_leads_to_it(browser, team, ada):
    query = create_link(ada)
    with Visitor(browser, team.url) as visitor:
        # The provider's page asks for a style sheet from elsewhere.
        visitor.context.route(re.compile("^https:"), lambda route: route.abort())
        sent = []
        visitor.page.on("request", lambda request: sent.append(request))
        visitor.page.goto(f"{team.url}/cluster?{query}")
        button(visitor, "Sign in").click()
        button(visitor, "authelia").first.click()
        expect(visitor.page.locator(".cl-heading")).to_contain_text("points.csv")
        expect(visitor.page.locator(".cl-scatter[data-clusters]")).to_be_visible()
        assert visitor.page.url == f"{team.url}/cluster"
        referers = {each.headers.get("referer") for each in sent if team.url in each.url}
        assert f"{team.proxy.url}/" in referers
        assert not any(query in referer for referer in referers if referer)
        button(visitor, "Sign out").click()
        visitor.page.wait_for_url(f"{team.issuer}/oauth2/end_session?*")
    logs = [team.proxy.access_log.read_text(), *(each.log() for each in team.replicas)]
    assert "GET /team/cutline/cluster 200" in logs[0]
    assert query.removeprefix("link=") not in "".join(logs)


def test_kept_work_is_offered_only_to_whoever_did_it(browser, team):
    def signed_in(user):
        visitor.context.clear_cookies()
        tab = new_tab(visitor, "/")
        button(tab, "Sign in").click()
        button(tab, user).first.click()
        tab.page.locator(".cl-recovery").wait_for(state="attached")
        return tab

    with Visitor(browser, team.url) as visitor:
        visitor.context.route(re.compile("^https:"), lambda route: route.abort())
        without_plotly(visitor)
        for kept, (user, sample) in enumerate([("ada", "Twelve points"), ("bo", "Penguins")], 1):
            tab = signed_in(user)
            button(tab, sample).click()
            until_kept(tab.page, lambda heads, kept=kept: len(heads) == kept)
            tab.page.close()
        offered = signed_in("ada").page.get_by_role("list", name="Recent work")
        expect(offered.locator(".cl-strong")).to_have_text(["twelve-points.csv"])


def test_the_size_limit_is_cutlines_alone(ada):
    assert ada.post(ada.ticket(), bytes(MAX_MB * 2**20), "large.csv").status_code == 204
    refused = ada.post(ada.ticket(), bytes(MAX_MB * 2**20 + 1), "larger.csv")
    assert (refused.status_code, f"limit of {MAX_MB} MB" in refused.text) == (413, True)
    unknown = ada.post("no ticket", bytes(2**22))
    assert (unknown.status_code, "Refresh it" in unknown.text) == (404, True)


def test_the_images_health_check_finds_a_server_under_a_prefix(team):
    (address,) = re.findall(r"urlopen\('(.*?)'", (HOME / "Dockerfile").read_text())
    address = address.replace("8501", str(team.replicas[0].port))
    assert requests.get(address, timeout=PATIENCE).text == "ok"


def test_links_and_files_outlive_a_replicas_death_and_return(team, ada):
    query = create_link(ada)
    (first,) = [each for each in team.replicas if knows(each, ada.ticket("Download CSV"))]
    first.__exit__()
    ada.reload()
    ada.go_to("cluster", query)
    assert "points.csv" in ada.words

    first.__enter__()  # the cookie leads here again, while the socket stays on the other
    deadline = time.monotonic() + PATIENCE
    while not team.proxy.access_log.read_text().endswith(f"200 127.0.0.1:{first.port}\n"):
        assert time.monotonic() < deadline
        ada.http.get(f"{team.url}/_stcore/health", timeout=PATIENCE)
        time.sleep(0.1)
    ada.go_to("share")
    assert len(ada.download("Download CSV").text.splitlines()) == 13
    ada.go_to("")
    ada.upload("later.csv", POINTS + b"\n")
    assert "later.csv" in ada.words


def test_a_new_cookie_secret_ends_every_sign_in_without_a_restart(team, ada):
    assert WELCOME in ada.words
    changed = re.sub('cookie_secret = "', r"\g<0>new", team.secrets.read_text())
    team.secrets.write_text(changed)
    deadline = time.monotonic() + PATIENCE
    while "Sign in to use" not in ada.words:
        assert time.monotonic() < deadline
        time.sleep(0.1)
        ada.reload()
