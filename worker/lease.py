"""A worker's hold on one job. Every write is conditional on still holding it, so a job commits at most once."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from sqlalchemy import Connection

from shapegram.app.backend import Backend
from shapegram.app.logs import fields
from shapegram.app.store import grammars, jobs, queue
from shapegram.app.store.database import DATABASE_AWAY, Now
from shapegram.app.store.owned import Record
from shapegram.app.tasks.task import Outcome
from shapegram.errors import LimitError

BEAT_SECONDS = 0.25
STOP_SECONDS = 4
MAX_HISTORY = 500
MAX_RESULT = 512 << 20
TOO_LARGE = f"the result is over the limit of {MAX_RESULT >> 20} MB; send less at a time"

log = logging.getLogger(__name__)


class Interrupted(Exception):
    """The job was canceled, another worker has it now, or this worker is shutting down."""


class Lease:
    """Renews itself on a thread while it is entered. It is also the job's Progress and its Checkpoint."""

    def __init__(self, backend: Backend, job: Record, stopping: Callable[[], bool]) -> None:
        self.job = job
        self.label: str | None = None
        # Gives the progress in place of the job's own reports, while that is spread over pieces.
        self.follow: Callable[[], object] | None = None
        self._backend = backend
        self._stopping = stopping
        self._state = {**job.progress, "message": "starting"}
        self._likelihoods: list[float] = self._earlier_likelihoods()
        self._lost = False
        self._done = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="lease", daemon=True)

    def __enter__(self) -> Self:
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._heart.join()

    def should_stop(self) -> bool:
        return self._lost or self._stopping()

    def progress(self, fraction: float, message: str, log_likelihood: float | None = None) -> None:
        if self.should_stop():
            raise Interrupted
        history = self._state["history"]
        if log_likelihood is not None:
            self._likelihoods.append(float(log_likelihood))
            history = [{"label": self.label, "log_likelihood": self._likelihoods[-MAX_HISTORY:]}]
        self.show(fraction, message, history)

    def show(self, fraction: float, message: str, history: list[dict[str, Any]]) -> None:
        fraction = min(max(float(fraction), self._state["fraction"]), 1)
        self._state = {"fraction": fraction, "message": message, "history": history}

    def load(self) -> bytes | None:
        with self._backend.engine.connect() as db:
            return jobs.read_blob(db, self.job.id, "checkpoint")

    def save(self, state: bytes) -> None:
        with self.renewed() as db:
            jobs.write_blob(db, self.job.id, "checkpoint", state)

    @contextmanager
    def renewed(self, **values: object) -> Iterator[Connection]:
        """A transaction that begins by changing the job, and so goes on only if the job is still held."""
        renewal = {"lease_until": Now() + self._backend.settings.lease_seconds, "progress": self._state}
        with self._backend.engine.begin() as db:
            if not queue.change_held(db, self.job, **renewal | values):
                self._lost = True
                raise Interrupted
            yield db

    def succeed(self, outcome: Outcome) -> None:
        if len(outcome.result) > MAX_RESULT:
            raise LimitError(TOO_LARGE)
        done = {**self._state, "fraction": 1, "message": "done"}
        size = self.job.size + len(outcome.result)
        with self.renewed(status="succeeded", finished_at=Now(), progress=done, size=size) as db:
            jobs.drop_scratch(db, self.job.id)
            jobs.write_blob(db, self.job.id, "result", outcome.result)
            if outcome.grammar:
                grammars.add(db, self.job.owner, outcome.grammar)

    def fail(self, reason: str) -> None:
        with self.renewed(status="failed", finished_at=Now(), error=reason) as db:
            jobs.drop_scratch(db, self.job.id)
        self._lost = True

    def hand_back(self) -> None:
        """Requeue the job without counting a crash, if it is still held."""
        with self._backend.engine.begin() as db:
            queue.change_held(db, self.job, status="queued")

    def _earlier_likelihoods(self) -> list[float]:
        return [value for series in self.job.progress["history"] for value in series["log_likelihood"]]

    def _beat(self) -> None:
        limit = self._backend.settings.job_seconds
        deadline = time.monotonic() + limit
        while not self.should_stop():
            if self._done.wait(BEAT_SECONDS):
                return
            try:
                if time.monotonic() > deadline:
                    self.fail(f"the job ran past the limit of {limit:g} seconds; ask for less at a time")
                if follow := self.follow:
                    follow()
                with self.renewed():
                    pass
            except Interrupted:
                break
            except DATABASE_AWAY as error:
                log.warning("the lease was not renewed", extra=fields(job=self.job.id, error=str(error)))
        self._enforce_stop()

    def _enforce_stop(self) -> None:
        """A running kernel hears nothing, so one that does not return ends the process. The supervisor replaces it."""
        if not self._done.wait(STOP_SECONDS):
            log.error("the job did not stop, so its worker exits", extra=fields(job=self.job.id))
            try:
                with self._backend.engine.begin() as db:
                    queue.release_all(db, self.job.worker)
            finally:
                os._exit(1)
