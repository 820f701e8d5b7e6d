"""Analytic continuation of one function of τ."""

import functools
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .arrays import Array
from .covariance import Whitening, whitening
from .entropy import Problem, Solution
from .errors import BadInput, warn
from .kernels import Kernel, kernel_of
from .repeats import Repeat, gaussian_repeats

RESAMPLES = 50
FINE = 8  # up to this |ω| times β, the data resolve all frequencies alike
ONLY_NOISE = "is zero within its errors, so it has no spectrum to show"


def stretched_grid(low: float, high: float, span: float, spacing: float = 0.02) -> Array:
    """Finest near zero, where G(τ) resolves most."""
    scale = FINE / span
    ends = np.arcsinh(np.array([low, high]) / scale)
    count = max(1, int((ends[1] - ends[0]) / spacing) + 1)
    grid: Array = scale * np.sinh(np.linspace(ends[0], ends[1], count))
    return grid


def trapezoid_weights(omega: Array) -> Array:
    return np.convolve(np.diff(omega), [0.5, 0.5])


def _identities(kernel: Kernel, green: Array) -> int:
    """How many relations may hold without noise: the sum rule, and a symmetry about β/2."""
    tau, span = kernel.tau, kernel.span
    is_mirrored = np.isclose(tau[:, None] + tau, span) & np.isclose(green[:, None], green, 1e-12, 0)
    has_sum_rule = kernel.kind == "fermion" and np.allclose(tau[[0, -1]], [0, span])
    return int(np.triu(is_mirrored, 1).sum()) + has_sum_rule


@dataclass
class Continuation:
    kernel: Kernel
    green: Array
    noise: Whitening

    @classmethod
    def of(
        cls, kernel: Kernel, green: Array, covariance: Array, bins: int | None
    ) -> "Continuation":
        if (green < -6 * np.sqrt(np.abs(np.diag(covariance))) - 1e-3 * np.abs(green).max()).any():
            raise BadInput("the function of tau is negative, so it has no positive spectrum")
        shapes = kernel.bounded(stretched_grid(-kernel.reach, kernel.reach, kernel.span, 0.05))
        noise = whitening(green, covariance, shapes, bins, _identities(kernel, green))
        return cls(kernel, green, noise)

    @property
    def has_signal(self) -> bool:
        """Time by time, since the covariance of rare large samples can make a signal of noise."""
        return bool((self.green > self.noise.significant * self.noise.errors).any())

    @property
    def is_noise(self) -> bool:
        return not (self.has_signal or self.noise.is_exact)

    @functools.cached_property
    def white(self) -> Array:
        """The entropy would shrink the total weight by several errors. A fermion's sum rule
        prevents that; for the others, one more row holds the fit to their equal-time value."""
        if self.kernel.kind == "fermion" or self.noise.is_exact:
            return self.noise.matrix
        return np.vstack(
            [self.noise.matrix, np.eye(1, len(self.green)) * 10 / self.noise.errors[0]]
        )

    def _problem(self, grid: Array) -> Problem:
        white = self.white
        return Problem(white @ self.kernel.bounded(grid), white @ self.green, self.noise.rank)

    def _padded(self, omega: Array) -> tuple[Array, Problem]:
        """Weight beyond the grid would pile up at its ends, so the fit goes as far as it can."""
        reach, span = self.kernel.reach, self.kernel.span
        below, above = (
            stretched_grid(-reach, omega[0], span),
            stretched_grid(omega[-1], reach, span),
        )
        grid = np.concatenate([below[:-1], omega, above[1:]])
        problem = self._problem(grid)
        if self.kernel.kind == "ground_state" and omega[0] >= 0:
            # Only an added or removed particle can lower the energy.
            positive = self._problem(grid[grid >= 0])
            if problem.accepts(positive.plateau):
                return grid[grid >= 0], positive
        return grid, problem

    def _default(self, grid: Array, sharpest: Array) -> Array:
        """One smooth hump, with the data's weight and centre, and wider than the data."""
        # Without τ = β, the sharpest fit may hide any weight far below zero.
        seen = sharpest * self.kernel.bounded(grid)[[0, -1]].sum(0)
        # Noise moves little weight far out. Moments on the stretched axis hardly feel that.
        scale = FINE / self.kernel.span
        stretched = np.arcsinh(grid / scale)
        middle = np.average(stretched, weights=seen)
        spread = 1.5 * np.sqrt(np.average((stretched - middle) ** 2, weights=seen))
        low, high = scale * np.sinh([middle - spread, middle + spread])
        width = max((high - low) / 2, scale)
        shape = trapezoid_weights(grid) / (1 + ((grid - (low + high) / 2) / width) ** 2 / 2) ** 2
        default: Array = seen.sum() * shape / shape.sum()
        return default

    def _misfits(self, problem: Problem) -> bool:
        return not self.noise.is_exact and problem.plateau > 2 * self.noise.rank + 30

    def is_fitted_above(self, omega: Array) -> bool:
        """Whether the fit needs no frequency below the grid."""
        return bool(self._padded(omega)[0][0] >= omega[0])

    def fits(self, omega: Array) -> bool:
        return not self._misfits(self._padded(omega)[1])

    def _solution(
        self, grid: Array, problem: Problem, original: Solution | None = None
    ) -> Solution:
        return Solution(problem, self._default(grid, problem.sharpest), original)

    def _scatter(self, grid: Array, solution: Solution, repeats: list[Repeat]) -> Array:
        """Of the weights. Each repeat chooses its own default and α, as another run would."""
        squares = np.zeros_like(grid)
        for repeat in repeats:
            problem = solution.problem.repeated(self.white @ repeat.shift, repeat.mixing)
            found = self._solution(grid, problem, solution).weights if problem.sharpest.any() else 0
            squares += (found - solution.weights) ** 2 / len(repeats)
        return np.sqrt(squares)

    def solve(self, omega: Array, repeats: list[Repeat] | None) -> tuple[xr.Dataset, list[str]]:
        """The result, and the doubts about it. With `repeats`, it has a band."""
        grid, problem = self._padded(omega)
        weights, scatter, alpha = np.zeros_like(grid), np.zeros_like(grid), np.inf
        if self.has_signal and problem.sharpest.any():
            solution = self._solution(grid, problem)
            weights, alpha = solution.weights, solution.alpha
            scatter = self._scatter(grid, solution, repeats or [])

        asked = (grid >= omega[0]) & (grid <= omega[-1])
        to_density = self.kernel.factor(grid) / trapezoid_weights(grid)
        fit = self.kernel.bounded(grid) @ weights
        chi_squared = problem.chi_squared(weights) / self.noise.rank
        result = xr.Dataset(
            {
                "spectrum": ("omega", (weights * to_density)[asked]),
                "green": ("tau", self.green),
                "error": ("tau", self.noise.errors),
                "fit": ("tau", fit),
                "residuals": ("tau", (self.green - fit) / self.noise.errors),
                "alpha": alpha,
                "chi_squared": chi_squared,
            },
            {"omega": omega, "tau": self.kernel.tau},
        )
        if repeats is not None:
            low, high = np.maximum([weights - scatter, weights + scatter], 0) * to_density
            result = result.assign(low=("omega", low[asked]), high=("omega", high[asked]))
        if self.is_noise:
            return result, ["is zero within its errors, so its spectrum is given as 0"]
        doubts = []
        if self._misfits(problem):
            doubts.append(
                f"no spectrum fits the data: chi^2 is {chi_squared:.3g} for each time. The errors "
                "may be too small, or the grid of frequencies too coarse"
            )
        elif not self.noise.is_exact and (result["residuals"] ** 2).mean() > 9:
            doubts.append(
                "the fit lies over 3 errors from the data, as it may if rare large samples shape "
                "the covariance; run longer"
            )
        physical = weights * self.kernel.factor(grid)
        if physical[~asked].sum() > 0.02 * physical.sum():
            doubts.append(
                f"{physical[~asked].sum() / physical.sum():.0%} of the spectrum lies outside the "
                f"frequencies from {omega[0]:.3g} to {omega[-1]:.3g}"
            )
        return result, doubts


def finite(name: str, values: ArrayLike, dimensions: int) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise BadInput(f"{name}: must be real and finite")
    if array.ndim != dimensions:
        raise BadInput(f"{name}: must have {dimensions} axes, and has the shape {array.shape}")
    return array.astype(float)


def rising(name: str, values: ArrayLike) -> Array:
    array = finite(name, values, 1)
    if len(array) < 3 or (np.diff(array) <= 0).any():
        raise BadInput(f"{name}: must rise, and have at least 3 values")
    return array


def maxent(
    tau: ArrayLike,
    green: ArrayLike,
    covariance: ArrayLike,
    beta: float | None,
    omega: ArrayLike,
    *,
    kernel: str = "fermion",
    bins: int | None = None,
    resamples: int = RESAMPLES,
) -> xr.Dataset:
    """As `spectrum`, but with the band `low` to `high`, the `fit`, its `residuals` and `alpha`.

    The band is the scatter of `resamples` copies of the data with further noise of that covariance.
    """
    times, values = rising("tau", tau), finite("green", green, 1)
    matrix, count = finite("covariance", covariance, 2), len(times)
    if values.shape != (count,) or matrix.shape != (count, count):
        raise BadInput(
            f"{count} times need as many values and a {count} x {count} covariance, "
            f"but the shapes are {values.shape} and {matrix.shape}"
        )
    if resamples < 0:
        raise BadInput(f"resamples: is {resamples}, below 0")
    variances = np.linalg.eigvalsh(matrix)
    largest = np.abs(variances).max()
    if np.abs(matrix - matrix.T).max() > 1e-6 * largest or variances[0] < -1e-6 * largest:
        raise BadInput("covariance: must be symmetric, with no negative eigenvalue")
    relation, grid = kernel_of(kernel, times, beta), rising("omega", omega)
    problem = Continuation.of(relation, values, matrix, bins)
    if problem.is_noise:
        raise BadInput(f"green: {ONLY_NOISE}")
    # Hardly more bins than times leave the matrix regular, but its least eigenvalues far too small.
    if problem.noise.bins is None and not problem.fits(grid):
        problem = Continuation.of(relation, values, matrix, count)
    noise = problem.noise
    if noise.lacks_bins or (bins is None and noise.bins is not None):
        warn(
            f"the covariance of {count} times is singular or rests on too few bins, so it is "
            "regularized; estimate it from more bins, and give their number as bins"
        )
    repeats = gaussian_repeats(noise, matrix, resamples) if resamples else None
    result, doubts = problem.solve(grid, repeats)
    for text in doubts:
        warn(text)
    return result


def spectrum(
    tau: ArrayLike,
    green: ArrayLike,
    covariance: ArrayLike,
    beta: float | None,
    omega: ArrayLike,
    *,
    kernel: str = "fermion",
    bins: int | None = None,
) -> Array:
    """A on the grid `omega`, by maximum entropy, from G(τ) = ∫ A(ω) e^{−τω}/(1 + e^{−βω}) dω.

    `covariance` is that of the mean `green`; `bins` is how many it was estimated from, if known.
    The kernels "boson" and "ground_state" are e^{−τω}, and the latter ignores `beta`.
    """
    result = maxent(tau, green, covariance, beta, omega, kernel=kernel, bins=bins, resamples=0)
    return result["spectrum"].values
