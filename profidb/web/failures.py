"""Every failure is answered as {"error": message}, with a status that says whose fault it is."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from profidb import errors

_STATUSES: dict[type[errors.ProfidbError], int] = {
    errors.PermissionDeniedError: 403,
    errors.UnknownKeyError: 404,
    errors.DuplicateKeyError: 409,
    errors.ImageError: 422,
    errors.InvalidArgumentError: 422,
    errors.ConnectionFailedError: 503,
    errors.NotMigratedError: 503,
    errors.VersionMismatchError: 503,
}


class Failure(BaseModel):
    error: str


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message}, status, headers)


def status_of(error: errors.ProfidbError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def answer_failures(app: FastAPI) -> None:
    @app.exception_handler(errors.ProfidbError)
    async def ours(request: Request, error: errors.ProfidbError) -> JSONResponse:
        return failure(status_of(error), str(error))

    @app.exception_handler(HTTPException)
    async def http(request: Request, error: HTTPException) -> JSONResponse:
        return failure(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return failure(422, "; ".join(dict.fromkeys(map(_worded, error.errors()))))


def _worded(problem: Mapping[str, Any]) -> str:
    message = problem["msg"].removeprefix("Value error, ")
    # The location is "body" or "query", then the field's name if one field is at fault.
    return ": ".join([*problem["loc"][1:2], message])
