"""A file of inputs in, and the same table out with predictions added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from fitwright.errors import InputError
from fitwright.services.context import Context
from fitwright.services.predictions import PredictionOptions
from fitwright.services.registry import VersionRef
from fitwright.services.views import VersionNumber
from fitwright.tables.names import name_and_unit
from fitwright.tables.source import ReadOptions, SourceFile
from fitwright.tables.stacking import find_column, in_unit
from fitwright.tables.strays import as_typed
from fitwright.tables.writer import Format, write_table
from fitwright_models.batch import Batch, read_columns
from fitwright_models.errors import listed, shown
from fitwright_models.findings import Severity, affected, refusal_reason, refusing, sentences
from fitwright_models.surrogate import Surrogate
from fitwright_models.table import Column, Table

if TYPE_CHECKING:
    from fitwright.tables.reader import Reading

_CELLS_AT_A_TIME = 200_000
_REPLY_FORMATS: dict[str, Format] = {"csv": "csv", "json": "json"}


class FileRequest(PredictionOptions):
    version: VersionNumber | None = Field(None, description="By default, the one in production.")
    format: Literal["csv", "xlsx", "json"] | None = Field(None, description="By default, that of the file.")


@dataclass(frozen=True)
class PredictedFile:
    """`notes` say what was skipped or converted in reading the file."""

    name: str
    format: Format
    content: bytes
    notes: list[str]


def predict_file(
    context: Context, model: str, files: Sequence[SourceFile], options: ReadOptions, request: FileRequest
) -> PredictedFile:
    served = context.registry.served(model, request.version)
    surrogate = served.surrogate
    reading = _read_for(surrogate, files, options)
    notes = list(reading.notes)
    inputs = [
        as_typed(in_unit(column, variable.unit, notes))
        for column, variable in zip(_input_columns(surrogate, reading.table), surrogate.inputs.variables, strict=True)
    ]
    added = [*_predictions(surrogate, inputs, reading.table, request), *_source(served.ref, len(reading.table))]
    table = Table((*map(as_typed, reading.table.columns), *_beside(reading.table, added)))
    format = request.format or _REPLY_FORMATS.get(reading.format, "xlsx")
    content = write_table(table, format, separator=reading.separator, decimal=reading.decimal)
    return PredictedFile(f"{PurePath(files[0].name).stem}-predicted.{format}", format, content, notes)


def _read_for(surrogate: Surrogate, files: Sequence[SourceFile], options: ReadOptions) -> "Reading":
    """The model knows which columns are numbers; a few rows on their own may not show it."""
    from fitwright.tables.reader import read_files  # pandas stays out of the serving process

    if options.layout is None and surrogate.spectrum is None and surrogate.curve is None:
        options = options.model_copy(update={"layout": "table"})
    reading = read_files(files, options)
    misread: dict[str, list[str]] = {"text_columns": [], "number_columns": []}
    for column, variable in zip(_input_columns(surrogate, reading.table), surrogate.inputs.variables, strict=True):
        if (column.kind == "number") == bool(variable.categories):
            misread["text_columns" if variable.categories else "number_columns"].append(column.name)
    if not any(misread.values()):
        return reading
    settled = {option: ",".join([getattr(options, option) or "", *names]) for option, names in misread.items()}
    return read_files(files, options.model_copy(update=settled))


def _input_columns(surrogate: Surrogate, table: Table) -> list[Column]:
    variables = surrogate.inputs.variables
    found = [find_column(table, variable) for variable in variables]
    columns = [column for column in found if column is not None]
    names = [column.name for column in columns]
    missing = [
        variable.name + (f" (in {variable.unit})" if variable.unit else "")
        for variable, column in zip(variables, found, strict=True)
        if column is None or names.count(column.name) > 1
    ]
    if missing:
        present = listed([shown(column.label) for column in table.columns], 20)
        raise InputError(f"The file has no column for {listed(missing)}. Add or rename one; it has {present}.")
    return columns


def _batch(surrogate: Surrogate, inputs: Sequence[Column], table: Table, rows: slice) -> Batch:
    piece = table.take(rows)
    if surrogate.spectrum is None:
        return read_columns(surrogate.inputs, [column.values[rows] for column in inputs], len(piece))
    channels = [column for column in piece.columns if column.name.replace(".", "", 1).isdigit()]
    if not channels or any(column.kind != "number" for column in channels):
        raise InputError("This model takes spectra. Give wavelengths as the header or as the first column.")
    wavelengths = [float(column.name) for column in channels]
    scans = np.column_stack([column.values for column in channels]).tolist()
    settings = {name: column.values[rows].tolist() for name, column in zip(surrogate.inputs.names, inputs, strict=True)}
    return surrogate.read(
        [
            {name: values[row] for name, values in settings.items()}
            | {"spectrum": {"wavelengths": wavelengths, "values": scan}}
            for row, scan in enumerate(scans)
        ]
    )


def _predictions(surrogate: Surrogate, inputs: Sequence[Column], table: Table, request: FileRequest) -> list[Column]:
    numbers = np.empty((3, len(table), len(surrogate.outputs)))
    in_domain, warnings, reasons = np.full((3, len(table)), None)
    step = max(1, _CELLS_AT_A_TIME // len(table.columns))
    for start in range(0, len(table), step):
        rows = slice(start, start + step)
        found = surrogate.predict(_batch(surrogate, inputs, table, rows), request.level)
        refused = affected(found.findings, len(found.value), refusing(request.extrapolate))
        numbers[:, rows] = np.where(refused[:, None], np.nan, [found.value, found.lower, found.upper])
        in_domain[rows] = np.where(found.in_domain, "true", "false")
        for row in np.flatnonzero(affected(found.findings, len(refused), Severity.NOTE)).tolist():
            if refused[row]:
                reasons[start + row] = refusal_reason(found.findings, row, request.extrapolate)
            else:
                warnings[start + row] = " ".join(sentences(found.findings, row))
    columns = []
    for position, output in enumerate(surrogate.outputs):
        # A name that ends in its unit needs no second one in the header.
        unit = None if name_and_unit(output.name)[1] == output.unit else output.unit
        for ending, values in zip(("", "_lower", "_upper"), numbers[:, :, position], strict=True):
            columns.append(Column(output.name + ending, output.name + ending, unit, "number", values))
    texts = {"in_domain": in_domain, "warnings": warnings, "refused_because": reasons}
    return columns + [Column(name, name, None, "text", values) for name, values in texts.items()]


def _source(ref: VersionRef, count: int) -> list[Column]:
    cells: dict[str, str | int] = {"model": ref.model, "version": ref.version}
    cells |= {"example": "true"} if ref.example else {}
    columns = [Column.of(name, [cell]) for name, cell in cells.items()]
    return [replace(column, values=column.values.repeat(count)) for column in columns]


def _beside(table: Table, added: list[Column]) -> list[Column]:
    """If the file has any of these names, as one with measured values does, all get the same prefix."""
    taken, prefix = {column.name for column in table.columns}, ""
    while any(prefix + column.name in taken for column in added):
        prefix += "predicted_"
    return [replace(column, name=prefix + column.name, label=prefix + column.label) for column in added]
