"""The pictures that curves were traced from or drawn on. A dataset keeps each once, until its last curve goes."""

import hashlib
from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select

from shapegram.app.store.schema import earlier_items, items, pictures


def digests_of(contents: Mapping[str, bytes]) -> dict[str, str]:
    """Two uploads may each bring a picture of the same name, so one is known by its content."""
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def add(db: Connection, dataset_id: str, by_digest: Mapping[str, bytes]) -> int:
    """Keep those that are new, and give their size."""
    size = 0
    for digest, content in by_digest.items():
        if not db.scalar(select(exists().where(_is(dataset_id, digest)))):
            db.execute(insert(pictures).values(dataset_id=dataset_id, digest=digest, content=content))
            size += len(content)
    return size


def content_of(db: Connection, dataset_id: str, digest: str | None) -> bytes | None:
    return db.scalar(select(pictures.c.content).where(_is(dataset_id, digest)))


def drop_unused(db: Connection, dataset_id: str, digests: Iterable[str | None]) -> int:
    """Delete those of them that no curve has, and give their size."""
    size = 0
    for digest in set(digests) - {None}:
        uses = (exists().where(t.c.dataset_id == dataset_id, t.c.picture == digest) for t in (items, earlier_items))
        if not any(db.scalar(select(use)) for use in uses):
            size += db.scalar(select(func.length(pictures.c.content)).where(_is(dataset_id, digest))) or 0
            db.execute(delete(pictures).where(_is(dataset_id, digest)))
    return size


def _is(dataset_id: str, digest: str | None) -> ColumnElement[bool]:
    return (pictures.c.dataset_id == dataset_id) & (pictures.c.digest == digest)
