"""Fits a gap to the decay of a function of tau."""

import argparse

from matplotlib.figure import Figure

from ..errors import BadInput
from ..figures import fits, scans
from ..gaps import Gap, ScanGaps, decay_of, fit_gap, gap
from ..results import Run
from .printing import Row, print_rows, scanned_cells

FILES = "results files, which are merged; or a scan's folder"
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
    parser.add_argument(
        "--removal", action="store_true", help="fit the side that removes a particle"
    )
    parser.add_argument("--against", metavar="KEY", help="of a scan, for the figure; or T")


def _row(result: Gap) -> Row:
    row = {name: getattr(result, name) for name in ("gap", "error", "weight", "weight_error")}
    row |= {"start": result.window[0], "end": result.window[1], "chi_squared": result.chi_squared}
    return row | {"observable": result.label.rpartition(": ")[2]}


def _of_scan(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    options = {key: getattr(arguments, key) for key in ("orbital", "window", "removal")}
    found = gap(run, arguments.observable, arguments.at, **options)
    assert isinstance(found, ScanGaps)
    values = {point: (own.gap, own.error) for point, own in found.fits.items()}
    scans.against_key(figure, values, "gap", arguments.against)
    rows = [{**scanned_cells(point), **_row(own)} for point, own in found.fits.items()]
    print_rows(rows, arguments.format)


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    if len(run.points) > 1:
        return _of_scan(run, arguments, figure)
    if arguments.against:
        raise BadInput(f"--against needs a scan's folder, and {run.name} is none")
    point, name = run.only_point(), arguments.observable
    series = decay_of(point, name, arguments.at, arguments.orbital, arguments.removal)
    try:
        result = fit_gap(series, arguments.window)
    except BadInput:
        fits.unfitted_decay(figure, series)
        raise
    fits.gap(figure, result)
    print_rows([_row(result)], arguments.format)
