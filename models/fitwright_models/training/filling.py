"""Missing values of one output, filled from another by a power law, as for concrete strengths."""

import numpy as np

from fitwright_models.arrays import Floats


def filled(y: Floats, donor: Floats) -> Floats:
    """`y` (n, k) with each NaN replaced by `a * donor ** b`, fitted on the rows that have both."""
    y = y.copy()
    for values in y.T:
        missing = np.isnan(values)
        both = (values > 0) & (donor > 0)
        if len(np.unique(donor[both])) < 2:
            values[missing] = values[~missing].mean()
            continue
        exponent, log_factor = np.polyfit(np.log(donor[both]), np.log(values[both]), 1)
        values[missing] = np.exp(log_factor) * donor[missing] ** exponent
    return y
