"""The default: whichever family cross-validates best, per output."""

from typing import Literal

from fitwright_models.curves.selection import best_curve_model
from fitwright_models.families.base import Fit, Method
from fitwright_models.families.grnn import Grnn
from fitwright_models.training.plan import Plan
from fitwright_models.training.samples import Samples


class Auto(Method):
    """Tries the families that suit the data."""

    family: Literal["auto"] = "auto"

    def plan(self, samples: Samples, seed: int) -> Plan[Fit]:
        if samples.curves is not None:
            return best_curve_model(samples, seed)
        return Grnn().plan(samples, seed)
