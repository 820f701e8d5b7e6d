"""The result of `run.hall`."""

from collections.abc import Mapping

import xarray as xr
from matplotlib.figure import Figure

from .style import DOTS, add_legend, plain


def draw(figure: Figure, results: Mapping[str, xr.Dataset]) -> None:
    """Each result is of one point. A square marks the static σ_xy, and a line the limit of R_H."""
    with_field = any("hall_coefficient" in own for own in results.values())
    figure.set_figwidth(10 if with_field else 6)
    sigma = figure.add_subplot(1, 1 + with_field, 1, xlabel="$ω_n$", ylabel="$σ_{xy}(iω_n)$")
    panels = {"sigma_xy": sigma}
    if with_field:
        panels["hall_coefficient"] = figure.add_subplot(122, xlabel="$ω_n$", ylabel="$R_H(iω_n)$")
    for number, (label, result) in enumerate(results.items()):
        style = DOTS | {"color": f"C{number}"}
        for name in filter(result.__contains__, panels):
            omega, mean, error = (result[own].values for own in ("omega", name, f"{name}_error"))
            panels[name].errorbar(omega, mean, error, label=plain(label), **style)
        static, spread = (float(result[f"static_sigma_xy{ending}"]) for ending in ("", "_error"))
        sigma.errorbar(0, static, spread, **style | {"marker": "s", "fillstyle": "none"})
        if "hall_coefficient" in result:
            limit = float(result["high_frequency_coefficient"])
            panels["hall_coefficient"].axhline(limit, color=style["color"], linestyle="--")
    add_legend(sigma)
