"""Claiming and running jobs.

The worker that claims a large job queues its pieces and works through them on all its threads, while any idle
workers take some too. Finished pieces stay in the database, so after a crash only the others are run again.
"""

import functools
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import orjson
from sqlalchemy import ColumnElement

from shapegram.app.backend import Backend
from shapegram.app.broker import wake
from shapegram.app.logs import fields, request_id
from shapegram.app.refusals import Refusal
from shapegram.app.store import jobs, queue
from shapegram.app.store.database import DATABASE_AWAY
from shapegram.app.store.owned import Record
from shapegram.app.store.schema import jobs as job_table
from shapegram.app.tasks.stored import task_of
from shapegram.app.tasks.task import Outcome, Piece, Task
from shapegram.documents import dumps
from shapegram.errors import InputError
from shapegram.work import parallel_map, portion, thread_count
from shapegram.worker.lease import MAX_RESULT, TOO_LARGE, Interrupted, Lease

POLL_SECONDS = 0.05

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, backend: Backend, queue_name: str) -> None:
        self.backend = backend
        self.queue_name = queue_name
        self.stopping = threading.Event()
        self.busy = False
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._last_owner = 0

    def drain(self) -> None:
        """Run the queue's jobs until none is left."""
        self.busy = True
        try:
            while not self.stopping.is_set() and (job := self._claim(job_table.c.queue == self.queue_name)):
                if job.parent_id:
                    self._run_pieces(job.parent_id, self.stopping.is_set, claimed=[job])
                else:
                    self._hold(job, self._run_whole, self.stopping.is_set)
        finally:
            self.busy = False

    def _claim(self, wanted: ColumnElement[bool]) -> Record | None:
        with self.backend.engine.begin() as db:
            job = queue.claim(db, wanted, self._name, self.backend.settings.lease_seconds, self._last_owner)
        self._last_owner = job.owner if job else self._last_owner
        return job

    def _hold(self, job: Record, work: Callable[[Lease], Outcome], stopping: Callable[[], bool]) -> None:
        request_id.set(job.request_id)
        started = time.monotonic()
        about = {"job": job.id, "kind": job.kind, "attempt": job.attempt}
        with Lease(self.backend, job, stopping) as lease, suppress(Interrupted):
            try:
                lease.succeed(work(lease))
                log.info("job succeeded", extra=fields(**about, seconds=round(time.monotonic() - started, 3)))
            except Interrupted:
                log.info("job stopped", extra=fields(**about))
                lease.hand_back()
            except (InputError, Refusal) as error:
                log.info("job refused", extra=fields(**about, error=str(error)))
                lease.fail(str(error))
            except DATABASE_AWAY:
                raise  # The database is away. The lease will run out, and the job will be tried again.
            except Exception:
                log.exception("job failed", extra=fields(**about))
                lease.fail(f"a fault in the service stopped this job; its log has the details under {job.id}")

    def _run_whole(self, lease: Lease) -> Outcome:
        task = task_of(self.backend, lease.job)
        pieces = task.pieces()
        if len(pieces) == 1:
            lease.label = task.label_of(pieces[0])
            return task.run_here(pieces, lease.progress, lease)
        return task.combine(self._spread(lease, task, pieces), portion(lease.progress, task.pieces_share, 1))

    def _spread(self, lease: Lease, task: Task, pieces: Sequence[Piece]) -> list[bytes]:
        with lease.renewed() as db:
            if not queue.pieces_of(db, lease.job.id):
                queue.add_pieces(db, lease.job, [dumps(list(piece)) for piece in pieces])
        wake(self.backend.celery, self.queue_name, len(pieces) - 1)
        lease.follow = functools.partial(self._follow, lease, task.pieces_share)
        while True:
            self._run_pieces(lease.job.id, lease.should_stop, task)
            rows = self._follow(lease, task.pieces_share)
            if lease.should_stop():
                raise Interrupted
            if rows and all(row.status == "succeeded" for row in rows):
                break
            time.sleep(POLL_SECONDS)
        lease.follow = None
        with lease.renewed() as db:
            return [jobs.read_blob(db, row.id, "result") or b"" for row in rows]

    def _follow(self, lease: Lease, share: float) -> Sequence[Record]:
        """Show the pieces' progress as the job's, and fail the job as soon as one of them fails."""
        with self.backend.engine.connect() as db:
            rows = queue.pieces_of(db, lease.job.id)
        if reason := _reason_to_fail(rows):
            lease.fail(reason)
            raise Interrupted
        done = sum(row.status == "succeeded" for row in rows)
        doing = next((f": {row.progress['message']}" for row in rows if row.status == "running"), "")
        fraction = sum(row.progress["fraction"] for row in rows) / max(len(rows), 1)
        history = [series for row in rows for series in row.progress["history"]]
        lease.show(share * fraction, f"{done} of {len(rows)} parts done{doing}", history)
        return rows

    def _run_pieces(
        self, parent_id: str, stopping: Callable[[], bool], task: Task | None = None, claimed: Sequence[Record] = ()
    ) -> None:
        """Run the `claimed` pieces of a job, and then its queued ones, on every thread."""

        @functools.cache
        def parents_task() -> Task:
            with self.backend.engine.connect() as db:
                parent = queue.get(db, parent_id)
            if not parent:
                raise Interrupted
            return task_of(self.backend, parent)

        def run(lease: Lease) -> Outcome:
            with self.backend.engine.connect() as db:
                request = jobs.read_blob(db, lease.job.id, "request")
            if request is None:
                raise Interrupted
            piece, whole = orjson.loads(request), task or parents_task()
            lease.label = whole.label_of(piece)
            return Outcome(whole.run(piece, lease.progress, lease))

        def work_through(job: Record | None) -> None:
            while job := job or (None if stopping() else self._claim(job_table.c.parent_id == parent_id)):
                self._hold(job, run, stopping)
                job = None

        parallel_map(work_through, [*claimed, *[None] * (thread_count() - len(claimed))])


def _reason_to_fail(pieces: Sequence[Record]) -> str | None:
    if sum(piece.size for piece in pieces) > MAX_RESULT:
        return TOO_LARGE
    return next((piece.error for piece in pieces if piece.status == "failed"), None)
