"""What a calibration's report holds beyond any model's."""

from typing import Any

from fitwright_models.surrogate import Surrogate
from fitwright_models.training.evidence import Evidence
from fitwright_models.training.problem import Problem


def spectrum_report(
    problem: Problem, surrogate: Surrogate, evidence: Evidence, output: int, entry: dict[str, Any]
) -> dict[str, Any]:
    return {"rmsec": entry["training"]["rmse"], "rmsecv": entry["cross_validation"]["rmse"]}
