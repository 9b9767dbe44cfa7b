"""The link card and the sign-in guard, without a browser."""

import pytest
from streamlit import config

from cutline.dashboard import shell
from cutline.server import sign_in
from tests.app.conftest import Dashboard
from tests.links import tickets

FILE = b"Who,Pay,Hours,Team,Note\n" + b"".join(
    b"Person %d,%d,%d,%s,x\n" % (n, 1000 + n % 2 * 5000 + n * n, n % 2 * 30 + n % 7, b"AB"[n % 2 :])
    for n in range(30)
)
AUTH = dict.fromkeys(sign_in.NEEDED, "set")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CUTLINE_DATA_DIR", str(tmp_path / "links"))
    return tmp_path / "links"


def follow(link, secrets=None):
    page, _, query = link.lstrip("/").partition("?")
    return Dashboard.start(page or "data", secrets, **dict(p.split("=") for p in query.split("&")))


def link_of(sender):
    return sender.click("Create link").app.code[0].value


def test_the_columns_listed_are_the_columns_that_go(dashboard):
    sender = dashboard().upload("staff.csv", FILE).go_to("share")
    assert "can see the data: all 30 rows" in sender.words
    assert "“Who”, “Pay”, “Hours” and “Team”." in sender.words
    link_of(sender)
    sender.set("link-others", ["Note"]).set("link-page", "data")
    assert not sender.app.code  # that link held other columns
    assert ">“Pay”, “Hours” and “Note”." in sender.words
    recipient = follow(link_of(sender))
    assert list(recipient.work.table.frame) == ["Pay", "Hours", "Note"]
    assert not recipient.app.query_params
    assert "already read" in recipient.click("Go back to the guesses").words


def test_a_link_with_settings_only_asks_for_the_file(dashboard):
    sender = dashboard().upload("staff.csv", FILE).go_to("cluster").set("kmeans-k", 4)
    recipient = follow(link_of(sender.go_to("share").set("link-rows", False)))
    assert recipient.work is None
    assert "Open “staff.csv”" in recipient.words
    recipient.give("link-file", "wrong.csv", b"a,b\n1,2\n3,4\n")
    assert recipient.work is None
    assert "lacks" in recipient.words
    recipient.give("link-file", "mine.csv", FILE)
    assert recipient.work.run().labels.equals(sender.work.run().labels)


def test_names_and_axes_travel_and_a_link_opens_only_once(dashboard):
    sender = dashboard().upload("staff.csv", FILE).go_to("cluster").set("axis-across", "Team")
    link = link_of(sender.go_to("explain").set("cl-name-2", "Mine").go_to("share"))
    recipient = follow(link)
    assert recipient.fields[1] == "Mine"
    assert recipient.go_to("cluster").control("axis-across").value == "Team"
    recipient.set("kmeans-k", 5).app.query_params["link"] = link.partition("=")[2]  # as on Back
    assert recipient.run().work.algorithm.k == 5


def test_revoking_a_link_hides_its_own_address_only(dashboard):
    sender = dashboard().upload("staff.csv", FILE).go_to("share")
    link_of(sender)
    newer = link_of(sender.set("link-page", "data"))
    assert link_of(sender) == newer  # as after a double click
    sender.screen().click("Revoke", 1)
    assert [code.value for code in sender.app.code] == [newer]
    assert not sender.click("Revoke").app.code


def test_a_link_to_a_sample_stores_nothing(dashboard, folder):
    sender = dashboard("cluster", "twelve-points").set("kmeans-k", 5)
    assert follow(link_of(sender.go_to("share"))).work.algorithm.k == 5
    assert not folder.exists()


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("CUTLINE_LINK_QUOTA_MB", "0.0001", "no room"),
        ("CUTLINE_DATABASE_URL", "not a URL", "be reached"),
    ],
)
def test_the_page_outlives_its_store(dashboard, monkeypatch, variable, value, words):
    monkeypatch.setenv(variable, value)
    sender = dashboard().upload("staff.csv", FILE).go_to("share").click("Create link")
    assert words in sender.words
    assert not sender.app.code
    assert tickets.downloads(sender.app)


@pytest.mark.parametrize("page", shell.PAGES)
def test_sign_in_guards_every_page(monkeypatch, page):
    monkeypatch.setenv("CUTLINE_ALLOW", "example.com")
    visitor = follow(f"/{page}?sample=twelve-points", {"auth": AUTH})
    assert [button.label for button in visitor.app.button] == ["Sign in"]
    assert "cutline" not in visitor.app.session_state


@pytest.mark.parametrize(
    ("auth", "allow"),
    [
        (AUTH, None),
        (AUTH, " , "),
        (None, "example.com"),
        (None, ""),
        ({}, None),
        *((AUTH | {key: ""}, "example.com") for key in AUTH),
    ],
)
def test_half_a_sign_in_lets_nobody_in(monkeypatch, auth, allow):
    if allow is not None:
        monkeypatch.setenv("CUTLINE_ALLOW", allow)
    visitor = follow("/?sample=twelve-points", None if auth is None else {"auth": auth})
    assert "not fully set up" in visitor.words
    assert "cutline" not in visitor.app.session_state


def test_secrets_with_a_typing_error_let_nobody_in(tmp_path):
    (tmp_path / "secrets.toml").write_text('CUTLINE_ALLOW = "example.com"\n[auth\n')
    before = config.get_option("secrets.files")
    config.set_option("secrets.files", [str(tmp_path / "secrets.toml")])
    try:
        assert "not fully set up" in follow("/?sample=twelve-points").words
    finally:
        config.set_option("secrets.files", before)


@pytest.mark.parametrize(
    ("email", "verified", "welcome"),
    [
        ("ada@work.example", True, True),
        ("Ada@WORK.example", "true", True),
        ("ada@other.example", True, True),
        ("guest@mail.example", True, True),
        ("ada@work.example", False, False),
        ("ada@work.example", "false", False),
        ("ada@work.example", None, False),
        ("ada@homework.example", True, False),
        ("ada@work.example.net", True, False),
        ("ada@sub.work.example", True, False),
        ("ada@wor\N{KELVIN SIGN}.example", True, False),
        ("ada@work.example@mail.example", True, False),
        ("work.example@mail.example", True, False),
        ("a.guest@mail.example", True, False),
        ("work.example", True, False),
        (None, True, False),
    ],
)
def test_who_is_allowed(email, verified, welcome):
    allowed = ["work.example", "@other.example", "Guest@mail.example"]
    assert sign_in.is_allowed({"email": email, "email_verified": verified}, allowed) is welcome
