"""Alembic revisions of the database schema. They import no product code."""
