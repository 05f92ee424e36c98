"""Preprocessing, searched together with the model."""

from fitwright_models.families.base import Fit, Method
from fitwright_models.spectra.options import PreprocessingChoice
from fitwright_models.training.plan import Plan
from fitwright_models.training.samples import Samples


def plan_for_spectra(
    method: Method, preprocessing: PreprocessingChoice | None, samples: Samples, seed: int
) -> Plan[Fit]:
    return method.plan(samples, seed)
