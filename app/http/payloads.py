"""A request's body, as JSON or as files."""

import codecs
import hashlib
from dataclasses import dataclass, field
from typing import Any

import pydantic_core
from fastapi import Request
from starlette.datastructures import UploadFile

from shapegram.documents import dumps
from shapegram.errors import InputError, LimitError
from shapegram.io.archives import IMAGE_SUFFIXES, MAX_FILES, unpack
from shapegram.io.json_points import lift_points

MAX_VALUES = 16_000_000


@dataclass(frozen=True)
class Payload:
    json: bytes = b""
    files: list[tuple[str, bytes]] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.json) + sum(len(content) for _, content in self.files)

    def count_pictures(self) -> int:
        return sum(member.suffix in IMAGE_SUFFIXES for member in unpack(self.files)[0])

    def digest(self, target: object) -> str:
        """The same for a retry, whose multipart boundary differs."""
        files = [[name, hashlib.sha256(content).hexdigest()] for name, content in self.files]
        digest = hashlib.sha256(dumps([target, files, sorted(self.fields.items())]))
        digest.update(self.json)
        return digest.hexdigest()


async def read_json(request: Request) -> Payload:
    """Whatever its Content-Type says, since `curl -d` sends JSON as a form."""
    return Payload(await request.body())


async def read_json_or_files(request: Request) -> Payload:
    content_type = request.headers.get("content-type", "").lower()
    if content_type.startswith("image/"):
        return Payload(files=[("image", await request.body())])
    if not content_type.startswith("multipart/form-data"):
        return await read_json(request)
    payload = Payload()
    async with request.form(max_files=MAX_FILES) as form:
        for name, part in form.multi_items():
            if isinstance(part, UploadFile):
                payload.files.append((part.filename or name, await part.read()))
            elif part:  # A browser sends the fields that were left blank.
                payload.fields[name] = part
    if not payload.files:
        raise InputError(
            "the form has no file; send each as a `file` part with a filename, as `curl -F file=@PATH` does"
        )
    return payload


def read_object(body: bytes) -> dict[str, Any]:
    """NaN and Infinity are let through, so that the error can name the curve or field that has one."""
    if not body.strip():
        raise InputError("the request has no body; send a JSON object")
    if body.count(b",") + body.count(b"[") + body.count(b"{") > MAX_VALUES:
        raise LimitError(f"the JSON is over the limit of {MAX_VALUES:,} values, apart from points; send less at a time")
    try:
        value = pydantic_core.from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=True)
    except ValueError as error:
        raise InputError(f"the body is not JSON ({error}); send JSON, or files as multipart `file` parts") from None
    if not isinstance(value, dict):
        raise InputError('the body must be a JSON object, such as {"curves": [...]}')
    return value


def read_with_points(body: bytes) -> dict[str, Any]:
    """As `read_object`, but the points of each of "curves" are an array, where they are plain pairs of numbers."""
    rest, arrays = lift_points(body)
    try:
        value = read_object(rest)
    except LimitError:
        raise
    except InputError:
        return read_object(body)  # For the error's true line and column.
    curves = value.get("curves")
    for curve in curves if isinstance(curves, list) else ():
        if isinstance(curve, dict) and isinstance(token := curve.get("points"), str):
            curve["points"] = arrays.get(token, token)
    return value
