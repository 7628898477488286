"""Datasets that can be edited: their versions, the rows that jobs still see, and their pictures.

No curve is rewritten. Its id is made from its dataset and its position, which from now on is never used again.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _counter(name: str) -> sa.Column:
    return sa.Column(name, sa.Integer, nullable=False, server_default="0")


def _of_dataset(*, primary_key: bool) -> sa.Column:
    parent = sa.ForeignKey("datasets.id", ondelete="CASCADE")
    return sa.Column("dataset_id", sa.String(40), parent, primary_key=primary_key, nullable=False)


def upgrade() -> None:
    for table, column in (
        ("jobs", _counter("dataset_version")),
        ("jobs", sa.Column("dataset_filter", sa.JSON)),
        ("datasets", _counter("version")),
        ("datasets", _counter("next_position")),
        ("datasets", sa.Column("labels", sa.JSON, nullable=False, server_default="{}")),
        ("items", _counter("since")),
        ("items", sa.Column("picture", sa.String(64))),
    ):
        op.add_column(table, column)
    op.create_table(
        "earlier_items",
        _of_dataset(primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("until", sa.Integer, primary_key=True),
        _counter("since"),
        sa.Column("picture", sa.String(64)),
        sa.Column("about", sa.JSON, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "pictures",
        _of_dataset(primary_key=True),
        sa.Column("digest", sa.String(64), primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "additions",
        sa.Column("id", sa.String(40), primary_key=True),
        sa.Column("owner", sa.Integer, nullable=False),
        sa.Column("request_key", sa.String(64)),
        sa.Column("request_digest", sa.String(64)),
        sa.UniqueConstraint("owner", "request_key"),
        _of_dataset(primary_key=False),
        sa.Column("answer", sa.JSON, nullable=False),
    )
    for table, *columns in (
        ("jobs", "dataset_id"),
        ("items", "dataset_id", "picture"),
        ("earlier_items", "dataset_id", "picture"),
        ("additions", "dataset_id"),
    ):
        op.create_index("_".join(["ix", table, *columns]), table, columns)
    _fill_datasets()


def _fill_datasets() -> None:
    """The labels leave `about`, which may be long, so that an edit need not rewrite it."""
    db = op.get_bind()
    datasets = sa.Table("datasets", sa.MetaData(), autoload_with=db)
    for id in db.scalars(sa.select(datasets.c.id)).all():
        about = db.execute(sa.select(datasets.c.about).where(datasets.c.id == id)).scalar_one()
        values = {"labels": about.pop("labels"), "about": about, "next_position": datasets.c["count"]}
        db.execute(sa.update(datasets).where(datasets.c.id == id).values(values))
