"""How good a model is, beside the mean predictor and the scatter between replicates."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright_models.arrays import Bools, Floats, label_rows
from fitwright_models.curves.report import curve_report
from fitwright_models.errors import listed
from fitwright_models.intervals import DEFAULT_LEVEL
from fitwright_models.spectra.report import spectrum_report
from fitwright_models.surrogate import Surrogate
from fitwright_models.training.evidence import Evidence
from fitwright_models.training.metrics import Metrics, pure_error, rmse, score
from fitwright_models.training.problem import Problem
from fitwright_models.variables import Variable

_LEAST_GAIN = 0.05  # of the mean predictor's RMSE


@dataclass(frozen=True)
class Validation:
    """What the report needs beyond the evidence. Lists have one entry per output."""

    means: Floats  # (n, k) the mean predictor, out of fold
    other_predicted: Floats | None  # (n, k) out of fold by `also_group_by`
    details: list[dict[str, Any]]
    fold_counts: list[int]
    interval_bases: list[str]


def write_report(
    problem: Problem,
    surrogate: Surrogate,
    evidence: Evidence,
    validation: Validation,
    audit: list[dict[str, Any]],
) -> dict[str, Any]:
    replicates = label_rows(problem.x)
    outputs = {}
    for position, output in enumerate(problem.outputs):
        entry = _output_report(problem, surrogate, evidence, validation, replicates, position)
        if problem.layout.curve is not None:
            entry |= curve_report(surrogate, evidence, position)
        if problem.layout.spectrum is not None:
            entry |= spectrum_report(problem, surrogate, evidence, position, entry)
        outputs[output.name] = entry
    trained = ~problem.held_out
    rows = {
        "training": int(trained.sum()),
        "holdout": int(problem.held_out.sum()),
        "groups": len(np.unique(problem.groups[trained])),
    }
    return plain({"outputs": outputs, "rows": rows, "notes": problem.notes, "audit": audit})


def plain(value: Any) -> Any:
    """JSON values only: NumPy's types unwrapped, and None for what is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _output_report(
    problem: Problem,
    surrogate: Surrogate,
    evidence: Evidence,
    validation: Validation,
    replicates: np.ndarray,
    position: int,
) -> dict[str, Any]:
    output, measured = problem.outputs[position], evidence.measured[:, position]
    known = ~np.isnan(measured)
    trained, held_out = known & ~evidence.held_out, known & evidence.held_out
    predicted, means = evidence.predicted[:, position], validation.means[:, position]
    inside = (evidence.lower[:, position] <= measured) & (measured <= evidence.upper[:, position])

    def unseen(rows: Bools, mean: Floats) -> Metrics:
        baseline = {"coverage": float(inside[rows].mean()), "mean_predictor_rmse": rmse(measured[rows], mean)}
        own = surrogate.fit.describe_unseen(position, evidence.rows[rows], measured[rows], predicted[rows])
        return score(measured[rows], predicted[rows]) | baseline | own

    left_out = _left_out(problem, problem.settings.group_by)
    crossed = unseen(trained, means[trained])
    squares, degrees = pure_error(measured[trained], replicates[trained])
    scatter = math.sqrt(squares / degrees) if degrees else None
    has_signal = _beats_the_mean(measured[trained], predicted[trained], means[trained], evidence.groups[trained])
    entry: dict[str, Any] = {
        "unit": output.unit,
        "verdict": _verdict(output, crossed, scatter, has_signal, left_out),
        "beats_mean": has_signal,
        "training": score(measured[trained], evidence.fitted[trained, position]),
        "cross_validation": crossed | {"folds": validation.fold_counts[position], "left_out": left_out},
        "holdout": unseen(held_out, measured[trained].mean()) if held_out.any() else None,
        "mean_predictor": score(measured[trained], means[trained]),
        "replicate_scatter": scatter,
        "interval": {"level": DEFAULT_LEVEL, "basis": validation.interval_bases[position]},
    }
    if validation.other_predicted is not None:
        entry["also_cross_validation"] = score(measured[trained], validation.other_predicted[trained, position]) | {
            "left_out": _left_out(problem, problem.settings.also_group_by)
        }
    return entry | validation.details[position]


def _left_out(problem: Problem, group_by: list[str]) -> str:
    if group_by:
        return f"whole groups by {listed([problem.table[name].name for name in group_by])}"
    if problem.layout.curve is not None:
        return "all curves at the same conditions"
    return "whole samples" if problem.layout.spectrum is not None else "all rows with the same inputs"


def _beats_the_mean(measured: Floats, predicted: Floats, means: Floats, groups: np.ndarray) -> bool:
    """The gain must matter, and must exceed one standard error across groups."""
    size = np.abs(measured).max() or 1.0
    gains = np.square((means - measured) / size) - np.square((predicted - measured) / size)
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], gains)
    steady = by_group.mean() > by_group.std(ddof=1) / math.sqrt(len(by_group))
    return bool(steady and rmse(measured, predicted) < (1 - _LEAST_GAIN) * rmse(measured, means))


def _verdict(output: Variable, crossed: Metrics, scatter: float | None, has_signal: bool, left_out: str) -> str:
    def amount(value: float | None) -> str:
        return output.quantity(float(f"{value or 0.0:.3g}"))

    verdict = (
        f"Leaving out {left_out}, the typical error (RMSE) of {output.name} is {amount(crossed['rmse'])}; "
        f"always answering the mean gives {amount(crossed['mean_predictor_rmse'])}."
    )
    if not has_signal:
        verdict += " The model does no better than the mean: it has found no signal in these inputs."
    if scatter is not None:
        verdict += f" Replicates scatter by {amount(scatter)}, which no model can explain."
    return verdict
