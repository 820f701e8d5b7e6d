"""The rate at which a function of τ decays in the end, which is its gap.

A state δ above the lowest, with r times its weight, adds log(1 + r e^{−δτ}) to log G. A band adds
−α log τ, which is a sum of such terms with α in each e-fold of δ. So in general

    log G = log Z − Δτ + Σ_δ b_δ e^{−δτ},

with corrections b of order 1 at any δ, also where the data cannot resolve them.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.linalg
import scipy.ndimage

from .arrays import Array
from .systematics import BIAS_OVER_NOISE, estimator

STEP = 0.25  # in log δ
AMPLITUDE = 0.7  # of b, in each e-fold
ANGLE = 0.3  # of a complex δ, since log(1 + r e^{−δτ}) has a knee if r > 1
SIGNIFICANT = 3.5
FEWEST_TIMES = 5

# What comes back from τ = β: nothing, the decay's mirror image, or a decay of its own.
Return = Literal["none", "mirrored", "separate"]


def trend(x: Array, values: Array, degree: int) -> Array:
    """A polynomial through a running median."""
    medians = scipy.ndimage.median_filter(values, 5, mode="mirror")
    return np.asarray(np.polynomial.Polynomial.fit(x, medians, min(degree, len(x) - 1))(x), float)


def _whitening(tau: Array, deviations: Array, curve: Array) -> Array:
    """For a fit's weights: each time inherits a share of the relative noise before, and adds some.

    Both are smoothed. A rare large sample raises a mean together with its own error, so weights
    that followed it would bias the gap upwards.
    """
    relative = deviations / curve
    before, after = relative[:, :-1], relative[:, 1:]
    inherited = trend(tau[1:], (before * after).sum(0) / (before**2).sum(0), 1).clip(0, 2)
    added = np.exp(trend(tau[1:], np.log(((after - inherited * before) ** 2).sum(0)), 3))
    first = max(float((relative[:, 0] ** 2).sum()), added[0])
    steps = np.eye(len(curve)) - np.diag(inherited, -1)
    matrix: Array = steps / np.sqrt(np.append(first, added))[:, None] / curve
    return matrix


@dataclass(frozen=True)
class Tail:
    """log G from one time on, as a line and as a parabola."""

    start: float
    rate: float
    rate_error: float
    variance: float  # of the energies that are left: the curvature of log G
    variance_error: float
    time: float  # which that variance belongs to


@dataclass(frozen=True)
class Limit:
    gap: float
    response: Array  # of the gap to each value
    bias: float  # its uncertainty
    start: float  # from which on the rate does not clearly drift


class Decay:
    """A smooth fit of that form. The first `clear` values stand clear of the noise, and fall."""

    def __init__(
        self, tau: Array, values: Array, deviations: Array, clear: int, beta: float, back: Return
    ) -> None:
        self.tau, self.values, self.deviations, self.clear = tau, values, deviations, clear
        ends = np.log([0.02 / tau[-1], 3 / np.diff(tau).min()])
        self.spacings = np.exp(np.arange(ends[0], ends[1], STEP))
        forward = self._terms(tau)
        self.is_correction = np.arange(forward.shape[1]) >= 2
        self.sides = [forward]
        # At the minimum, each of two sides has about half of the value.
        span = tau[clear - 1] - tau[0]
        rate = np.log(values[0] / values[clear - 1]) / span
        shares = 1 / (1 + np.exp(-2 * rate * np.abs(tau - tau[clear - 1])))
        alone = values if back == "none" else np.abs(values) * shares
        self.numbers = self._rough_fit(tau[:clear], alone[:clear])
        if back == "mirrored":
            self.sides.append(self._terms(beta - tau))
        elif back == "separate":
            both = scipy.linalg.block_diag(forward, self._terms(beta - tau))
            self.sides = np.split(both, 2)
            returning = self._rough_fit(beta - tau[clear - 1 :], alone[clear - 1 :])
            self.numbers = np.append(self.numbers, returning)
            self.is_correction = np.tile(self.is_correction, 2)
        for _ in range(2):
            self.whitening = _whitening(tau, deviations, self.curve)
            self._fit()
        self.tails = self._tails()

    def _terms(self, tau: Array) -> Array:
        waves = np.sqrt(STEP) * np.exp(-np.outer(tau, self.spacings * np.exp(1j * ANGLE)))
        return np.column_stack([np.ones_like(tau), -tau, waves.real, waves.imag])

    def _rough_fit(self, tau: Array, values: Array) -> Array:
        terms = self._terms(tau)
        stiffness = np.diag(0.01 * self.is_correction)
        return np.linalg.solve(terms.T @ terms + stiffness, terms.T @ np.log(values))

    def _parts(self, numbers: Array) -> Array:
        parts: Array = np.exp(np.clip(np.array(self.sides) @ numbers, -300, 100))
        return parts

    @property
    def curve(self) -> Array:
        return np.asarray(self._parts(self.numbers).sum(0))

    @property
    def forward(self) -> Array:
        """The curve without what comes back from β."""
        return np.asarray(self._parts(self.numbers)[0])

    def _jacobian(self) -> Array:
        slopes = np.einsum("st,stn->tn", self._parts(self.numbers), np.array(self.sides))
        return np.asarray(self.whitening @ slopes)

    def _fit(self) -> None:
        """By Gauss–Newton steps."""
        prior = np.diag(np.where(self.is_correction, 1 / AMPLITUDE, 1e-3))

        def residuals(numbers: Array) -> Array:
            misses = self.whitening @ (self.values - self._parts(numbers).sum(0))
            return np.append(misses, -prior @ numbers)

        for _ in range(30):
            before = residuals(self.numbers)
            basis, root = np.linalg.qr(np.vstack([self._jacobian(), prior]))
            if np.linalg.norm(before @ basis) < 0.1:
                return
            step = scipy.linalg.solve_triangular(root, before @ basis)
            for length in 0.5 ** np.arange(20):
                if np.linalg.norm(residuals(self.numbers + length * step)) < np.linalg.norm(before):
                    break
            self.numbers = self.numbers + length * step

    def _tails(self) -> list[Tail]:
        tau, forward = self.tau, self.forward
        # G times its logarithm, to first order in the noise.
        logs = forward * np.log(forward) + self.values - self.curve
        powers = forward[:, None] * np.column_stack([tau**0, -tau, tau**2 / 2, tau**3 / 6])
        errors = np.linalg.norm(np.linalg.inv(self.whitening), axis=1)
        tails = []
        for k in np.unique(np.linspace(0, self.clear - 4, 20).astype(int)):
            whitening = self.whitening[k:, k:].copy()
            whitening[0, 0] = 1 / errors[k]
            responses = np.array(
                [np.linalg.pinv(whitening @ powers[k:, :count])[-1] @ whitening for count in (2, 3)]
            )
            rate, variance = responses @ logs[k:]
            noise = np.linalg.norm(self.deviations[:, k:] @ responses.T, axis=0)
            time = responses[1] @ powers[k:, 3]
            tails.append(Tail(tau[k], rate, noise[0], variance, noise[1], time))
        return tails

    def _corrections(self, jacobian: Array, amplitudes: Array, of_return: float) -> Array:
        scales = np.full(self.is_correction.sum(), of_return, float)
        scales[: 2 * len(amplitudes)] = np.tile(amplitudes, 2)
        return jacobian[:, self.is_correction] * scales

    def _unresolved(self, drifting: Tail | None) -> float:
        """How far the gap may lie below the last rate, as an error.

        By Weinstein's bound, a level lies within the energies' standard deviation of their mean.
        That alone would let a slow decay hide any spectrum. So the limit is a tenth of the rate,
        and what a band with the drift that is seen would add.
        """
        variance = min(max(tail.variance, 0) + 3 * tail.variance_error for tail in self.tails)
        last = drifting or self.tails[0]
        alpha = last.variance * last.time**2 if drifting else 0
        of_band = max(alpha - 0.1, 0) / last.time
        return float(min(0.6 * np.sqrt(variance), np.hypot(0.1 * last.rate, of_band)))

    def limit(self, is_exact: bool) -> Limit:
        drifts = [tail for tail in self.tails if tail.variance > SIGNIFICANT * tail.variance_error]
        drifting = drifts[-1] if drifts else None
        start = self.tau[int(np.searchsorted(self.tau, drifting.start)) + 1 if drifting else 0]
        jacobian = self._jacobian()
        free = jacobian[:, ~self.is_correction]

        # Unresolved states have the same amplitude at every δ, which gives that error.
        hidden, wanted = np.full(len(self.spacings), AMPLITUDE), self._unresolved(drifting)
        for _ in range(3):
            bias = estimator(free, self._corrections(jacobian, hidden, 0), 1).bias
            hidden *= (BIAS_OVER_NOISE * wanted / bias) ** 1.15
        # States that have died away by the time that the drift ends may have any weight.
        early = AMPLITUDE * np.minimum(1, self.spacings * max(start, self.tau[1]) / 3) ** 4
        found = estimator(free, self._corrections(jacobian, np.hypot(hidden, early), AMPLITUDE), 1)
        data = self.whitening @ (self.values - self.curve) + jacobian @ self.numbers
        # They can only raise the rate, so their bias is on average positive.
        upwards = np.linalg.norm(found.weights @ self._corrections(jacobian, hidden, 0))
        gap = found.weights @ data - (0 if is_exact else 0.8 * upwards)
        return Limit(float(gap), found.weights @ self.whitening, found.bias, float(start))
