"""What datasets, grammars and jobs have in common: ids, owners and pages."""

import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from shapegram.app.refusals import NotFound

Record = Row[*tuple[Any, ...]]
Query = Select[*tuple[Any, ...]]


def new_id(noun: str) -> str:
    return f"{noun}_{secrets.token_hex(10)}"


def find(db: Connection, visible: Query, noun: str, id: str) -> Record:
    """One of the `visible` rows. Another owner's id looks like one that never was."""
    if re.fullmatch(r"[a-z]+_[0-9a-f]+", id):
        row = db.execute(visible.where(visible.selected_columns.id == id)).first()
        if row:
            return row
    raise NotFound(f"there is no {noun} {id!r:.60}; GET /v1/{noun}s lists yours")


def page(db: Connection, visible: Query, limit: int, offset: int) -> tuple[Sequence[Record], int]:
    """Some of the `visible` rows, newest first, and how many there are in all."""
    columns = visible.selected_columns
    rows = db.execute(visible.order_by(columns.created_at.desc(), columns.id).limit(limit).offset(offset)).all()
    return rows, db.execute(select(func.count()).select_from(visible.subquery())).scalar_one()


def as_time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
