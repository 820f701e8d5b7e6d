"""Fits a critical point and its exponents: y = L^kappa f((x - point) L^(1/nu))."""

import argparse

from matplotlib.figure import Figure

from ..collapses import collapse
from ..figures import fits
from ..results import Run
from .printing import print_rows
from .scan_options import EXAMPLES as EXAMPLES
from .scan_options import FILES as FILES
from .scan_options import add_scan_options, chosen


def number_or_fit(word: str) -> float | None:
    return None if word == "fit" else float(word)


def add_options(parser: argparse.ArgumentParser) -> None:
    add_scan_options(parser)
    parser.add_argument(
        "--kappa", type=number_or_fit, default=0, help="a number, or fit; 0 suits a ratio"
    )


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    with chosen(run, arguments, figure) as (mean, error):
        result = collapse(
            mean, error, arguments.against, size=arguments.size, kappa=arguments.kappa
        )
    fits.collapse(figure, result)
    names = "point", "point_error", "nu", "nu_error", "kappa", "kappa_error", "chi_squared"
    print_rows([{name: getattr(result, name) for name in names}], arguments.format)
