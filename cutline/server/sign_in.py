"""Optional sign-in. Once any part of it is set up, only allowed people get any further."""

import logging
import math
import os
import re
import threading
import time
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import cachetools
import streamlit as st

from cutline.server import capacity

NEEDED = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
VERIFIED = ("email_verified", "xms_edov")  # the standard's claim, and Microsoft's own
PATIENCE = 10  # seconds to wait for the provider

# Streamlit returns from the provider to the first page; the tab remembers where it was going.
_REMEMBER = """<script>
if (location.search || !sessionStorage.cutlineReturn) sessionStorage.cutlineReturn = location.href;
</script>"""
_RETURN = """<script>{
const address = sessionStorage.cutlineReturn;
delete sessionStorage.cutlineReturn;
if (address && address !== location.href) location.replace(address);
}</script>"""
_STYLE = """<style>
div:has(> .st-key-cl-account) {
  position: fixed; z-index: 1000000; top: 1.1rem; right: 10rem; width: auto;
}
.st-key-cl-account > div:has(.stHtml) { display: none; }
</style>"""


def guard() -> None:
    """Ends the run unless sign-in is off or the visitor is allowed in."""
    auth = _auth()  # first: this also copies the secrets' settings to the environment
    allow = os.environ.get("CUTLINE_ALLOW")
    if auth is None and allow is None:
        return
    allowed = re.findall(r"[^\s,;]+", allow or "")
    missing = [f"auth.{key}" for key in NEEDED if not (auth or {}).get(key)]
    if missing := missing + ["CUTLINE_ALLOW"] * (not allowed):
        logging.getLogger(__name__).error("Sign-in lacks: %s", ", ".join(missing))
        _turn_away("Sign-in is not fully set up on this server. Its log says what is missing.")
    elif time.time() >= ends() or (claims := _claims()) is None:
        again = " again" * bool(st.user.get("is_logged_in"))
        _turn_away(f"Sign in{again} to use Cutline.")
        st.button("Sign in", on_click=st.login, type="primary")
        st.html(_REMEMBER, unsafe_allow_javascript=True)
    elif not is_allowed(claims, allowed):
        _turn_away(
            f"{claims.get('email') or 'This account'} may not use this server. The address must "
            "be verified by the sign-in provider, and on the server's list."
        )
        st.button("Use another account", on_click=st.logout)
    else:
        with st.container(key="cl-account", width="content"):
            st.button("Sign out", on_click=st.logout, type="tertiary", size="small")
            st.html(_STYLE + _RETURN, unsafe_allow_javascript=True)
        return
    st.stop()


def is_allowed(claims: Mapping[str, Any], allowed: list[str]) -> bool:
    """Whole addresses and whole domains match; subdomains don't."""
    email = claims.get("email")
    # Outside ASCII, other letters lower to ours: the Kelvin sign becomes k.
    if not (isinstance(email, str) and email.isascii() and re.fullmatch(r"[^@]+@[^@]+", email)):
        return False
    said = next((claims[name] for name in VERIFIED if name in claims), None)
    verified = str(said).lower() in ("true", "1")  # some providers write it as text
    email, domain = email.lower(), email.lower().partition("@")[2]
    return verified and any(entry.lower() in (email, domain, f"@{domain}") for entry in allowed)


def ends() -> float:
    """Cutline isn't told when the provider closes an account, so a sign-in must run out."""
    if _auth() is None:
        return math.inf
    began = st.user.get("iat") if st.user.get("is_logged_in") else None
    return began + capacity.SIGN_IN_HOURS * 3600 if isinstance(began, int | float) else -math.inf


def secret() -> str | None:
    """Stands for the person signed in, in any browser. The database alone can't work it out."""
    auth = _auth()
    return f"{auth['cookie_secret']} {(_claims() or {})['email'].lower()}" if auth else None


def _claims() -> Mapping[str, Any] | None:
    """Okta and Authelia vouch for an address only when asked. None if they no longer answer."""
    token = st.user.tokens.get("access")
    if not token or any(name in st.user for name in VERIFIED):
        return st.user
    try:
        claims = _user_info((_auth() or {})["server_metadata_url"], token)
    except Exception as error:  # whatever it was, nobody is vouched for
        logging.getLogger(__name__).warning("The provider gave no user info: %s", error)
        return None
    return claims if claims.get("sub") == st.user["sub"] else None


# For as long as a sign-in lasts, which is longer than its access token does.
@cachetools.cached(
    cachetools.TTLCache(10_000, capacity.SIGN_IN_HOURS * 3600), lock=threading.Lock()
)
def _user_info(metadata_url: str, token: str) -> dict[str, Any]:
    import httpx  # late: only sign-in needs it

    with httpx.Client(timeout=PATIENCE) as client:
        address = client.get(metadata_url).raise_for_status().json()["userinfo_endpoint"]
        answer = client.get(address, headers={"Authorization": f"Bearer {token}"})
    return dict(answer.raise_for_status().json())


def _auth() -> Mapping[str, Any] | None:
    """None where nothing asks for sign-in. Secrets that can't be read may be asking for it."""
    if st.secrets.load_if_toml_exists():
        auth = st.secrets.get("auth")
        return auth if auth is None or isinstance(auth, Mapping) else {}
    return {} if any(Path(file).exists() for file in st.get_option("secrets.files")) else None


def _turn_away(message: str) -> None:
    st.html('<header class="cl-heading"><h1>Cutline</h1></header>')
    st.html(f'<p class="cl-line">{escape(message)}</p>')
