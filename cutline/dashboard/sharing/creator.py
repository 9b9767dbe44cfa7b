"""Whose links are whose, so that their creator can revoke them on a later visit."""

import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "cutline_creator"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow


def of_browser() -> str | None:
    return st.context.cookies.get(COOKIE) if st.context.url else None  # AppTest has no browser


def middleware(app: ASGIApp) -> ASGIApp:
    """Gives each browser a secret, and keeps a link's token out of Referer headers."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Referrer-Policy"] = "strict-origin"
                if headers.get("Content-Type", "").startswith("text/html"):
                    headers.append("Set-Cookie", _cookie(HTTPConnection(scope)))
            await send(message)

        await app(scope, receive, send_with_headers)

    return handle


def _cookie(request: HTTPConnection) -> str:
    secret = request.cookies.get(COOKIE, "")
    secret = secret if secret.isascii() and secret.isalnum() else secrets.token_hex(32)
    https = "https" in (request.url.scheme, request.headers.get("X-Forwarded-Proto"))
    cookie = f"{COOKIE}={secret}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
    return cookie + "; Secure" * https
