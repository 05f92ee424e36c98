"""The one reader behind every route that takes a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fitwright.errors import InputError
from fitwright.tables.names import name_and_unit, with_distinct_names
from fitwright.tables.source import ReadOptions, SourceFile
from fitwright_models.table import Column, Table


@dataclass(frozen=True)
class Reading:
    """A table, what was skipped or reinterpreted to get it, and how its first file was written."""

    table: Table
    notes: list[str] = field(default_factory=list)
    format: str = "csv"
    encoding: str | None = None
    separator: str = ","
    decimal: str = "."


def read_files(files: Sequence[SourceFile], options: ReadOptions) -> Reading:
    path = files[0].path
    try:
        if files[0].name.lower().endswith((".xlsx", ".xls", ".ods")):
            return Reading(_table(pd.read_excel(path, engine="calamine")), format="xlsx")
        return Reading(_table(pd.read_csv(path, encoding=options.encoding)), encoding="utf-8")
    except ValueError as error:
        raise InputError(f"'{files[0].name}' cannot be read: {error}") from error


def read_records(records: list[dict[str, Any]]) -> Reading:
    return Reading(_table(pd.DataFrame(records)), format="json")


def _table(frame: pd.DataFrame) -> Table:
    columns = []
    for label, cells in frame.items():
        name, unit = name_and_unit(str(label))
        if cells.dtype.kind in "if":
            columns.append(Column(name, str(label), unit, "number", cells.to_numpy(float)))
        else:
            columns.append(Column(name, str(label), None, "text", cells.to_numpy(object, na_value=None)))
    return Table(with_distinct_names(columns))
