"""Datasets, and their curves or photographs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from sqlalchemy import Connection, Engine, delete, insert, select

from shapegram.app.refusals import NotFound
from shapegram.app.store import owned
from shapegram.app.store.database import Now
from shapegram.app.store.schema import datasets, items
from shapegram.documents import dumps
from shapegram.geometry.curve import Curve, Skipped
from shapegram.io.images import ImageFile

Kind = Literal["curves", "images"]
Item = Curve | ImageFile
ROWS_AT_ONCE = 200


@dataclass(frozen=True)
class Upload:
    """Items that came with a request."""

    kind: Kind
    items: Sequence[Item]
    skipped: Sequence[Skipped] = ()
    name: str | None = None
    inline = True

    @property
    def count(self) -> int:
        return len(self.items)

    def take(self, positions: Sequence[int]) -> list[Any]:
        return [self.items[position] for position in positions]


@dataclass(frozen=True)
class Stored:
    """Items in the database, read only when they are wanted."""

    engine: Engine
    id: str
    name: str | None
    kind: Kind
    count: int
    skipped: Sequence[Skipped]
    inline: bool

    def take(self, positions: Sequence[int]) -> list[Any]:
        """The items at these rising positions."""
        return [item for batch in self.batches(positions) for item in batch]

    def batches(self, positions: Sequence[int]) -> Iterator[list[Any]]:
        for at in range(0, len(positions), ROWS_AT_ONCE):
            wanted = list(positions[at : at + ROWS_AT_ONCE])
            query = select(items).where(items.c.dataset_id == self.id, items.c.position.in_(wanted))
            with self.engine.connect() as db:
                rows = db.execute(query.order_by(items.c.position)).all()
            if len(rows) < len(wanted):
                raise _deleted(self.id)
            yield [_decoded(self.kind, row) for row in rows]


Items = Upload | Stored


def add(db: Connection, owner: int, upload: Upload, **columns: str | None) -> str:
    id = owned.new_id("dataset")
    rows = [{"dataset_id": id, "position": at, **_encoded(item)} for at, item in enumerate(upload.items)]
    about = {
        "name": upload.name,
        "labels": Counter(item.label for item in upload.items if item.label is not None),
        "skipped": [asdict(entry) for entry in upload.skipped],
    }
    size = len(dumps(about)) + sum(len(row["content"]) + len(dumps(row["about"])) for row in rows)
    values = {"id": id, "owner": owner, "kind": upload.kind, "count": upload.count, "about": about, "size": size}
    db.execute(insert(datasets).values(**values, **columns, created_at=Now()))
    db.execute(insert(items), rows)
    return id


def visible_to(owner: int) -> owned.Query:
    return select(datasets).where(datasets.c.owner == owner, datasets.c.job_id.is_(None))


def find(db: Connection, owner: int, id: str) -> owned.Record:
    return owned.find(db, visible_to(owner), "dataset", id)


def stored(engine: Engine, id: str) -> Stored:
    """For an id whose owner has been checked."""
    with engine.connect() as db:
        row = db.execute(select(datasets).where(datasets.c.id == id)).mappings().first()
    if not row:
        raise _deleted(id)
    # What a dataset skipped was told when it was made. A job's own input has no other answer to tell it in.
    skipped = [Skipped(**entry) for entry in row["about"]["skipped"]] if row["job_id"] else []
    return Stored(engine, id, row["about"]["name"], row["kind"], row["count"], skipped, inline=bool(row["job_id"]))


def remove(db: Connection, id: str) -> None:
    db.execute(delete(datasets).where(datasets.c.id == id))


def described(row: owned.Record) -> dict[str, Any]:
    facts = {name: row._mapping[name] for name in ("id", "kind", "count")}
    return facts | row.about | {"created_at": owned.as_time(row.created_at)}


def _encoded(item: Item) -> dict[str, Any]:
    if isinstance(item, ImageFile):
        return {"about": {"name": item.name, "label": item.label}, "content": item.content}
    about = item.to_json()
    return {"about": about, "content": about.pop("points").astype("<f8", copy=False).tobytes()}


def _decoded(kind: Kind, row: owned.Record) -> Item:
    if kind == "images":
        return ImageFile(**row.about, content=row.content)
    landmarks = {name: tuple(place) for name, place in row.about["landmarks"].items()}
    return Curve(np.frombuffer(row.content, "<f8").reshape(-1, 2), **row.about | {"landmarks": landmarks})


def _deleted(id: str) -> NotFound:
    return NotFound(f"dataset {id} has been deleted")
