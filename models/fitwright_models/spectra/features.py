"""How a family names and weighs its features when some of them are the channels of a spectrum."""

import numpy as np

from fitwright_models.arrays import Floats
from fitwright_models.numerics.scaling import Scaling
from fitwright_models.training.samples import Layout


def feature_names(layout: Layout) -> list[str]:
    channels = [] if layout.spectrum is None else layout.spectrum.wavelengths
    return [*layout.inputs.feature_names, *(f"{wavelength:.12g}" for wavelength in channels)]


def feature_scaling(x: Floats, layout: Layout) -> Scaling:
    """Every input gets a variance of 1, a whole spectrum counting as one input.

    Channels keep their relative sizes: scaling each would raise the empty ones to the level of the peaks.
    """
    scaling = Scaling.standard(x)
    if layout.spectrum is None:
        return scaling
    width = scaling.width.copy()
    channels = width[len(layout.inputs.feature_names) :]
    channels[:] = np.linalg.norm(channels)
    return scaling.with_fields(width=width)
