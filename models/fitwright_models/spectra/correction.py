"""A calibration corrected for a second instrument, from a few of its spectra whose values are known."""

from typing import Any, Literal, NamedTuple

import numpy as np
import scipy

from fitwright_models.arrays import Floats, label_rows
from fitwright_models.batch import Batch
from fitwright_models.errors import InputError
from fitwright_models.findings import raise_if_refused
from fitwright_models.intervals import LEVELS
from fitwright_models.spectra.fits import Corrected
from fitwright_models.surrogate import Surrogate
from fitwright_models.training.metrics import rmse
from fitwright_models.training.report import plain
from fitwright_models.training.train import Trained

MIN_SAMPLES, MAX_SAMPLES = 3, 1_000

Terms = Literal["bias", "slope_and_bias"]


class Line(NamedTuple):
    """The measured value is `slope * predicted + intercept`."""

    terms: Terms
    slope: float
    intercept: float
    left_out: Floats  # (m,) each sample's corrected value by a line that it had no part in

    @classmethod
    def through(cls, predicted: Floats, measured: Floats, terms: Terms) -> "Line":
        centred = predicted - predicted.mean()
        slope, leverage = 1.0, np.full(len(measured), 1 / len(measured))
        if terms == "slope_and_bias":
            squares = centred @ centred + 1e-300
            slope, leverage = centred @ (measured - measured.mean()) / squares, leverage + np.square(centred) / squares
        intercept = measured.mean() - slope * predicted.mean()
        residuals = measured - (slope * predicted + intercept)
        return cls(terms, float(slope), float(intercept), measured - residuals / (1 - leverage).clip(min=1e-9))


def corrected(trained: Trained, batch: Batch, measured: Floats, terms: Terms | None, instrument: str) -> Trained:
    """`measured` is (samples, outputs), NaN where unknown. Without `terms`, the slope is fitted where it helps."""
    surrogate = trained.surrogate
    spectrum = surrogate.spectrum
    assert spectrum is not None and batch.spectra is not None
    if len(measured) > MAX_SAMPLES:
        raise InputError(
            f"A correction takes up to {MAX_SAMPLES:,} samples. With {len(measured):,}, train a new model."
        )
    raise_if_refused(surrogate.predict(batch).findings, len(measured), extrapolate=True)
    estimate = surrogate.fit.estimate(np.hstack([surrogate.inputs.features(batch.settings), batch.spectra]))
    spectra = batch.spectra[:, : len(spectrum.wavelengths)]
    if label_rows(spectra).max() + 1 < len(spectra):
        raise InputError("Two of the samples have the very same spectrum. Send each sample once.")
    known = ~np.isnan(measured)
    lines = [
        _line(trained, position, estimate.value[rows, position], measured[rows, position], terms)
        for position, rows in enumerate(known.T)
    ]
    left_out = np.zeros_like(measured)
    for position, line in enumerate(lines):
        left_out[known[:, position], position] = line.left_out
    slopes, intercepts = np.array([(line.slope, line.intercept) for line in lines]).T
    changed = surrogate.with_fields(
        fit=Corrected(fit=surrogate.fit, slope=slopes, intercept=intercepts),
        intervals=surrogate.intervals.with_fields(quantiles=_quantiles(surrogate, measured, left_out, lines)),
        spectrum=spectrum.moved_to(spectra),
    )
    outputs = {
        output.name: _summary(line, estimate.value[rows, position], measured[rows, position])
        for position, (output, line, rows) in enumerate(zip(surrogate.outputs, lines, known.T, strict=True))
    }
    note = (
        f"This version is corrected for {instrument}, and is not for the instrument of the calibration. The figures "
        "under instrument_correction are its own; all others describe the calibration."
    )
    report = trained.report | {
        "instrument_correction": plain({"instrument": instrument, "outputs": outputs}),
        "notes": [note, *trained.report["notes"]],
    }
    return trained.with_fields(surrogate=changed, report=report)


def _line(trained: Trained, output: int, predicted: Floats, measured: Floats, terms: Terms | None) -> Line:
    variable = trained.surrogate.outputs[output]
    if len(measured) < MIN_SAMPLES:
        raise InputError(
            f"A correction needs {variable.name} for at least {MIN_SAMPLES} samples, and {len(measured)} have it. "
            "Five to ten that span its range are better."
        )
    if (impossible := (measured < variable.lowest) | (measured > variable.highest) | (np.abs(measured) > 1e100)).any():
        raise InputError(f"{variable.name} is {variable.quantity(measured[impossible][0])}, which is not possible.")
    tried: list[Terms] = [terms] if terms else ["bias", "slope_and_bias"]
    lines = [Line.through(predicted, measured, option) for option in tried]
    line = min(lines, key=lambda line: rmse(measured, line.left_out))
    error, spread = rmse(measured, line.left_out), np.nanstd(trained.evidence.measured[:, output])
    if error >= spread > 0 or not 1 / 3 < line.slope < 3:
        raise InputError(
            f"No slope and bias make these spectra give their values of {variable.name}: the best has a slope of "
            f"{line.slope:.3g} and an error of {error:.3g}, where always answering the mean has {spread:.3g}. "
            "Check the material, the unit and the order of the values, or calibrate this instrument afresh."
        )
    return line


def _quantiles(surrogate: Surrogate, measured: Floats, left_out: Floats, lines: list[Line]) -> Floats:
    """The wider of the samples' own interval and the calibration's, since a few samples can agree by luck."""
    intervals = surrogate.intervals
    errors = np.abs(intervals.warp(measured) - intervals.warp(left_out))
    counts, slopes, fitted = np.array(
        [(len(line.left_out), line.slope, 1 + (line.terms != "bias")) for line in lines]
    ).T
    own = np.sqrt(np.nanmean(np.square(errors), axis=0)) * scipy.special.stdtrit(
        counts - fitted, (1 + LEVELS[:, None]) / 2
    )
    return np.maximum(own, intervals.quantiles * np.maximum(slopes, 1.0) * np.sqrt(1 + 1 / counts))


def _summary(line: Line, predicted: Floats, measured: Floats) -> dict[str, Any]:
    return {
        "samples": len(measured),
        "terms": line.terms,
        "slope": line.slope,
        "intercept": line.intercept,
        "bias_before": np.mean(predicted - measured),
        "rmse_before": rmse(measured, predicted),
        "rmse_after": rmse(measured, line.left_out),
    }
