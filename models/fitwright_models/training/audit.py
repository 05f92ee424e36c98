"""Flaws in the data, in plain words."""

from typing import Any

import numpy as np

from fitwright_models.training.problem import Problem


def audit_training(problem: Problem) -> list[dict[str, Any]]:
    """Each finding is `{"kind", "message", "columns", "rows"}`."""
    constant = np.ptp(problem.coded, axis=0) == 0
    return [
        {"kind": "constant_input", "message": f"{name} never changes.", "columns": [name], "rows": []}
        for name, flat in zip(problem.layout.inputs.names, constant, strict=True)
        if flat
    ]
