"""Keys, jobs, datasets and grammars."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _owned() -> list[sa.Column]:
    return [
        sa.Column("id", sa.String(40), primary_key=True),
        sa.Column("owner", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
    ]


def _idempotent() -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("request_key", sa.String(64)),
        sa.Column("request_digest", sa.String(64)),
        sa.UniqueConstraint("owner", "request_key"),
    ]


def _child_of(table: str, name: str, *, primary_key: bool = False) -> sa.Column:
    return sa.Column(name, sa.String(40), sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "keys",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", sa.String(100), nullable=False, unique=True),
        sa.Column("digest", sa.String(64), nullable=False, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_table(
        "jobs",
        *_owned(),
        *_idempotent(),
        *(sa.Column(name, sa.String(20), nullable=False) for name in ("kind", "queue", "status")),
        _child_of("jobs", "parent_id"),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("position", "attempt", "crashes")),
        *(sa.Column(name, sa.String(40)) for name in ("grammar_id", "dataset_id", "background_id")),
        sa.Column("request_id", sa.String(64)),
        sa.Column("worker", sa.String(300)),
        *(sa.Column(name, sa.Double) for name in ("lease_until", "started_at", "finished_at")),
        sa.Column("progress", sa.JSON, nullable=False),
        sa.Column("error", sa.JSON),
    )
    op.create_table(
        "job_blobs",
        _child_of("jobs", "job_id", primary_key=True),
        sa.Column("role", sa.String(20), primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "datasets",
        *_owned(),
        *_idempotent(),
        _child_of("jobs", "job_id"),
        sa.Column("kind", sa.String(20), nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("about", sa.JSON, nullable=False),
    )
    op.create_table(
        "items",
        _child_of("datasets", "dataset_id", primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("about", sa.JSON, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "grammars",
        *_owned(),
        sa.Column("about", sa.JSON, nullable=False),
        sa.Column("document", sa.LargeBinary, nullable=False),
    )
    for table, *columns in (
        ("jobs", "owner", "created_at"),
        ("jobs", "parent_id"),
        ("jobs", "finished_at"),
        ("jobs", "status", "queue", "created_at", "position"),
        ("datasets", "owner", "created_at"),
        ("datasets", "job_id"),
        ("grammars", "owner", "created_at"),
    ):
        op.create_index("_".join(["ix", table, *columns]), table, columns)
