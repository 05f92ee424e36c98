"""Sparse proper generalised decomposition: a sum of products of one-variable polynomials."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

import numpy as np
from pydantic import Field

from fitwright_models.arrays import Bools, Floats
from fitwright_models.errors import InputError
from fitwright_models.families.base import Fit
from fitwright_models.families.by_output import ByOutput
from fitwright_models.numerics.scaling import Scaling
from fitwright_models.numerics.separated import chebyshev, enrich, products
from fitwright_models.training.samples import Samples
from fitwright_models.training.tuning import at_most, inner_folds, tuning_record

MAX_FEATURES = 40
MAX_VALUES = 5_000_000
_RIDGES = [10.0, 1.0, 1e-2, 1e-6]
_MOST_TUNED_MODES = 20
_PATIENCE = 4
_TUNING_ROWS = 2_000
_BLOCK_ROWS = 4_096


class SpgdFit(Fit, tag="spgd"):
    scaling: Scaling
    modes: Floats  # (features, degree + 1, modes) Chebyshev coefficients
    mean: float
    details: dict[str, Any]

    def predict(self, x: Floats) -> Floats:
        if len(x) > _BLOCK_ROWS:
            return np.concatenate([self.predict(x[at : at + _BLOCK_ROWS]) for at in range(0, len(x), _BLOCK_ROWS)])
        basis = chebyshev(self.scaling.apply(x), self.modes.shape[1] - 1)
        return products(basis, self.modes).sum(axis=1, keepdims=True) + self.mean

    def describe(self, samples: Samples) -> list[dict[str, Any]]:
        return [self.details]


class Spgd(ByOutput):
    """Reaches high polynomial degrees from few rows, by solving for one input's factor at a time."""

    family: Literal["spgd"] = "spgd"
    modes: int | None = Field(None, ge=1, le=100, description="How many products are summed.")
    degree: int = Field(4, ge=1, le=10, description="The most that the degree may rise to, from 1.")
    ridge: float | None = Field(None, ge=0, le=1e12, description="A penalty on each factor's coefficients.")

    def check(self, samples: Samples) -> None:
        if samples.x.shape[1] > MAX_FEATURES or samples.x.size > MAX_VALUES:
            raise InputError(
                f"spgd takes up to {MAX_FEATURES} inputs and {MAX_VALUES:,} values; this data has "
                f"{samples.x.shape[1]:,} inputs on {len(samples):,} rows. Use auto."
            )

    def fit_one(self, samples: Samples, seed: int) -> Fit:
        count, ridge, tuning = self.modes, self.ridge, None
        if count is None or ridge is None:
            part = at_most(samples, _TUNING_ROWS, seed)
            folds, ridges = inner_folds(part, seed, 3), _RIDGES if ridge is None else [ridge]
            outcomes = [self._best_count(part, folds, each) for each in ridges]
            tuning = tuning_record("ridge", ridges, [error for error, _ in outcomes])
            ridge = float(tuning["chosen"])
            count = outcomes[ridges.index(ridge)][1]
        scaling, unit = Scaling.symmetric(samples.x), samples.y.std() or 1.0
        modes = np.concatenate(list(islice(self._modes(samples, scaling, unit, ridge), count)), axis=2)
        modes[0] *= unit
        method = self.model_dump() | {"modes": count, "ridge": ridge}
        return SpgdFit(
            scaling=scaling, modes=modes, mean=samples.y.mean(), details={"method": method, "tuning": tuning}
        )

    def _modes(self, samples: Samples, scaling: Scaling, unit: float, ridge: float) -> Iterator[Floats]:
        levels = np.array([len(np.unique(column)) for column in samples.x.T])
        y = (samples.y[:, 0] - samples.y.mean()) / unit
        return enrich(chebyshev(scaling.apply(samples.x), self.degree), y, np.minimum(levels - 1, self.degree), ridge)

    def _best_count(self, samples: Samples, folds: list[Bools], ridge: float) -> tuple[float, int]:
        """The least cross-validated error, and the number of modes that gives it. The folds advance together."""
        scaling, unit = Scaling.symmetric(samples.x), samples.y.std() or 1.0
        basis = chebyshev(scaling.apply(samples.x), self.degree)
        errors = np.zeros(len(samples))
        for tested in folds:
            errors[tested] = (samples.y[tested, 0] - samples.y[~tested].mean()) / unit
        paths = zip(*(self._modes(samples.subset(~tested), scaling, unit, ridge) for tested in folds), strict=True)
        least, best = np.inf, self.modes or 1
        for count, modes in enumerate(islice(paths, self.modes or _MOST_TUNED_MODES), start=1):
            for tested, mode in zip(folds, modes, strict=True):
                errors[tested] -= products(basis[:, tested], mode)[:, 0]
            error = float(np.sqrt(np.square(errors).mean()))
            if self.modes or error < 0.99 * least:
                least, best = error, count
            elif count - best >= _PATIENCE:
                break
        return least, best
