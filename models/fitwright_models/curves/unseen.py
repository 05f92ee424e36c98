"""Measured curves beside their predictions by models that had not seen them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitwright_models.arrays import Bools, Floats, Ints, rows_by_label
from fitwright_models.curves.characteristics import KINDS, characteristics_of
from fitwright_models.curves.traces import Trace, trace_of
from fitwright_models.intervals import LEVELS, Intervals
from fitwright_models.training.calibration import score_quantiles
from fitwright_models.training.evidence import Evidence

_KNEE = 0.01  # of the smallest value: errors of positive quantities are taken as ratios


@dataclass(frozen=True)
class UnseenCurves:
    """One output's curves."""

    evidence: Evidence
    output: int
    rows: list[Ints]  # per curve, its positions in the evidence, along the axis
    traces: list[Trace]

    @classmethod
    def of(cls, evidence: Evidence, output: int, among: Bools | bool = True) -> "UnseenCurves":
        assert evidence.curves is not None
        axis, measured = evidence.settings[:, -1], evidence.measured[:, output]
        known = np.flatnonzero(among & ~np.isnan(measured))
        known = known[np.argsort(axis[known], kind="stable")]
        parts = [known[part] for part in rows_by_label(evidence.curves[known])]
        return cls(evidence, output, parts, [trace_of(axis[rows], measured[rows]) for rows in parts])

    @property
    def first_rows(self) -> Ints:
        return np.array([rows[0] for rows in self.rows])

    @property
    def groups(self) -> Ints:
        return self.evidence.groups[self.first_rows]

    def _on_traces(self, values: Floats) -> list[Floats]:
        axis = self.evidence.settings[:, -1]
        pairs = zip(self.rows, self.traces, strict=True)
        return [np.interp(trace.axis, axis[rows], values[rows, self.output]) for rows, trace in pairs]

    def characteristics(self, scorch_rise: float | None) -> tuple[Floats, Floats]:
        """Measured and predicted, each (curves, len(NAMES)) and over the stretch that was measured."""
        pairs = zip(self.traces, self._on_traces(self.evidence.predicted), strict=True)
        predicted = [Trace(trace.axis, values, values) for trace, values in pairs]
        return characteristics_of(self.traces, scorch_rise), characteristics_of(predicted, scorch_rise)

    def excursions(self) -> Floats:
        """Per curve, its greatest distance from the prediction, noise aside, in half-widths of the 90% band."""
        bands = map(self._on_traces, (self.evidence.predicted, self.evidence.lower, self.evidence.upper))
        return np.array([excursion(t.smooth, *band).max() for t, *band in zip(self.traces, *bands, strict=True)])


def excursion(values: Floats, centre: Floats, lower: Floats, upper: Floats) -> Floats:
    """Per point, the distance from the centre in half-widths of the band: 1 at its edge."""
    # A bound that a physical limit has clipped says nothing of the error, so the other one stands in for it.
    above, below = upper - centre, centre - lower
    width = np.where(values > centre, np.where(above > 0, above, below), np.where(below > 0, below, above))
    return np.abs(values - centre) / np.maximum(width, 1e-9 * np.abs(centre).max() + 1e-100)


def characteristic_intervals(
    outputs: Sequence[UnseenCurves], scorch_rises: Sequence[float | None], spreads: Floats
) -> tuple[Intervals, Bools]:
    """For each characteristic of each output, its interval and whether any curve tested it.

    `spreads` has one entry per row of the evidence.
    """
    quantiles, knees, calibrated = [], [], []
    for curves, scorch_rise in zip(outputs, scorch_rises, strict=True):
        measured, predicted = curves.characteristics(scorch_rise)
        groups, curve_spreads = curves.groups, spreads[curves.first_rows]
        for kind, pairs in zip(KINDS.values(), np.stack([measured, predicted]).transpose(2, 0, 1), strict=True):
            both = ~np.isnan(pairs).any(axis=0)
            pairs, knee = pairs[:, both], np.inf
            if kind != "share" and pairs.size and pairs.min() > 0:
                knee = _KNEE * pairs.min()
                pairs = knee * np.arcsinh(pairs / knee)
            scores = np.abs(pairs[0] - pairs[1]) / curve_spreads[both]
            quantiles.append(score_quantiles(scores, groups[both]) if both.any() else np.zeros(len(LEVELS)))
            knees.append(knee)
            calibrated.append(both.any())
    intervals = Intervals(quantiles=np.array(quantiles).T, knee=np.array(knees), widens=np.ones(len(knees), dtype=bool))
    return intervals, np.array(calibrated)
