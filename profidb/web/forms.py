"""The fields that requests carry. They are forms, so that `curl -F` can send any of them with a file."""

import json
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal

from fastapi import HTTPException, Request, Response, UploadFile
from fastapi.routing import APIRoute
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from starlette.datastructures import FormData

from profidb.models import MAX_MATCHES, MODES, Mode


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


def _json_or_text(text: str) -> Any:
    return _parsed(text) if str(text).lstrip().startswith(("{", "[")) else [text]


# One value may go without the brackets and quotes of a JSON list.
OrText = BeforeValidator(_json_or_text, json_schema_input_type=str)
Texts = Annotated[list[str], OrText]
Operator = Literal["=", "!=", "~", ">=", "<=", ">", "<"]
Format = Literal["pdf", "html", "xlsx", "csv"]
Saved = Annotated[
    str,
    Field(
        pattern=r"^[0-9]{1,18}(\.[0-9]{1,18})?$",
        description="A picture that a matter keeps: 7 is matter 7's mark, and 7.31 that of its search 31.",
    ),
]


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


class FilterForm(Fields):
    filter: Annotated[dict[str, Any] | list[str | dict[str, Any]], OrText] | None = Field(
        None, description='{"nice": [9, 42]}, an entry such as filed>=2020, or a JSON list of either.'
    )
    where: Annotated[list[tuple[str, Operator, str]], FromJson] | None = Field(
        None, description='More entries, each in its three parts: [["filed", ">=", "2020"]].'
    )
    lacking: bool = Field(False, description="Also admit marks that lack a filtered field.")


class QueryForm(Fields):
    """What to search for. Words and a subject are a query of their own, or join one of the others."""

    image: UploadFile | None = Field(None, description="The query image.")
    key: str | None = Field(None, description="A stored image, which is left out of the result.")
    itself: bool = Field(False, description="Use the pixels of `key` as if they were uploaded.")
    objects: Annotated[list[Any], FromJson] | None = Field(
        None, description='Labelled objects as JSON: [{"class": "circle", "box": [0, 0, 9, 9]}].'
    )
    saved: Saved | None = None
    words: str | None = Field(None, description="Words, in place of those that the picture shows.")
    subject: str | None = Field(None, description="What is shown, such as: a lion with a crown.")
    crop: Annotated[tuple[float, float, float, float], FromCommas] | None = Field(
        None, description="left,top,right,bottom in pixels."
    )
    select: Annotated[list[int], FromCommas] | None = Field(
        None, description="Use only these objects: their positions in the description, as 0,2,3."
    )

    @model_validator(mode="after")
    def _has_a_query(self) -> QueryForm:
        given = (self.image is not None or self.objects is not None) + bool(self.key) + bool(self.saved)
        if given > 1 or not (given or self.words or self.subject or getattr(self, "like", None)):
            raise ValueError(
                "send one query: a file in the field `image`, a `key`, `objects`, `words` or a `subject`"
            )
        return self

    @property
    def has_mark(self) -> bool:
        """False for typed words or a typed subject alone."""
        return bool(self.image or self.key or self.saved or self.objects is not None)

    @property
    def label(self) -> str:
        if self.image:
            return self.image.filename or "image"
        return self.key or self.words or self.subject or ("sketch" if self.objects else "query")


class SearchForm(QueryForm, FilterForm):
    like: Texts = Field([], description="Draw the results towards a stored mark: its key, or a JSON list.")
    unlike: Texts = Field([], description="Or away from it.")
    k: int = Field(10, ge=1, le=MAX_MATCHES, description="How many matches.")
    mode: Mode = Field("overall", description=", ".join(MODES))
    threshold: int | None = Field(
        None, description="Drop images that lack more than this many of the query's objects of one class."
    )
    exact: bool = Field(False, description="Scan everything, with no approximate index.")


def content_of(upload: UploadFile) -> bytes:
    upload.file.seek(0)
    return upload.file.read()
