"""A control chart for a model's errors: exponentially weighted moving averages (EWMA) of their size and sign.

A score is one error in the standard deviations that the model expects. The chart is for a process that is
stable while scores centre on 0 and scatter by 1 or less.
"""

import math
from typing import NamedTuple

import numpy as np

from fitwright_models.arrays import Bools, Floats

WINDOW = 1_000  # the results that a chart is drawn from; earlier ones have no weight left
_WEIGHT, _SLOW_WEIGHT = 0.1, 0.03
_BIAS_LIMIT = 3.3 * math.sqrt(_WEIGHT / (2 - _WEIGHT))
_SCATTER_LIMIT = 1.7
_LARGEST_SCORE = 3.0  # so that one mistyped result raises no alarm
_WIDEST_LIMITS = 1.5
_BIAS_RELEASE, _SCATTER_RELEASE = 0.7, 0.85  # of the limit: an alarm holds until then, so that it does not flicker


class Chart(NamedTuple):
    """Each is (n,): the state after each result."""

    ewma: Floats
    limit: Floats  # on the size of `ewma`
    scatter: Floats  # the moving root mean square of the scores
    biased: Bools
    scattered: Bools

    @property
    def drifting(self) -> Bools:
        return self.biased | self.scattered


def control_chart(scores: Floats) -> Chart:
    """`scores` is (n,), oldest first."""
    states = np.empty((len(scores), 5))
    ewma, noise, square, previous = 0.0, 1.0, 1.0, None
    biased = scattered = False
    for position, score in enumerate(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE).tolist()):
        ewma += _WEIGHT * (score - ewma)
        square += _SLOW_WEIGHT * (score * score - square)
        if previous is not None:  # successive differences measure the noise whatever the bias is
            noise += _SLOW_WEIGHT * ((score - previous) ** 2 / 2 - noise)
        previous = score
        # Limits widen for a calibration that was a little optimistic, and never narrow for a model that does better.
        limit = _BIAS_LIMIT * min(max(math.sqrt(noise), 1.0), _WIDEST_LIMITS)
        scatter = math.sqrt(square)
        biased = abs(ewma) > limit * (_BIAS_RELEASE if biased else 1.0)
        scattered = scatter > _SCATTER_LIMIT * (_SCATTER_RELEASE if scattered else 1.0)
        states[position] = ewma, limit, scatter, biased, scattered
    return Chart(states[:, 0], states[:, 1], states[:, 2], states[:, 3] > 0, states[:, 4] > 0)
