"""The result of `run.conductivity`."""

from collections.abc import Mapping

import xarray as xr
from matplotlib.figure import Figure

from .style import plain

SYMBOLS = {"sigma": "σ(ω)", "kappa": "κ(ω)"}


def draw(figure: Figure, results: Mapping[str, xr.Dataset]) -> None:
    """Each result is of one point. Its estimates at τ = β/2 are marked at ω = 0."""
    names = [name for name in SYMBOLS if all(name in own for own in results.values())]
    figure.set_figwidth(1 + 5 * len(names))
    grid = figure.add_gridspec(2, len(names), height_ratios=[2.5, 1])
    panels = [figure.add_subplot(grid[0, 0])]
    misses = figure.add_subplot(grid[1, 0], xlabel="τ", ylabel="residual / error")
    misses.axhspan(-1, 1, color="0.9")
    panels += [figure.add_subplot(grid[:, 1]) for _ in names[1:]]
    for number, (label, result) in enumerate(results.items()):
        color, omega = f"C{number}", result["omega"].values
        misses.plot(result["tau"], result["residuals"], color=color, linewidth=1)
        for axes, name in zip(panels, names, strict=True):
            axes.plot(omega, result[name], color=color, label=plain(label))
            band = result[f"{name}_low"], result[f"{name}_high"]
            axes.fill_between(omega, *band, color=color, alpha=0.3, linewidth=0)
            usual = 1 / result["resistivity"] if name == "sigma" else result["thermal_conductivity"]
            for estimate, marker in ("midpoint", "o"), ("curvature", "s"):
                legend = estimate if number + 1 == len(results) else None
                value = float(usual.sel(estimate=estimate))
                axes.plot(0, value, marker, color=color, fillstyle="none", label=legend)
    for axes, name in zip(panels, names, strict=True):
        axes.set(xlabel="ω", ylabel=SYMBOLS[name], ylim=(0, None))
    panels[0].legend(fontsize="small")
