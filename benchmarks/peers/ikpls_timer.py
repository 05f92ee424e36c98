"""Runs in ikpls's own environment: the best seconds of its four ways to cross-validate the arrays in a file."""

import sys
import time

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS as FastPLS
from ikpls.numpy import PLS

x, y, folds, components, rounds = np.load(sys.argv[1]).values()


def squares(measured, predicted):
    return np.square(predicted - measured).sum(axis=(1, 2))


def timed(kind, algorithm):
    model = kind(algorithm=algorithm, scale_X=False, scale_Y=False)
    started = time.perf_counter()
    found = model.cross_validate(x, y[:, None], int(components), folds, squares, n_jobs=1, verbose=0)
    return time.perf_counter() - started, sum(found.values())[-1] / len(y)


print(*min(timed(kind, algorithm) for _ in range(rounds) for kind in (PLS, FastPLS) for algorithm in (1, 2)))
