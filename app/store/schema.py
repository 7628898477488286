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
    Column("dataset_id", String(40), index=True),
    # The job sees this version of its dataset, and of that the items that meet these conditions.
    Column("dataset_version", Integer, nullable=False, server_default="0"),
    Column("dataset_filter", JSON(none_as_null=True)),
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
# A large one goes on in "result.0001" and so on, so that it can be read a part at a time.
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
    # Each edit raises the version. No position is used twice, since a curve's id is made from it.
    Column("version", Integer, nullable=False, server_default="0"),
    Column("next_position", Integer, nullable=False, server_default="0"),
    Column("labels", JSON, nullable=False, server_default="{}"),
)


def _item() -> list[Any]:
    """`since` is the version of the dataset that wrote the row, and `picture` is a digest in `pictures`."""
    return [
        Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("about", JSON, nullable=False),
        Column("content", LargeBinary, nullable=False),
        Column("since", Integer, nullable=False, server_default="0"),
        Column("picture", String(64)),
        Index(None, "dataset_id", "picture"),
    ]


items = Table("items", metadata, *_item(), Index(None, "dataset_id", "position", "since"))

# Items as they were before the version `until` changed or removed them, for as long as a job sees them.
earlier_items = Table("earlier_items", metadata, *_item(), Column("until", Integer, primary_key=True))

pictures = Table(
    "pictures",
    metadata,
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("digest", String(64), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# What each request that added to a dataset answered, for its retries.
additions = Table(
    "additions",
    metadata,
    Column("id", String(40), primary_key=True),
    Column("owner", Integer, nullable=False),
    *_idempotent(),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("answer", JSON, nullable=False),
)

# What finds a dataset's neighbours. `examples` are the digests of the shapes that the embedding was learned from.
shape_indexes = Table(
    "shape_indexes",
    metadata,
    Column("id", String(40), primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False, unique=True),
    Column("owner", Integer, nullable=False, index=True),
    Column("size", BigInteger, nullable=False),
    Column("release", String(100), nullable=False),
    Column("learned_at_count", Integer, nullable=False),
    Column("indexed_count", Integer, nullable=False),
    Column("examples", JSON, nullable=False),
    Column("embedding", LargeBinary, nullable=False),
)

shape_vectors = Table(
    "shape_vectors",
    metadata,
    Column("index_id", ForeignKey("shape_indexes.id", ondelete="CASCADE"), primary_key=True),
    Column("digest", String(32), primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

grammars = Table(
    "grammars",
    metadata,
    *_owned(),
    Column("about", JSON, nullable=False),
    Column("document", LargeBinary, nullable=False),
)
