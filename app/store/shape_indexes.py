"""A dataset's stored index: its embedding, and a vector for each shape.

A vector is filed under its shape's digest. So whatever edits overlap its making, it is never taken for another's.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, Engine, delete, insert, select, update

from shapegram.app.store import owned, snapshots
from shapegram.app.store.items import ROWS_AT_ONCE, curve_id
from shapegram.app.store.schema import items, shape_indexes, shape_vectors
from shapegram.retrieval.embedding import DIMENSIONS, Embedding
from shapegram.retrieval.gallery import Caption

# Another release may describe shapes in another way.
RELEASE = version("shapegram")
VECTOR_BYTES = 4 * DIMENSIONS


class IndexEntry(NamedTuple):
    """An item's row, with a digest in place of its shape."""

    position: int
    since: int
    digest: str
    closed: bool
    caption: Caption


def entry_of(row: owned.Record) -> IndexEntry:
    about = row.about
    closed, in_degrees = about.get("closed", True), about.get("axes") == "degrees"
    digest = hashlib.sha256(bytes([closed, in_degrees]) + row.content).hexdigest()[:32]
    caption = Caption(curve_id(row.dataset_id, row.position), about.get("name"), about.get("label"))
    return IndexEntry(row.position, row.since, digest, closed, caption)


def versions_of_items(db: Connection, dataset_id: str) -> dict[int, int]:
    """The version that wrote each position, in the dataset's order."""
    query = select(items.c.position, items.c.since).where(items.c.dataset_id == dataset_id)
    return {row.position: row.since for row in db.execute(query.order_by(items.c.position))}


def item_rows(engine: Engine, dataset_id: str, positions: Sequence[int]) -> Iterator[Sequence[owned.Record]]:
    """Those that are still there, a few at a time."""
    for at in range(0, len(positions), ROWS_AT_ONCE):
        wanted = items.c.dataset_id == dataset_id, items.c.position.in_(positions[at : at + ROWS_AT_ONCE])
        with engine.connect() as db:
            rows = db.execute(select(items).where(*wanted).order_by(items.c.position)).all()
        yield rows


def find(db: Connection, dataset_id: str, *columns: str) -> owned.Record | None:
    wanted = shape_indexes.c.dataset_id == dataset_id, shape_indexes.c.release == RELEASE
    return db.execute(select(*shape_indexes.c["id", *columns]).where(*wanted)).first()


def replace(
    db: Connection, owner: int, dataset_id: str, embedding: Embedding, examples: Sequence[str], count: int
) -> str:
    """Put an index with no vectors in place of any other. `examples` are the digests that it was learned from."""
    snapshots.hold(db, dataset_id)
    db.execute(delete(shape_indexes).where(shape_indexes.c.dataset_id == dataset_id))
    id, content = owned.new_id("index"), embedding.to_bytes()
    about = {"id": id, "owner": owner, "dataset_id": dataset_id, "size": len(content) + count * VECTOR_BYTES}
    learned = {"embedding": content, "examples": examples, "learned_at_count": count, "release": RELEASE}
    db.execute(insert(shape_indexes).values(**about, **learned, indexed_count=0))
    return id


def vectors(db: Connection, id: str, digests: Sequence[str]) -> dict[str, np.ndarray]:
    """Those of the shapes that have one."""
    query = select(shape_vectors.c.digest, shape_vectors.c.vector).where(shape_vectors.c.index_id == id)
    rows = db.execute(query.where(shape_vectors.c.digest.in_(digests)))
    return {digest: np.frombuffer(vector, "<f4") for digest, vector in rows}


def digests(db: Connection, id: str) -> Sequence[str]:
    return db.scalars(select(shape_vectors.c.digest).where(shape_vectors.c.index_id == id)).all()


def add_vectors(db: Connection, dataset_id: str, id: str, made: Mapping[str, np.ndarray]) -> None:
    """Another process may have added some of them meanwhile, or replaced the index."""
    snapshots.hold(db, dataset_id)
    index, new = find(db, dataset_id), made.keys() - vectors(db, id, list(made)).keys()
    if new and index and index.id == id:
        rows = [{"index_id": id, "digest": digest, "vector": made[digest].astype("<f4").tobytes()} for digest in new]
        db.execute(insert(shape_vectors), rows)


def finish(db: Connection, dataset_id: str, id: str, count: int, unused: Iterable[str]) -> None:
    """Note that `count` curves are indexed, and delete the vectors of shapes that have gone."""
    snapshots.hold(db, dataset_id)
    db.execute(update(shape_indexes).where(shape_indexes.c.id == id).values(indexed_count=count))
    for digest in unused:
        db.execute(delete(shape_vectors).where(shape_vectors.c.index_id == id, shape_vectors.c.digest == digest))
