"""Fits a gap to the decay of a function of tau."""

import argparse

from matplotlib.figure import Figure

from ..errors import BadInput
from ..figures import fits
from ..gaps import decay_of, fit_gap
from ..results import Run
from .printing import print_rows

FILES = "results files, which are merged"
EXAMPLES = "green_k_tau or spin_q_tau"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", metavar="K", help="a momentum, such as M or 1/2,0; or a site")
    parser.add_argument("--orbital", help="a name, or a number from 0; by default their sum")
    parser.add_argument(
        "--window",
        nargs=2,
        type=float,
        metavar=("START", "END"),
        help="fit one exponential to these",
    )
    parser.add_argument("--removal", action="store_true", help="fit the decay from tau = beta")


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    series = decay_of(
        run.only_point(), arguments.observable, arguments.at, arguments.orbital, arguments.removal
    )
    try:
        result = fit_gap(series, arguments.window)
    except BadInput:
        fits.unfitted_decay(figure, series)
        raise
    fits.gap(figure, result)
    row = {name: getattr(result, name) for name in ("gap", "error", "weight", "weight_error")}
    row |= {"start": result.window[0], "end": result.window[1], "chi_squared": result.chi_squared}
    print_rows([row | {"observable": result.label.rpartition(": ")[2]}], arguments.format)
