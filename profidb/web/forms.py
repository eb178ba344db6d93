"""The fields that requests carry. They are forms, so that `curl -F` can send any of them with a file."""

import json
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal

from fastapi import HTTPException, Request, Response, UploadFile
from fastapi.routing import APIRoute
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from starlette.datastructures import FormData

from profidb.models import MAX_MATCHES, Mode


def _not_a_number(name: str) -> None:
    raise ValueError(f"{name} is not a number")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=_not_a_number)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"not JSON text: {error}") from None


# Text in the form and in the OpenAPI description, and a structure from here on.
FromJson = BeforeValidator(_parsed, json_schema_input_type=str)
FromCommas = BeforeValidator(lambda text: str(text).replace(",", " ").split(), json_schema_input_type=str)

JsonObject = Annotated[dict[str, Any], FromJson]


class _FormRequest(Request):
    async def form(self, **limits: Any) -> FormData:  # type: ignore[override]
        body = await super().form(**limits)
        fields = FormData([*self.query_params.multi_items(), *body.multi_items()])
        # FastAPI would keep the last, and a second query or filter would go unsearched.
        if len(fields.multi_items()) > len(fields):
            await fields.close()
            name, _ = Counter(name for name, _ in fields.multi_items()).most_common()[0]
            raise HTTPException(422, f"{name}: send this field only once")
        return fields


class FormRoute(APIRoute):
    """Takes a form's fields from the address too, where `?k=50` would otherwise be passed over."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            return await handle(_FormRequest(request.scope, request.receive))

        return handler


class Fields(BaseModel):
    # A mistyped `filter` or `k` must not be passed over.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """An HTML form sends its empty inputs too, and FastAPI wraps the text of a list field in a list."""
        texts = {name: value[0] if isinstance(value, list) else value for name, value in fields.items()}
        return {name: text for name, text in texts.items() if text != ""}


class QueryForm(Fields):
    """What to search for: an image, a stored key or objects."""

    image: UploadFile | None = Field(None, description="The query image.")
    key: str | None = Field(None, description="A stored image, which is left out of the result.")
    objects: Annotated[list[Any], FromJson] | None = Field(
        None, description='Labelled objects as JSON: [{"class": "circle", "box": [0, 0, 9, 9]}].'
    )
    crop: Annotated[tuple[float, float, float, float], FromCommas] | None = Field(
        None, description="left,top,right,bottom in pixels."
    )
    select: Annotated[list[int], FromCommas] | None = Field(
        None, description="Use only these objects: their positions in the description, as 0,2,3."
    )

    @model_validator(mode="after")
    def _has_a_query(self) -> "QueryForm":
        if (self.image is None and self.objects is None) == (self.key is None):
            raise ValueError("send one query: a file in the field `image`, a `key` or `objects`")
        return self

    @property
    def label(self) -> str:
        return (self.image.filename or "image") if self.image else self.key or "sketch"

    @property
    def content(self) -> bytes | None:
        return None if self.image is None else content_of(self.image)

    def query(self) -> dict[str, Any]:
        """The arguments for the client's `describe` and `search`."""
        return {"source": self.content} | {
            name: getattr(self, name) for name in ("key", "objects", "crop", "select")
        }


class SearchForm(QueryForm):
    k: int = Field(10, ge=1, le=MAX_MATCHES, description="How many matches.")
    mode: Mode = "overall"
    threshold: int | None = Field(
        None, description="Drop images that lack more than this many of the query's objects of one class."
    )
    filter: JsonObject | None = Field(None, description='Metadata as JSON: {"nice": [9, 42]}.')
    exact: bool = Field(False, description="Scan everything, with no approximate index.")

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("k", "mode", "threshold", "filter", "exact")}


class ExplainForm(QueryForm):
    match: str = Field(description="The stored image's key.")
    mode: Mode = "overall"


class ReportForm(SearchForm):
    format: Literal["html", "csv"] = "html"
    keys: Annotated[set[str], FromJson] | None = Field(
        None, min_length=1, description="The matches to report, as a JSON list of keys. Default: all."
    )


class WatchForm(QueryForm):
    name: str
    minimum: float | None = Field(None, description="The lowest score that is a hit.")
    filter: JsonObject | None = None


class AddForm(Fields):
    image: UploadFile
    key: str | None = Field(None, description="Default: the file's name.")
    metadata: JsonObject | None = Field(
        None, description="A JSON object. Text in `nice` or `vienna` is read as in a manifest."
    )
    replace: bool = Field(False, description="Replace another image that has this key.")


def content_of(upload: UploadFile) -> bytes:
    upload.file.seek(0)
    return upload.file.read()
