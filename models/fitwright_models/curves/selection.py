"""What `auto` does with curves."""

from fitwright_models.families.base import Fit
from fitwright_models.families.grnn import Grnn
from fitwright_models.training.plan import Plan
from fitwright_models.training.samples import Samples


def best_curve_model(samples: Samples, seed: int) -> Plan[Fit]:
    return Grnn().plan(samples, seed)
