"""Stored grammars, each a versioned JSON document."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from shapegram.app.refusals import NotFound
from shapegram.app.store import owned
from shapegram.app.store.database import Now
from shapegram.app.store.schema import grammars
from shapegram.errors import LimitError

MAX_DOCUMENT = 256 << 20


@dataclass(frozen=True)
class NewGrammar:
    id: str
    about: dict[str, Any]
    document: bytes


def add(db: Connection, owner: int, grammar: NewGrammar) -> None:
    size = len(grammar.document)
    if size > MAX_DOCUMENT:
        raise LimitError(f"the grammar takes {size >> 20} MB, and the limit is {MAX_DOCUMENT >> 20}; use fewer labels")
    values = {"id": grammar.id, "owner": owner, "about": grammar.about, "document": grammar.document, "size": size}
    db.execute(insert(grammars).values(**values, created_at=Now()))


def visible_to(owner: int) -> owned.Query:
    return select(grammars.c.id, grammars.c.about, grammars.c.created_at).where(grammars.c.owner == owner)


def find(db: Connection, owner: int, id: str) -> owned.Record:
    return owned.find(db, visible_to(owner), "grammar", id)


def check(db: Connection, owner: int, id: str) -> None:
    """As `find`, without reading the summary."""
    owned.find(db, select(grammars.c.id).where(grammars.c.owner == owner), "grammar", id)


def document(db: Connection, id: str) -> bytes:
    """For an id whose owner has been checked."""
    content = db.scalar(select(grammars.c.document).where(grammars.c.id == id))
    if content is None:
        raise NotFound(f"grammar {id} has been deleted")
    return content


def rename(db: Connection, row: owned.Record, name: str | None) -> None:
    db.execute(update(grammars).where(grammars.c.id == row.id).values(about=row.about | {"name": name}))


def remove(db: Connection, id: str) -> None:
    db.execute(delete(grammars).where(grammars.c.id == id))


def described(row: owned.Record) -> dict[str, Any]:
    return {
        "id": row.id,
        "trained_on": None,
        **row.about,
        "example": False,
        "created_at": owned.as_time(row.created_at),
    }
