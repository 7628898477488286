"""Keeping a dataset as each of its jobs saw it. Only the rows that have been edited since are copied."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from shapegram.app.store import stored_pictures
from shapegram.app.store.items import deleted, size_of
from shapegram.app.store.owned import Record
from shapegram.app.store.schema import datasets, earlier_items, jobs


def hold(db: Connection, dataset_id: str) -> int:
    """The dataset's version, which no edit can raise until the transaction ends."""
    version = _locked_version(db, dataset_id)
    if version is None:
        raise deleted(dataset_id)
    return version


def set_aside(db: Connection, dataset_id: str, rows: Sequence[Record], until: int) -> int:
    """Copy those that a job sees, before an edit replaces them. Gives the size of the copies."""
    latest = db.scalar(select(func.max(jobs.c.dataset_version)).where(_reads(dataset_id)))
    seen = [{**row._mapping, "until": until} for row in rows if latest is not None and row.since <= latest]
    if seen:
        db.execute(insert(earlier_items), seen)
    return sum(map(size_of, seen))


def release(db: Connection, dataset_id: str | None) -> None:
    """Delete the copies that no job sees any longer, and give their room back."""
    own = earlier_items.c.dataset_id == dataset_id
    if not dataset_id or not db.scalar(select(exists().where(own))):
        return
    _locked_version(db, dataset_id)
    sees = jobs.c.dataset_version.between(earlier_items.c.since, earlier_items.c.until - 1)
    unseen = own & ~exists().where(_reads(dataset_id), sees)
    size, digests = 0, set()
    for row in db.execute(select(earlier_items).where(unseen).execution_options(yield_per=200)):
        size += size_of(row._mapping)
        digests.add(row.picture)
    db.execute(delete(earlier_items).where(unseen))
    size += stored_pictures.drop_unused(db, dataset_id, digests)
    db.execute(update(datasets).where(datasets.c.id == dataset_id).values(size=datasets.c.size - size))


def _reads(dataset_id: str) -> ColumnElement[bool]:
    """A job that may yet read the dataset: to run, or to draw its parses."""
    is_drawn = (jobs.c.status == "succeeded") & (jobs.c.kind == "parse")
    return (jobs.c.dataset_id == dataset_id) & (jobs.c.status.in_(("queued", "running")) | is_drawn)


def _locked_version(db: Connection, dataset_id: str) -> int | None:
    unchanged = update(datasets).where(datasets.c.id == dataset_id).values(version=datasets.c.version)
    return db.scalar(unchanged.returning(datasets.c.version))
