"""Whether a request may add to the store: retries of earlier requests, and each key's quotas."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, Engine, func, select, update

from shapegram.app.refusals import TooMany
from shapegram.app.settings import Settings
from shapegram.app.store import jobs as job_store
from shapegram.app.store.schema import additions, datasets, grammars, jobs, keys, shape_indexes
from shapegram.errors import InputError, LimitError


@dataclass(frozen=True)
class Caller:
    owner: int
    has_key: bool


@dataclass(frozen=True)
class Retry:
    """The hashes of a request's Idempotency-Key and of its payload, named as their columns are."""

    request_key: str | None = None
    request_digest: str | None = None


def made_before(db: Connection, owner: int, retry: Retry) -> str | None:
    """The id of what an earlier request with the same Idempotency-Key made."""
    for table in (datasets, jobs, additions) if retry.request_key else ():
        same_key = table.c.owner == owner, table.c.request_key == retry.request_key
        if row := db.execute(select(table.c.id, table.c.request_digest).where(*same_key)).first():
            if row.request_digest != retry.request_digest:
                raise InputError("this Idempotency-Key was used with a different request; send a new key")
            return row.id
    return None


@contextmanager
def within_quota(engine: Engine, caller: Caller, settings: Settings) -> Iterator[Connection]:
    """A transaction that is undone if what it adds takes the caller's key past a quota."""
    with engine.begin() as db:
        if caller.has_key:  # One writer at a time for each key, so that two cannot both take the last of a quota.
            db.execute(update(keys).where(keys.c.id == caller.owner).values(name=keys.c.name))
        yield db
        if caller.has_key and _bytes_kept(db, caller.owner) > settings.key_storage:
            limit = settings.key_storage.human_readable(separator=" ")
            raise LimitError(f"this takes the key past its {limit} of storage; delete some datasets, grammars or jobs")


def require_job_slot(db: Connection, caller: Caller, settings: Settings) -> None:
    if caller.has_key and job_store.count_unfinished(db, caller.owner) >= settings.key_jobs:
        raise TooMany(f"this key has its limit of {settings.key_jobs} unfinished jobs; wait for one, or cancel one")


def _bytes_kept(db: Connection, owner: int) -> int:
    tables = datasets, grammars, jobs, shape_indexes
    sums = (select(func.sum(table.c.size)).where(table.c.owner == owner) for table in tables)
    return sum(db.scalar(query) or 0 for query in sums)
