"""The results of `dqmc.gap`, `dqmc.extrapolate`, `dqmc.crossing` and `dqmc.collapse`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..collapses import Collapse
from ..crossings import Crossings
from ..curves import Curve, Curves
from ..extrapolation import Extrapolation
from ..gaps import Gap
from ..resampling import mean_and_error
from ..scan_axes import places_in
from ..series import Series
from .style import DOTS, add_line_through_origin, plain


def gap(figure: Figure, result: Gap) -> None:
    figure.set_figwidth(10)
    decay, starts = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    decay.errorbar(result.tau, result.green, result.green_error, ls="", label="data", **DOTS)
    decay.plot(result.tau, result.curve, zorder=3, color="0.3", linewidth=1, label="fit")
    decay.plot(result.tau, result.fit, "--", zorder=3, label="lowest state")
    lowest = max(result.green[result.green > 0].min(), np.nanmin(result.fit) / 100)
    decay.set(xlabel="τ", ylabel=plain(result.label.rpartition(": ")[2]), yscale="log")
    decay.set_ylim(lowest / 2, 2 * result.green.max())
    decay.legend()
    starts.errorbar(*result.starts.T, ls="", **DOTS)
    starts.axhspan(result.gap - result.error, result.gap + result.error, color="C1", alpha=0.4)
    starts.axvline(result.window[0], color="C1", linewidth=1)
    starts.set(xlabel="start of one exponential", ylabel="its rate, and the gap")
    starts.set_ylim(result.gap - 4 * result.error, result.gap + 8 * result.error)


def unfitted_decay(figure: Figure, series: Series) -> None:
    mean, error = mean_and_error(series.blocks)
    axes = figure.add_subplot(xlabel="τ", ylabel=plain(series.label.rpartition(": ")[2]))
    axes.errorbar(series.tau, mean, error, **DOTS)
    if (mean > 0).all():
        axes.set_yscale("log")


def extrapolation(figure: Figure, result: Extrapolation) -> None:
    """A curve for each value of the other axes, with its limit at 0."""
    variable = {1.0: "{}", -1.0: "1 / {}"}.get(result.power, f"{{}} ^ {result.power:g}")
    axes = figure.add_subplot(xlabel=plain(variable.format(result.against)))
    axes.set_ylabel(plain(str(result.mean.name or "")))
    x = result.x.values
    grid = np.linspace(min(x.min(), 0), max(x.max(), 0))
    for number, (index, place) in enumerate(places_in(result.mean)):
        words = [f"{key} = {value}" for key, value in place.items()]
        if np.isfinite(chi_squared := float(result.chi_squared[index])):
            words.append(f"χ²/dof = {chi_squared:.2g}")
        color, label = f"C{number}", plain(", ".join(words))
        data = result.data.values[index], result.data_error.values[index]
        axes.errorbar(x, *data, ls="", color=color, label=label, **DOTS)
        coefficients = np.moveaxis(result.coefficients.values, 0, -1)[index]
        axes.plot(grid, np.polynomial.Polynomial(coefficients)(grid), color=color, linewidth=1)
        limit = float(result.mean[index]), float(result.error[index])
        axes.errorbar(0, *limit, color=color, fillstyle="none", **DOTS)
    if 0 < len(axes.get_legend_handles_labels()[1]) <= 12:
        axes.legend(fontsize="small")


def _label(curve: Curve) -> str:
    return "data" if np.isnan(curve.size) else f"L = {curve.size:g}"


def _draw_curves(axes: Axes, curves: Curves) -> None:
    for curve in curves.by_size:
        axes.errorbar(curve.x, curve.y, curve.error, label=_label(curve), **DOTS)
    axes.set(xlabel=plain(curves.against), ylabel=plain(curves.name))


def unfitted_curves(figure: Figure, curves: Curves, line: float | None) -> None:
    axes = figure.add_subplot()
    _draw_curves(axes, curves)
    if line is not None and np.isfinite(line):
        add_line_through_origin(axes, line, f"slope {line:.4g}")
    axes.legend()


def crossings(figure: Figure, result: Crossings) -> None:
    axes = figure.add_subplot(1, 1 if result.limit is None else 2, 1)
    _draw_curves(axes, result.curves)
    x, y, errors = np.array([[own.x, own.y, own.error] for own in result.crossings]).T
    marks = {"fmt": "x", "color": "black", "capsize": 2, "zorder": 3}
    axes.errorbar(x, y, xerr=errors, label="crossings", **marks)  # type: ignore[arg-type]
    if result.line is not None:
        add_line_through_origin(axes, result.line, f"slope {result.line:.4g}")
    axes.legend()
    if result.limit is None or result.slope is None:
        return
    figure.set_figwidth(10)
    drift = figure.add_subplot(1, 2, 2, ylabel=plain(f"crossing in {result.curves.against}"))
    drift.set_xlabel("1/L")
    inverse = np.array([1 / own.size for own in result.crossings])
    drift.errorbar(inverse, x, errors, ls="", color="black", label="crossings", **DOTS)
    grid = np.linspace(0, inverse.max())
    curve = result.limit + result.slope * grid**result.power
    drift.plot(grid, curve, color="C3", linewidth=1, label=f"a drift as 1/L^{result.power:.2g}")
    drift.errorbar(0, result.limit, result.error, color="C3", label="limit", **DOTS)
    drift.legend()


def collapse(figure: Figure, result: Collapse) -> None:
    figure.set_figwidth(10)
    axes, scaled = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    _draw_curves(axes, result.curves)
    low, high = result.point - result.point_error, result.point + result.point_error
    axes.axvspan(low, high, color="0.7", label="critical point")
    axes.legend()
    for curve in result.scaled:
        scaled.errorbar(curve.x, curve.y, curve.error, ls="", **DOTS)
    scaled.plot(*result.function, color="0.4", linewidth=1)
    against, name = plain(result.curves.against), plain(result.curves.name)
    nu = "ν" if np.isnan(result.nu) else f"{result.nu:.3g}"
    scaled.set_xlabel(f"({against} − {result.point:.4g}) $L^{{1/{nu}}}$")
    name += f" / $L^{{{result.kappa:.3g}}}$" if result.kappa else ""
    scaled.set_ylabel(f"{name}, less corrections")
