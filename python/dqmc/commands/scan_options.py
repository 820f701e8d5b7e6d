"""How `crossing` and `collapse` pick their curves out of a scan."""

import argparse
import contextlib
from collections.abc import Iterator

import xarray as xr
import yaml
from matplotlib.figure import Figure

from ..curves import curves_of, numbers_along
from ..errors import BadInput
from ..figures import fits
from ..results import Run

FILES = "a scan's folder"
EXAMPLES = "ratio_spin_af"


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against", metavar="KEY", help="a scanned key, or T for 1/time.beta; by default the last"
    )
    parser.add_argument("--size", metavar="KEY", help="by default lattice.size or parameters.L")
    parser.add_argument(
        "--where", action="append", default=[], metavar="KEY=VALUE", help="of any further key"
    )
    parser.add_argument("--within", nargs=2, type=float, metavar=("LOW", "HIGH"))
    parser.add_argument("--sizes", nargs="+", type=float, metavar="L", help="only these lattices")


@contextlib.contextmanager
def chosen(
    run: Run, arguments: argparse.Namespace, figure: Figure
) -> Iterator[tuple[xr.DataArray, xr.DataArray]]:
    """The means and errors. Whatever is wrong with them is said with the scan's name, and if
    the fit refuses them, they are drawn."""
    if not run.is_scan:
        raise BadInput(f"{run.name}: this is no scan's folder")
    for condition in arguments.where:
        key, _, text = condition.partition("=")
        try:
            run = run.select({key: yaml.safe_load(text)})
        except yaml.YAMLError as problem:
            raise BadInput(f"--where {condition}: the value is not YAML") from problem
    if run.points_with(arguments.observable)[0].entry(arguments.observable).axes:
        raise BadInput(
            f"{run.name}: {arguments.observable} is an array, and the fit needs a scalar"
        )
    mean, error = run.mean[arguments.observable], run.error[arguments.observable]
    try:
        curves = curves_of(mean, error, arguments.against, arguments.size)
        if arguments.within:
            axis, x = numbers_along(mean, curves.against)
            low, high = sorted(arguments.within)
            mean = mean.where(xr.DataArray((x >= low) & (x <= high), dims=axis))
        if arguments.sizes:
            axis, sizes = numbers_along(mean, curves.size)
            if absent := set(arguments.sizes) - set(sizes):
                raise BadInput(f"--sizes: {curves.size} is never {min(absent):g}")
            mean = mean.where(xr.DataArray([own in arguments.sizes for own in sizes], dims=axis))
        curves = curves_of(mean, error, arguments.against, arguments.size)
        try:
            yield mean, error
        except BadInput:
            fits.unfitted_curves(figure, curves, getattr(arguments, "line", None))
            raise
    except BadInput as problem:
        raise BadInput(f"{run.name}: {problem}") from problem
