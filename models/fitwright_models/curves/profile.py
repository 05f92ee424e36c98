"""What a curve model knows about its axis, whichever family fitted it."""

from fitwright_models.arrays import Floats
from fitwright_models.findings import Finding
from fitwright_models.stored import Stored
from fitwright_models.training.evidence import Evidence
from fitwright_models.training.samples import Layout
from fitwright_models.variables import Inputs, Variable


class CurveProfile(Stored, tag="curve_profile"):
    start: float
    end: float

    @classmethod
    def of(cls, layout: Layout, outputs: tuple[Variable, ...], evidence: Evidence) -> "CurveProfile":
        axis = evidence.settings[~evidence.held_out, -1]
        return cls(start=axis.min(), end=axis.max())

    def findings(self, inputs: Inputs, settings: Floats) -> list[Finding]:
        """Points past what the neighbouring curves measured."""
        return []
