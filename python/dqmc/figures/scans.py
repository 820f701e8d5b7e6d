"""A scalar against a scanned key."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..curves import TEMPERATURE, is_inverse, scanned_key
from ..errors import BadInput, unknown
from ..point import Point
from ..results import Run
from ..stiffness import STIFFNESS, sites_in_unit_area, slope_of_jump
from .style import DOTS, add_legend, add_line_through_origin, plain

FILLING_KEYS = "model.density", "model.mu"


def coordinate(point: Point, key: str) -> float:
    scanned = scanned_key(key, point.parameters)
    if scanned not in point.parameters:
        raise BadInput(f"{point.name}: {unknown('scanned key', scanned, list(point.parameters))}")
    value = point.parameters[scanned]
    number = value[0] if isinstance(value, list) else value
    if not isinstance(number, int | float):
        raise BadInput(f"{point.name}: {key} is {value}, not a number; choose another --against")
    return 1 / number if is_inverse(key, scanned) else number


def _key_of(point: Point, against: str | None) -> str:
    if "file" in point.parameters:
        raise BadInput(f"{point.name}: this is no point of a scan")
    return against or list(point.parameters)[-1]


def against_key(
    figure: Figure, values: Mapping[Point, Sequence[float]], name: str, against: str | None
) -> Axes:
    """Means and errors, with one curve for each combination of the other keys. The horizontal
    axis may be a measured scalar too, which then stands in for the last key."""
    first = next(iter(values))
    key = _key_of(first, against)
    is_measured = key not in first.parameters and first.has(key) and not first.entry(key).axes
    on_axis = scanned_key(key, first.parameters)
    if is_measured:
        filling = [
            own for own in FILLING_KEYS if own in first.parameters and key in ("mu", "density")
        ]
        on_axis = filling[0] if filling else _key_of(first, None)
    curves: dict[str, list[tuple[float, ...]]] = {}
    for point, (mean, error) in values.items():
        x, x_error = map(float, point.estimate(key)) if is_measured else (coordinate(point, key), 0)
        curves.setdefault(point.label(without=on_axis), []).append((x, mean, error, x_error))
    if len(curves) == len(values):  # the keys advance together
        curves = {"": [rows[0] for rows in curves.values()]}
    axes = figure.add_subplot(xlabel=plain(key), ylabel=name)
    for label in sorted(curves, key=lambda text: (len(text), text)):
        places, means, errors, widths = np.array(sorted(curves[label])).T
        axes.errorbar(
            places, means, errors, widths if is_measured else None, label=plain(label), **DOTS
        )
    add_legend(axes)
    return axes


def scan(figure: Figure, run: Run, name: str, against: str | None) -> None:
    points = run.points_with(name)
    if against == "mu" and not points[0].has("mu"):
        against = "model.mu"
    values = {point: list(map(float, point.estimate(name))) for point in points}
    axes, key = against_key(figure, values, name, against), _key_of(points[0], against)
    if key == TEMPERATURE and name == STIFFNESS:
        for sites in filter(None, dict.fromkeys(map(sites_in_unit_area, points))):
            label = "2T/π" if sites == 1 else f"2T/(π n), for n = {sites:.4g} sites in a unit area"
            add_line_through_origin(axes, slope_of_jump(sites), label)
        add_legend(axes)


def steps(figure: Figure, run: Run, name: str) -> None:
    """A scalar on each grid of a run, beside its limit."""
    if run.only_point().entry(name).axes:
        raise BadInput(f"{run.name}: --steps needs a scalar, and {name} is an array")
    scan(figure, run.steps, name, None)
    mean, error = map(float, run.only_point().estimate(name))
    axes = figure.axes[0]
    axes.axhspan(mean - error, mean + error, color="0.5", alpha=0.3, label="the limit")
    axes.set_xlim(left=0)
    axes.legend()
