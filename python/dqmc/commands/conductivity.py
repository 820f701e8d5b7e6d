"""Gives the optical conductivity, its sum rule, the resistivity and the thermal conductivity."""

import argparse

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..conductivity import COEFFICIENTS, conductivities
from ..continuation import FREQUENCIES, Method
from ..currents import DIRECTIONS
from ..errors import BadInput
from ..figures.conductivity import draw
from ..results import Run
from .matsubara import FILES as FILES
from .printing import Row, print_rows, scanned_cells
from .spectrum import add_method_options

OBSERVABLES = ["current_q_tau", *(f"transport_{a}{x}_{a}{x}_tau" for a in "je" for x in DIRECTIONS)]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--direction", choices=DIRECTIONS, default="x")
    parser.add_argument("--omega", type=float, metavar="HIGH", help="the highest frequency")
    parser.add_argument("--curves", action="store_true", help="print every frequency")
    add_method_options(parser)


def _summary(one: xr.Dataset) -> list[Row]:
    named = [("sum_rule", "continuation", one), ("paramagnetic_share", "integral", one)]
    named += [
        (name, estimate, one.sel(estimate=estimate))
        for name in COEFFICIENTS
        if name in one
        for estimate in one["estimate"].values.tolist()
    ]
    return [
        {"quantity": name, "estimate": estimate}
        | {"mean": float(own[name]), "error": float(own[f"{name}_error"])}
        for name, estimate, own in named
    ]


def _curves(one: xr.Dataset) -> list[Row]:
    names = ["omega", *(str(name) for name in one if one[name].dims == ("omega",))]
    columns = (one[name].values.tolist() for name in names)
    return [dict(zip(names, numbers, strict=True)) for numbers in zip(*columns, strict=True)]


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    if arguments.omega is not None and not 0 < arguments.omega < np.inf:
        raise BadInput("--omega: must be positive")
    omega = arguments.omega and np.linspace(0, arguments.omega, FREQUENCIES)
    method = Method(arguments.method, arguments.seed)
    points = run.points_with("sign")
    found = conductivities(points, arguments.direction, omega, arguments.resamples, method)
    draw(figure, {point.label(): own for point, own in found.items()})
    rows = _curves if arguments.curves else _summary
    print_rows(
        [{**scanned_cells(point), **row} for point, own in found.items() for row in rows(own)],
        arguments.format,
    )
