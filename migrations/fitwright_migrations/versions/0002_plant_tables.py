"""Traced predictions, laboratory results, counts, alarms and idempotency keys."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _required(kind: type[sa.types.TypeEngine], *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind(), nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "traces",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("model", sa.Text(), sa.ForeignKey("models.name", ondelete="CASCADE"), nullable=False),
        *_required(sa.Integer, "version"),
        *_required(sa.DateTime, "created_at"),
        *_required(sa.Text, "reference", "key_id", "key_name"),
        sa.Column("request_id", sa.Text()),
        sa.Column("application", sa.Text()),
        *_required(sa.Double, "level"),
        *_required(sa.Boolean, "in_domain"),
        *_required(sa.JSON, "warnings", "deviations", "inputs", "outputs"),
        sa.Column("axis", sa.JSON()),
    )
    op.create_index("ix_traces_reference", "traces", ["model", "reference", "id"])
    op.create_index("ix_traces_time", "traces", ["model", "created_at", "id"])
    op.create_table(
        "measurements",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("model", sa.Text(), sa.ForeignKey("models.name", ondelete="CASCADE"), nullable=False),
        *_required(sa.Integer, "version"),
        *_required(sa.BigInteger, "trace"),
        *_required(sa.Text, "reference", "output", "key_id", "key_name"),
        sa.Column("unit", sa.Text()),
        *_required(sa.Double, "measured", "predicted", "lower", "upper", "level", "rmse", "covered", "score"),
        *_required(sa.DateTime, "predicted_at", "created_at"),
        sa.Column("replaced_at", sa.DateTime()),
        sa.Column("points", sa.JSON()),
    )
    op.create_index("ix_measurements_reference", "measurements", ["model", "reference"])
    op.create_index("ix_measurements_chart", "measurements", ["model", "version", "output", "trace"])
    op.create_table(
        "prediction_counts",
        sa.Column("version_id", sa.Text(), sa.ForeignKey("versions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("day", sa.Date(), primary_key=True),
        *_required(sa.BigInteger, "answered", "outside", "refused"),
    )
    op.create_table(
        "alarms",
        sa.Column("version_id", sa.Text(), sa.ForeignKey("versions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("output", sa.Text(), primary_key=True),
        *_required(sa.Boolean, "drifting"),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("key_id", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        *_required(sa.Text, "fingerprint"),
        *_required(sa.Double, "expires"),
        sa.Column("status", sa.Integer()),
        sa.Column("body", sa.LargeBinary()),
    )
    op.create_index("ix_idempotency_keys_expires", "idempotency_keys", ["expires"])
