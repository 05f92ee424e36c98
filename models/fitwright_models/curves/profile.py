"""What a curve model knows about its axis, whichever family fitted it."""

from functools import cached_property

import numpy as np

from fitwright_models.arrays import Floats, label_rows, rows_by_label
from fitwright_models.curves.axis import MeasuredAxis
from fitwright_models.curves.conditions import condition_blocks
from fitwright_models.curves.reach import Reach
from fitwright_models.findings import Finding, Severity
from fitwright_models.stored import Stored
from fitwright_models.training.evidence import Evidence
from fitwright_models.training.samples import Layout
from fitwright_models.variables import Inputs, Variable


class CurveProfile(Stored, tag="curve_profile"):
    axis: MeasuredAxis
    reach: Reach

    @classmethod
    def of(cls, layout: Layout, outputs: tuple[Variable, ...], evidence: Evidence) -> "CurveProfile":
        settings = evidence.settings[~evidence.held_out]
        parts = rows_by_label(label_rows(settings[:, :-1]))
        axes = [np.unique(settings[rows, -1]) for rows in parts]
        conditions = layout.inputs.features(settings[[rows[0] for rows in parts]])[:, :-1]
        return cls(axis=MeasuredAxis.of(axes), reach=Reach.of(conditions, axes))

    @cached_property
    def _always_reached(self) -> float:
        return float(self.reach.ends.min()) + self.axis.step

    def findings(self, inputs: Inputs, settings: Floats) -> list[Finding]:
        """Points outside the measured axis, or past what the neighbouring curves measured."""
        variable, points = inputs.variables[-1], settings[:, -1]
        findings = self.axis.findings(variable, points)
        if points.max() <= self._always_reached:
            return findings
        farthest = np.empty(len(points))
        for conditions, rows, members in condition_blocks(inputs.features(settings)[:, :-1]):
            farthest[rows] = self.reach.at(conditions).farthest[members]

        def describe(row: int) -> str:
            return (
                f"{variable.name} is {variable.quantity(points[row])}, and the curves measured near these "
                f"conditions end by {variable.quantity(farthest[row])}."
            )

        beyond = (points > farthest + self.axis.step) & (points <= self.axis.end + self.axis.rounding)
        return [*findings, Finding(beyond, Severity.OUTSIDE, describe)] if beyond.any() else findings
