"""How far along the axis the curves near given conditions were measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitwright_models.arrays import Floats, squared_distances
from fitwright_models.numerics.scaling import Scaling
from fitwright_models.stored import Stored

_NEGLIGIBLE = 0.05  # of the nearest curve's weight


class Extent(NamedTuple):
    """Each is (m,)."""

    start: Floats
    end: Floats  # the neighbours' ends, averaged by nearness
    farthest: Floats  # the last of them


class Reach(Stored, tag="curve_reach"):
    scaling: Scaling
    points: Floats  # (c, f) the tested conditions, scaled to 0..1
    starts: Floats  # (c,)
    ends: Floats

    @classmethod
    def of(cls, conditions: Floats, axes: Sequence[Floats]) -> "Reach":
        scaling = Scaling.min_max(conditions)
        starts, ends = np.array([(axis[0], axis[-1]) for axis in axes]).T
        return cls(scaling=scaling, points=scaling.apply(conditions), starts=starts, ends=ends)

    def at(self, conditions: Floats) -> Extent:
        """(m, f) features. At tested conditions, this is the extent of the curves measured there."""
        squares = squared_distances(self.scaling.apply(conditions).clip(-1e3, 1e3), self.points) + 1e-12
        count = min(2 * self.points.shape[1], len(self.points))
        edge = np.partition(squares, count - 1, axis=1)[:, count - 1 : count] * (1 + 1e-6)
        weights = squares.min(axis=1, keepdims=True) / squares
        weights *= (squares <= edge) & (weights > _NEGLIGIBLE)
        weights /= weights.sum(axis=1, keepdims=True)
        farthest = np.where(weights > 0, self.ends, -np.inf).max(axis=1)
        return Extent(weights @ self.starts, np.minimum(weights @ self.ends, farthest), farthest)
