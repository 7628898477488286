"""Jobs as their owners see them. What workers do to them is in queue.py."""

from typing import Any, Literal

import orjson
from sqlalchemy import Connection, delete, func, insert, or_, select, update

from shapegram.app.refusals import Conflict
from shapegram.app.store import owned
from shapegram.app.store.database import Now
from shapegram.app.store.schema import job_blobs, jobs

Role = Literal["request", "checkpoint", "result"]
UNFINISHED = ("queued", "running")
WAITING = {"fraction": 0, "message": "waiting for a worker", "history": []}


def add(db: Connection, id: str, request: bytes, position: int = 0, **columns: object) -> None:
    fresh = {"status": "queued", "attempt": 0, "crashes": 0, "progress": WAITING, "created_at": Now()}
    db.execute(insert(jobs).values({"id": id, "position": position, "size": len(request), **fresh, **columns}))
    db.execute(insert(job_blobs).values(job_id=id, role="request", content=request))


def set_input(db: Connection, id: str, dataset_id: str) -> None:
    db.execute(update(jobs).where(jobs.c.id == id).values(dataset_id=dataset_id))


def visible_to(owner: int) -> owned.Query:
    return select(jobs).where(jobs.c.owner == owner, jobs.c.parent_id.is_(None))


def find(db: Connection, owner: int, id: str) -> owned.Record:
    return owned.find(db, visible_to(owner), "job", id)


def read_blob(db: Connection, id: str, role: Role) -> bytes | None:
    return db.scalar(select(job_blobs.c.content).where(job_blobs.c.job_id == id, job_blobs.c.role == role))


def write_blob(db: Connection, id: str, role: Role, content: bytes) -> None:
    db.execute(delete(job_blobs).where(job_blobs.c.job_id == id, job_blobs.c.role == role))
    db.execute(insert(job_blobs).values(job_id=id, role=role, content=content))


def cancel(db: Connection, id: str) -> None:
    ending = update(jobs).where(jobs.c.id == id, jobs.c.status.in_(UNFINISHED))
    if db.execute(ending.values(status="canceled", finished_at=Now())).rowcount:
        drop_scratch(db, id)


def drop_scratch(db: Connection, id: str) -> None:
    """Delete what only an unfinished job needs. Whoever runs one of its pieces then stops."""
    db.execute(delete(jobs).where(jobs.c.parent_id == id))
    db.execute(delete(job_blobs).where(job_blobs.c.job_id == id, job_blobs.c.role == "checkpoint"))


def remove(db: Connection, id: str) -> None:
    if not db.execute(delete(jobs).where(jobs.c.id == id, jobs.c.status.not_in(UNFINISHED))).rowcount:
        raise Conflict(f"job {id} has not ended; cancel it first")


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
