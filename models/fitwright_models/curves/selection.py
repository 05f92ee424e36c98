"""What `auto` does with curves."""

from fitwright_models.families.aligned_curves import AlignedCurves
from fitwright_models.families.base import Fit
from fitwright_models.training.plan import Plan
from fitwright_models.training.samples import Samples


def best_curve_model(samples: Samples, seed: int) -> Plan[Fit]:
    """The aligned model already tries leaving curves unaligned, so it needs no rival."""
    return AlignedCurves().plan(samples, seed)
