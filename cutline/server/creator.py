"""Whose links are whose, so that their creator can revoke them on a later visit."""

import secrets

import streamlit as st
from starlette.requests import HTTPConnection

COOKIE = "cutline_creator"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow


def of_browser() -> str | None:
    """None behind a proxy that strips cookies, as Community Cloud's does."""
    secret = st.context.cookies.get(COOKIE)
    return secret if isinstance(secret, str) else None  # AppTest gives a mock


def cookie(request: HTTPConnection) -> str:
    """Gives a browser its secret, or renews it."""
    secret = request.cookies.get(COOKIE, "")
    secret = secret if secret.isascii() and secret.isalnum() else secrets.token_hex(32)
    https = "https" in (request.url.scheme, request.headers.get("X-Forwarded-Proto"))
    header = f"{COOKIE}={secret}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
    return header + "; Secure" * https
