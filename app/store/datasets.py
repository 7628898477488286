"""Datasets as wholes. What they hold is read in items.py, and changed in edits.py."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from shapegram.app.store import owned, snapshots
from shapegram.app.store.database import Now
from shapegram.app.store.edits import editing
from shapegram.app.store.items import Upload, deleted
from shapegram.app.store.schema import additions, datasets
from shapegram.documents import dumps
from shapegram.io.answers import notes_in


def add(db: Connection, owner: int, upload: Upload, **columns: str | None) -> str:
    id = owned.new_id("dataset")
    about = {"name": upload.name, "from_files": upload.from_files, **upload.notes}
    values = {"id": id, "owner": owner, "kind": upload.kind, "count": 0, "about": about, "size": len(dumps(about))}
    db.execute(insert(datasets).values(**values, **columns, created_at=Now()))
    with editing(db, id) as edit:
        edit.add(upload)
    return id


def visible_to(owner: int) -> owned.Query:
    return select(datasets).where(datasets.c.owner == owner, datasets.c.job_id.is_(None))


def find(db: Connection, owner: int, id: str) -> owned.Record:
    return owned.find(db, visible_to(owner), "dataset", id)


def kind_of(db: Connection, owner: int, id: str) -> str:
    """As `find`, without reading what its upload noted, which may be long."""
    return owned.find(db, visible_to(owner).with_only_columns(datasets.c.id, datasets.c.kind), "dataset", id).kind


def rename(db: Connection, id: str, name: str | None) -> None:
    snapshots.hold(db, id)
    about = db.execute(select(datasets.c.about).where(datasets.c.id == id)).scalar_one()
    db.execute(update(datasets).where(datasets.c.id == id).values(about=about | {"name": name}))


def remove(db: Connection, id: str) -> None:
    db.execute(delete(datasets).where(datasets.c.id == id))


def note_addition(db: Connection, owner: int, dataset_id: str, answer: Mapping[str, Any], **retry: str | None) -> str:
    id = owned.new_id("addition")
    db.execute(insert(additions).values(id=id, owner=owner, dataset_id=dataset_id, answer=answer, **retry))
    db.execute(update(datasets).where(datasets.c.id == dataset_id).values(size=datasets.c.size + len(dumps(answer))))
    return id


def answer_to_addition(db: Connection, dataset_id: str, id: str) -> dict[str, Any]:
    answer = db.scalar(select(additions.c.answer).where(additions.c.id == id))
    if answer is None:
        raise deleted(dataset_id)
    return answer


def described(row: owned.Record) -> dict[str, Any]:
    facts = {name: row._mapping[name] for name in ("id", "kind", "count", "labels", "version", "size")}
    return facts | {"name": row.about["name"], **notes_in(row.about), "created_at": owned.as_time(row.created_at)}
