"""Parsing strings."""

from fastapi import APIRouter, Response

from shapegram.app.http.calls import Call, IdempotencyKey, Prefer
from shapegram.app.http.dispatch import dispatch
from shapegram.app.http.openapi import gives, takes
from shapegram.app.http.payloads import read_json, read_object
from shapegram.app.tasks.sequence_parsing import SequenceTask
from shapegram.app.tasks.task import Order, Task
from shapegram.grammar.strings import SequenceParse, SequenceRequest

router = APIRouter(prefix="/v1/sequences", tags=["sequences"])


@router.post("/parse", responses=gives(SequenceParse, job=True), openapi_extra=takes(SequenceRequest))
async def parse_sequence(call: Call, prefer: Prefer, key: IdempotencyKey = None) -> Response:
    """The cheapest parse of a string under a weighted context-free grammar. A very long one becomes a job."""
    call.lanes.bulk.require_room()
    payload = await read_json(call.request)

    def build() -> Task:
        return SequenceTask(Order(read_object(payload.json)))

    return await dispatch(call, payload, build, lane=call.lanes.bulk, prefer=prefer, key=key)
