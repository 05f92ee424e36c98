"""Datasets: stored with their original bytes, and never changed."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import sqlalchemy as sa
from pydantic import Field

from fitwright.db import schema
from fitwright.db.chunks import load_rows, store_rows
from fitwright.errors import ConflictError, NotFoundError
from fitwright.jobs.queue import UNFINISHED
from fitwright.services.callers import Caller
from fitwright.services.context import Context, record
from fitwright.services.views import Page, Request, Title, View, Window, page_of
from fitwright.tables.source import ReadOptions, SourceFile
from fitwright_models.errors import listed, shown
from fitwright_models.table import Kind, Table

if TYPE_CHECKING:
    from fitwright.tables.reader import Reading

_PIECE_BYTES = 4 * 2**20


class ColumnView(View):
    name: str
    label: str
    unit: str | None
    kind: Kind
    missing: int


class DatasetSummary(View):
    id: str
    name: str
    rows: int
    example: bool
    notice: str | None = Field(description="For an example: where its data comes from.")
    parent: str | None
    created_at: datetime


class DatasetView(DatasetSummary):
    encoding: str | None
    columns: list[ColumnView]
    notes: list[str]


class Rows(View):
    total: int
    rows: list[dict[str, float | str | None]]


class RecordsRequest(Request):
    name: Title = "records"
    records: list[dict[str, Any]] = Field(min_length=1)


def create_from_files(
    context: Context, caller: Caller, files: Sequence[SourceFile], options: ReadOptions, name: str | None
) -> DatasetView:
    from fitwright.tables.reader import read_files  # pandas stays out of the serving process

    return store_dataset(context, caller, name or files[0].name, read_files(files, options), files)


def create_from_records(context: Context, caller: Caller, request: RecordsRequest) -> DatasetView:
    from fitwright.tables.reader import read_records

    return store_dataset(context, caller, request.name, read_records(request.records), [])


def store_dataset(
    context: Context, caller: Caller, name: str, reading: "Reading", files: Sequence[SourceFile], **fields: Any
) -> DatasetView:
    """`fields` set the view's `id`, `example`, `notice` or `parent`."""
    table = reading.table
    columns = [
        ColumnView(name=c.name, label=c.label, unit=c.unit, kind=c.kind, missing=int(c.missing.sum()))
        for c in table.columns
    ]
    defaults = {"id": secrets.token_hex(8), "example": False, "notice": None, "parent": None}
    view = DatasetView(
        name=name,
        rows=len(table),
        created_at=schema.now(),
        encoding=reading.encoding,
        columns=columns,
        notes=reading.notes,
        **defaults | fields,
    )
    with context.database.write() as connection:
        connection.execute(schema.datasets.insert(), view.model_dump())
        store_rows(connection, view.id, table)
        for position, file in enumerate(files):
            with file.path.open("rb") as stream:
                for piece, content in enumerate(iter(partial(stream.read, _PIECE_BYTES), b"")):
                    where = {"dataset": view.id, "position": position, "piece": piece}
                    connection.execute(schema.dataset_files.insert(), where | {"name": file.name, "content": content})
        record(connection, caller, "dataset.create", view.id, name=name, rows=view.rows)
    return view


def list_datasets(context: Context, window: Window) -> Page[DatasetSummary]:
    query = sa.select(*(schema.datasets.c[name] for name in DatasetSummary.model_fields))
    with context.database.read() as connection:
        return page_of(connection, query.order_by(schema.datasets.c.created_at.desc()), DatasetSummary, window)


def find_dataset(connection: sa.Connection, dataset: str, lock: bool = False) -> sa.Row[Any]:
    """With `lock`, the dataset cannot be deleted or newly depended on until the transaction ends."""
    query = schema.datasets.select().where(schema.datasets.c.id == dataset)
    row = connection.execute(query.with_for_update(key_share=True) if lock else query).first()
    if row is None:
        raise NotFoundError(f"There is no dataset with the id {shown(dataset)}. List the datasets to see their ids.")
    return row


def get_dataset(context: Context, dataset: str) -> DatasetView:
    with context.database.read() as connection:
        return DatasetView.model_validate(find_dataset(connection, dataset))


def load_table(context: Context, dataset: str) -> Table:
    with context.database.read() as connection:
        found = find_dataset(connection, dataset)
        return load_rows(connection, dataset, found.columns, 0, found.rows)


def read_rows(context: Context, dataset: str, window: Window) -> Rows:
    with context.database.read() as connection:
        found = find_dataset(connection, dataset)
        start, stop = min(window.offset, found.rows), min(window.offset + window.limit, found.rows)
        return Rows(total=found.rows, rows=load_rows(connection, dataset, found.columns, start, stop).records())


def export_dataset(context: Context, dataset: str, format: Literal["csv", "xlsx"]) -> bytes:
    from fitwright.tables.writer import write_table

    return write_table(load_table(context, dataset), format)


def original_file(context: Context, dataset: str, number: int) -> tuple[str, bytes]:
    """The name and bytes of an uploaded file, numbered from 1."""
    files = schema.dataset_files
    with context.database.read() as connection:
        find_dataset(connection, dataset)
        query = files.select().where(files.c.dataset == dataset, files.c.position == number - 1)
        pieces = connection.execute(query.order_by(files.c.piece)).all()
    if not pieces:
        raise NotFoundError(f"The dataset has no uploaded file number {number}. Download it as CSV or xlsx.")
    return pieces[0].name, b"".join(piece.content for piece in pieces)


def delete_dataset(context: Context, caller: Caller, dataset: str) -> None:
    versions, jobs = schema.versions, schema.jobs
    with context.database.write() as connection:
        found = find_dataset(connection, dataset, lock=True)
        # Jobs first: one that ends between the two queries is then seen as its version.
        waiting = sa.select(jobs.c.id).where(jobs.c.dataset == dataset, jobs.c.status.in_(UNFINISHED))
        users = [f"job {job}" for job in connection.scalars(waiting)]
        trained = sa.select(versions.c.model, versions.c.version).where(versions.c.dataset == dataset)
        users += [f"version {version} of {model}" for model, version in connection.execute(trained)]
        if users:
            raise ConflictError(f"The dataset is used by {listed(users)}. Delete or cancel those first.")
        connection.execute(schema.datasets.delete().where(schema.datasets.c.id == dataset))
        record(connection, caller, "dataset.delete", dataset, name=found.name)
