"""API keys. Only their hashes are kept, and a key's row is never deleted."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection, Engine, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from shapegram.app.refusals import SetupError
from shapegram.app.store.database import Now
from shapegram.app.store.owned import Record
from shapegram.app.store.schema import keys

# Whatever is made before any key exists belongs to the id that the first key will get.
FIRST_OWNER = 1
# By each key's hash: its id, or None if it is revoked.
Owners = dict[str, int | None]


def create(db: Connection, name: str) -> str:
    if not re.fullmatch(r"[^\x00-\x1f]{1,100}", name):
        raise SetupError("a key's name must be one line of 1 to 100 characters")
    if db.scalar(select(keys.c.id).where(keys.c.name == name)):
        raise SetupError(f"a key is already named {name!r}; choose another name, or use `shapegram keys rotate`")
    secret = _new_secret()
    next_id = select(func.coalesce(func.max(keys.c.id) + 1, FIRST_OWNER)).scalar_subquery()
    db.execute(insert(keys).values(id=next_id, name=name, digest=_digest(secret), created_at=Now()))
    return secret


def bootstrap(engine: Engine, secret: str) -> None:
    """Make this the first key, unless there is one."""
    with suppress(IntegrityError), engine.begin() as db:  # Another process may be doing the same.
        if not any_exist(db):
            db.execute(insert(keys).values(id=FIRST_OWNER, name="bootstrap", digest=_digest(secret), created_at=Now()))


def rotate(db: Connection, name: str) -> str:
    """A new secret for the same owner, in place of one that is leaked, lost or revoked."""
    secret = _new_secret()
    _change(db, name, digest=_digest(secret), revoked_at=None)
    return secret


def revoke(db: Connection, name: str) -> None:
    _change(db, name, revoked_at=Now())


def listing(db: Connection) -> Sequence[Record]:
    return db.execute(select(keys).order_by(keys.c.id)).all()


def any_exist(db: Connection) -> bool:
    """Revoked keys count, so that revoking the last one does not open the service."""
    return db.scalar(select(keys.c.id).limit(1)) is not None


def owners(db: Connection) -> Owners:
    rows = db.execute(select(keys.c.digest, keys.c.id, keys.c.revoked_at))
    return {digest: None if revoked_at else id for digest, id, revoked_at in rows}


def owner_of(known: Owners, secret: str) -> int | None:
    return known.get(_digest(secret))


def _change(db: Connection, name: str, **values: object) -> None:
    if not db.execute(update(keys).where(keys.c.name == name).values(values)).rowcount:
        raise SetupError(f"no key is named {name!r}; `shapegram keys list` shows them")


def _new_secret() -> str:
    return f"sg_{secrets.token_urlsafe(32)}"


def _digest(secret: str) -> str:
    # A key is random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
