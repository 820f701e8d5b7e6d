"""Continues a function of tau to real frequencies."""

import argparse

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..continuation import FREQUENCIES, METHODS, RESAMPLES, trapezoid_weights
from ..errors import BadInput
from ..figures.spectra import draw
from ..results import Run
from ..run_spectra import spectra
from .printing import Row, print_rows

FILES = "results files, which are merged"
EXAMPLES = "green_local_tau, green_k_tau or spin_q_tau"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--at",
        "--path",
        nargs="+",
        default=[],
        metavar="K",
        help="a momentum, the corners of a path such as G X M G, or sites",
    )
    parser.add_argument("--orbital", type=int, help="from 0; by default their sum")
    parser.add_argument("--omega", nargs=2, type=float, metavar=("LOW", "HIGH"))
    add_method_options(parser)


def add_method_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--resamples", type=int, default=RESAMPLES, help="of the bootstrap")
    parser.add_argument("--method", choices=METHODS, default=METHODS[0])
    parser.add_argument("--seed", type=int, default=1, help="of the stochastic method")


def _summary(one: xr.Dataset) -> Row:
    omega, values = one["omega"].values, one["spectrum"].values
    fits = [f"{side}{name}" for side in ("", "removal_") for name in ("alpha", "chi_squared")]
    return {
        "observable": one["label"].item(),
        "highest_peak": float(omega[values.argmax()]) if values.any() else None,
        "weight": float(values @ trapezoid_weights(omega)),
        **{name: float(one[name]) for name in fits if name in one},
    }


def _values(one: xr.Dataset) -> list[Row]:
    names = [name for name in ("omega", "spectrum", "low", "high") if name in one]
    return [
        {"observable": one["label"].item(), **dict(zip(names, numbers, strict=True))}
        for numbers in zip(*(one[name].values.tolist() for name in names), strict=True)
    ]


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    omega = None
    if arguments.omega:
        low, high = arguments.omega
        if not -np.inf < low < high < np.inf:
            raise BadInput("--omega: LOW must be less than HIGH")
        omega = np.linspace(low, high, FREQUENCIES)
    result = spectra(
        run,
        arguments.observable,
        arguments.at,
        orbital=arguments.orbital,
        omega=omega,
        resamples=arguments.resamples,
        method=arguments.method,
        seed=arguments.seed,
    )
    draw(figure, result)
    along = result["label"].dims
    each = [result.isel({along[0]: k}) for k in range(result["label"].size)] if along else [result]
    if arguments.format == "table":
        print_rows([_summary(one) for one in each], "table")
    else:
        print_rows([row for one in each for row in _values(one)], arguments.format)
