"""Using a grammar: classifying, parsing and detecting."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from shapegram.app.http import bodies, example_answers, uploads
from shapegram.app.http.calls import Call, IdempotencyKey, Prefer, Preferences
from shapegram.app.http.dispatch import dispatch
from shapegram.app.http.openapi import gives, takes
from shapegram.app.http.payloads import Payload, read_json_or_files
from shapegram.app.http.responses import Coco, NamedDetections, Results
from shapegram.app.http.service import Lane
from shapegram.app.routes.datasets import open_for_work
from shapegram.app.store.items import Upload
from shapegram.app.tasks import batches
from shapegram.app.tasks.task import Order, Task
from shapegram.detection.options import DetectOptions
from shapegram.io.exports import ParseDrawing
from shapegram.models.model import Model
from shapegram.models.parsing import ParseOptions
from shapegram.results import Classification, Parse

CURVES = takes(bodies.InlineCurves, bodies.DatasetReference, form=bodies.Files)

router = APIRouter(prefix="/v1/grammars/{id}", tags=["inference"])


class ClassifyQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["json", "csv"] = "json"


class ParseQuery(ParseOptions):
    format: Literal["json", "svg", "csv", "tps", "parts"] = "json"
    view: ParseDrawing = Field(default="tree", description="What `format=svg` draws.")


class DetectQuery(DetectOptions):
    format: Literal["json", "svg", "png", "coco"] = "json"


@router.post(
    "/classify",
    responses=gives(Results[Classification], ["csv"], job=True, example=example_answers.CLASSIFIED),
    openapi_extra=CURVES,
)
async def classify(
    call: Call, id: str, query: Annotated[ClassifyQuery, Query()], prefer: Prefer, key: IdempotencyKey = None
) -> Response:
    """Name each curve's label. A keypoint grammar takes photographs instead."""

    def read(payload: Payload, model: Model) -> uploads.Input:
        return uploads.items_or_dataset_id(payload, batches.kind_classified_by(model), sparing=True)

    return await _infer(call, id, batches.ClassifyTask, read, query.model_dump(), prefer, key, call.lanes.curves)


@router.post(
    "/parse",
    responses=gives(Results[Parse], ["svg", "csv", "tps"], job=True, example=example_answers.PARSED),
    openapi_extra=CURVES,
)
async def parse(
    call: Call, id: str, query: Annotated[ParseQuery, Query()], prefer: Prefer, key: IdempotencyKey = None
) -> Response:
    """Find each curve's parts, corresponded points and landmarks, in its own coordinates."""

    def read(payload: Payload, model: Model) -> uploads.Input:
        batches.shape_only(model, "parse")
        return uploads.items_or_dataset_id(payload, "curves")

    return await _infer(call, id, batches.ParseTask, read, query.model_dump(), prefer, key, call.lanes.curves)


@router.post(
    "/detect",
    responses=gives(NamedDetections | Coco, ["svg", "png"], job=True, example=example_answers.DETECTED),
    openapi_extra=takes(bodies.DatasetReference, form=bodies.PhotographForm),
)
async def detect(
    call: Call, id: str, query: Annotated[DetectQuery, Query()], prefer: Prefer, key: IdempotencyKey = None
) -> Response:
    """Find the grammar's objects in a photograph, or in each photograph of a dataset."""

    def read(payload: Payload, model: Model) -> uploads.Input:
        return uploads.photograph_or_dataset_id(payload)

    return await _infer(call, id, batches.DetectTask, read, query.model_dump(), prefer, key, call.lanes.photographs)


async def _infer(
    call: Call,
    id: str,
    task: Callable[[Order], Task],
    read: Callable[[Payload, Model], uploads.Input],
    options: dict[str, Any],
    prefer: Preferences,
    key: str | None,
    lane: Lane,
) -> Response:
    lane.require_room()  # Before the body is read, so that a refusal costs little.
    payload = await read_json_or_files(call.request)
    format, view = options.pop("format"), options.pop("view", "tree")

    def build() -> Task:
        model = call.backend.catalogue.model(call.owner, id)
        given = read(payload, model)
        items = given if isinstance(given, Upload) else open_for_work(call, given.dataset_id, given.where)
        return task(Order(options, items, grammar_id=id, model=model))

    lane = call.lanes.photographs if payload.files else lane
    return await dispatch(call, payload, build, lane=lane, prefer=prefer, key=key, format=format, view=view)
