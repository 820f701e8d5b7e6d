"""Finds where the curves of consecutive sizes cross, and extrapolates that to large sizes."""

import argparse

from matplotlib.figure import Figure

from ..crossings import crossing
from ..curves import TEMPERATURE
from ..errors import BadInput
from ..figures import fits
from ..results import Run
from ..stiffness import STIFFNESS, sites_in_unit_area, slope_of_jump
from .printing import Row, print_rows
from .scan_options import EXAMPLES as EXAMPLES
from .scan_options import FILES as FILES
from .scan_options import add_scan_options, chosen


def number_or_jump(word: str) -> float | str:
    return word if word == "jump" else float(word)


def _take_line_of_jump(run: Run, arguments: argparse.Namespace) -> None:
    sites, *others = set(map(sites_in_unit_area, run.points))
    if arguments.observable != STIFFNESS or arguments.against not in (None, TEMPERATURE):
        raise BadInput(f"--line jump: is the line for {STIFFNESS} against T")
    if sites is None or others:
        raise BadInput(f"{run.name}: --line jump needs one kind of lattice, with two directions")
    arguments.line, arguments.against = slope_of_jump(sites), TEMPERATURE


def add_options(parser: argparse.ArgumentParser) -> None:
    add_scan_options(parser)
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--power", type=float, help="of 1/L in the crossings' drift, if it is known")
    kinds.add_argument(
        "--line",
        type=number_or_jump,
        metavar="SLOPE",
        help="cross y = SLOPE x instead; or jump, for a superfluid's 2T/pi in a unit area",
    )


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    if arguments.line == "jump":
        _take_line_of_jump(run, arguments)
    with chosen(run, arguments, figure) as (mean, error):
        result = crossing(
            mean,
            error,
            arguments.against,
            size=arguments.size,
            power=arguments.power,
            line=arguments.line,
        )
    fits.crossings(figure, result)
    rows: list[Row] = [
        {
            "sizes": " and ".join(f"{size:g}" for size in own.sizes if size > 0),
            "crossing": own.x,
            "error": own.error,
            "height": own.y,
        }
        for own in result.crossings
    ]
    if result.limit is not None:
        rows += [
            {"sizes": "limit", "crossing": result.limit, "error": result.error, "height": None}
        ]
    print_rows(rows, arguments.format)
