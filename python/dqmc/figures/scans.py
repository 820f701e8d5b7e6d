"""A scalar against a scanned key."""

import numpy as np
from matplotlib.figure import Figure

from ..curves import TEMPERATURE, is_inverse, scanned_key
from ..errors import BadInput, unknown
from ..point import Point, text_of
from ..results import Run
from ..stiffness import STIFFNESS, sites_in_unit_area, slope_of_jump
from .style import DOTS, add_line_through_origin, plain


def coordinate(point: Point, key: str) -> float:
    scanned = scanned_key(key, point.parameters)
    if scanned not in point.parameters:
        raise BadInput(f"{point.name}: {unknown('scanned key', scanned, list(point.parameters))}")
    value = point.parameters[scanned]
    number = value[0] if isinstance(value, list) else value
    if not isinstance(number, int | float):
        raise BadInput(f"{point.name}: {key} is {value}, not a number; choose another --against")
    return 1 / number if is_inverse(key, scanned) else number


def scan(figure: Figure, run: Run, name: str, against: str | None) -> None:
    """One curve for each combination of the other keys."""
    points = run.points_with(name)
    first = points[0]
    if first.entry(name).axes:
        raise BadInput(f"{name} is an array; plot it from one file, such as {first.name}")
    if "file" in first.parameters:
        raise BadInput(f"{first.name}: this is no point of a scan")
    key = against or list(first.parameters)[-1]
    on_axis = scanned_key(key, first.parameters)
    curves: dict[str, list[tuple[float, ...]]] = {}
    for point in points:
        others = [f"{k} = {text_of(v)}" for k, v in point.parameters.items() if k != on_axis]
        row = coordinate(point, key), *map(float, point.estimate(name))
        curves.setdefault(", ".join(others), []).append(row)
    if len(curves) == len(points):  # the keys advance together
        curves = {"": [rows[0] for rows in curves.values()]}
    axes = figure.add_subplot(xlabel=plain(key), ylabel=name)
    for label in sorted(curves, key=lambda text: (len(text), text)):
        axes.errorbar(*np.array(sorted(curves[label])).T, label=plain(label), **DOTS)
    if key == TEMPERATURE and name == STIFFNESS:
        for sites in filter(None, dict.fromkeys(map(sites_in_unit_area, points))):
            label = "2T/π" if sites == 1 else f"2T/(π n), for n = {sites:.4g} sites in a unit area"
            add_line_through_origin(axes, slope_of_jump(sites), label)
    if axes.get_legend_handles_labels()[1]:
        axes.legend()


def steps(figure: Figure, run: Run, name: str) -> None:
    """A scalar on each grid of a run, beside its limit."""
    scan(figure, run.steps, name, None)
    mean, error = map(float, run.only_point().estimate(name))
    axes = figure.axes[0]
    axes.axhspan(mean - error, mean + error, color="0.5", alpha=0.3, label="the limit")
    axes.set_xlim(left=0)
    axes.legend()
