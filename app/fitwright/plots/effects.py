"""Plots of what each input does to an output."""

import numpy as np

from fitwright.plots.canvas import (
    BLUE,
    GREY,
    PALE,
    Figure,
    caption,
    legend,
    limit_line,
    narrow_caption,
    panels,
    short,
    with_unit,
)
from fitwright.plots.spectra import coefficients_by_wavelength
from fitwright.plots.subject import Subject

_MOST_TERMS = 20
_MOST_PANELS = 12


def coefficients(figure: Figure, subject: Subject) -> None:
    if subject.entry.get("by_wavelength"):
        coefficients_by_wavelength(figure, subject)
    elif subject.entry.get("coefficient_table"):
        _coded_coefficients(figure, subject)
    else:
        _coefficients_and_vip(figure, subject)


def _coded_coefficients(figure: Figure, subject: Subject) -> None:
    terms = sorted(subject.entry["coefficient_table"][1:], key=lambda term: -abs(term["estimate"]))[:_MOST_TERMS]
    estimate, lower, upper = (
        np.array([t[name] for t in terms], dtype=float) for name in ("estimate", "lower", "upper")
    )
    axes, places, clear = figure.subplots(), np.arange(len(terms)), (lower > 0) | (upper < 0)
    for chosen, colour, label in ((clear, BLUE, "Differs from zero"), (~clear, PALE, "May be zero")):
        if chosen.any():
            axes.hlines(places[chosen], lower[chosen], upper[chosen], color=colour, linewidth=2)
            axes.plot(estimate[chosen], places[chosen], "o", color=colour, label=label)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_yticks(places, [short(term["term"], 34) for term in terms])
    axes.set_ylim(len(terms) - 0.4, -0.6)
    axes.set_xlabel(with_unit("Coded coefficient with 95% limits", subject.output.unit))
    legend(figure, axes)


def _coefficients_and_vip(figure: Figure, subject: Subject) -> None:
    vip, slopes = subject.entry["vip"], subject.entry["coefficients"]
    names = sorted(vip, key=lambda name: -(vip[name] or 0))[:_MOST_TERMS]
    left, right = figure.subplots(1, 2, sharey=True)
    left.barh(range(len(names)), [slopes[name] or 0 for name in names], color=BLUE, height=0.68)
    left.axvline(0, color=GREY, linewidth=1)
    left.set_yticks(range(len(names)), [short(name, 26) for name in names])
    left.set(xlabel="Coefficient, per unit of the input", ylim=(len(names) - 0.4, -0.6))
    right.barh(range(len(names)), [vip[name] or 0 for name in names], color=BLUE, height=0.68)
    limit_line(right, 1.0, upright=True)
    right.set_xlabel("VIP")


def main_effects(figure: Figure, subject: Subject) -> None:
    factors = sorted(subject.entry["range_analysis"]["factors"], key=lambda factor: -factor["range"])[:_MOST_PANELS]
    inputs = subject.surrogate.inputs
    for axes, factor in zip(panels(figure, len(factors), sharey=True), factors, strict=True):
        levels = [short(level, 10) if isinstance(level, str) else f"{level:.4g}" for level in factor["levels"]]
        axes.plot(factor["means"], color=BLUE, marker="o")
        axes.set_xticks(range(len(levels)), levels)
        limit_line(axes, np.average(factor["means"], weights=factor["runs"]))
        axes.set(xlabel=narrow_caption(inputs.variables[inputs.index.find(factor["factor"])]), xmargin=0.15)
        axes.set_title(f"Range {factor['range']:.3g}")
    figure.supylabel(f"Mean {caption(subject.output)}", size="medium")
