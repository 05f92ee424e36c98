"""A model's spectral input: its wavelengths, and which spectra it accepts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fitwright_models.arrays import Floats, Ints
from fitwright_models.batch import Batch, read_rows
from fitwright_models.families.base import Fit
from fitwright_models.stored import Stored
from fitwright_models.variables import Inputs


class SpectrumInput(Stored, tag="spectrum_input"):
    wavelengths: Floats

    def with_domain(self, spectra: Floats, groups: Ints, fit: Fit) -> "SpectrumInput":
        """With limits learnt from the calibration samples."""
        return self

    def read_rows(self, inputs: Inputs, rows: Sequence[Mapping[str, Any]]) -> Batch:
        batch = read_rows(inputs, [{key: value for key, value in row.items() if key != "spectrum"} for row in rows])
        batch.spectra = np.array([row["spectrum"]["values"] for row in rows], dtype=float)
        return batch
