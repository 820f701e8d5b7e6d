"""How `crossing` and `collapse` pick their curves out of a scan."""

import argparse
import contextlib
from collections.abc import Iterator, Sequence

import xarray as xr
import yaml
from matplotlib.figure import Figure

from ..curves import curves_of, numbers_along
from ..errors import BadInput
from ..extrapolation import extrapolate
from ..figures import fits
from ..results import Run

FILES = "a scan's folder"
EXAMPLES = "ratio_spin_af"


def add_where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where", action="append", default=[], metavar="KEY=VALUE", help="of any further key"
    )
    parser.add_argument("--within", nargs=2, type=float, metavar=("LOW", "HIGH"))


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against", metavar="KEY", help="a scanned key, or T for 1/time.beta; by default the last"
    )
    parser.add_argument("--size", metavar="KEY", help="by default lattice.size or parameters.L")
    add_where(parser)
    parser.add_argument("--sizes", nargs="+", type=float, metavar="L", help="only these lattices")
    parser.add_argument(
        "--extrapolate", metavar="KEY", help="first take the limit in this key, such as time.dtau"
    )


def scalar_of(run: Run, arguments: argparse.Namespace) -> tuple[Run, xr.DataArray, xr.DataArray]:
    """The points that --where leaves, and their means and errors."""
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
    return run, run.mean[arguments.observable], run.error[arguments.observable]


def within(mean: xr.DataArray, key: str, ends: Sequence[float] | None) -> xr.DataArray:
    if not ends:
        return mean
    axis, x = numbers_along(mean, key)
    return mean.where(xr.DataArray((x >= min(ends)) & (x <= max(ends)), dims=axis))


@contextlib.contextmanager
def chosen(
    run: Run, arguments: argparse.Namespace, figure: Figure
) -> Iterator[tuple[xr.DataArray, xr.DataArray]]:
    """The means and errors. Whatever is wrong with them is said with the scan's name, and if
    the fit refuses them, they are drawn."""
    run, mean, error = scalar_of(run, arguments)
    try:
        if arguments.extrapolate:
            limit = extrapolate(mean, error, arguments.extrapolate)
            mean, error = limit.mean, limit.error
        curves = curves_of(mean, error, arguments.against, arguments.size)
        mean = within(mean, curves.against, arguments.within)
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
