"""Connecting to SQLite or PostgreSQL, their clock, and their migrations."""

import sqlite3
from typing import Any

import orjson
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, InterfaceError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

from shapegram.app.refusals import SetupError
from shapegram.app.settings import Settings
from shapegram.documents import dumps

MIGRATION_LOCK = 0x5348415045
# The errors that trying again later may mend.
DATABASE_AWAY = (OperationalError, InterfaceError, InternalError, PoolTimeout)


class Now(FunctionElement[float]):
    """Seconds since 1970 on the database's clock, so that the workers' clocks need not agree."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


def connect(settings: Settings) -> Engine:
    url = _url(settings)
    shared: dict[str, Any] = {
        "json_serializer": lambda value: dumps(value).decode(),
        "json_deserializer": orjson.loads,
        "pool_timeout": 10,
        "hide_parameters": True,
    }
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1, **shared)
        event.listen(engine, "connect", _prepare_sqlite)
        return engine
    engine = create_engine(url, connect_args={"connect_timeout": 5}, pool_pre_ping=True, **shared)
    event.listen(engine, "connect", _prepare_postgresql)
    return engine


def migrate(engine: Engine) -> None:
    """Bring the schema up to date. Processes that try at the same time take turns."""
    with engine.begin() as db:
        sqlite = engine.dialect.name == "sqlite"
        db.execute(text("BEGIN IMMEDIATE" if sqlite else f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))
        if _is_behind(db):
            command.upgrade(alembic_config(connection=db), "head")


def require_schema(engine: Engine) -> None:
    """Migrate SQLite. A shared database is only checked, since other processes may still run the last version."""
    with engine.connect() as db:
        if not _is_behind(db):
            return
    if engine.dialect.name != "sqlite":
        raise SetupError("the database's schema is not up to date; run `shapegram migrate`")
    migrate(engine)


def _is_behind(db: Connection) -> bool:
    scripts = ScriptDirectory.from_config(alembic_config())
    current = MigrationContext.configure(db).get_current_revision()
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise SetupError("the database was written by a newer Shapegram; upgrade this installation")
    return current != scripts.get_current_head()


def alembic_config(**attributes: object) -> Config:
    config = Config(attributes=attributes)
    config.set_main_option("script_location", "shapegram.migrations:.")
    return config


def _url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.folder() / "shapegram.db"))
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        raise SetupError("SHAPEGRAM_DATABASE_URL is not a URL such as postgresql://user:password@host/name") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise SetupError("SHAPEGRAM_DATABASE_URL must start with postgresql:// or sqlite://")
    return url


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode = WAL", "foreign_keys = ON", f"journal_size_limit = {64 << 20}"):
        connection.execute(f"PRAGMA {pragma}")


def _prepare_postgresql(connection: Any, _: object) -> None:
    # A frozen process must not keep its locks.
    connection.execute("SET idle_in_transaction_session_timeout = '30s'")
    connection.commit()
