"""The continuation of a current's correlator, which is symmetric about β/2."""

import numpy as np

from .arrays import Array
from .continuation import FINE, Continuation, stretched_grid, trapezoid_weights
from .entropy import Problem
from .kernels import Kernel


class EvenKernel(Kernel):
    """cosh((β/2 − τ) ω)/cosh(βω/2), for τ ≤ β/2 and ω ≥ 0. Its weights are σ dω/factor."""

    @property
    def reach(self) -> float:
        return float(np.pi / self.tau[1])

    def bounded(self, omega: Array) -> Array:
        forth, back = (
            np.exp(-np.outer(t, np.abs(omega))) for t in (self.tau, self.span - self.tau)
        )
        return np.asarray((forth + back) / (1 + np.exp(-self.span * np.abs(omega))))

    def factor(self, omega: Array) -> Array:
        positive = np.maximum(omega, 1e-100)
        return np.asarray(np.pi * np.tanh(self.span * positive / 2) / positive)


class EvenContinuation(Continuation):
    def _padded(self, omega: Array) -> tuple[Array, Problem]:
        grid = np.append(omega, stretched_grid(omega[-1], self.kernel.reach, self.kernel.span)[1:])
        return grid, self._problem(grid)

    def _default(self, grid: Array, sharpest: Array) -> Array:
        """A σ with one hump about ω = 0, about half as wide as the data, since a Drude peak is
        narrower than the whole spectrum."""
        scale = FINE / self.kernel.span
        spread = np.sqrt(np.average(np.arcsinh(grid / scale) ** 2, weights=sharpest))
        width = max(scale * np.sinh(spread) / 2, 1 / self.kernel.span)
        shape = trapezoid_weights(grid) / (1 + (grid / width) ** 2 / 2) ** 2
        shape /= self.kernel.factor(grid)
        return np.asarray(sharpest.sum() * shape / shape.sum())
