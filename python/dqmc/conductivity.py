"""Conductivities by Kubo's formula: Λ(τ) = ∫ dω σ(ω) ω e^{−τω}/(π (1 − e^{−βω})), for an even σ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .arrays import Array, Numbers
from .continuation import (
    ONLY_NOISE,
    Continuation,
    Method,
    even_grid,
    rising,
    scatter_about,
    trapezoid_weights,
)
from .currents import Currents, currents
from .errors import BadInput, warn
from .even_continuation import EvenContinuation, EvenKernel
from .interpolation import Interpolation, with_shifted
from .kernels import Kernel
from .point import Point
from .repeats import changes_of_weights
from .resampling import Jackknife, Pool, combined, deviations, joint, mean_and_error
from .series import Series
from .step_limit import at_zero_step

ESTIMATES = ["continuation", "midpoint", "curvature"]
COEFFICIENTS = "resistivity", "thermal_conductivity", "thermopower"
SUM_RULE_TOLERANCE = 0.02


@dataclass(frozen=True)
class _Channels:
    """Only a current with itself has a positive spectrum. Those here are J, Q′ = Q − shift · J and
    Q′ ± scale · J, where Q′ is what the heat current has beyond J at τ = β/2. So the
    thermoelectric correction is small, and no difference of large numbers."""

    series: list[Series]
    temperature: float
    shift: float = 0
    scale: float = 1

    @classmethod
    def of(cls, measured: Currents) -> "_Channels":
        charge, beta = measured.series("the charge current", measured.charge), measured.tau[-1]
        if not (measured.cross and measured.heat):
            return cls([charge], 1 / beta)
        jj, jq, qq = (
            measured.series("", own).mean()
            for own in (measured.charge, measured.cross, measured.heat)
        )
        middle = len(jj) // 2
        shift = jq[middle] / jj[middle] if jj[middle] > 0 else 0
        scale = np.sqrt(abs((qq - 2 * shift * jq + shift**2 * jj).sum() / (jj.sum() or 1))) or 1
        mixtures = [
            measured.series("the heat current", measured.mixture(side * scale - shift, 1))
            for side in (0, 1, -1)
        ]
        return cls([charge, *mixtures], 1 / beta, shift, scale)

    def coefficients(self, sigma: Array, *mixtures: Array) -> Array:
        """From each channel's conductivity: 1/σ, κ where no charge flows, and the thermopower."""
        with np.errstate(all="ignore"):
            if not mixtures:
                return np.array([1 / sigma])
            heat, plus, minus = mixtures
            cross = (plus - minus) / (4 * self.scale)
            kappa = (heat - cross**2 / sigma) / self.temperature
            return np.array([1 / sigma, kappa, (self.shift + cross / sigma) / self.temperature])


def _middle_and_integral(tau: Array, pools: list[Pool]) -> list[Jackknife]:
    """Λ and Λ″ at β/2, which may lie between two slices, and ∫ Λ dτ."""
    beta = float(tau[-1])

    def of_poles(energies: Array) -> Array:
        middle = Kernel("fermion", np.array([beta / 2]), beta).bounded(energies)[0]
        return np.array([middle, middle * energies**2, np.tanh(beta * energies / 2) / energies])

    sums = Interpolation.of(tau, pools, of_poles)
    return [
        with_shifted(pool.blocks.map(sums), sums(pool.blocks.mean) + sums.biases(pool.blocks.mean))
        for pool in pools
    ]


def _without_continuation(point: Point, direction: str) -> tuple[Numbers, Numbers]:
    """The diamagnetic term, the share of it that ∫ Λ dτ has, and each coefficient's estimates.

    Both estimates are exact if σ is flat within a few T: then Λ(τ) = σ πT²/sin²(πTτ).
    """
    measured = currents(point, direction)
    channels = _Channels.of(measured)

    def numbers(diamagnetic: Array, *each: Array) -> Array:
        middle, curvature, integral = np.transpose(each)
        with np.errstate(divide="ignore", invalid="ignore"):
            sigmas = [middle / (np.pi * channels.temperature**2), 2 * np.pi * middle**2 / curvature]
            share = integral[0] / diamagnetic
        return np.append([diamagnetic, share], channels.coefficients(*np.transpose(sigmas)))

    pools = []
    by_channel = [_middle_and_integral(measured.tau, own.pools) for own in channels.series]
    for diamagnetic, *each in zip(measured.diamagnetic, *by_channel, strict=True):
        unshifted = with_shifted(diamagnetic.blocks, diamagnetic.blocks.mean[None])
        pools.append(combined(numbers, unshifted, *each))
    return mean_and_error(pools)


def _first_half(point: Point, series: Series) -> tuple[Series, Continuation]:
    """The second half repeats it."""
    count, beta = (len(series.tau) + 1) // 2, float(series.tau[-1])
    if count < 3:
        raise BadInput(f"{point.name}: a continuation needs at least 4 slices; lower time.dtau")
    half = Series(
        series.label, series.tau[:count], beta, joint(lambda own: own[:count], series.pools)
    )
    return half, half.continuation(EvenKernel("boson", half.tau, beta), EvenContinuation)


def _frequencies(points: Sequence[Point], direction: str) -> Array:
    """An even grid that holds nearly all the weight of a first fit."""
    highest = 0.0
    for point in points:
        for series in _Channels.of(currents(point.finest_step, direction)).series[:2]:
            problem = _first_half(point, series)[1]
            found = problem.fit(np.zeros(1), None)
            reached = np.cumsum(found.weights * problem.kernel.factor(found.grid) + 1e-300)
            end = found.grid[np.searchsorted(reached, 0.995 * reached[-1])]
            highest = max(highest, 1.1 * end + 2 / series.tau[-1])
    return even_grid(0, highest)


@dataclass(frozen=True)
class _Continued:
    sigma: Array  # [the fit and its repeats, ω]
    weight: Array  # ∫₀^∞ σ dω of each
    fit: xr.Dataset


def _continued(
    point: Point, series: Series, omega: Array, count: int, method: Method
) -> _Continued:
    series, problem = _first_half(point, series)
    if problem.is_noise:
        raise BadInput(f"{point.name}: {series.label} {ONLY_NOISE}; raise run.sweeps")
    found = problem.fit(omega, series.repeats(problem.noise, count), method)
    for text in series.doubts(problem.noise, problem.doubts(found)):
        warn(f"{point.name}: {text}")
    repeated = found.repeated if len(found.repeated) else np.tile(found.weights, (count, 1))
    weights = problem.kernel.factor(found.grid) * np.vstack([found.weights, repeated])
    sigma = (weights / trapezoid_weights(found.grid))[:, : len(omega)]
    fit = {"correlator": problem.green, "residuals": problem.residuals(found)}
    variables = {name: ("tau", own) for name, own in fit.items()}
    report = xr.Dataset(variables, {"tau": series.tau.round(12)})
    report["chi_squared"] = found.chi_squared
    return _Continued(sigma, weights.sum(1), report)


def _scatter(values: Array) -> float:
    """Of the repeats about the fit."""
    return float(scatter_about(values[0], values[1:])) if len(values) > 1 else np.nan


def _with_band(name: str, values: Array) -> dict[str, tuple[str, Array]]:
    scatter = scatter_about(values[0], values[1:])
    curves = {
        name: values[0],
        f"{name}_low": values[0] - scatter,
        f"{name}_high": values[0] + scatter,
    }
    return {key: ("omega", np.maximum(own, 0)) for key, own in curves.items()}


def _warn_of_missing_weight(point: Point, share: float, error: float) -> None:
    if abs(share - 1) > max(SUM_RULE_TOLERANCE, 3 * error):
        warn(
            f"{point.name}: the current's correlator has {share:.1%} of the sum rule. The "
            "difference is a stiffness, which the resistivity leaves out; unless this is a "
            "superfluid, take a larger lattice or a shorter time.dtau"
        )


def _warn_of_what_is_left_out(point: Point, direction: str) -> None:
    if "flux" in point.files[0].lattice:
        warn(
            f"{point.name}: with model.flux, the resistivity given is 1/sigma_{2 * direction}, "
            "which leaves out the Hall conductivity; `dqmc hall` gives that"
        )
    if point.is_canonical and point.has(f"transport_e{direction}"):
        warn(
            f"{point.name}: model.particles leaves no mu for the heat current, so there is no "
            "thermal conductivity and no thermopower"
        )


def _conductivity(
    point: Point, direction: str, omega: Array, resamples: int, method: Method
) -> xr.Dataset:
    means, errors = at_zero_step(point, lambda step: _without_continuation(step, direction))
    if not means[0] > 0:
        raise BadInput(f"{point.name}: nothing carries a current along {direction}")
    _warn_of_missing_weight(point, means[1], errors[1])
    _warn_of_what_is_left_out(point, direction)
    # The times that all steps share are too few for a continuation.
    measured = currents(point.finest_step, direction)
    channels = _Channels.of(measured)
    each = [_continued(point, own, omega, resamples, method) for own in channels.series]
    coefficients = channels.coefficients(*(own.sigma for own in each))

    result = each[0].fit.assign_coords(omega=omega, estimate=ESTIMATES)
    result = result.assign(_with_band("sigma", each[0].sigma))
    if len(coefficients) > 1:
        result = result.assign(_with_band("kappa", np.fmax(coefficients[1], 0)))
    usual = zip(means[2:].reshape(-1, 2), errors[2:].reshape(-1, 2), strict=True)
    for name, at_zero, (mean, error) in zip(
        COEFFICIENTS, coefficients[..., 0], usual, strict=False
    ):
        result[name] = "estimate", np.append(at_zero[0], mean)
        result[f"{name}_error"] = "estimate", np.append(_scatter(at_zero), error)
    # The weight is that of one step, so it is compared with that step's own diamagnetic term.
    bins = deviations([pool.bins for pool in measured.diamagnetic])
    shifts = np.append(0, changes_of_weights(len(bins), resamples) @ bins)
    diamagnetic = mean_and_error([pool.blocks for pool in measured.diamagnetic])[0] + shifts
    share = each[0].weight / (np.pi / 2 * diamagnetic)
    return result.assign(
        weight=each[0].weight[0],
        sum_rule=share[0],
        sum_rule_error=_scatter(share),
        diamagnetic=means[0],
        diamagnetic_error=errors[0],
        paramagnetic_share=means[1],
        paramagnetic_share_error=errors[1],
    )


def conductivities(
    points: Sequence[Point], direction: str, omega: ArrayLike | None, resamples: int, method: Method
) -> dict[Point, xr.Dataset]:
    """All on the same frequencies."""
    if resamples < 0:
        raise BadInput(f"resamples: is {resamples}, below 0")
    for point in points:
        point.beta_for("the conductivity needs")
    grid = _frequencies(points, direction) if omega is None else rising("omega", omega)
    if grid[0] != 0:
        raise BadInput(f"omega: starts at {grid[0]:g}, and must start at 0, since sigma is even")
    return {point: _conductivity(point, direction, grid, resamples, method) for point in points}
