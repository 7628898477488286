"""The one place that decides whether a task is answered at once or becomes a job."""

import time
from collections.abc import AsyncIterator, Callable
from typing import TypeVar, cast

import anyio
from fastapi import Response
from sqlalchemy.exc import IntegrityError

from shapegram.app.http.calls import Call, Preferences
from shapegram.app.http.payloads import Payload
from shapegram.app.http.responses import as_json, as_stream
from shapegram.app.http.service import Lane
from shapegram.app.store import jobs
from shapegram.app.store.admission import Retry, made_before
from shapegram.app.store.items import Stored, Upload
from shapegram.app.store.owned import Record
from shapegram.app.tasks.rendering import render, require_format
from shapegram.app.tasks.stored import submit
from shapegram.app.tasks.task import Task
from shapegram.errors import LimitError
from shapegram.io.exports import ParseDrawing
from shapegram.work import Progress

Result = TypeVar("Result")

MAX_AT_ONCE = 200
BULK_BYTES = 32 << 20
FIRST_POLL_SECONDS = 0.02
LAST_POLL_SECONDS = 0.25
ASK_FOR_A_JOB = "send `Prefer: respond-async` to run it as a job"


async def dispatch(
    call: Call,
    payload: Payload,
    build: Callable[[], Task],
    *,
    lane: Lane,
    prefer: Preferences,
    key: str | None,
    format: str = "json",
    view: ParseDrawing = "tree",
) -> Response:
    def decide(retry: Retry) -> Response | str:
        if not prefer.job:  # Before the slow work of reading them.
            _require_few(payload.count_pictures(), "pictures")
        task = build()
        items = task.order.items
        of_dataset = isinstance(items, Stored)
        require_format(task.kind, format, of_dataset=of_dataset)
        if of_dataset or prefer.job or task.needs_job():
            return submit(call.backend, call.caller, task, retry)
        result = _at_once(task, call.backend.settings.at_once_seconds)
        content = render(task.kind, lambda: iter([result]), format, view, lambda: cast(Upload, items))
        return as_stream(content, format, call.lanes.bulk)

    lane = call.lanes.bulk if payload.size > BULK_BYTES else lane
    answer = await lane.run(lambda: only_once(call, key, payload, decide))
    return answer if isinstance(answer, Response) else await job_answer(call, answer, prefer.wait, status=202)


def only_once(call: Call, key: str | None, payload: Payload, make: Callable[[Retry], Result]) -> Result | str:
    """What `make` gives, or the id of what the same request made before."""
    retry = call.retry(key, payload)

    def earlier() -> str | None:
        with call.backend.engine.connect() as db:
            return made_before(db, call.owner, retry)

    try:
        return (key and earlier()) or make(retry)
    except IntegrityError:  # A retry overtook this request.
        if id := earlier():
            return id
        raise


async def job_answer(call: Call, id: str, wait: float = 0, status: int = 200) -> Response:
    row = await job_after(call, id, wait)
    job = await call.service.query(lambda db: jobs.described(db, row))
    return as_json(job, status, job["urls"]["self"] if status == 202 else None)


async def job_after(call: Call, id: str, seconds: float) -> Record:
    """The job once it has ended, or the time has passed."""
    async for row in watch(call, id, seconds):
        last = row
    return last


async def watch(call: Call, id: str, seconds: float) -> AsyncIterator[Record]:
    """The job, over and over, until it ends, the time passes, the caller leaves or the service stops."""
    deadline, pause = time.monotonic() + seconds, FIRST_POLL_SECONDS
    while True:
        row = await call.service.query(lambda db: jobs.find(db, call.owner, id))
        yield row
        left = deadline - time.monotonic()
        if row.status not in jobs.UNFINISHED or left <= 0 or call.service.stopping:
            return
        await anyio.sleep(min(pause, left))
        pause = min(1.2 * pause, LAST_POLL_SECONDS)
        if await call.request.is_disconnected():
            return


def _require_few(count: int, things: str) -> None:
    if count > MAX_AT_ONCE:
        raise LimitError(f"up to {MAX_AT_ONCE} {things} are answered at once, not {count:,}; {ASK_FOR_A_JOB}")


def _at_once(task: Task, seconds: float) -> bytes:
    if items := task.order.items:
        _require_few(items.count, items.kind)
    too_long = LimitError(
        f"this is more than the {seconds:g} seconds of work that is answered at once; {ASK_FOR_A_JOB}"
    )
    if task.seconds() > seconds:
        raise too_long
    # The estimate may be low, or the machine slow.
    return task.run_here(task.pieces(), _until(time.monotonic() + 4 * seconds, too_long)).result


def _until(deadline: float, error: Exception) -> Progress:
    def progress(fraction: float, message: str, log_likelihood: float | None = None) -> None:
        if time.monotonic() > deadline:
            raise error

    return progress
