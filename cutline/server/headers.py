"""What every HTTP response tells the browser."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutline.server import creator

ALWAYS = {
    # The browser refuses to contact any other host, whatever ends up on a page.
    "Content-Security-Policy": "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'",
    "Referrer-Policy": "strict-origin",  # a link's token is in the address
}
THIS_COMPUTER = ("localhost", "127.0.0.1", "::1")


def middleware(app: ASGIApp) -> ASGIApp:
    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request = HTTPConnection(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                _add(MutableHeaders(scope=message), request)
            await send(message)

        if request.url.hostname in THIS_COMPUTER:  # compressing would take longer than sending
            del MutableHeaders(scope=scope)["Accept-Encoding"]
        return await app(scope, receive, send_with_headers)

    return handle


def _add(headers: MutableHeaders, request: HTTPConnection) -> None:
    headers.update(ALWAYS)
    # No proxy or browser keeps a copy of a download, and no script is stale after an upgrade.
    is_download = "Content-Disposition" in headers
    headers.setdefault("Cache-Control", "no-store" if is_download else "no-cache")
    if headers.get("Content-Type", "").startswith("text/html") and not is_download:
        headers.append("Set-Cookie", creator.cookie(request))
