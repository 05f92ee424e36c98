"""A holdout that leaves the most different groups for training."""

import numpy as np

from fitwright_models.arrays import Bools, Floats, Ints, rows_by_label
from fitwright_models.numerics.scaling import Scaling


def kennard_stone_holdout(x: Floats, groups: Ints, fraction: float, scale: bool) -> Bools:
    centres = np.array([x[rows].mean(axis=0) for rows in rows_by_label(groups)])
    centres = Scaling.standard(centres).apply(centres) if scale else centres
    nearest = np.square(centres - centres[np.square(centres - centres.mean(axis=0)).sum(axis=1).argmax()]).sum(axis=1)
    for _ in range(len(centres) - max(1, round(fraction * len(centres))) - 1):
        nearest = np.minimum(nearest, np.square(centres - centres[nearest.argmax()]).sum(axis=1))
    return np.isin(groups, np.unique(groups)[nearest > 0])
