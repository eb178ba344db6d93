"""The checks that every request passes before a route sees it, and the headers on every answer."""

from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import FileResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from profidb.web.access import Access
from profidb.web.failures import failure

STATIC = Path(__file__).with_name("static")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware. A refused request's body is never read."""

    def __init__(self, app: ASGIApp, access: Access, max_upload: int) -> None:
        self._app = app
        self._access = access
        self._max_upload = max_upload
        self._too_large = f"the upload is larger than this server's limit of {max_upload / 2**20:g} MiB"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        # A chunked body declares no length.
        async def counting_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._max_upload:
                raise HTTPException(413, self._too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store" if _is_api(scope) else "no-cache")
            await send(message)

        await (self._refusal(HTTPConnection(scope)) or self._app)(scope, counting_receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if not self._access.knows_host(host):
            return failure(403, "this server does not answer to that host name; --allow-host adds one")
        foreign_origin = headers.get("origin") not in (None, f"http://{host}", f"https://{host}")
        # An <img> on another site sends no Origin. A link to the page from there is fine.
        foreign_page = _is_api(request.scope) and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign_origin or foreign_page:
            return failure(403, "requests from other sites are refused; a proxy must pass the Host header on")
        admitted = self._access.admits(headers.get("authorization", ""), host, request.cookies)
        if not admitted and not path.startswith("/static/"):
            challenge = {"WWW-Authenticate": "Bearer"}
            if path == "/":
                return FileResponse(STATIC / "sign-in.html", 401, challenge)
            return failure(
                401, "send the token as `Authorization: Bearer`, or reload the page to sign in", challenge
            )
        if int(headers.get("content-length", 0)) > self._max_upload:
            return failure(413, self._too_large)
        return None


def _is_api(scope: Scope) -> bool:
    return scope["path"].startswith("/api/")
