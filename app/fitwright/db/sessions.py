"""The table of signed-in browsers and one-time sign-in links."""

import sqlalchemy as sa

from fitwright.db.schema import Moment, metadata, required

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),  # of the token, which only the browser has
    required("is_link", sa.Boolean),
    required("seal", sa.Text),
    required("expires_at", Moment),
)
