"""The lowest energy in a function of τ, from its decay."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy.optimize
import xarray as xr

from .arrays import Array
from .continuation import rising
from .covariance import EXACT, ROUNDING
from .decay import FEWEST_TIMES, Decay, Return, trend
from .errors import BadInput, warn
from .point import Point
from .resampling import Pool, deviations, mean_and_error
from .results import Run
from .series import Series, removal_of, select
from .zone import Momentum


@dataclass(frozen=True)
class Gap:
    """G(τ) tends to weight · e^{−gap τ}."""

    label: str
    gap: float
    error: float
    weight: float
    weight_error: float
    window: tuple[float, float]  # the times in which the rate shows no drift, or the given ones
    chi_squared: float  # for each time, without their correlations
    tau: Array
    green: Array
    green_error: Array
    fit: Array  # of the lowest state, within the window
    starts: Array  # [start, rate, error] of single exponentials from each time on
    curve: Array  # of all states


@dataclass(frozen=True)
class ScanGaps:
    """Along the axes of a scan, with NaN at a point that shows no gap or lacks the momentum."""

    gap: xr.DataArray
    error: xr.DataArray
    weight: xr.DataArray
    weight_error: xr.DataArray
    fits: dict[Point, Gap]


class _Noise:
    def __init__(self, series: Series) -> None:
        measured, size = deviations(series.blocks), float(np.abs(series.mean()).max() or 1)
        self.is_exact = bool(np.linalg.norm(measured, axis=0).max() <= EXACT * size)
        least = (EXACT if self.is_exact else ROUNDING) * size * np.eye(len(series.tau))
        self.deviations = least if self.is_exact else np.vstack([measured, least])
        self.errors: Array = np.linalg.norm(self.deviations, axis=0)
        # A rare large sample raises a mean together with its own error, so weights are smooth.
        self.smooth_errors: Array = np.exp(trend(series.tau, np.log(self.errors), 2))

    def of_difference(self, first: int, second: int) -> float:
        return float(np.linalg.norm(self.deviations[:, first] - self.deviations[:, second]))


class _Window:
    """One exponential from one time to another. At a temperature, the same energy also comes back
    from τ = β, with a weight of its own."""

    def __init__(self, series: Series, noise: _Noise, times: slice) -> None:
        mean = series.mean()[times]
        self.times, self.tau, self.scale = times, series.tau[times], float(mean[0])
        self.smooth_errors = noise.smooth_errors[times]
        middle = len(self.tau) // 2
        slope = np.log(mean[0] / abs(mean[middle])) / (self.tau[middle] - self.tau[0])
        start = [max(slope, 0.1 / self.tau[-1]), 1.0] + ([] if series.beta is None else [0.0])
        best = self._fitted(mean, np.array(start))
        self.numbers, self.gap = best.x, float(best.x[0])
        response = np.linalg.pinv(best.jac, 1e-14)[0] / self.smooth_errors
        self.error = float(np.linalg.norm(noise.deviations[:, times] @ response))

    def curve(self, numbers: Array) -> Array:
        gap, forward, *backward = numbers
        values: Array = forward * np.exp(-gap * (self.tau - self.tau[0]))
        if backward:
            values += backward[0] * np.exp(-gap * (2 * self.tau[-1] - self.tau - self.tau[0]))
        return values * self.scale

    def _fitted(self, values: Array, start: Array) -> scipy.optimize.OptimizeResult:
        return scipy.optimize.least_squares(
            lambda numbers: (self.curve(numbers) - values) / self.smooth_errors,
            start,
            bounds=([0, *[-np.inf] * (len(start) - 1)], np.inf),
        )

    def gap_and_weight(self, values: Array) -> Array:
        gap, forward, *_ = self._fitted(values[self.times], self.numbers).x
        return np.array([gap, self.scale * forward * np.exp(gap * self.tau[0])])


def _mapped(series: Series, function: Callable[[Array], Array]) -> Series:
    pools = [Pool(pool.blocks.map(function), pool.bins.map(function)) for pool in series.pools]
    return replace(series, pools=pools)


def _is_symmetric(series: Series, noise: _Noise) -> bool:
    """Whether G(τ) = G(β − τ), as for a density or at half filling."""
    mean = series.mean()
    errors = np.linalg.norm(noise.deviations - noise.deviations[:, ::-1], axis=0)
    return bool((np.abs(mean - mean[::-1]) <= 5 * errors + EXACT * np.abs(mean).max()).all())


def _require_decay(series: Series, noise: _Noise, times: slice, fewest: int) -> None:
    mean = series.mean()[times]
    if len(mean) >= fewest:
        lowest = int(mean.argmin())
        error = noise.of_difference(times.start, times.start + lowest)
        if lowest > 0 and mean[0] - max(mean[lowest], 0) > 3 * error:
            return
    raise BadInput(
        f"{series.label}: does not decay beyond its noise over {fewest} times or more, "
        "so it shows no gap"
    )


def _result(
    series: Series, noise: _Noise, numbers: Array, times: slice, curve: Array, starts: Array
) -> Gap:
    """The numbers are the gap and the weight, each with its error."""
    mean, tau = series.mean(), series.tau
    gap, error, weight, weight_error = numbers.tolist()
    fit = np.full(len(tau), np.nan)
    fit[times] = weight * np.exp(-gap * tau[times])
    errors = np.maximum(noise.errors, noise.smooth_errors / 2)  # a sum rule may fix G(0)
    chi_squared = float(np.nanmean(((mean - curve) / errors) ** 2))
    window = float(tau[times][0]), float(tau[times][-1])
    return Gap(
        series.label, gap, error, weight, weight_error, window, chi_squared,
        tau, mean, noise.errors, fit, starts, curve,
    )  # fmt: skip


def _fit_in_window(series: Series, noise: _Noise, window: tuple[float, float]) -> Gap:
    mean, tau = series.mean(), series.tau
    first, end = map(int, np.searchsorted(tau, [window[0] - 1e-9, window[1] + 1e-9]))
    fewest = 3 if series.beta is None else 4
    _require_decay(series, noise, slice(first, end), fewest)
    last = max(first, min(end - fewest, 3 * end // 4))
    windows = {k: _Window(series, noise, slice(k, end)) for k in range(last + 1) if mean[k] > 0}
    chosen = windows[first]
    (gap, weight), errors = mean_and_error(
        [pool.map(chosen.gap_and_weight) for pool in series.blocks]
    )
    numbers = np.array([gap, chosen.error if noise.is_exact else errors[0], weight, errors[1]])
    curve = np.full(len(tau), np.nan)
    curve[chosen.times] = chosen.curve(chosen.numbers)
    starts = np.array([[each.tau[0], each.gap, each.error] for each in windows.values()])
    return _result(series, noise, numbers, chosen.times, curve, starts)


def _usable_times(series: Series, noise: _Noise, back: Return) -> tuple[int, int, Return]:
    """How many times decay clear of the noise, how many to fit, and what comes back from β."""
    mean, count = series.mean(), len(series.tau)
    clear = int(np.append(mean > 2 * noise.smooth_errors, False).argmin())
    if series.beta is not None:
        lowest = int(mean.argmin())
        rises = lowest + FEWEST_TIMES <= count and mean[-1] - mean[lowest] > 5 * noise.errors[-1]
        if back == "none" and clear > lowest and rises:
            return lowest + 1, count, "separate"
        count = (count + 1) // 2 if back == "mirrored" else min((count + 1) // 2, lowest + 1)
    # The last clear values are high by chance, and the next ones make up for that.
    return min(clear, count), min(5 * clear // 4 + 1, count), back


def _fit_limit(series: Series, noise: _Noise) -> Gap:
    back: Return = "none"
    if series.beta is not None and _is_symmetric(series, noise):
        series, back = _mapped(series, lambda values: (values + values[::-1]) / 2), "mirrored"
        noise = _Noise(series)
    clear, end, back = _usable_times(series, noise, back)
    _require_decay(series, noise, slice(0, clear), FEWEST_TIMES)
    mean, tau = series.mean(), series.tau
    decay = Decay(tau[:end], mean[:end], noise.deviations[:, :end], clear, series.beta or 0, back)
    limit = decay.limit(noise.is_exact)

    def change(values: Array) -> Array:
        return np.asarray(values[:end] @ limit.response)

    scatter = mean_and_error([pool.map(change) for pool in series.blocks])[1]
    error = math.hypot(scatter, limit.bias)
    # The weight is that of all states that the middle of the window cannot tell from the lowest.
    times = slice(int(np.searchsorted(tau, limit.start)), clear)
    middle = (times.start + clear) // 2
    weight = decay.forward[middle] * np.exp(limit.gap * tau[middle])
    relative = math.hypot(error * tau[middle], noise.errors[middle] / decay.forward[middle])
    numbers = np.array([limit.gap, error, weight, weight * relative])
    curve = np.append(decay.curve, np.full(len(tau) - end, np.nan))
    starts = np.array([[tail.start, tail.rate, tail.rate_error] for tail in decay.tails])
    return _result(series, noise, numbers, times, curve, starts)


def fit_gap(series: Series, window: tuple[float, float] | None = None) -> Gap:
    """The limit of the decay's rate; or with a window, the rate of one exponential in it."""
    label = series.label
    rising(f"{label}: tau", series.tau)
    noise = _Noise(series)
    found = _fit_limit(series, noise) if window is None else _fit_in_window(series, noise, window)
    if not (found.gap > found.error and found.weight > 0):
        raise BadInput(f"{label}: shows no gap; the fit gives {found.gap:.3g} +- {found.error:.2g}")
    if found.gap < 2 * found.error:
        warn(f"{label}: the gap is within two errors of 0; run longer, and to later times")
    if found.chi_squared > 4:
        warn(
            f"{label}: one exponential does not fit in this window; start it later"
            if window
            else f"{label}: the decay is not smooth within its errors, so they may be too small"
        )
    if series.beta is not None and series.beta * found.gap < 5:
        warn(f"{label}: beta * gap is below 5, so excited states bias the gap; lower T")
    return found


def decay_of(
    point: Point, name: str, at: Momentum | int | None, orbital: int | str | None, removal: bool
) -> Series:
    other = removal_of(point, name) if removal else None
    chosen = select(point, other or name, [] if at is None else [at], orbital)
    if len(chosen.series) > 1:
        raise BadInput(f"{point.name}: {name} needs a {chosen.axis or 'momentum'} to be fitted at")
    series = replace(chosen.series[0], label=f"{point.name}: {chosen.series[0].label}")
    if other or not removal:
        return series
    if series.beta is None:
        raise BadInput(
            f"{point.name}: a ground state has no decay from tau = beta, and this one has not "
            f"measured the removal that belongs to {name}"
        )
    return _mapped(series, lambda values: values[::-1])


def gap(
    run: Run,
    name: str,
    at: Momentum | int | None = None,
    *,
    orbital: int | str | None = None,
    window: tuple[float, float] | None = None,
    removal: bool = False,
) -> Gap | ScanGaps:
    """Fits the decay of an observable in τ, at one momentum or site, and at each point of a scan.

    The error includes states that the data cannot resolve. A `window` rules those out, and fits
    one exponential. `removal` fits from τ = β backwards: for G, the energy to remove a particle.
    In a ground state it takes the `green_removal_` observable for that.
    """
    if len(run.points) == 1:
        return fit_gap(decay_of(run.only_point(), name, at, orbital, removal), window)
    fits, refusals = {}, []
    for point in run.points_with(name):
        try:
            fits[point] = fit_gap(decay_of(point, name, at, orbital, removal), window)
        except BadInput as refusal:
            refusals.append(refusal)
    if not fits:
        raise refusals[0]
    for own in refusals:
        warn(f"{own}; this point is left out")

    def stacked(part: str) -> xr.DataArray:
        arrays = {point: xr.DataArray(getattr(own, part), name=part) for point, own in fits.items()}
        return run.stack(arrays)

    parts = {part: stacked(part) for part in ("gap", "error", "weight", "weight_error")}
    return ScanGaps(**parts, fits=fits)
