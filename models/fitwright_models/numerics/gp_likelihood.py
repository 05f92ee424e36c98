"""Learning a Gaussian process's covariance by its marginal likelihood, with analytic gradients."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from fitwright_models.arrays import Floats, squared_distances
from fitwright_models.numerics.gp_covariance import STRETCH, Covariance, Kernel, correlation, embedded, trend_basis

MOST_LENGTH_SCALES = 60  # more inputs than this share one
_PRIOR_VARIANCE = 4.0  # of each logarithm
_FAILED = 1e12


@dataclass(frozen=True)
class Likelihood:
    """Of standardised values y (n,) at z (n, d), as a function of one vector of parameters.

    The vector holds the logarithms of the trend's variance, the noise's variance, each component's variance and
    each component's inverse length scales; then the entries of the learnt directions.
    """

    z: Floats
    y: Floats
    kernels: tuple[Kernel, ...] = ("matern52",)
    direction_count: int = 0
    regularised: bool = True  # a weak prior keeps scarce data from extreme length scales

    @property
    def _scale_count(self) -> int:
        return self.z.shape[1] if self.z.shape[1] <= MOST_LENGTH_SCALES else 1

    @property
    def _direction_entries(self) -> int:
        return len(self.kernels) * self.z.shape[1] * self.direction_count

    def _vector(self, trend: float, noise: float, amplitudes: Floats, scales: Floats, direction: float) -> Floats:
        directions = np.full(self._direction_entries, direction)
        return np.concatenate([[trend, noise], amplitudes, scales.repeat(self._scale_count), directions])

    def _centre(self, sharpness: float = 0.0, noise: float = -3.0) -> Floats:
        """Each further component is weaker and shorter than the one before."""
        order = np.arange(len(self.kernels))
        scales = sharpness - 0.5 * math.log(self.z.shape[1]) - 0.5 + 1.2 * order
        return self._vector(-1.0, noise, -2.0 * order, scales, 0.0)

    def start(self, sharpness: float = 0.0, noise: float = -3.0) -> Floats:
        """Directions begin a little off zero, where their gradient vanishes."""
        vector = self._centre(sharpness, noise)
        if entries := self._direction_entries:
            vector[-entries:] = np.random.default_rng(0).normal(0.0, 0.05, entries)
        return vector

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        weak = np.full(len(self.kernels), 1 / _PRIOR_VARIANCE)
        return self._centre(), self.regularised * self._vector(weak[0], weak[0], weak, weak, self.z.shape[1])

    @cached_property
    def _trend_basis(self) -> Floats:
        return trend_basis(self.z)

    def _unpacked(self, vector: Floats) -> tuple[float, float, Floats, Floats, Floats]:
        count, inputs = len(self.kernels), self.z.shape[1]
        logarithms = len(vector) - self._direction_entries
        positive = np.exp(vector[:logarithms])
        stretch = np.array([[STRETCH[kernel]] * inputs for kernel in self.kernels])
        scales = stretch * positive[2 + count :].reshape(count, -1)
        directions = stretch[:, :, None] * vector[logarithms:].reshape(count, inputs, self.direction_count)
        return positive[0], positive[1], positive[2 : 2 + count], scales, directions

    def covariance(self, vector: Floats) -> Covariance:
        trend, noise, amplitudes, scales, directions = self._unpacked(vector)
        return Covariance(
            kernels=self.kernels, amplitudes=amplitudes, scales=scales, directions=directions, trend=trend, noise=noise
        )

    def loss(self, vector: Floats) -> tuple[float, Floats]:
        """Minus the log marginal likelihood, plus the prior's penalty if regularised; and its gradient."""
        trend, noise, amplitudes, scales, directions = self._unpacked(vector)
        count, basis, lapack = len(self.y), self._trend_basis, scipy.linalg.lapack
        total = (trend * basis) @ basis.T
        total.flat[:: count + 1] += noise
        parts = []
        for kernel, amplitude, *mapping in zip(self.kernels, amplitudes, scales, directions, strict=True):
            points, slope = embedded(self.z, *mapping), np.empty_like(total)
            correlations = correlation(kernel, squared_distances(points, points), slope)
            scipy.linalg.blas.daxpy(correlations.ravel(), total.ravel(), a=amplitude)
            parts.append((points, correlations, slope))
        factor, failed = lapack.dpotrf(total.T, lower=True, overwrite_a=True)
        if failed:
            return _FAILED, np.zeros_like(vector)
        weights, _ = lapack.dpotrs(factor, self.y, lower=True)
        value = 0.5 * self.y @ weights + np.log(factor.diagonal()).sum() + 0.5 * count * math.log(2 * math.pi)

        # One triangle of (inverse - weights weights'), its diagonal halved: the loss's derivative by each entry.
        inverse, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        pull = scipy.linalg.blas.dsyr(-1.0, weights, a=inverse, lower=True, overwrite_a=True).T
        pull.flat[:: count + 1] *= 0.5
        by_amplitude, by_scale, by_direction = [], [], []
        for kernel, amplitude, (points, correlations, slope) in zip(self.kernels, amplitudes, parts, strict=True):
            by_amplitude.append(amplitude * np.vdot(pull, correlations))
            slope *= pull
            totals = (slope.sum(axis=0) + slope.sum(axis=1))[:, None]
            by_point = 2 * amplitude * (slope @ points + slope.T @ points - totals * points)
            inputs = self.z.shape[1]
            by_input = np.einsum("ij,ij->j", by_point[:, :inputs], points[:, :inputs])
            by_scale.append(by_input.reshape(self._scale_count, -1).sum(axis=1))
            by_direction.append(STRETCH[kernel] * (self.z.T @ by_point[:, inputs:]).ravel())
        by_variance = [trend * np.vdot(pull @ basis, basis), noise * pull.trace(), *by_amplitude]
        centre, precision = self._prior
        restoring = precision * (vector - centre)
        gradient = np.concatenate([by_variance, *by_scale, *by_direction])
        return value + 0.5 * restoring @ (vector - centre), gradient + restoring

    def minimised(self, start: Floats, evaluations: int, tolerance: float = 1e-5) -> tuple[Floats, float]:
        """The best vector found by L-BFGS, and its loss."""
        ones = np.ones(len(self.kernels))
        bounds = scipy.optimize.Bounds(
            self._vector(-18.0, -14.0, -14.0 * ones, -12.0 * ones, -20.0),
            self._vector(7.0, 2.0, 11.5 * ones, 6.0 * ones, 20.0),
        )
        options = {"maxfun": evaluations, "maxiter": evaluations, "ftol": tolerance, "maxcor": 30}
        found = scipy.optimize.minimize(self.loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return found.x, float(found.fun)
