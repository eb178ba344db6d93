"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from profidb.client.clients import Client
from profidb.web.access import Access
from profidb.web.failures import Failure, answer_failures
from profidb.web.guard import STATIC, Guard
from profidb.web.routes import collection, matters, screens, searching, watching
from profidb.web.services import open_services

_ANY_FAILURE: dict[int | str, dict[str, Any]] = {"default": {"model": Failure, "description": "A failure."}}


def create_app(db: Client, access: Access, max_upload: int) -> FastAPI:
    """The API and the page. `db` serves nothing else, and the caller closes it. `max_upload` is in bytes."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        with open_services(db, access.has_token) as services:
            yield {"services": services}

    app = FastAPI(
        title="profidb",
        summary="Look-alike search for logos and trademarks.",
        description="A server that was given a token wants it as `Authorization: Bearer TOKEN`.",
        version=version("profidb"),
        lifespan=lifespan,
        # FastAPI's documentation pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(Guard, access=access, max_upload=max_upload)
    answer_failures(app)
    for routes in (searching, collection, watching, matters, screens):
        app.include_router(routes.router, prefix="/api", responses=_ANY_FAILURE)

    @app.post("/api/session", status_code=204, include_in_schema=False)
    async def sign_in(request: Request, response: Response) -> None:
        """The guard has checked the token. Pictures cannot send it as a header, so the page gets a cookie."""
        secure = request.headers.get("origin", "").startswith("https:")
        name, value = access.cookie(request.headers["host"])
        response.set_cookie(name, value, httponly=True, samesite="strict", secure=secure)

    @app.delete("/api/session", status_code=204, include_in_schema=False)
    async def sign_out(request: Request, response: Response) -> None:
        name, _ = access.cookie(request.headers["host"])
        response.delete_cookie(name, httponly=True, samesite="strict")

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    app.mount("/static", StaticFiles(directory=STATIC))
    return app
