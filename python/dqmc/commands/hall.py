"""Gives the Hall conductivity at Matsubara frequencies, and estimates of the Hall coefficient."""

import argparse

import xarray as xr
from matplotlib.figure import Figure

from ..figures.hall import draw
from ..hall import ANTISYMMETRIC, CURVES, NUMBERS, hall_responses
from ..results import Run
from .matsubara import FILES as FILES
from .printing import Row, print_rows, scanned_cells

OBSERVABLES = [ANTISYMMETRIC, "transport_jx_jx_tau", "transport_jy_jy_tau"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=6, help="of the frequencies")


def _rows(result: xr.Dataset) -> list[Row]:
    named: list[tuple[str, int | None, xr.Dataset]] = [(name, None, result) for name in NUMBERS]
    named += [(name, int(n), result.sel(n=n)) for name in CURVES for n in result["n"].values]
    return [
        {"quantity": name, "n": n, "omega": n and float(own["omega"])}
        | {"mean": float(own[name]), "error": float(own[f"{name}_error"])}
        for name, n, own in named
        if name in result
    ]


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    found = hall_responses(run.points_with("sign"), arguments.count)
    draw(figure, {point.label(): own for point, own in found.items()})
    print_rows(
        [{**scanned_cells(point), **row} for point, own in found.items() for row in _rows(own)],
        arguments.format,
    )
