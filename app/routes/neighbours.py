"""Searching a dataset by shape."""

from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from shapegram.app.http import example_answers, uploads
from shapegram.app.http.calls import Call, IdempotencyKey, Prefer
from shapegram.app.http.dispatch import dispatch
from shapegram.app.http.openapi import gives
from shapegram.app.http.payloads import read_json_or_files
from shapegram.app.http.responses import Results
from shapegram.app.routes.datasets import open_for_work
from shapegram.app.routes.inference import CURVES
from shapegram.app.store.items import Upload
from shapegram.app.tasks.neighbour_search import NeighbourTask
from shapegram.app.tasks.task import Order, Task
from shapegram.results import Neighbourhood
from shapegram.retrieval.gallery import NeighbourOptions

router = APIRouter(prefix="/v1/datasets/{id}", tags=["datasets"])


class NeighbourQuery(NeighbourOptions):
    format: Literal["json", "csv"] = "json"


@router.post(
    "/neighbours",
    responses=gives(Results[Neighbourhood], ["csv"], job=True, example=example_answers.NEIGHBOURS),
    openapi_extra=CURVES,
)
async def find_neighbours(
    call: Call, id: str, query: Annotated[NeighbourQuery, Query()], prefer: Prefer, key: IdempotencyKey = None
) -> Response:
    """The dataset's curves that are most like each curve sent, nearest first. The first search indexes it."""
    call.lanes.curves.require_room()
    payload = await read_json_or_files(call.request)

    def build() -> Task:
        given = uploads.items_or_dataset_id(payload, "curves", sparing=True)
        items = given if isinstance(given, Upload) else open_for_work(call, given.dataset_id, given.where)
        options = {"dataset_id": id, "count": query.count, "caller": asdict(call.caller)}
        return NeighbourTask(Order(options, items, galleries=call.backend.galleries))

    lane = call.lanes.photographs if payload.files else call.lanes.curves
    return await dispatch(call, payload, build, lane=lane, prefer=prefer, key=key, format=query.format)
