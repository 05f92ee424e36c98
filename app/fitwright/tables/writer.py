"""A table as a CSV or xlsx file that reads back the same, and in which text stays text."""

import csv
import io
from collections.abc import Iterator
from typing import Any, Literal

from fitwright.errors import TooLargeError
from fitwright.tables.cells import FORMULA
from fitwright.tables.names import header_of
from fitwright_models.table import Column, Table

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

_XLSX_ROWS = 1_048_575
_XLSX_CHARACTERS = 32_767
_ROWS_AT_A_TIME = 20_000


def write_table(table: Table, format: Literal["csv", "xlsx"], *, separator: str = ",", decimal: str = ".") -> bytes:
    """`separator` and `decimal` shape a CSV file, which is UTF-8."""
    return _xlsx(table) if format == "xlsx" else _csv(table, separator, decimal)


def _pieces(table: Table) -> Iterator[Table]:
    for start in range(0, len(table), _ROWS_AT_A_TIME):
        yield table.take(slice(start, start + _ROWS_AT_A_TIME))


def _csv(table: Table, separator: str, decimal: str) -> bytes:
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator)
    writer.writerow(_inert(header_of(column)) for column in table.columns)
    for piece in _pieces(table):
        writer.writerows(zip(*(_csv_cells(column, decimal) for column in piece.columns), strict=True))
    text = stream.getvalue()
    # Excel needs the byte-order mark to show "°C"; a plain file is kinder to scripts without it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _csv_cells(column: Column, decimal: str) -> list[str]:
    if column.kind != "number":
        return ["" if cell is None else _inert(cell) for cell in column.cells()]
    return ["" if cell is None else repr(cell).removesuffix(".0").replace(".", decimal) for cell in column.cells()]


def _inert(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def _xlsx(table: Table) -> bytes:
    import xlsxwriter

    if len(table) > _XLSX_ROWS:
        raise TooLargeError(f"A sheet holds {_XLSX_ROWS:,} rows and the table has {len(table):,}. Use CSV.")
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet("Data")
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for position, header in enumerate(map(header_of, table.columns)):
            sheet.set_column(position, position, min(max(len(header) + 2, 10), 40))
            sheet.write_string(0, position, header, bold)
        rows = (row for piece in _pieces(table) for row in zip(*map(Column.cells, piece.columns), strict=True))
        for number, row in enumerate(rows, start=1):
            for position, cell in enumerate(row):
                _write_cell(sheet, number, position, cell)
    return stream.getvalue()


def _write_cell(sheet: Any, row: int, position: int, cell: str | float | None) -> None:
    if isinstance(cell, str):
        if len(cell) > _XLSX_CHARACTERS:
            raise TooLargeError(f"Row {row} has a text longer than a cell of a sheet can hold. Use CSV.")
        sheet.write_string(row, position, cell)
    elif cell is not None:
        sheet.write_number(row, position, cell)
