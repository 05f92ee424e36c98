"""The base of families that learn one output at a time."""

from functools import partial
from typing import Any

from fitwright_models.families.base import Fit, Joined, Method
from fitwright_models.training.plan import Plan
from fitwright_models.training.samples import Samples


class ByOutput(Method):
    """Each output is tuned and fitted in a task of its own."""

    def fit_one(self, samples: Samples, seed: int) -> Fit:
        raise NotImplementedError

    def joined(self, fits: list[Any]) -> Fit:
        """Override where several fits can be evaluated in one pass."""
        return Joined.of(fits)

    def plan(self, samples: Samples, seed: int) -> Plan[Fit]:
        outputs = range(samples.y.shape[1])
        return self.joined((yield [partial(self.fit_one, samples.for_outputs([output]), seed) for output in outputs]))
