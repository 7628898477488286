"""Writing answers, and their shapes for OpenAPI. Answers are written by orjson, and not checked on the way out."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from shapegram.app.http.bodies import CurveEntry
from shapegram.app.store.datasets import Kind
from shapegram.documents import dumps
from shapegram.geometry.curve import Curve, Skipped
from shapegram.io.writing import write_curves
from shapegram.results import Detections

Item = TypeVar("Item")
CurveFormat = Literal["json", "csv", "tps", "svg"]

MEDIA_TYPES = {
    "json": "application/json",
    "coco": "application/json",
    "csv": "text/csv",
    "tps": "text/plain",
    "svg": "image/svg+xml",
    "png": "image/png",
}


def as_json(value: object, status: int = 200, location: str | None = None) -> Response:
    return Response(dumps(value), status, {"Location": location} if location else None, MEDIA_TYPES["json"])


def as_format(content: str | bytes, format: str) -> Response:
    return Response(content, media_type=MEDIA_TYPES[format])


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


class Dataset(BaseModel):
    id: str = Field(examples=["dataset_1f6c0a9be2d4478a35c1"])
    name: str | None = Field(examples=["leaves"])
    kind: Kind
    count: int = Field(examples=[24])
    labels: dict[str, int] = Field(examples=[{"elm": 12, "oak": 12}])
    skipped: list[Skipped]
    created_at: datetime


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
    example: bool = Field(description="Whether it comes with the installation.")
    created_at: datetime | None


class Results(BaseModel, Generic[Item]):
    results: list[Item] = Field(description="In the input's order.")
    skipped: list[Skipped] = Field(description="What was left out of the files that were sent.")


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
    kind: Literal["train", "classify", "parse", "detect", "sequence"]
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
