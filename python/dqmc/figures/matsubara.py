"""Complex functions of the Matsubara frequency."""

from collections.abc import Mapping

import xarray as xr
from matplotlib.figure import Figure

from .style import DOTS, plain


def draw(figure: Figure, curves: Mapping[str, tuple[xr.DataArray, xr.DataArray]]) -> None:
    """Each curve is a mean and an error along n, as `run.matsubara` gives them."""
    figure.set_figwidth(10)
    real, imaginary = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    for label, (mean, error) in curves.items():
        omega, values, errors = mean["omega"].values, mean.values, error.values
        real.errorbar(omega, values.real, errors.real, label=plain(label), **DOTS)
        imaginary.errorbar(omega, values.imag, errors.imag, **DOTS)
        real.set(xlabel="$ω_n$", ylabel=f"Re {mean.name}")
        imaginary.set(xlabel="$ω_n$", ylabel=f"Im {mean.name}")
    if any(curves):
        real.legend(fontsize="small")
