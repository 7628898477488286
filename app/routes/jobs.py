"""Following, canceling and collecting jobs."""

import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from shapegram.app.http.calls import Call, Paging, Prefer
from shapegram.app.http.dispatch import job_after, job_answer, watch
from shapegram.app.http.openapi import gives
from shapegram.app.http.responses import CurveList, Job, Page, as_json, as_stream
from shapegram.app.refusals import Conflict, NotFound
from shapegram.app.store import jobs, owned
from shapegram.app.store.database import DATABASE_AWAY
from shapegram.app.tasks.rendering import ResultView, render
from shapegram.app.tasks.stored import input_of
from shapegram.documents import dumps
from shapegram.io.writing import stream_curves

LISTED_RESULT_BYTES = 4096
KEEP_ALIVE_SECONDS = 15

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


@router.get("", responses=gives(Page[Job]))
def list_jobs(call: Call, paging: Annotated[Paging, Query()]) -> Response:
    """A large `result` is null here; the job itself has it."""
    with call.backend.engine.connect() as db:
        rows, total = owned.page(db, jobs.visible_to(call.owner), paging.limit, paging.offset)
        return as_json({"items": [jobs.described(db, row, LISTED_RESULT_BYTES) for row in rows], "total": total})


@router.get("/{id}", responses=gives(Job))
async def get_job(call: Call, id: str, prefer: Prefer) -> Response:
    return await job_answer(call, id, prefer.wait)


@router.delete("/{id}", status_code=204)
def delete_job(call: Call, id: str) -> None:
    """Forget a job that has ended, with its result. A grammar that it trained stays."""
    with call.backend.engine.begin() as db:
        jobs.remove(db, jobs.find(db, call.owner, id).id)


@router.post("/{id}/cancel", responses=gives(Job))
async def cancel_job(call: Call, id: str) -> Response:
    """A job that has already ended stays as it is."""
    await call.service.query(lambda db: jobs.cancel(db, jobs.find(db, call.owner, id).id))
    return await job_answer(call, id)


@router.get("/{id}/events", response_class=Response, responses=gives(formats=["text/event-stream"]))
async def get_events(call: Call, id: str) -> Response:
    """Server-sent events, each the whole job, whenever it changes and until it ends."""
    await job_after(call, id, 0)
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(_events(call, id), media_type="text/event-stream", headers=headers)


async def _events(call: Call, id: str) -> AsyncIterator[bytes]:
    last, sent_at = None, time.monotonic()
    # The status has been sent by then, so the stream just ends, and the client asks again.
    with suppress(NotFound, *DATABASE_AWAY):
        async for row in watch(call, id, math.inf):
            if (row.status, row.progress) != last:
                yield b"data: %b\n\n" % dumps(await call.service.query(partial(jobs.described, row=row)))
            elif time.monotonic() - sent_at > KEEP_ALIVE_SECONDS:
                yield b": still here\n\n"
            else:
                continue
            last, sent_at = (row.status, row.progress), time.monotonic()


@router.get("/{id}/result", responses=gives(dict[str, Any], ["csv", "tps", "svg", "png"]))
async def get_result(
    call: Call,
    id: str,
    prefer: Prefer,
    format: Literal["json", "csv", "tps", "svg", "png", "coco", "parts"] = "json",
    view: ResultView | None = None,
) -> Response:
    """The result alone, in any format that its request offers. Until the job succeeds, the answer is 409."""
    job = await job_after(call, id, prefer.wait)

    def write() -> Response:
        if job.status != "succeeded":
            raise Conflict(f"the job has no result, since its status is {job.status}. {job.error or ''}".strip())
        written, inputs = partial(jobs.stream_result, call.backend.engine, id), partial(input_of, call.backend, job)
        return as_stream(render(job.kind, written, format, view, inputs), format, call.lanes.bulk)

    return await call.lanes.bulk.run(write)


@router.get("/{id}/curves", responses=gives(CurveList))
async def get_parsed_curves(call: Call, id: str) -> Response:
    """The curves that a job parsed, as they were then. A parse's indices are into their points."""
    job = await job_after(call, id, 0)
    if (job.kind, job.status) != ("parse", "succeeded"):
        raise Conflict(f"only a parse that has succeeded keeps its curves, and this is a {job.kind} ({job.status})")

    def write() -> Response:
        curves = input_of(call.backend, job)
        return as_stream(stream_curves(curves.each(range(curves.count)), "json"), "json", call.lanes.bulk)

    return await call.lanes.bulk.run(write)
