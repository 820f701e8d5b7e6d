"""The result of `dqmc.spectra` or `dqmc.maxent`, beside the residuals of its fit."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from .style import mark_corners, plain

MOST_CURVES = 5


def _symbol(spectra: xr.Dataset) -> str:
    is_fermion = spectra.attrs.get("is_fermion", True)
    momentum = ("k, " if is_fermion else "q, ") if "path" in spectra.dims else ""
    return f"{'A' if is_fermion else 'S'}({momentum}ω)"


def _draw_curves(figure: Figure, rows: list[xr.Dataset], symbol: str, columns: int) -> None:
    grid = figure.add_gridspec(2, columns, height_ratios=[2.5, 1])
    axes = figure.add_subplot(grid[0, -1], xlabel="ω", ylabel=symbol)
    misses = figure.add_subplot(grid[1, -1], xlabel="τ", ylabel="residual / error")
    misses.axhspan(-1, 1, color="0.9")
    for row in rows:
        label = plain(str(row["label"].item()).rpartition(" at ")[2]) if "label" in row else None
        (line,) = axes.plot(row["omega"], row["spectrum"], label=label)
        if "low" in row:
            band = row["omega"], row["low"], row["high"]
            axes.fill_between(*band, color=line.get_color(), alpha=0.3, linewidth=0)
        misses.plot(row["tau"], row["residuals"], color=line.get_color(), linewidth=1)
        if "removal_residuals" in row:
            misses.plot(-row["tau"], row["removal_residuals"], color=line.get_color(), linewidth=1)
    axes.set(xlim=rows[0]["omega"].values[[0, -1]], ylim=(0, None))
    if "label" in rows[0]:
        axes.legend(fontsize="small")


def _draw_map(axes: Axes, spectra: xr.Dataset, along: str) -> None:
    values = spectra["spectrum"].transpose("omega", along).values
    # One very sharp peak, or a linear scale, would hide the rest.
    brightest = np.quantile(values.max(0), 0.75) or values.max() or 1
    columns = spectra[along].values if along == "path" else np.arange(spectra.sizes[along])
    mesh = axes.pcolormesh(
        columns,
        spectra["omega"].values,
        values,
        norm=PowerNorm(0.5, 0, brightest),
        cmap="magma",
        shading="nearest",
        rasterized=True,
    )
    axes.set_ylabel("ω")
    axes.figure.colorbar(mesh, label=_symbol(spectra), extend="max")
    if along == "path":
        mark_corners(axes, spectra.attrs["corners"], spectra.attrs["corner_distances"])
    else:
        step = 1 + len(columns) // 10
        axes.set_xticks(columns[::step], spectra[along].values[::step])
        axes.set_xlabel(along)


def draw(figure: Figure, spectra: xr.Dataset) -> None:
    """Many spectra give a map, and curves of a few: a path's corners, or evenly spread sites."""
    others = [str(axis) for axis in spectra["spectrum"].dims if axis != "omega"]
    if not others:
        return _draw_curves(figure, [spectra], _symbol(spectra), 1)
    (along,) = others
    count = spectra.sizes[along]
    has_map = count > (2 if along == "path" else MOST_CURVES)
    shown = np.linspace(0, count - 1, min(count, MOST_CURVES)).round().astype(int).tolist()
    if has_map:
        figure.set_figwidth(11)
    if has_map and along == "path":
        shown = [np.abs(spectra[along].values - at).argmin() for at in spectra.corner_distances]
    rows = {spectra["label"].values[k]: spectra.isel({along: k}) for k in shown}
    _draw_curves(figure, list(rows.values()), _symbol(spectra), 1 + has_map)
    if has_map:
        grid = figure.axes[0].get_gridspec()
        assert grid is not None
        _draw_map(figure.add_subplot(grid[:, 0]), spectra, along)
