"""Writing answers, and their shapes for OpenAPI. Answers are written by orjson, and not checked on the way out."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any, Generic, Literal, TypeVar

from fastapi import Response
from fastapi.responses import StreamingResponse
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from shapegram.app.http.bodies import CurveEntry
from shapegram.app.http.service import Lane
from shapegram.app.store.items import Kind
from shapegram.documents import dumps
from shapegram.geometry.curve import Curve, Skipped
from shapegram.io.paths import Content, bytes_of
from shapegram.io.writing import write_curves
from shapegram.results import Detections

Item = TypeVar("Item")
CurveFormat = Literal["json", "csv", "tps", "svg"]

BLOCK_BYTES = 1 << 20
MEDIA_TYPES = {
    "json": "application/json",
    "coco": "application/json",
    "csv": "text/csv",
    "parts": "text/csv",
    "tps": "text/plain",
    "tpsdig": "text/plain",
    "svg": "image/svg+xml",
    "png": "image/png",
}


def as_json(value: object, status: int = 200, location: str | None = None) -> Response:
    return Response(dumps(value), status, {"Location": location} if location else None, MEDIA_TYPES["json"])


def as_format(content: str | bytes, format: str) -> Response:
    return Response(content, media_type=MEDIA_TYPES[format])


def as_picture(content: bytes) -> Response:
    try:
        media_type = Image.open(io.BytesIO(content)).get_format_mimetype()
    except (OSError, Image.DecompressionBombError):  # Such as a mask that is an array.
        media_type = None
    return Response(content, media_type=media_type or "application/octet-stream")


def as_stream(content: Content, format: str, lane: Lane) -> Response:
    """Call it in the lane. The first blocks are made at once, so that a refusal still gets its status."""
    blocks = _blocks(content)
    first = list(islice(blocks, 2))
    if len(first) < 2:
        return as_format(b"".join(first), format)
    return StreamingResponse(lane.stream(chain(first, blocks)), media_type=MEDIA_TYPES[format])


def _blocks(content: Content) -> Iterator[bytes]:
    block = bytearray()
    for piece in bytes_of(content):
        block += piece
        if len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)


def as_curves(curves: Sequence[Curve], format: CurveFormat) -> Response:
    return as_format(write_curves(curves, format), format)


class Problem(BaseModel):
    type: str = Field(examples=["about:blank"])
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["curves[3]: a closed curve needs at least 3 distinct points, and this has 2"])


class Health(BaseModel):
    status: Literal["ok"]


class Page(BaseModel, Generic[Item]):
    items: list[Item] = Field(description="Newest first.")
    total: int


class FileNotes(BaseModel):
    skipped: list[Skipped] = Field(description="The specimens and files that were lost.")
    warnings: list[Skipped] = Field([], description="What was kept on an assumption that may be wrong.")
    counts: dict[str, int] = Field({}, description="What was left out and is no specimen.", examples=[{"specks": 3}])


class Dataset(FileNotes):
    id: str = Field(examples=["dataset_1f6c0a9be2d4478a35c1"])
    name: str | None = Field(examples=["leaves"])
    kind: Kind
    count: int = Field(examples=[24])
    labels: dict[str, int] = Field(examples=[{"elm": 12, "oak": 12}])
    version: int = Field(description="Rises with each change to its curves.", examples=[1])
    size: int = Field(description="The bytes that count against the key's storage.", examples=[94_210])
    created_at: datetime


class Addition(Dataset):
    """The dataset as it is now. `skipped`, `warnings` and `counts` are those of this request."""

    added: list[str] = Field(description="The new curves' ids.", examples=[["curve_d4478a35c1_24"]])
    changed: list[str] = Field(description="The ids of the curves that a table changed.")


class CurveList(BaseModel):
    curves: list[CurveEntry]


class GrammarSummary(BaseModel):
    """Further fields depend on the kind."""

    model_config = ConfigDict(extra="allow", title="Grammar")

    id: str = Field(examples=["grammar_7be01c55d9a2f3046e8d"])
    name: str | None = Field(examples=["leaves"])
    kind: Literal["shape", "keypoint"]
    labels: list[str | None] = Field(examples=[["elm", "oak"]])
    symbol_count: int = Field(examples=[124])
    rule_count: int = Field(examples=[310])
    trained_on: dict[str, Any] | None = Field(description="The dataset, its version and the conditions on it.")
    example: bool = Field(description="Whether it comes with the installation.")
    created_at: datetime | None


class Results(FileNotes, Generic[Item]):
    results: list[Item] = Field(description="In the input's order.")


class NamedDetections(Detections):
    name: str


class Coco(BaseModel):
    images: list[dict[str, Any]]
    annotations: list[dict[str, Any]]
    categories: list[dict[str, Any]]


class Series(BaseModel):
    label: str | None = Field(examples=["elm"])
    log_likelihood: list[float | None] = Field(examples=[[-41.2, 12.9, 20.4]])


class JobProgress(BaseModel):
    fraction: float = Field(ge=0, le=1, examples=[0.4])
    message: str = Field(examples=["3 of 8 parts done"])
    history: list[Series] = Field(description="For training: the likelihood after each round of EM.")


class Job(BaseModel):
    id: str = Field(examples=["job_c2a94e07b1d85f6630aa"])
    kind: Literal["train", "classify", "parse", "detect", "analysis", "neighbours", "sequence"]
    status: Literal["queued", "running", "succeeded", "failed", "canceled"]
    progress: JobProgress
    result: dict[str, Any] | None = Field(
        description="What the request would have answered at once, or a training's `grammar_id`.",
        examples=[{"grammar_id": "grammar_7be01c55d9a2f3046e8d"}],
    )
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    urls: dict[Literal["self", "events", "cancel", "result"], str]
