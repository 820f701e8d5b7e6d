"""The energy and the sign of a constrained run, while its constraint is lifted."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from ..point import Point
from .style import DOTS, add_legend, plain


def draw(figure: Figure, points: Sequence[Point], energy: str) -> None:
    """Several points show the change in their energy, which is small beside its spread."""
    figure.set_figwidth(10)
    label = energy if len(points) == 1 else f"{energy} − its constrained value"
    left = figure.add_subplot(1, 2, 1, xlabel="τ since the release", ylabel=label)
    right = figure.add_subplot(1, 2, 2, xlabel="τ since the release", ylabel="sign")
    for point in points:
        times, name = point.estimate("release_time")[0], plain(point.label())
        course, errors = point.estimate(f"{energy}_in_release")
        mean, error = map(float, point.estimate(energy))
        if len(points) == 1:
            left.axhspan(mean - error, mean + error, color="0.5", alpha=0.3, label="constrained")
            left.errorbar(times, course, errors, label="released", **DOTS)
        else:
            left.errorbar(times, course - mean, errors, label=name, **DOTS)
        right.errorbar(times, *point.estimate("sign_in_release"), **DOTS)
    right.set_ylim(0, 1.05)
    add_legend(left)
