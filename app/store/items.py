"""A dataset's curves or photographs: their rows and ids, and reading them as they are or as they were."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import orjson
from sqlalchemy import CompoundSelect, Connection, Engine, Table, select, union_all

from shapegram.app.refusals import NotFound
from shapegram.app.store import owned
from shapegram.app.store.schema import datasets, earlier_items, items
from shapegram.documents import dumps
from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.io.answers import Notes, notes_in
from shapegram.io.filters import Filter
from shapegram.io.images import ImageFile

Kind = Literal["curves", "images"]
Item = Curve | ImageFile
Conditions = Mapping[str, Any]

MAX_ITEMS = 100_000
ROWS_AT_ONCE = 200
CURVE_ID = re.compile(r"curve_[0-9a-f]{10}_([0-9]{1,9})")


@dataclass(frozen=True)
class Upload:
    """Items that came with a request."""

    kind: Kind
    items: Sequence[Item]
    notes: Notes = field(default_factory=notes_in)
    name: str | None = None
    pictures: Mapping[str, bytes] = field(default_factory=dict)
    from_files: bool = False
    inline = True

    @property
    def count(self) -> int:
        return len(self.items)

    def take(self, indices: Sequence[int]) -> list[Any]:
        return [self.items[index] for index in indices]


class Stored:
    """The items of a dataset that meet the conditions, read only when they are wanted.

    With a `version`, which a job must hold, they are as they were then. With none, each is as it is when it is read.
    """

    def __init__(self, engine: Engine, id: str, where: Conditions | None = None, version: int | None = None) -> None:
        """For an id whose owner has been checked."""
        self.engine, self.id, self.version = engine, id, version
        self.where: Conditions | None = orjson.loads(dumps(where or None))  # As a job will keep them.
        with engine.connect() as db:
            self._row = self._dataset(db)
        self.kind: Kind = self._row.kind
        self.name: str | None = self._row.about["name"]
        self.inline = bool(self._row.job_id)
        self.from_files: bool = self._row.about.get("from_files", False)
        # What happened to a dataset's files was told when it was made. A job's own input has no other answer for it.
        self.notes = notes_in(self._row.about if self.inline else {})

    @property
    def count(self) -> int:
        return len(self._positions)

    def require_some(self) -> None:
        if not self.count:
            cause = f"none meets the conditions {dumps(self.where).decode():.300}" if self.where else "it is empty"
            raise InputError(f"dataset {self.id} gives no {self.kind}: {cause}")

    def take(self, indices: Sequence[int]) -> list[Any]:
        return list(self.each(indices))

    def each(self, indices: Sequence[int]) -> Iterator[Any]:
        """The items at these rising indices, of which few are held at a time."""
        for row in self._rows(indices, "about", "content"):
            yield decoded(self.kind, self._fields(row), row.content)

    def fields(self, indices: Sequence[int]) -> Iterator[dict[str, Any]]:
        """As `each`, without their points or pixels."""
        return map(self._fields, self._rows(indices, "about"))

    @functools.cached_property
    def _positions(self) -> Sequence[int]:
        end = self._row.next_position
        if not self.where and self._row._mapping["count"] == end and self.version in (None, self._row.version):
            return range(end)
        with self.engine.connect() as db:
            if not self.where:
                return db.scalars(self._query()).all()
            rows = db.execute(self._query("about").execution_options(yield_per=1000))
            return Filter(self.where).among((row.position, self._fields(row)) for row in rows)

    def _rows(self, indices: Sequence[int], *columns: str) -> Iterator[owned.Record]:
        for at in range(0, len(indices), ROWS_AT_ONCE):
            wanted = [self._positions[index] for index in indices[at : at + ROWS_AT_ONCE]]
            with self.engine.connect() as db:
                rows = db.execute(self._query(*columns, among=wanted)).all()
                if len(rows) < len(wanted):
                    self._dataset(db)
                    if self.version is not None:
                        raise NotFound(f"the job that held version {self.version} of {self.id} has ended or gone")
            yield from rows

    def _query(self, *columns: str, among: Sequence[int] | None = None) -> owned.Query | CompoundSelect:
        def rows_of(table: Table) -> owned.Query:
            query = select(*table.c["position", *columns]).where(table.c.dataset_id == self.id)
            query = query if among is None else query.where(table.c.position.in_(among))
            return query if self.version is None else query.where(table.c.since <= self.version)

        if self.version is None:
            return rows_of(items).order_by("position")
        # One statement, so that an edit cannot move a row between the two reads.
        earlier = rows_of(earlier_items).where(earlier_items.c.until > self.version)
        return union_all(rows_of(items), earlier).order_by("position")

    def _fields(self, row: owned.Record) -> dict[str, Any]:
        has_ids = self.kind == "curves" and not self.inline  # Inline curves keep any id that they came with.
        return row.about | {"id": curve_id(self.id, row.position)} if has_ids else row.about

    def _dataset(self, db: Connection) -> owned.Record:
        if row := db.execute(select(datasets).where(datasets.c.id == self.id)).first():
            return row
        raise deleted(self.id)


Items = Upload | Stored


def curve_id(dataset_id: str, position: int) -> str:
    return f"curve_{dataset_id[-10:]}_{position}"


def position_of(dataset_id: str, id: str) -> int:
    found = CURVE_ID.fullmatch(id)
    if not found or curve_id(dataset_id, int(found[1])) != id:
        raise no_such_curve(dataset_id, id)
    return int(found[1])


def find_curve(db: Connection, dataset_id: str, id: str) -> owned.Record:
    place = items.c.dataset_id == dataset_id, items.c.position == position_of(dataset_id, id)
    if row := db.execute(select(items).where(*place)).first():
        return row
    raise no_such_curve(dataset_id, id)


def curve_in(row: owned.Record) -> Curve:
    return decoded("curves", row.about | {"id": curve_id(row.dataset_id, row.position)}, row.content)


def encoded(item: Item) -> dict[str, Any]:
    """The `about` and the `content` of its row."""
    if isinstance(item, ImageFile):
        return {"about": {"name": item.name, "label": item.label}, "content": item.content}
    fields = item.to_json()
    content = fields.pop("points").astype("<f8", copy=False).tobytes()
    return {"about": {name: value for name, value in fields.items() if value not in (None, {})}, "content": content}


def decoded(kind: Kind, fields: Mapping[str, Any], content: bytes) -> Any:
    if kind == "images":
        return ImageFile(**fields, content=content)
    return Curve(np.frombuffer(content, "<f8").reshape(-1, 2), **fields)


def size_of(row: Mapping[Any, Any]) -> int:
    return len(row["content"]) + len(dumps(row["about"]))


def deleted(dataset_id: str) -> NotFound:
    return NotFound(f"dataset {dataset_id} has been deleted")


def no_such_curve(dataset_id: str, id: str) -> NotFound:
    return NotFound(f"there is no curve {id!r:.60} in this dataset; GET /v1/datasets/{dataset_id}/curves lists them")
