"""Extrapolates a scan's scalar in 1/L, in dtau^2 or in any power of a scanned key."""

import argparse

import xarray as xr
from matplotlib.figure import Figure

from ..errors import BadInput
from ..extrapolation import extrapolate, usual_key
from ..figures import fits
from ..results import Run
from ..scan_axes import places_in
from .printing import Row, print_rows
from .scan_options import FILES as FILES
from .scan_options import add_where, scalar_of, within

EXAMPLES = "energy or spin_af"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--against", metavar="KEY", help="by default the size, or else time.dtau")
    parser.add_argument("--power", type=float, help="of that key: -1 for a size, and 2 for dtau")
    parser.add_argument("--degree", type=int, default=1, help="of the polynomial in that power")
    parser.add_argument("--per-site", action="store_true", help="divide by the sites first")
    add_where(parser)


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    run, mean, error = scalar_of(run, arguments)
    if arguments.per_site:
        sites = run.stack({own: xr.DataArray(own.files[0].lattice["ndim"]) for own in run.points})
        mean, error = ((own / sites).rename(f"{own.name} / N") for own in (mean, error))
    try:
        against = arguments.against or usual_key(mean)
        mean = within(mean, against, arguments.within)
        result = extrapolate(mean, error, against, power=arguments.power, degree=arguments.degree)
    except BadInput as problem:
        raise BadInput(f"{run.name}: {problem}") from problem
    fits.extrapolation(figure, result)
    rows: list[Row] = [
        place
        | {"limit": float(result.mean[index]), "error": float(result.error[index])}
        | {"chi_squared": float(result.chi_squared[index])}
        for index, place in places_in(result.mean)
    ]
    print_rows(rows, arguments.format)
