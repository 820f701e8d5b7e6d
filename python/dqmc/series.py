"""The functions of τ in an observable that have a positive spectrum."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .continuation import Continuation
from .covariance import Whitening, covariance_of
from .elements import in_units_of_pi
from .errors import BadInput
from .kernels import Kernel
from .point import Point, place_among
from .repeats import Repeat, bootstrap_repeats
from .resampling import Jackknife, Pool, deviations, mean_and_error
from .zone import Momentum, ZonePath, zone_path


@dataclass(frozen=True)
class Series:
    """One function of τ."""

    label: str
    tau: Array
    beta: float | None  # None in a ground state
    pools: list[Pool]

    @property
    def blocks(self) -> list[Jackknife]:
        return [pool.blocks for pool in self.pools]

    @property
    def bins(self) -> int:
        return sum(len(pool.bins.weights) for pool in self.pools)

    def mean(self) -> Array:
        return mean_and_error(self.blocks)[0]

    def covariance(self) -> Array:
        return covariance_of(deviations(self.blocks), deviations([own.bins for own in self.pools]))

    def continuation(self, kernel: Kernel, kind: type[Continuation] = Continuation) -> Continuation:
        try:
            return kind.of(kernel, self.mean(), self.covariance(), self.bins)
        except BadInput as error:
            raise BadInput(f"{self.label}: {error}") from error

    def repeats(self, noise: Whitening, count: int) -> list[Repeat] | None:
        """All functions of a run get the same weights of the bins, so their repeats match."""
        bins = deviations([pool.bins for pool in self.pools])
        return bootstrap_repeats(noise, bins, count) if count else None

    def doubts(self, noise: Whitening, texts: Sequence[str]) -> list[str]:
        """Those about its continuation."""
        few = (
            f"the covariance rests on only {self.bins} bins, so it is regularized; "
            "merge this run with others of another run.seed"
        )
        return [f"{self.label}: {text}" for text in texts] + [few] * noise.lacks_bins


@dataclass(frozen=True)
class Selection:
    series: list[Series]
    is_fermion: bool
    path: ZonePath | None
    axis: str | None  # without a path: what the series differ in
    ticks: list[int]


def require_tau(point: Point, name: str) -> None:
    known = [own for own, entry in point.catalogue.items() if entry.axes[:1] == ("tau",)]
    if not known:
        raise BadInput(
            f"{point.name}: this run measured nothing in tau; "
            "run it with measure.time_displaced: true"
        )
    if point.entry(name).axes[:1] != ("tau",):
        raise BadInput(f"{point.name}: {name} is no function of tau; those are {', '.join(known)}")


def is_fermionic(point: Point, name: str) -> bool:
    """Whether the correlator's operators change the number of fermions by an odd amount."""
    entry = point.entry(real if point.has(real := name.removesuffix("_imag")) else name)
    if entry.is_fermionic is None:  # an older file has only its definitions
        return "kx" in entry.axes or bool(re.search(r"<c\+?_|; the fermion ", entry.definition))
    return entry.is_fermionic


def removal_of(point: Point, name: str) -> str | None:
    """A ground state measures ⟨c†(τ) c⟩ apart from ⟨c(τ) c†⟩."""
    other = name.replace("green_", "green_removal_", 1)
    return other if name.startswith("green_") and point.has(other) else None


def require_errors(point: Point, name: str, pools: Sequence[Pool]) -> None:
    if any(len(pool.blocks.weights) < 2 for pool in pools):
        raise BadInput(f"{point.name}: one measurement has no error; raise run.sweeps")
    if not all(
        np.isfinite(own.without).all() for pool in pools for own in (pool.blocks, pool.bins)
    ):
        raise BadInput(
            f"{point.name}: {name}: has no finite error, since the sign is zero; run longer"
        )


def _orbitals(
    point: Point, name: str, axis: str | None, orbital: int | str | None
) -> tuple[Array, str]:
    """The weight of each, and words that name those taken."""
    names = point.names_along(name, axis) if axis else point.orbital_names()[:1]
    kind = (axis or "orbital").replace("_", " ")
    if axis is None and len(every := point.orbital_names()) > 1:
        if orbital is not None:
            raise BadInput(
                f"{point.name}: {name} is not resolved in orbitals; take one that is, such as "
                "green_r_tau, or leave the orbital out"
            )
        return np.ones(1), f", mean of orbitals {', '.join(every)}" * name.startswith("green_")
    if orbital is None:
        return np.ones(len(names)), f", sum of {kind}s {', '.join(names)}" * (len(names) > 1)
    chosen = place_among(names, orbital, f"{point.name}: {name}: its {kind}s")
    return np.eye(len(names))[chosen], f", {kind} {names[chosen]}" * (len(names) > 1)


def select(
    point: Point, name: str, at: Sequence[Momentum | int], orbital: int | str | None
) -> Selection:
    """At the momenta of a path, or at sites. Only an operator with itself is positive, so
    displacements are 0, a pair of sites is one site twice, and orbitals give their trace."""
    require_tau(point, name)
    if name.endswith("_imag") and point.has(name.removesuffix("_imag")):
        raise BadInput(f"{point.name}: {name} is an imaginary part, with no positive spectrum")
    entry, file, place = point.entry(name), point.files[0], f"{point.name}: {name}"
    pattern = point.labelled(
        name, np.arange(np.prod(entry.shape), dtype=float).reshape(entry.shape)
    )
    pattern = pattern.isel({axis: 0 for axis in entry.axes if re.fullmatch("[rd][xyz]", axis)})
    pairs = [axis for axis in dict.fromkeys(entry.axes) if f"{axis}_2" in pattern.dims]
    for axis in pairs:
        diagonal = (axis, np.arange(pattern.sizes[axis]))
        pattern = pattern.isel({axis: diagonal, f"{axis}_2": diagonal})
    summed = [axis for axis in pairs if axis not in ("site", "cell")]
    elements = pattern.transpose(..., "tau", *summed).values
    elements = elements if summed else elements[..., None]
    weights, which = _orbitals(point, name, summed[0] if summed else None, orbital)

    left = [str(axis) for axis in pattern.dims if axis not in ("tau", *summed)]
    path, axis_left, ticks = None, None, []
    if left and left[0] in ("kx", "qx"):
        corners = [str(own) if isinstance(own, int) else own for own in at]
        try:
            path = zone_path(file.lattice, left[0][0], corners)
        except BadInput as error:
            raise BadInput(f"{point.name}: {error}") from error
        chosen = [elements[index] for index in path.indices]
        labels = [f"{name} at {in_units_of_pi(momentum)}" for momentum in path.momenta]
    elif len(left) == 1:
        axis_left, known = left[0], pattern[left[0]].values.tolist()
        by_text = {str(tick): k for k, tick in enumerate(known)}
        if any(str(own) not in by_text for own in at):
            raise BadInput(f"{place}: its {axis_left}s are {known[0]} to {known[-1]}")
        rows = [by_text[str(own)] for own in at] or list(by_text.values())
        chosen, ticks = [elements[row] for row in rows], [known[row] for row in rows]
        labels = [f"{name} at {axis_left} {tick}" for tick in ticks]
    elif left or at:
        raise BadInput(f"{place}: has no single axis of momenta or sites to choose from")
    else:
        chosen, labels = [elements], [name]

    pools = point.pools(name)[name]
    require_errors(point, name, pools)
    time = file.config["time"]
    tau, beta = pattern["tau"].values, float(time["beta"]) if "beta" in time else None
    series = [
        Series(label + which, tau, beta, [_taken(pool, own, weights) for pool in pools])
        for label, own in zip(labels, chosen, strict=True)
    ]
    return Selection(series, is_fermionic(point, name), path, axis_left, ticks)


def _taken(pool: Pool, elements: Array, weights: Array) -> Pool:
    def take(values: Array) -> Array:
        taken: Array = values.ravel()[elements.astype(int)] @ weights
        return taken

    # What a symmetry forbids is left as rounding, which must not pass for a signal.
    if np.abs(take(pool.blocks.mean)).max() < 1e-10 * np.abs(pool.blocks.mean).max():
        weights = 0 * weights
    return Pool(pool.blocks.map(take), pool.bins.map(take))
