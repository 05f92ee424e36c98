"""A whole curve at given conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright_models.arrays import Floats
from fitwright_models.batch import Batch, read_rows
from fitwright_models.errors import InputError
from fitwright_models.findings import raise_if_refused, sentences
from fitwright_models.intervals import DEFAULT_LEVEL
from fitwright_models.surrogate import Surrogate
from fitwright_models.variables import Inputs


@dataclass(slots=True)
class Curve:
    axis: Floats  # (n,)
    value: Floats  # (n, outputs)
    lower: Floats
    upper: Floats
    in_domain: bool
    warnings: list[str]
    characteristics: list[dict[str, dict[str, float] | None]]  # per output


def predict_curve(
    surrogate: Surrogate,
    conditions: Mapping[str, Any],
    axis: Sequence[float] | None = None,
    level: float = DEFAULT_LEVEL,
    extrapolate: bool = False,
) -> Curve:
    if surrogate.curve is None:
        raise InputError("This model was not trained on curves. Send rows to its predict route.")
    given = read_rows(Inputs(variables=surrogate.inputs.variables[:-1]), [conditions])
    raise_if_refused(given.findings, 1, extrapolate, name_rows=False)
    points = np.linspace(surrogate.curve.start, surrogate.curve.end, 200) if axis is None else np.array(axis, float)
    found = surrogate.predict(Batch(np.column_stack([given.settings.repeat(len(points), axis=0), points])), level)
    raise_if_refused(found.findings, len(points), extrapolate, name_rows=False)
    inside = found.in_domain
    warnings = sentences(found.findings, int(inside.argmin()))
    return Curve(
        points,
        found.value,
        found.lower,
        found.upper,
        bool(inside.all()),
        warnings,
        [{} for _ in surrogate.outputs],
    )
