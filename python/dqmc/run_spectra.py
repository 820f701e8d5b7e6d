"""The spectra of a run: the density of states, A(k, ω) along a path, and S(q, ω)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .arrays import Array
from .continuation import (
    FREQUENCIES,
    ONLY_NOISE,
    RESAMPLES,
    Continuation,
    Method,
    even_grid,
    rising,
    stretched_grid,
)
from .continuation import trapezoid_weights as widths
from .errors import BadInput, warn
from .kernels import kernel_of
from .results import Run
from .series import Series, removal_of, select
from .zone import Momentum


@dataclass(frozen=True)
class Side:
    """What adds a particle, or what removes one and lies at −ω. At a temperature, one has both."""

    series: Series
    problem: Continuation
    is_removal: bool = False

    def oriented(self, omega: Array) -> Array:
        """Turns the spectrum's frequencies into this side's energies, and back."""
        return -omega[::-1] if self.is_removal else omega


def _solved(
    side: Side, omega: Array, resamples: int, method: Method
) -> tuple[xr.Dataset, list[str]]:
    repeats = side.series.repeats(side.problem.noise, resamples)
    result, texts = side.problem.solve(side.oriented(omega), repeats, method)
    if side.is_removal:
        result = result.isel(omega=slice(None, None, -1)).assign_coords(omega=omega)
    return result, side.series.doubts(side.problem.noise, texts)


def _of_both_sides(addition: xr.Dataset, removal: xr.Dataset) -> xr.Dataset:
    """They hardly overlap, so their bands add too."""
    spectral = [name for name in addition if "omega" in addition[name].dims]
    others = {f"removal_{name}": removal[name] for name in removal if name not in spectral}
    return addition.assign({name: addition[name] + removal[name] for name in spectral} | others)


def _spectrum(
    sides: list[Side], omega: Array, resamples: int, method: Method
) -> tuple[xr.Dataset, list[str]]:
    solved = [_solved(side, omega, resamples, method) for side in sides]
    # A level that is nearly full or empty has only one side.
    seen = [k for k, side in enumerate(sides) if not side.problem.is_noise] or [0]
    results = [result for result, _ in solved]
    result = _of_both_sides(*results) if len(sides) > 1 else results[0]
    doubts = [text for k in seen for text in solved[k][1]]
    return result.assign_coords(label=sides[0].series.label), doubts


def _frequencies(sides: list[Side], points: int) -> Array:
    """An even grid that holds nearly all the weight of a first fit."""
    kernel = sides[0].problem.kernel
    grid = stretched_grid(-kernel.reach, kernel.reach, kernel.span)
    positive = np.concatenate([[0], grid[grid > 0]])
    total, lowest = np.full(len(grid), 1e-12), 0.0
    for side in sides:
        can_be_positive = kernel.kind == "ground_state" and side.problem.is_fitted_above(positive)
        own_grid = positive if can_be_positive else grid
        found = side.problem.solve(own_grid, None)[0]["spectrum"].values
        weights = np.interp(grid, own_grid, found, left=0) * widths(grid)
        total += (weights[::-1] if side.is_removal else weights) / (weights.sum() or 1)
        lowest = min(lowest, side.oriented(own_grid)[0])
    low, high = grid[np.searchsorted(np.cumsum(total) / total.sum(), [0.002, 0.998])]
    margin = 0.1 * (high - low) + 2 / kernel.span
    low, high = min(low - margin, 0), max(high + margin, 0)
    if kernel.kind == "fermion":
        low, high = min(low, -high), max(high, -low)
    return even_grid(max(low, lowest), high, points)


def spectra(
    run: Run,
    name: str,
    at: Sequence[Momentum | int] = (),
    *,
    orbital: int | None = None,
    omega: ArrayLike | None = None,
    resamples: int = RESAMPLES,
    method: str = "maxent",
    seed: int = 1,
) -> xr.Dataset:
    """The spectra of an observable in τ, with the variables of `maxent`.

    `at` lists the corners of a path, or sites; by default it is the usual path, or all sites.
    The orbitals are summed, unless one is named. The band is a bootstrap of the run's bins.
    The method is "maxent", or "stochastic", which takes the seed.
    """
    if resamples < 0:
        raise BadInput(f"resamples: is {resamples}, below 0")
    point, chosen_method = run.only_point(), Method(method, seed)
    places = [at] if isinstance(at, str | int) else at
    chosen = select(point, name, places, orbital)
    first = chosen.series[0]
    kind = "ground_state" if first.beta is None else "fermion" if chosen.is_fermion else "boson"
    kernel = kernel_of(kind, rising(f"{point.name}: tau", first.tau), first.beta)
    each = [[Side(series, series.continuation(kernel))] for series in chosen.series]
    if other := removal_of(point, name):
        for sides, series in zip(each, select(point, other, places, orbital).series, strict=True):
            sides.append(Side(series, series.continuation(kernel), is_removal=True))
    every = [side for sides in each for side in sides]
    noise = [side.series.label for side in every if side.problem.is_noise]
    if noise and not any(side.problem.has_signal for side in every):
        raise BadInput(
            f"{point.name}: {noise[0]} {ONLY_NOISE}; unless a symmetry makes it vanish, "
            "raise run.sweeps"
        )
    grid = _frequencies(every, FREQUENCIES) if omega is None else rising("omega", omega)
    results, doubts = [], []
    for sides in each:
        result, texts = _spectrum(sides, grid, resamples, chosen_method)
        results.append(result)
        doubts += texts
    for text in dict.fromkeys(doubts):
        warn(f"{point.name}: {text}")

    attributes = {"observable": name, "kernel": kind, "is_fermion": int(chosen.is_fermion)}
    attributes["method"] = method
    if path := chosen.path:
        joined = _joined(results, "path", path.distances).assign_coords(
            momentum=(("path", "direction"), path.momenta)
        )
        return joined.assign_attrs(
            attributes, corners=path.corners, corner_distances=path.corner_distances
        )
    joined = _joined(results, chosen.axis, chosen.ticks) if chosen.axis else results[0]
    return joined.assign_attrs(attributes)


def _joined(results: list[xr.Dataset], axis: str, ticks: ArrayLike) -> xr.Dataset:
    joined = xr.concat(results, axis, data_vars="all", coords=["label"])
    return joined.assign_coords({axis: ticks})
