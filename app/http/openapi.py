"""OpenAPI for routes that read their own bodies and write their own answers."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from shapegram.app.http import problems
from shapegram.app.http.responses import MEDIA_TYPES, Job, Problem

SCHEMAS = "#/components/schemas/"

_bodies: dict[str, Any] = {}


def takes(*json: type, form: type | None = None) -> dict[str, Any]:
    """A route's `openapi_extra`, for a body that is one of these."""
    choices = [_reference(body) for body in json]
    content = {"application/json": {"schema": choices[0] if len(choices) == 1 else {"anyOf": choices}}}
    if form:
        content["multipart/form-data"] = {"schema": _reference(form)}
    return {"requestBody": {"required": True, "content": content}}


def gives(
    model: Any = None, formats: Sequence[str] = (), *, status: int = 200, job: bool = False, example: Any = None
) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`: JSON of this model, these other formats, or a job."""
    answer: dict[str, Any] = {"content": {MEDIA_TYPES.get(format, format): {} for format in formats}}
    if example:
        answer["content"]["application/json"] = {"example": example}
    responses: dict[int | str, dict[str, Any]] = {status: answer | ({"model": model} if model else {})}
    if job:
        responses[202] = {"model": Job, "description": "A job, whose URL is in `Location`."}
    return responses


def complete(app: FastAPI) -> None:
    """Add the bodies' schemas to the app's document, and make its errors problems."""
    generate = app.openapi

    def completed() -> dict[str, Any]:
        document = generate()
        problem = {problems.MEDIA_TYPE: {"schema": _reference(Problem)}}
        schemas = document["components"]["schemas"]
        for name in ("HTTPValidationError", "ValidationError"):
            schemas.pop(name, None)
        inputs: list[Any] = [(name, "validation", TypeAdapter(body)) for name, body in _bodies.items()]
        schemas |= TypeAdapter.json_schemas(inputs, ref_template=SCHEMAS + "{model}")[1]["$defs"]
        for operation in (operation for path in document["paths"].values() for operation in path.values()):
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "`detail` says what to change.", "content": problem}
            operation["responses"]["503"] = {"description": "Busy; see `Retry-After`.", "content": problem}
        return document

    app.openapi = completed  # type: ignore[method-assign]


def _reference(body: type) -> dict[str, str]:
    _bodies[body.__name__] = body
    return {"$ref": SCHEMAS + body.__name__}
