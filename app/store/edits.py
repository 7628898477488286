"""Adding, changing and removing a dataset's items. The work follows the size of the edit, and not of the dataset."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from shapegram.app.store import snapshots, stored_pictures
from shapegram.app.store.items import (
    MAX_ITEMS,
    ROWS_AT_ONCE,
    Upload,
    curve_id,
    curve_in,
    deleted,
    encoded,
    find_curve,
    position_of,
    size_of,
)
from shapegram.app.store.owned import Record
from shapegram.app.store.schema import datasets, items
from shapegram.errors import LimitError
from shapegram.geometry.curve import Curve

Change = Callable[[Curve], Curve]


class Edit:
    """The next version of a dataset, as `editing` gives it."""

    def __init__(self, db: Connection, row: Record) -> None:
        self._db, self._id, self._version = db, row.id, row.version
        self.count: int = row._mapping["count"]
        self.size: int = row.size
        self.next_position: int = row.next_position
        self.labels = Counter[str](row.labels)

    def add(self, upload: Upload) -> list[str]:
        """Put its items last, and give their ids."""
        if (count := self.count + upload.count) > MAX_ITEMS:
            raise LimitError(f"the dataset would have {count:,} items, and the limit is {MAX_ITEMS:,}; make another")
        digests = stored_pictures.digests_of(upload.pictures)
        self.size += stored_pictures.add(self._db, self._id, {digests[name]: upload.pictures[name] for name in digests})
        positions = range(self.next_position, self.next_position + upload.count)
        rows = [
            {"position": position, "picture": digests.get(getattr(item, "picture", "")), **encoded(item)}
            for position, item in zip(positions, upload.items, strict=True)
        ]
        self._put(rows)
        self.next_position = positions.stop
        return [curve_id(self._id, position) for position in positions]

    def change(self, changes: Mapping[str, Change]) -> list[str]:
        """Each change is given its curve as it is now, so that edits that overlap lose nothing.

        Gives the ids of those that were there to change, in their order.
        """
        by_position = {position_of(self._id, id): change for id, change in changes.items()}
        positions, changed = sorted(by_position), list[str]()
        for at in range(0, len(positions), ROWS_AT_ONCE):
            wanted = items.c.dataset_id == self._id, items.c.position.in_(positions[at : at + ROWS_AT_ONCE])
            old = self._db.execute(select(items).where(*wanted).order_by(items.c.position)).all()
            curves = [replace(by_position[row.position](curve_in(row)), id=None) for row in old]
            self._take_out(old)
            pairs = zip(old, curves, strict=True)
            self._put([{"position": row.position, "picture": row.picture, **encoded(new)} for row, new in pairs])
            changed += (curve_id(self._id, row.position) for row in old)
        return changed

    def remove(self, id: str) -> None:
        row = find_curve(self._db, self._id, id)
        self._take_out([row])
        self.size -= stored_pictures.drop_unused(self._db, self._id, [row.picture])

    def _put(self, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self._db.execute(insert(items).values(dataset_id=self._id, since=self._version), rows)
        self._tally(rows, 1)

    def _take_out(self, rows: Sequence[Record]) -> None:
        self.size += snapshots.set_aside(self._db, self._id, rows, self._version)
        positions = [row.position for row in rows]
        self._db.execute(delete(items).where(items.c.dataset_id == self._id, items.c.position.in_(positions)))
        self._tally([row._mapping for row in rows], -1)

    def _tally(self, rows: Sequence[Mapping[Any, Any]], sign: int) -> None:
        for row in rows:
            self.count += sign
            self.size += sign * size_of(row)
            if (label := row["about"].get("label")) is not None:
                self.labels[label] += sign


@contextmanager
def editing(db: Connection, dataset_id: str) -> Iterator[Edit]:
    """Other edits of the dataset, and new jobs on it, wait until the transaction ends."""
    changing = update(datasets).where(datasets.c.id == dataset_id)
    totals = datasets.c["id", "version", "count", "size", "next_position", "labels"]
    row = db.execute(changing.values(version=datasets.c.version + 1).returning(*totals)).first()
    if not row:
        raise deleted(dataset_id)
    yield (edit := Edit(db, row))
    db.execute(changing.values(count=edit.count, size=edit.size, next_position=edit.next_position, labels=+edit.labels))
