"""The spectra of a run: the density of states, A(k, ω) along a path, and S(q, ω)."""

import math
from collections.abc import Sequence

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .arrays import Array
from .continuation import ONLY_NOISE, RESAMPLES, Continuation, rising, stretched_grid
from .continuation import trapezoid_weights as widths
from .errors import BadInput, warn
from .kernels import Kernel, kernel_of
from .repeats import bootstrap_repeats
from .resampling import deviations
from .results import Run
from .series import Series, select
from .zone import Momentum

FREQUENCIES = 401


def _continuation(kernel: Kernel, series: Series) -> Continuation:
    try:
        return Continuation.of(kernel, series.mean(), series.covariance(), series.bins)
    except BadInput as error:
        raise BadInput(f"{series.label}: {error}") from error


def _solved(
    series: Series, problem: Continuation, omega: Array, resamples: int
) -> tuple[xr.Dataset, list[str]]:
    bins = deviations([pool.bins for pool in series.pools])
    repeats = bootstrap_repeats(problem.noise, bins, resamples) if resamples else None
    result, texts = problem.solve(omega, repeats)
    doubts = [f"{series.label}: {text}" for text in texts]
    if problem.noise.lacks_bins:
        doubts.append(
            f"the covariance rests on only {series.bins} bins, so it is regularized; "
            "merge this run with others of another run.seed"
        )
    return result.assign_coords(label=series.label), doubts


def _frequencies(problems: list[Continuation], points: int) -> Array:
    """An even grid that holds nearly all the weight of a first fit."""
    kernel = problems[0].kernel
    grid = stretched_grid(-kernel.reach, kernel.reach, kernel.span)
    positive = np.concatenate([[0], grid[grid > 0]])
    total, lowest = np.full(len(grid), 1e-12), 0.0
    for problem in problems:
        can_be_positive = kernel.kind == "ground_state" and problem.is_fitted_above(positive)
        own_grid = positive if can_be_positive else grid
        found = problem.solve(own_grid, None)[0]["spectrum"].values
        weights = np.interp(grid, own_grid, found, left=0) * widths(grid)
        total += weights / (weights.sum() or 1)
        lowest = min(lowest, own_grid[0])
    low, high = grid[np.searchsorted(np.cumsum(total) / total.sum(), [0.002, 0.998])]
    margin = 0.1 * (high - low) + 2 / kernel.span
    low, high = min(low - margin, 0), max(high + margin, 0)
    if kernel.kind == "fermion":
        low, high = min(low, -high), max(high, -low)
    unit = 10.0 ** math.floor(math.log10(high - low) - 1)
    steps = np.linspace(math.floor(max(low, lowest) / unit), math.ceil(high / unit), points)
    return steps.round(9) * unit


def spectra(
    run: Run,
    name: str,
    at: Sequence[Momentum | int] = (),
    *,
    orbital: int | None = None,
    omega: ArrayLike | None = None,
    resamples: int = RESAMPLES,
) -> xr.Dataset:
    """The spectra of an observable in τ, with the variables of `maxent`.

    `at` lists the corners of a path, or sites; by default it is the usual path, or all sites.
    The orbitals are summed, unless one is named. The band is a bootstrap of the run's bins.
    """
    if resamples < 0:
        raise BadInput(f"resamples: is {resamples}, below 0")
    point = run.only_point()
    chosen = select(point, name, [at] if isinstance(at, str | int) else at, orbital)
    first = chosen.series[0]
    kind = "ground_state" if first.beta is None else "fermion" if chosen.is_fermion else "boson"
    kernel = kernel_of(kind, rising(f"{point.name}: tau", first.tau), first.beta)
    problems = [_continuation(kernel, series) for series in chosen.series]
    noise = [s.label for s, p in zip(chosen.series, problems, strict=True) if p.is_noise]
    if noise and not any(problem.has_signal for problem in problems):
        raise BadInput(
            f"{point.name}: {noise[0]} {ONLY_NOISE}; unless a symmetry makes it vanish, "
            "raise run.sweeps"
        )
    grid = _frequencies(problems, FREQUENCIES) if omega is None else rising("omega", omega)
    results, doubts = [], []
    for series, problem in zip(chosen.series, problems, strict=True):
        result, texts = _solved(series, problem, grid, resamples)
        results.append(result)
        doubts += texts
    for text in dict.fromkeys(doubts):
        warn(f"{point.name}: {text}")

    attributes = {"observable": name, "kernel": kind, "is_fermion": int(chosen.is_fermion)}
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
