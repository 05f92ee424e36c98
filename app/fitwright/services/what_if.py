"""Trying a version by hand: where its sliders start, and what it answers."""

from typing import Any, NamedTuple

import numpy as np

from fitwright.services.context import Context
from fitwright.services.predictions import PredictionOptions, checked_prediction, curve_reply, row_replies
from fitwright.services.registry import Served
from fitwright.services.versions import load_trained
from fitwright_models.curves.prediction import predict_curve
from fitwright_models.surrogate import Surrogate
from fitwright_models.training.train import Trained


class Start(NamedTuple):
    inputs: dict[str, Any]
    output_ranges: dict[str, tuple[float, float]]
    without_signal: list[str]  # outputs that the model predicts no better than their mean


def try_inputs(surrogate: Surrogate, inputs: dict[str, Any]) -> dict[str, Any]:
    """A row's or a curve's reply. It is not counted, or moving a slider would pass for the plant's traffic."""
    if surrogate.curve is not None:
        return curve_reply(surrogate, predict_curve(surrogate, inputs))
    return row_replies(surrogate, checked_prediction(surrogate, [inputs], PredictionOptions(), name_rows=False))[0]


def start_of(context: Context, served: Served) -> Start:
    if Start not in served.derived:
        trained = load_trained(context, served.ref.model, served.ref.version)
        measured = trained.evidence.measured
        ends = zip(np.nanmin(measured, axis=0).tolist(), np.nanmax(measured, axis=0).tolist(), strict=True)
        names = (output.name for output in served.surrogate.outputs)
        weak = [name for name, entry in trained.report["outputs"].items() if entry["signal"] == "none"]
        served.derived[Start] = Start(_typical_inputs(trained), dict(zip(names, ends, strict=True)), weak)
    return served.derived[Start]


def _typical_inputs(trained: Trained) -> dict[str, Any]:
    """The measured settings that lie nearest to the middle of the data, and so inside the domain."""
    surrogate, evidence = trained.surrogate, trained.evidence
    settings = evidence.settings[~evidence.held_out]
    spans = np.ptp(settings, axis=0)
    distances = np.square((settings - np.median(settings, axis=0)) / np.where(spans > 0, spans, 1.0)).sum(axis=1)
    nearest = zip(surrogate.inputs.variables, settings[distances.argmin()], strict=True)
    return {variable.name: variable.decoded(value) for variable, value in nearest}
