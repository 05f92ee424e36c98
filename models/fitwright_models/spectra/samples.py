"""A table's wavelength columns as one spectrum per sample."""

import numpy as np

from fitwright_models.arrays import Floats, Ints
from fitwright_models.spectra.input import SpectrumInput
from fitwright_models.spectra.options import SpectrumOptions
from fitwright_models.table import Table


def gather_spectra(
    table: Table,
    rows: Ints,
    options: SpectrumOptions,
    inputs: list[str],
    outputs: list[str],
    notes: list[str],
) -> tuple[Table, Ints, SpectrumInput, Floats]:
    """One row per sample: the table, its row numbers, the input, and the spectral features (n, f)."""
    channels = [column for column in table.columns if column.name.replace(".", "", 1).isdigit()]
    wavelengths = np.array([float(column.name) for column in channels])
    return table, rows, SpectrumInput(wavelengths=wavelengths), np.column_stack([c.values for c in channels])
