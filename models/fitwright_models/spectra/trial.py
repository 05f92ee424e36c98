"""What the search over preprocessing asks of a family."""

from typing import Any, NamedTuple

import numpy as np

from fitwright_models.arrays import Floats
from fitwright_models.training.samples import Samples


class Trial(NamedTuple):
    """A quick cross-validation of one output."""

    errors: Floats  # (n,) predicted minus measured, out of fold
    settings: dict[str, Any]  # those that gave the errors

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(np.square(self.errors))))


def at_most(samples: Samples, count: int, seed: int) -> Samples:
    """A random part of the rows, where tuning on all of them would cost more than it is worth."""
    if len(samples) <= count:
        return samples
    return samples.subset(np.sort(np.random.default_rng(seed).permutation(len(samples))[:count]))
