"""The tables. Users' text is kept in JSON columns, because PostgreSQL's text cannot hold every character."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _owned() -> list[Any]:
    """An owner is a key's id. Times are seconds since 1970 on the database's clock, and sizes are bytes."""
    return [
        Column("id", String(40), primary_key=True),
        Column("owner", Integer, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("size", BigInteger, nullable=False),
        Index(None, "owner", "created_at"),
    ]


def _idempotent() -> list[Any]:
    return [
        Column("request_key", String(64)),
        Column("request_digest", String(64)),
        UniqueConstraint("owner", "request_key"),
    ]


keys = Table(
    "keys",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", String(100), nullable=False, unique=True),
    Column("digest", String(64), nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

jobs = Table(
    "jobs",
    metadata,
    *_owned(),
    *_idempotent(),
    Column("kind", String(20), nullable=False),
    Column("queue", String(20), nullable=False),
    Column("status", String(20), nullable=False),
    # A large job fans out into pieces, which are jobs that only workers see.
    Column("parent_id", ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
    Column("position", Integer, nullable=False),
    Column("grammar_id", String(40)),
    Column("dataset_id", String(40)),
    Column("background_id", String(40)),
    Column("request_id", String(64)),
    # Each claim raises `attempt`, which fences out earlier holders. Only a lost lease raises `crashes`.
    Column("attempt", Integer, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("worker", String(300)),
    Column("lease_until", Double),
    Column("started_at", Double),
    Column("finished_at", Double, index=True),
    Column("progress", JSON, nullable=False),
    Column("error", JSON(none_as_null=True)),
    Index(None, "status", "queue", "created_at", "position"),
)

# A job's "request", "checkpoint" and "result", apart from the row that every heartbeat rewrites.
job_blobs = Table(
    "job_blobs",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("role", String(20), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

datasets = Table(
    "datasets",
    metadata,
    *_owned(),
    *_idempotent(),
    # Set on the input that came inline with a job. Such a dataset is hidden, and goes with its job.
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
    Column("kind", String(20), nullable=False),
    Column("count", Integer, nullable=False),
    Column("about", JSON, nullable=False),
)

items = Table(
    "items",
    metadata,
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("about", JSON, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

grammars = Table(
    "grammars",
    metadata,
    *_owned(),
    Column("about", JSON, nullable=False),
    Column("document", LargeBinary, nullable=False),
)
