"""Arrays as curves, so that each point of a scan can have its own."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..arrays import Array
from ..elements import functions_of_tau
from ..errors import BadInput
from ..point import Point
from ..series import require_tau
from ..zone import Momentum, zone_path
from .observables import Observable, nearest_images
from .style import DOTS, add_legend, mark_corners, plain

PLACES = "site", "cell", "x", "rx", "dx", "kx", "qx", "tau"


def is_list(observable: Observable) -> bool:
    """Such as the moments of a total, or its distribution."""
    return len(observable.axes) == 1 and observable.axes[0] not in PLACES


def _horizontal(observable: Observable) -> tuple[str, Array]:
    """What its elements are drawn against."""
    point, name, axes = observable.point, observable.name, observable.axes
    if axes[0] in ("rx", "dx"):
        return "distance", np.linalg.norm(nearest_images(observable), axis=1)
    if axes[0] == "x" and len(axes) > 1:
        return "cell", np.arange(observable.mean.size, dtype=float)
    if len(axes) > 1:
        raise BadInput(f"{name} has two axes; plot it from one file, such as {point.name}")
    pattern = point.labelled(name, point.estimate(name)[0])
    label = name.rpartition("_")[0] if axes[0] == "value" else axes[0]
    return label, pattern[axes[0]].values


def draw(figure: Figure, each: Sequence[Observable]) -> None:
    if each[0].axes[0] in ("kx", "qx"):
        return along_path(figure, each, [])
    axes = figure.add_subplot(ylabel=each[0].label)
    for own in each:
        label, x = _horizontal(own)
        order = x.argsort(kind="stable")
        columns = (values.ravel()[order] for values in (x, own.mean, own.error))
        line = "" if label == "distance" else "-"
        axes.errorbar(*columns, ls=line, label=plain(own.point.label()), **DOTS)
        axes.set_xlabel(label)
    add_legend(axes)


def along_path(figure: Figure, each: Sequence[Observable], through: Sequence[Momentum]) -> None:
    if each[0].axes[:1] not in (["kx"], ["qx"]):
        raise BadInput(f"{each[0].point.name}: --path needs a function of momentum alone")
    axes = figure.add_subplot(ylabel=each[0].label)
    for own in each:
        path = zone_path(own.lattice, own.axes[0][0], through)
        index, label = tuple(np.transpose(path.indices)), plain(own.point.label())
        axes.errorbar(path.distances, own.mean[index], own.error[index], label=label, **DOTS)
    mark_corners(axes, path.corners, path.corner_distances)
    add_legend(axes)


def in_tau(
    figure: Figure,
    points: Sequence[Point],
    name: str,
    at: Sequence[str],
    orbitals: Sequence[int | str],
) -> None:
    """By default at the first momentum, displacement or site."""
    require_tau(points[0], name)
    axes, lowest = figure.add_subplot(xlabel="τ", ylabel=name), np.inf
    for point in points:
        chosen = list(functions_of_tau(point, name, at, orbitals).items())
        for label, index in chosen if at else chosen[:1]:
            mean, error = (np.moveaxis(own, 0, -1)[index] for own in point.estimate(name))
            words = plain(", ".join(filter(None, [point.label(), label])))
            axes.errorbar(point.files[0].axes["tau"], mean, error, label=words, **DOTS)
            lowest = min(lowest, mean.min())
    if lowest > 0:
        axes.set_yscale("log")
    add_legend(axes)


def against_local_mu(figure: Figure, points: Sequence[Point], name: str) -> None:
    """In a trap, each site stands for a uniform system whose μ is lower by the site's energy."""
    axes = figure.add_subplot(xlabel="μ − the site's energy", ylabel=name)
    for point in points:
        file, (mean, error) = point.files[0], point.estimate(name)
        energies = file.lattice.get("energy", np.empty(0))
        on_sites = point.entry(name).axes[0] in ("site", "x") and mean.size == len(energies)
        if not on_sites or "beta" not in file.config["time"]:
            raise BadInput(
                f"{point.name}: --against mu needs a temperature, and a value on each site such as "
                "density_site"
            )
        if point.is_canonical:
            raise BadInput(f"{point.name}: --against mu: model.particles leaves no mu")
        mu = point.estimate("mu")[0] if point.has("mu") else file.config["model"].get("mu", 0)
        label = plain(point.label())
        axes.errorbar(mu - energies, mean.ravel(), error.ravel(), ls="", label=label, **DOTS)
    add_legend(axes)
