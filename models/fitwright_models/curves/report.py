"""A curve model's error, curve by curve."""

from typing import Any

import numpy as np

from fitwright_models.arrays import rows_by_label
from fitwright_models.surrogate import Surrogate
from fitwright_models.training.evidence import Evidence
from fitwright_models.training.metrics import score


def curve_report(surrogate: Surrogate, evidence: Evidence, output: int) -> dict[str, Any]:
    """Each curve is scored by a model that had not seen its conditions."""
    assert evidence.curves is not None
    known = np.flatnonzero(~np.isnan(evidence.measured[:, output]))
    conditions = surrogate.inputs.variables[:-1]
    return {
        "curves": [
            {
                "conditions": {v.name: v.decoded(evidence.settings[rows[0], i]) for i, v in enumerate(conditions)},
                "held_out": bool(evidence.held_out[rows[0]]),
                **score(evidence.measured[rows, output], evidence.predicted[rows, output]),
            }
            for rows in (known[part] for part in rows_by_label(evidence.curves[known]))
        ]
    }
