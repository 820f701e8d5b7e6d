"""The form of finite-size scaling, with its leading corrections."""

import itertools
from dataclasses import dataclass

import numpy as np
import scipy.interpolate
import scipy.linalg
import scipy.optimize
import scipy.special

from .arrays import Array
from .curves import Curves
from .systematics import beyond

NU_RANGE = 0.1, 10
# Corrections fall as L^−ω. A few sizes cannot tell two that compete from one that does not fall.
OMEGAS = np.geomspace(0.7, 3.5, 10) - 1
# Only a shift of u may fall slower than this. Any other correction would pass for an exponent.
SLOWEST_OMEGA = 0.4
KINDS = 5
STRENGTH = 0.1  # the likely size of each on the smallest lattice


@dataclass(frozen=True)
class Linearized:
    """Round a fit, in units of the noise."""

    data: Array  # less the fit without its corrections
    free: Array  # the derivatives by the fitted ones of x_c, 1/ν and κ, and by the spline
    forms: Array  # [ω, point, correction]


class Scaling:
    """y = l^κ [(1 + a z) f(u) + b z], with u = v + (c v + d v² + e) z and v = (x − x_c) l^{1/ν}.

    l is L over the smallest size, and z = 1/l. The numbers are x_c, 1/ν, κ, and a to e in their
    natural units. f is a spline, which is solved for.
    """

    def __init__(self, curves: Curves, kappa: float | None) -> None:
        self.curves = curves.by_size
        size, self.x, self.y, self.error = np.concatenate(
            [[curve.size + 0 * curve.x, curve.x, curve.y, curve.error] for curve in self.curves], 1
        )
        self.size, self.kappa = size / size.min(), kappa
        self.whitening = scipy.linalg.block_diag(*(curve.whitening for curve in self.curves))
        self.count = 2 if kappa is not None else 3
        self.low = np.array([self.x.min(), 1 / NU_RANGE[1], -np.inf])
        self.high = np.array([self.x.max(), 1 / NU_RANGE[0], np.inf])
        self.height = self.width = 1.0

    def set_units(self, numbers: Array) -> None:
        """How much f changes in the scan, and the width over which it changes by that much."""
        spline, argument = self.spline(numbers, 4)[0], self.argument(numbers)
        self.height = float(np.ptp(spline(argument)))
        self.width = self.height / float(np.quantile(np.abs(spline(argument, 1)), 0.9))

    def argument(self, numbers: Array) -> Array:
        point, inverse_nu, _, _, _, stretch, bend, shift = numbers
        plain = (self.x - point) * self.size**inverse_nu
        changes = stretch * plain + bend * plain**2 / self.reach(plain) + shift * self.width
        argument: Array = plain + changes / self.size
        return argument

    def reach(self, argument: Array) -> float:
        return max(self.width, float(np.abs(argument).max()))

    def spline(
        self, numbers: Array, coefficients: int
    ) -> tuple[scipy.interpolate.BSpline, Array, Array]:
        """With its whitened basis and residuals. Its knots share out the points evenly."""
        kappa, scale, offset = numbers[2:5]
        argument, degree = self.argument(numbers), min(3, coefficients - 1)
        ranks = np.linspace(0, len(argument) - 1, coefficients - degree + 1)
        inner = np.interp(ranks, np.arange(len(argument)), np.sort(argument))
        knots = np.concatenate([[inner[0]] * degree, inner, [inner[-1]] * degree])
        basis = scipy.interpolate.BSpline(knots, np.eye(coefficients), degree)(argument)
        design = self.whitening @ (basis * (self.size**kappa * (1 + scale / self.size))[:, None])
        data = self.whitening @ (self.y - offset * self.height * self.size ** (kappa - 1))
        best = np.linalg.lstsq(design, data, None)[0]
        return scipy.interpolate.BSpline(knots, best, degree), design, data - design @ best

    def misfit(self, numbers: Array, coefficients: int) -> float:
        return float(np.sum(self.spline(numbers, coefficients)[2] ** 2))

    def fit(self, start: Array, coefficients: int, *, corrected: bool) -> Array:
        varied = [*range(self.count), *range(3, 3 + KINDS * corrected)]

        def all_numbers(values: Array) -> Array:
            numbers = start.copy()
            numbers[varied] = values
            return numbers

        def residuals(values: Array) -> Array:
            misses = self.spline(all_numbers(values), coefficients)[2]
            return np.append(misses, values[self.count :] / STRENGTH)

        low, high = np.append(self.low, [-0.9] * KINDS), np.append(self.high, [np.inf] * KINDS)
        best = scipy.optimize.least_squares(
            residuals, start[varied], bounds=(low[varied], high[varied]), x_scale="jac", ftol=1e-3
        )
        return all_numbers(best.x)

    def coefficients(self, numbers: Array, most: int) -> int:
        """One more than Akaike's criterion asks for, so that stiffness biases nothing."""
        points = len(self.x)

        def cost(count: int) -> float:
            free = self.count + count
            return self.misfit(numbers, count) + 2 * free * points / (points - free - 1)

        return min(min(range(3, most + 1), key=cost) + 1, most)

    def best_start(self, coefficients: int) -> Array:
        def start(point: float, nu: float) -> Array:
            kappa = self.kappa
            if kappa is None:  # at x_c itself, y grows as L^κ
                at = np.abs([np.interp(point, curve.x, curve.y) for curve in self.curves])
                kappa = np.polyfit(np.log(np.unique(self.size)), np.log(at + self.error.min()), 1)[
                    0
                ]
            return np.array([point, 1 / nu, kappa, *[0] * KINDS])

        points = np.linspace(self.x.min(), self.x.max(), 14)[1:-1]
        starts = itertools.starmap(start, itertools.product(points, (0.4, 0.7, 1.1, 2)))
        return min(starts, key=lambda numbers: self.misfit(numbers, coefficients))

    def linearized(self, numbers: Array, coefficients: int) -> Linearized:
        spline, basis, misses = self.spline(numbers, coefficients)
        u, logs = self.argument(numbers), np.log(self.size)
        f, slope = spline(u), spline(u, 1)
        of_corrections = np.column_stack(
            [f, self.height + 0 * f, slope * u, slope * u**2 / self.reach(u), slope * self.width]
        )

        def columns(shapes: Array, by_size: Array) -> Array:
            # What all sizes share is part of f, even if the spline is too stiff to follow it.
            varying = shapes * (by_size - by_size.mean(0)) * self.size[:, None] ** numbers[2]
            return np.asarray(self.whitening @ varying)

        def falling(omegas: Array | float) -> Array:
            """As l^−ω/ω, which is −log l at ω = 0."""
            return columns(of_corrections, -scipy.special.boxcox(self.size[:, None], -omegas))

        by_numbers = columns(
            np.column_stack([-slope, slope * u, f]),
            np.column_stack([self.size ** numbers[1], logs, logs]),
        )
        free = np.hstack([by_numbers[:, : self.count], basis])

        def factor(omega: float) -> float:
            """Makes a shift as visible, beyond what x_c takes up, as one of ω = 1."""
            shifts = np.column_stack([falling(1)[:, -1], falling(omega)[:, -1]])
            usual, present = np.linalg.norm(beyond(free, shifts), axis=0)
            return float(usual / present)

        forms = []
        for omega in OMEGAS:
            least = max(omega, SLOWEST_OMEGA)
            factors = [least, factor(least), least, least, factor(omega)]
            forms.append(
                STRENGTH * np.array(factors) * falling(np.array([least] * (KINDS - 1) + [omega]))
            )
        return Linearized(misses + falling(1) @ numbers[3:], free, np.array(forms))
