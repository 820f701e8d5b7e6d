"""One function for each kind of observable of one run."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ..arrays import Array
from ..elements import chosen_orbitals
from ..errors import BadInput
from ..point import Point
from .geometry import discs_at, in_plane, shortest, wigner_seitz_cell
from .style import DOTS, plain


@dataclass
class Observable:
    """Its arrays have `axes`, and no axes of orbitals."""

    name: str
    label: str  # with its orbitals
    point: Point
    axes: list[str]
    mean: Array
    error: Array

    @property
    def lattice(self) -> dict[str, Array]:
        return self.point.files[0].lattice

    @property
    def tau(self) -> Array:
        return self.point.files[0].axes["tau"]


def of_orbitals(point: Point, name: str, orbitals: Sequence[int | str]) -> Observable:
    entry = point.entry(name)
    chosen, which = chosen_orbitals(point, name, orbitals)
    index = tuple(chosen.get(k, slice(None)) for k in range(len(entry.axes)))
    mean, error = (np.asarray(values[index]) for values in point.estimate(name))
    axes = [axis for k, axis in enumerate(entry.axes) if k not in chosen]
    return Observable(name, name + plain(which), point, axes, mean, error)


def draw(figure: Figure, observable: Observable) -> None:
    """Its first axis chooses the figure."""
    kinds = {
        "": bin_history,
        "rx": real_space,
        "dx": real_space,
        "x": by_cell,
        "qx": brillouin_zone,
        "kx": brillouin_zone,
        "tau": imaginary_time,
    }
    kinds.get(observable.axes[0] if observable.axes else "", by_site)(figure, observable)


def draw_cells(axes: Axes, field: Observable, places: Array, limits: tuple[float, float]) -> None:
    """Each value as the cell round its place."""
    vectors = field.lattice["vectors"]
    corners = in_plane(places, len(vectors))[..., :2].reshape(-1, 1, 2)
    tiles = PolyCollection(
        list(corners + wigner_seitz_cell(vectors[:2, :2])),
        array=in_plane(field.mean, len(vectors)).ravel(),
        cmap="RdBu_r" if limits[0] < 0 < limits[1] else "viridis",
        edgecolor="white",
    )
    tiles.set_clim(*limits)
    axes.add_collection(tiles)
    axes.set(aspect="equal", xlabel="x", ylabel="y")
    axes.autoscale()
    axes.figure.colorbar(tiles, label=field.label, extend="both")


def cell_indices(field: Observable) -> Array:
    return np.moveaxis(np.indices(field.mean.shape, float), 0, -1)


def nearest_images(correlator: Observable) -> Array:
    """The shortest vector that each displacement stands for."""
    vectors, sides = correlator.lattice["vectors"], np.array(correlator.mean.shape)
    steps = cell_indices(correlator)
    is_open = sides != correlator.lattice["displacements"].shape[:-1]
    places = (steps - sides * (is_open & (steps > sides // 2))) @ vectors
    return shortest(places.reshape(-1, len(vectors)), (sides * ~is_open)[:, None] * vectors)


def real_space(figure: Figure, correlator: Observable) -> None:
    dimensions, nearest = len(correlator.lattice["vectors"]), nearest_images(correlator)
    decay = figure.add_subplot(1, min(dimensions, 2), min(dimensions, 2))
    decay.axhline(0, color="0.7", linewidth=1)
    distance = np.linalg.norm(nearest, axis=1)
    decay.errorbar(distance, correlator.mean.ravel(), correlator.error.ravel(), ls="", **DOTS)
    decay.set(xlabel="distance", ylabel=correlator.label)
    if dimensions == 1:
        return
    figure.set_figwidth(10)
    values = in_plane(correlator.mean, dimensions).ravel()
    # The value at r = 0 would hide the others.
    limit = np.abs(values[1:] if len(values) > 1 else values).max()
    places = nearest.reshape(*correlator.mean.shape, dimensions)
    draw_cells(figure.add_subplot(1, 2, 1), correlator, places, (-limit, limit))


def by_cell(figure: Figure, profile: Observable) -> None:
    places = cell_indices(profile) @ profile.lattice["vectors"]
    if len(profile.axes) == 1:
        axes = figure.add_subplot(xlabel="x", ylabel=profile.label)
        axes.errorbar(places[:, 0], profile.mean, profile.error, **DOTS)
        return
    low, high = profile.mean.min(), profile.mean.max()
    limits = (min(low, -high), max(high, -low)) if low < 0 < high else (low, high)
    draw_cells(figure.add_subplot(), profile, places, limits)


def brillouin_zone(figure: Figure, factor: Observable) -> None:
    letter = factor.axes[0][0]
    momenta = factor.lattice["fermion_momenta" if letter == "k" else "momenta"]
    reciprocal = 2 * np.linalg.inv(factor.lattice["vectors"]).T
    dimensions = len(reciprocal)
    axes = figure.add_subplot(xlabel=f"{letter}x / π")
    if dimensions == 1:
        folded = shortest(momenta / np.pi, reciprocal)[:, 0]
        order = folded.argsort()
        axes.errorbar(folded[order], factor.mean[order], factor.error[order], **DOTS)
        axes.set_ylabel(factor.label)
        return
    basis = reciprocal[:2, :2]
    shifts = np.array(list(itertools.product(range(-2, 2), repeat=2))) @ basis
    places = in_plane(momenta, dimensions)[..., :2].reshape(-1, 1, 2) / np.pi + shifts
    tiles = PolyCollection(
        places.reshape(-1, 1, 2) + wigner_seitz_cell(basis / np.array(momenta.shape[:2])[:, None]),
        array=np.repeat(in_plane(factor.mean, dimensions).ravel(), len(shifts)),
        edgecolor="face",
    )
    axes.add_collection(tiles)
    zone = wigner_seitz_cell(basis)
    axes.fill(*zone.T, fill=False, edgecolor="white")
    reach = 1.2 * np.abs(zone).max()
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), ylabel=f"{letter}y / π", aspect="equal")
    figure.colorbar(tiles, label=factor.label)


def imaginary_time(figure: Figure, function: Observable) -> None:
    """With further axes: the origin, the middle of each side, and halfway there."""
    axes = figure.add_subplot(xlabel="τ", ylabel=function.label)
    sides = function.mean.shape[1:]
    corners = [[n // 2 if k < count else 0 for k, n in enumerate(sides)] for count in range(4)]
    indices = sorted({tuple(n // part for n in corner) for corner in corners for part in (1, 2)})
    for index in indices:
        mean, error = (values[(slice(None), *index)] for values in (function.mean, function.error))
        axes.errorbar(function.tau, mean, error, label=str(list(index)), **DOTS)
    if sides:
        axes.legend(title="index of " + ", ".join(function.axes[1:]))
    if all((function.mean[(slice(None), *index)] > 0).all() for index in indices):
        axes.set_yscale("log")


def _places(profile: Observable) -> Array | None:
    """Of its sites or cells, if the lattice has a geometry."""
    stored = {"site": "positions", "cell": "displacements"}.get(profile.axes[0], "")
    if stored not in profile.lattice:
        return None
    return profile.lattice[stored].reshape(len(profile.mean), -1)


def draw_sites(axes: Axes, places: Array, values: Array, label: str, limit: Array) -> None:
    """Discs, whose colours span the values `limit`."""
    discs, low, high = discs_at(places, values), limit.min(), limit.max()
    discs.set_cmap("RdBu_r" if low < 0 < high else "viridis")
    discs.set_clim(*((min(low, -high), max(high, -low)) if low < 0 < high else (low, high)))
    axes.add_collection(discs)
    axes.set(aspect="equal", xlabel="x", ylabel="y")
    axes.autoscale()
    axes.figure.colorbar(discs, label=label)


def by_site(figure: Figure, profile: Observable) -> None:
    """Sites count from 1, and cells from 0."""
    kind, count = profile.axes[0], len(profile.mean)
    first = 1 if kind == "site" else 0
    if len(profile.axes) == 1:
        places = _places(profile)
        panels = 2 if places is not None and places.shape[1] > 1 else 1
        axes = figure.add_subplot(1, panels, panels, xlabel=kind, ylabel=profile.label)
        axes.errorbar(np.arange(count) + first, profile.mean, profile.error, ls="", **DOTS)
        if places is not None and panels == 2:
            figure.set_figwidth(10)
            draw_sites(
                figure.add_subplot(1, 2, 1), places, profile.mean, profile.name, profile.mean
            )
        return
    if profile.mean.shape != (count, count):
        raise BadInput(f"{profile.point.name}: there is no figure for the axes of {profile.name}")
    axes = figure.add_subplot(xlabel=f"{kind} j", ylabel=f"{kind} i")
    # The diagonal would hide the others.
    limit = np.abs(profile.mean[~np.eye(count, dtype=bool)] if count > 1 else profile.mean).max()
    low, high = first - 0.5, first + count - 0.5
    image = axes.imshow(profile.mean, "RdBu_r", clim=(-limit, limit), extent=(low, high, high, low))
    figure.colorbar(image, label=profile.label, extend="both")


def round_site(figure: Figure, pairs: Observable, site: int) -> None:
    """A site-resolved correlator between one site and all others."""
    place = f"{pairs.point.name}: --site"
    if pairs.axes not in (["site", "site"], ["cell", "cell"]):
        raise BadInput(f"{place} needs a site-resolved correlator, and {pairs.name} is none")
    kind, count = pairs.axes[0], len(pairs.mean)
    first = 1 if kind == "site" else 0
    if not first <= site < first + count:
        raise BadInput(f"{place}: the {kind}s are {first} to {first + count - 1}")
    values, errors = pairs.mean[:, site - first], pairs.error[:, site - first]
    label, places = f"{pairs.name} with j = {site}", _places(pairs)
    if places is None or places.shape[1] == 1:
        axes = figure.add_subplot(xlabel=f"{kind} i", ylabel=label)
        axes.errorbar(np.arange(count) + first, values, errors, **DOTS)
        return
    axes = figure.add_subplot()
    others = np.delete(values, site - first) if count > 1 else values  # its own would hide them
    draw_sites(axes, places, values, label, others)
    axes.plot(*places[site - first, :2], "x", color="black")


def history(scalar: Observable) -> tuple[Array, Array, Array]:
    """Each bin's first measurement, its samples, and its value to first order, since a single
    bin's sign may be zero."""
    (pool,) = scalar.point.pools(scalar.name)[scalar.name]
    first, samples = scalar.point.files[0].read("bins/first_measurement", "bins/samples")
    changes = np.nan_to_num(len(samples) * pool.bins.weights * (scalar.mean - pool.bins.without))
    values = scalar.mean + changes - np.average(changes, weights=samples)
    return first, samples, values


def bin_history(figure: Figure, scalar: Observable) -> None:
    first, samples, values = history(scalar)
    starts, rows = np.unique(first, return_inverse=True)
    means = np.bincount(rows, samples * values) / np.bincount(rows, samples)
    axes = figure.add_subplot(xlabel="first measurement of the bin", ylabel=scalar.label)
    if len(starts) < len(first):
        axes.plot(first, values, ".", color="0.7", label="groups of walkers")
    axes.plot(starts, means, ".-", label="all walkers")
    low, high = float(scalar.mean - scalar.error), float(scalar.mean + scalar.error)
    axes.axhspan(low, high, color="C1", alpha=0.5, label="mean ± error")
    axes.legend()
