"""The indexes that find a curve's neighbours. Each is made when its dataset is first searched."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "shape_indexes",
        sa.Column("id", sa.String(40), primary_key=True),
        sa.Column("dataset_id", sa.String(40), sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
        sa.Column("owner", sa.Integer, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("release", sa.String(100), nullable=False),
        sa.Column("learned_at_count", sa.Integer, nullable=False),
        sa.Column("indexed_count", sa.Integer, nullable=False),
        sa.Column("examples", sa.JSON, nullable=False),
        sa.Column("embedding", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("dataset_id"),
    )
    op.create_table(
        "shape_vectors",
        sa.Column("index_id", sa.String(40), sa.ForeignKey("shape_indexes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("digest", sa.String(32), primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
    op.create_index("ix_shape_indexes_owner", "shape_indexes", ["owner"])
    op.create_index("ix_items_dataset_id_position_since", "items", ["dataset_id", "position", "since"])
