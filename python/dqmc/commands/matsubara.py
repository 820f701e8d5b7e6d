"""Transforms a function of tau to Matsubara frequencies."""

import argparse
from collections.abc import Callable

import xarray as xr
from matplotlib.figure import Figure

from ..elements import functions_of_tau
from ..figures.matsubara import draw
from ..matsubara import matsubara
from ..point import Point
from ..results import Run
from .printing import Row, print_rows, scanned_cells

FILES = "results files, which are merged; or a scan's folder"
EXAMPLES = "green_k_tau or spin_q_tau"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=12, help="of the frequencies")
    parser.add_argument(
        "--at", nargs="+", default=[], metavar="K", help="momenta, or displacements such as 1,0"
    )
    parser.add_argument(
        "--orbitals", nargs=2, default=[0, 0], metavar=("A", "B"), help="names, or numbers from 0"
    )


def show(
    points: list[Point],
    name: str,
    estimate: Callable[[Point], tuple[xr.DataArray, xr.DataArray]],
    arguments: argparse.Namespace,
    figure: Figure,
) -> None:
    curves = {}
    rows: list[Row] = []
    for point in points:
        both = estimate(point)
        chosen = functions_of_tau(point, name, arguments.at, arguments.orbitals)
        for label, index in chosen.items():
            mean, error = (own[(slice(None), *index)] for own in both)
            curves[", ".join(filter(None, [point.label(), label]))] = mean, error
            title = " at ".join(filter(None, [str(mean.name), label]))
            rows += [
                scanned_cells(point)
                | {"observable": title, "n": n, "omega": float(omega)}
                | {"real": value.real, "real_error": spread.real}
                | {"imaginary": value.imag, "imaginary_error": spread.imag}
                for n, (omega, value, spread) in enumerate(
                    zip(mean["omega"].values, mean.values, error.values, strict=True)
                )
            ]
    draw(figure, curves)
    print_rows(rows, arguments.format)


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    name, count = arguments.observable, arguments.count
    show(
        run.points_with(name), name, lambda point: matsubara(point, name, count), arguments, figure
    )
