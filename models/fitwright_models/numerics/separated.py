"""Sums of products of one-variable Chebyshev polynomials, built one product at a time."""

from collections.abc import Iterator

import numpy as np
import scipy

from fitwright_models.arrays import Floats, Ints

_SWEEPS = 25
_SETTLED = 1e-3  # a sweep that lowers the squared error by less than this share is the last
_LEAST_GAIN = 0.02


def chebyshev(z: Floats, degree: int) -> Floats:
    """(n, d) on -1..1 to (d, n, degree + 1)."""
    terms = np.ones((degree + 1, *z.shape))
    terms[1] = z
    for order in range(2, degree + 1):
        terms[order] = 2 * z * terms[order - 1] - terms[order - 2]
    return terms.T


def products(basis: Floats, modes: Floats) -> Floats:
    """With modes (d, degree + 1, m): each mode's value, (n, m)."""
    return (basis @ modes).prod(axis=0)


def enrich(basis: Floats, y: Floats, highest: Ints, ridge: float) -> Iterator[Floats]:
    """Modes (d, degree + 1, 1), each fitted to what the earlier ones leave of y (n,).

    `highest` (d,) caps each input's degree. The degree starts at 1, and rises when a mode gains little.
    """
    degree, squares = 1, y @ y
    while True:
        mode = fit_mode(basis, y, np.minimum(highest, degree), ridge)
        y = y - products(basis, mode)[:, 0]
        yield mode
        squares, before = y @ y, squares
        if squares > (1 - _LEAST_GAIN) ** 2 * before:
            degree += 1


def fit_mode(basis: Floats, y: Floats, degrees: Ints, ridge: float) -> Floats:
    """Alternating ridge solves, from factors of 1. Every factor has a mean square of 1 while another is solved."""
    inputs, count, size = basis.shape
    mode, factors = np.zeros((inputs, size, 1)), np.ones((inputs, count))
    mode[:, 0] = 1.0
    varied = np.flatnonzero(degrees).tolist() or [0]
    terms = {j: np.ascontiguousarray(basis[j, :, : degrees[j] + 1].T) for j in varied}
    penalties = {j: (ridge + 1e-12 * count) * np.eye(degrees[j] + 1) for j in varied}
    amplitude, squares = 0.0, y @ y
    for _ in range(_SWEEPS):
        later = np.cumprod(factors[::-1], axis=0)[::-1]
        earlier = np.ones(count)
        for j in varied:
            design = terms[j] * (earlier * later[j + 1] if j + 1 < inputs else earlier)
            found = scipy.linalg.lapack.dgesv(design @ design.T + penalties[j], design @ y)[2]
            values = found @ terms[j]
            amplitude = (values @ values / count) ** 0.5
            if amplitude > 1e-12:  # otherwise this input alone explains nothing, and its factor stays
                mode[j, : len(found), 0], factors[j] = found / amplitude, values / amplitude
            earlier = earlier * factors[j]
        squares, before = np.square(y - amplitude * earlier).sum(), squares
        if before - squares <= _SETTLED * before:
            break
    mode[varied[-1]] *= amplitude
    return mode
