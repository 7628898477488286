"""Jobs as their owners see them. What workers do to them is in queue.py."""

from collections.abc import Iterator
from typing import Any, Literal

import orjson
from sqlalchemy import ColumnElement, Connection, Engine, delete, func, insert, or_, select, update

from shapegram.app.refusals import Conflict, NotFound
from shapegram.app.store import owned, snapshots
from shapegram.app.store.database import Now
from shapegram.app.store.schema import job_blobs, jobs

Role = Literal["request", "checkpoint", "result"]
UNFINISHED = ("queued", "running")
BLOB_PART = 4 << 20
WAITING = {"fraction": 0, "message": "waiting for a worker", "history": []}


def add(db: Connection, id: str, request: bytes, position: int = 0, **columns: object) -> None:
    fresh = {"status": "queued", "attempt": 0, "crashes": 0, "progress": WAITING, "created_at": Now()}
    db.execute(insert(jobs).values({"id": id, "position": position, "size": len(request), **fresh, **columns}))
    db.execute(insert(job_blobs).values(job_id=id, role="request", content=request))


def set_input(db: Connection, id: str, dataset_id: str, conditions: object = None) -> None:
    """The job will see the dataset as it is now."""
    seen = {"dataset_version": snapshots.hold(db, dataset_id), "dataset_filter": conditions}
    db.execute(update(jobs).where(jobs.c.id == id).values(dataset_id=dataset_id, **seen))


def visible_to(owner: int) -> owned.Query:
    return select(jobs).where(jobs.c.owner == owner, jobs.c.parent_id.is_(None))


def find(db: Connection, owner: int, id: str) -> owned.Record:
    return owned.find(db, visible_to(owner), "job", id)


def read_blob(db: Connection, id: str, role: Role) -> bytes | None:
    parts = db.scalars(select(job_blobs.c.content).where(_parts_of(id, role)).order_by(job_blobs.c.role)).all()
    return b"".join(parts) if parts else None


def stream_result(engine: Engine, id: str) -> Iterator[bytes]:
    """The result of a job that has succeeded, a part at a time, with no connection held in between."""
    with engine.connect() as db:
        roles = db.scalars(select(job_blobs.c.role).where(_parts_of(id, "result")).order_by(job_blobs.c.role)).all()
    for role in roles or ["result"]:
        with engine.connect() as db:
            part = db.scalar(select(job_blobs.c.content).where(job_blobs.c.job_id == id, job_blobs.c.role == role))
        if part is None:
            raise NotFound(f"job {id} has been deleted")
        yield part


def write_blob(db: Connection, id: str, role: Role, content: bytes) -> None:
    db.execute(delete(job_blobs).where(_parts_of(id, role)))
    for number, at in enumerate(range(0, len(content) or 1, BLOB_PART)):
        part = f"{role}.{number:04}" if number else role
        db.execute(insert(job_blobs).values(job_id=id, role=part, content=content[at : at + BLOB_PART]))


def cancel(db: Connection, id: str) -> None:
    ending = update(jobs).where(jobs.c.id == id, jobs.c.status.in_(UNFINISHED))
    if db.execute(ending.values(status="canceled", finished_at=Now())).rowcount:
        drop_scratch(db, id)


def drop_scratch(db: Connection, id: str) -> None:
    """Delete what only an unfinished job needs. Whoever runs one of its pieces then stops."""
    db.execute(delete(jobs).where(jobs.c.parent_id == id))
    db.execute(delete(job_blobs).where(_parts_of(id, "checkpoint")))
    snapshots.release(db, _dataset_of(db, id))


def remove(db: Connection, id: str) -> None:
    dataset_id = _dataset_of(db, id)
    if not db.execute(delete(jobs).where(jobs.c.id == id, jobs.c.status.not_in(UNFINISHED))).rowcount:
        raise Conflict(f"job {id} has not ended; cancel it first")
    snapshots.release(db, dataset_id)


def require_unused(db: Connection, id: str) -> None:
    """Refuse if a job that has not ended reads this dataset or grammar."""
    uses = or_(jobs.c.dataset_id == id, jobs.c.background_id == id, jobs.c.grammar_id == id)
    user = db.scalar(select(jobs.c.id).where(jobs.c.status.in_(UNFINISHED), jobs.c.parent_id.is_(None), uses).limit(1))
    if user:
        raise Conflict(f"job {user} is using {id}; wait for it to end, or cancel it")


def count_unfinished(db: Connection, owner: int) -> int:
    unfinished = visible_to(owner).where(jobs.c.status.in_(UNFINISHED)).subquery()
    return db.execute(select(func.count()).select_from(unfinished)).scalar_one()


def described(db: Connection, row: owned.Record, max_result: float = float("inf")) -> dict[str, Any]:
    """The job's JSON. A result larger than `max_result` bytes is left to its own URL."""
    result = read_blob(db, row.id, "result") if row.status == "succeeded" and row.size <= max_result else None
    url = f"/v1/jobs/{row.id}"
    return {
        "id": row.id,
        "kind": row.kind,
        "status": row.status,
        "progress": row.progress,
        "result": result and orjson.Fragment(result),
        "error": row.error,
        "created_at": owned.as_time(row.created_at),
        "started_at": owned.as_time(row.started_at),
        "finished_at": owned.as_time(row.finished_at),
        "urls": {"self": url, **{name: f"{url}/{name}" for name in ("events", "cancel", "result")}},
    }


def _parts_of(id: str, role: Role) -> ColumnElement[bool]:
    return (job_blobs.c.job_id == id) & job_blobs.c.role.startswith(role)


def _dataset_of(db: Connection, id: str) -> str | None:
    return db.scalar(select(jobs.c.dataset_id).where(jobs.c.id == id))
