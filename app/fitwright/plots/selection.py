"""Plots of how a model was chosen and trained, and of what more data would bring."""

from typing import Any

import numpy as np

from fitwright.plots.canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PALE,
    Figure,
    legend,
    ranked_bars,
    spans_decades,
    use_logarithms,
    whole_numbers,
    with_unit,
)
from fitwright.plots.subject import Subject

_MOST_RANKED = 16


def tuning_of(entry: dict[str, Any]) -> dict[str, Any] | None:
    """A calibration that is a blend still has the curve of its best PLS."""
    return entry.get("tuning") or (entry.get("by_wavelength") or {}).get("tuning")


def tuning_curve(figure: Figure, subject: Subject) -> None:
    tuning, axes = tuning_of(subject.entry), figure.subplots()
    assert tuning is not None
    values, errors = np.array(tuning["values"], dtype=float), np.array(tuning["error"], dtype=float)
    order = values.argsort()
    axes.plot(values[order], errors[order], color=BLUE, marker="o" if len(values) <= 40 else "", markersize=4)
    axes.axvline(tuning["chosen"], color=INK, linewidth=1, linestyle="--", label=f"Chosen: {tuning['chosen']:.4g}")
    if (values == values.round()).all() and values.max() <= 100:
        whole_numbers(axes)
    elif spans_decades(values):
        use_logarithms(axes, "x")
    if spans_decades(errors):
        use_logarithms(axes, "y")
    if not subject.entry.get("tuning"):
        axes.set_title("Of the best PLS model")
    metric = tuning["metric"].replace("_", " ").replace("rmse", "RMSE").replace("mape", "MAPE")
    unit = subject.output.unit if metric.endswith("RMSE") and "relative" not in metric else None
    axes.set_xlabel(tuning["parameter"].replace("_", " ").capitalize())
    axes.set_ylabel(with_unit(metric[0].upper() + metric[1:], unit))
    legend(figure, axes)


def _candidates(entry: dict[str, Any]) -> list[tuple[str, float, bool]]:
    """Each one's name, its error, and whether the model uses it."""
    if entry.get("leaderboard"):
        return [
            (row["family"] + (f", weight {row['weight']:.0%}" if row["weight"] else ""), row["rmse"], row["weight"] > 0)
            for row in entry["leaderboard"]
        ]
    return [(f"{row['family']}: {row['preprocessing']}", row["rmsecv"], row["chosen"]) for row in entry["comparison"]]


def leaderboard(figure: Figure, subject: Subject) -> None:
    ranked = sorted((row for row in _candidates(subject.entry) if row[1] is not None), key=lambda row: row[1])
    names, errors, used = zip(*ranked[:_MOST_RANKED], strict=True)
    axes = ranked_bars(figure, list(names), np.array(errors), np.where(used, BLUE, PALE))
    axes.set_xlabel(with_unit("Cross-validated RMSE", subject.output.unit))
    for colour, label in ((BLUE, "In the model"), (PALE, "Tried")):
        axes.fill_between([], [], color=colour, label=label)
    legend(figure, axes)


def error_history(figure: Figure, subject: Subject) -> None:
    history, axes = subject.entry["genetic_algorithm"]["history"], figure.subplots()
    axes.plot(history["epoch"], history["error_percent"], color=BLUE, marker="o" if len(history["epoch"]) < 9 else "")
    axes.set(xlabel="Epoch", ylabel="Training RMSE (% of the output's range)", ylim=(0, None))
    whole_numbers(axes)


def learning_curve(figure: Figure, found: dict[str, Any]) -> None:
    """`found` is one output's part of a learning curve's result."""
    axes = figure.subplots()
    rows, errors, baseline = (
        np.array([point[name] for point in found["points"]], dtype=float)
        for name in ("rows", "rmse", "mean_predictor_rmse")
    )
    axes.plot(rows, errors, color=BLUE, marker="o", label="The model")
    axes.plot(rows, baseline, color=GREY, linewidth=1, linestyle="--", label="Always the mean")
    if found["replicate_scatter"] is not None:
        axes.axhline(found["replicate_scatter"], color=GREEN, linewidth=1.4, linestyle=":", label="Replicate scatter")
    axes.set(xlabel="Rows trained on", ylabel=with_unit("RMSE on unseen rows", found["unit"]), ylim=(0, None))
    whole_numbers(axes)
    legend(figure, axes)
