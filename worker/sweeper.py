"""The repairs that every worker process makes, whatever else it is doing."""

import logging

from shapegram.app.broker import wake
from shapegram.app.logs import fields
from shapegram.app.store import queue
from shapegram.app.store.database import DATABASE_AWAY
from shapegram.worker.runner import Runner

SWEEP_SECONDS = 1
DAY = 86_400

log = logging.getLogger(__name__)


def sweep_until_stopped(runner: Runner) -> None:
    while not runner.stopping.is_set():
        try:
            sweep(runner)
        except DATABASE_AWAY as error:
            log.warning("the database did not answer", extra=fields(error=str(error)))
        except Exception:
            log.exception("the sweep failed")  # The next one must still run, or lost jobs would stay lost.
        runner.stopping.wait(SWEEP_SECONDS)


def sweep(runner: Runner) -> None:
    """Recover the jobs of silent workers, clear old jobs, and replace lost wake-ups."""
    backend = runner.backend
    with backend.engine.begin() as db:
        for job in queue.recover_expired(db):
            log.warning("a lease ran out", extra=fields(job=job.id, worker=job.worker, crashes=job.crashes + 1))
        queue.clear_old(db, backend.settings.keep_jobs_days * DAY)
        waiting = queue.backlog(db).get(runner.queue_name)
    # Only an idle worker asks, so that wake-ups do not pile up behind a long job.
    if waiting and waiting.queued and not runner.busy:
        wake(backend.celery, runner.queue_name)
