"""The job table as a queue: claims, leases and sweeps."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, func, select, update

from shapegram.app.store import jobs as job_store
from shapegram.app.store import snapshots
from shapegram.app.store.database import Now
from shapegram.app.store.owned import Record
from shapegram.app.store.schema import jobs

MAX_CRASHES = 3
POISONED = f"the job stopped its worker {MAX_CRASHES} times, most likely for lack of memory; try a smaller input"


def claim(
    db: Connection, wanted: ColumnElement[bool], worker: str, seconds: float, last_owner: int = 0
) -> Record | None:
    """Take a lease on a queued job that is `wanted`: the oldest of the owner whose turn follows `last_owner`'s."""
    turns = jobs.c.owner <= last_owner, jobs.c.owner, jobs.c.created_at, jobs.c.position
    waiting = select(jobs.c.id).where(jobs.c.status == "queued", wanted).order_by(*turns)
    oldest = waiting.limit(1).with_for_update(skip_locked=True).correlate(None).scalar_subquery()
    taking = update(jobs).where(jobs.c.id == oldest, jobs.c.status == "queued")
    lease = {"attempt": jobs.c.attempt + 1, "worker": worker, "lease_until": Now() + seconds, "started_at": Now()}
    return db.execute(taking.values(status="running", **lease).returning(jobs)).first()


def change_held(db: Connection, job: Record, **values: Any) -> bool:
    """Change a claimed job. False means that it was canceled or given to another worker, and nothing changed."""
    held = update(jobs).where(jobs.c.id == job.id, jobs.c.attempt == job.attempt, jobs.c.status == "running")
    return bool(db.execute(held.values(values)).rowcount)


def release_all(db: Connection, worker: str) -> None:
    db.execute(update(jobs).where(jobs.c.status == "running", jobs.c.worker == worker).values(status="queued"))


def add_pieces(db: Connection, parent: Record, requests: Sequence[bytes]) -> None:
    """Pieces are as old as their parent, so that a job that has begun ends before later ones begin."""
    inherited = {name: getattr(parent, name) for name in ("owner", "kind", "queue", "created_at", "request_id")}
    for position, request in enumerate(requests):
        job_store.add(db, f"{parent.id}_{position}", request, position, parent_id=parent.id, **inherited)


def pieces_of(db: Connection, parent_id: str) -> Sequence[Record]:
    columns = jobs.c["id", "status", "progress", "error", "size"]
    return db.execute(select(*columns).where(jobs.c.parent_id == parent_id).order_by(jobs.c.position)).all()


def get(db: Connection, id: str) -> Record | None:
    return db.execute(select(jobs).where(jobs.c.id == id)).first()


def recover_expired(db: Connection) -> Sequence[Record]:
    """Requeue each job whose worker has gone silent, or fail it if that keeps happening."""
    expired = select(jobs).where(jobs.c.status == "running", jobs.c.lease_until < Now())
    rows = db.execute(expired.with_for_update(skip_locked=True)).all()
    for job in rows:
        if job.crashes + 1 < MAX_CRASHES:
            change_held(db, job, status="queued", crashes=job.crashes + 1)
        elif change_held(db, job, status="failed", crashes=job.crashes + 1, error=POISONED, finished_at=Now()):
            job_store.drop_scratch(db, job.id)
    return rows


def clear_old(db: Connection, seconds: float) -> None:
    old = select(jobs.c.id).where(jobs.c.finished_at < Now() - seconds, jobs.c.parent_id.is_(None))
    if ids := db.scalars(old.limit(100)).all():
        read = db.scalars(delete(jobs).where(jobs.c.id.in_(ids)).returning(jobs.c.dataset_id)).all()
        for dataset_id in sorted(filter(None, set(read))):
            snapshots.release(db, dataset_id)


def backlog(db: Connection) -> dict[str, Record]:
    """By queue: how many jobs and pieces are `queued` and `running`, and the `age` of the oldest queued one."""
    queued = jobs.c.status == "queued"
    query = select(
        jobs.c.queue,
        func.count(case((queued, 1))).label("queued"),
        func.count(case((~queued, 1))).label("running"),
        func.coalesce(Now() - func.min(case((queued, jobs.c.created_at))), 0).label("age"),
    )
    rows = db.execute(query.where(jobs.c.status.in_(job_store.UNFINISHED)).group_by(jobs.c.queue))
    return {row.queue: row for row in rows}
