"""Analytic continuation of one function of τ."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .arrays import Array
from .average_spectrum import average_spectrum
from .covariance import Whitening, whitening
from .entropy import Problem, Solution
from .errors import BadInput, unknown, warn
from .kernels import Kernel, kernel_of
from .repeats import Repeat, gaussian_repeats

METHODS = "maxent", "stochastic"
RESAMPLES = 50
FREQUENCIES = 401
FINE = 8  # up to this |ω| times β, the data resolve all frequencies alike
ONLY_NOISE = "is zero within its errors, so it has no spectrum to show"


def stretched_grid(low: float, high: float, span: float, spacing: float = 0.02) -> Array:
    """Finest near zero, where G(τ) resolves most."""
    scale = FINE / span
    ends = np.arcsinh(np.array([low, high]) / scale)
    count = max(1, int((ends[1] - ends[0]) / spacing) + 1)
    grid: Array = scale * np.sinh(np.linspace(ends[0], ends[1], count))
    return grid


def even_grid(low: float, high: float, points: int = FREQUENCIES) -> Array:
    """Between round numbers that lie a little further out."""
    unit = 10.0 ** math.floor(math.log10(high - low) - 1)
    return np.linspace(math.floor(low / unit), math.ceil(high / unit), points).round(9) * unit


def trapezoid_weights(omega: Array) -> Array:
    return np.convolve(np.diff(omega), [0.5, 0.5])


def scatter_about(value: Array, repeated: Array) -> Array:
    """The root mean square, which is 0 without any repeat."""
    return np.asarray(np.sqrt(((repeated - value) ** 2).sum(0) / max(len(repeated), 1)))


def _identities(kernel: Kernel, green: Array) -> int:
    """How many relations may hold without noise: the sum rule, and a symmetry about β/2."""
    tau, span = kernel.tau, kernel.span
    is_mirrored = np.isclose(tau[:, None] + tau, span) & np.isclose(green[:, None], green, 1e-12, 0)
    has_sum_rule = kernel.kind == "fermion" and np.allclose(tau[[0, -1]], [0, span])
    return int(np.triu(is_mirrored, 1).sum()) + has_sum_rule


@dataclass(frozen=True)
class Method:
    name: str = "maxent"
    seed: int = 1  # of the stochastic one

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise BadInput(f"method: {unknown('method', self.name, METHODS)}")
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise BadInput(f"seed: is {self.seed}, and must be whole and not negative")


MAXENT = Method()


@dataclass(frozen=True)
class Fit:
    """Weights of the bounded kernel, on a grid that reaches as far as the times can see."""

    grid: Array
    weights: Array
    repeated: Array  # [repeat, frequency]
    alpha: float
    chi_squared: float  # for each independent time
    misfits: bool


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

    def _misfits(self, chi_squared: float) -> bool:
        return not self.noise.is_exact and chi_squared > 2 * self.noise.rank + 30

    def is_fitted_above(self, omega: Array) -> bool:
        """Whether the fit needs no frequency below the grid."""
        return bool(self._padded(omega)[0][0] >= omega[0])

    def fits(self, omega: Array) -> bool:
        return not self._misfits(self._padded(omega)[1].plateau)

    def _solution(
        self, grid: Array, problem: Problem, original: Solution | None = None
    ) -> Solution:
        return Solution(problem, self._default(grid, problem.sharpest), original)

    def _by_entropy(
        self, grid: Array, problem: Problem, repeats: list[Problem]
    ) -> tuple[Array, Array, float]:
        """Each repeat chooses its own default and α, as another run would."""
        solution = self._solution(grid, problem)
        repeated = [
            self._solution(grid, own, solution).weights if own.sharpest.any() else 0 * grid
            for own in repeats
        ]
        return solution.weights, np.reshape(repeated, (-1, len(grid))), solution.alpha

    def fit(self, omega: Array, repeats: list[Repeat] | None, method: Method = MAXENT) -> Fit:
        grid, problem = self._padded(omega)
        repeated: Array = np.empty((0, len(grid)))
        weights, alpha = np.zeros_like(grid), np.inf
        if self.has_signal and problem.sharpest.any():
            others = [problem.repeated(self.white @ own.shift, own.mixing) for own in repeats or []]
            if method.name == "maxent":
                weights, repeated, alpha = self._by_entropy(grid, problem, others)
            else:
                default, alpha = self._default(grid, problem.sharpest), np.nan
                weights, repeated = average_spectrum(problem, default, others, method.seed)
        chi_squared = problem.chi_squared(weights)
        # The entropy gives up some χ² on purpose, but the sampling should reach the plateau.
        misfits = self._misfits(problem.plateau if method.name == "maxent" else chi_squared)
        return Fit(grid, weights, repeated, alpha, chi_squared / self.noise.rank, misfits)

    def residuals(self, found: Fit) -> Array:
        return np.asarray(
            (self.green - self.kernel.bounded(found.grid) @ found.weights) / self.noise.errors
        )

    def doubts(self, found: Fit) -> list[str]:
        if self.is_noise:
            return ["is zero within its errors, so its spectrum is given as 0"]
        if found.misfits:
            return [
                f"no spectrum fits the data: chi^2 is {found.chi_squared:.3g} for each time. The "
                "errors may be too small, or the grid of frequencies too coarse"
            ]
        if not self.noise.is_exact and (self.residuals(found) ** 2).mean() > 9:
            return [
                "the fit lies over 3 errors from the data, as it may if rare large samples shape "
                "the covariance; run longer"
            ]
        return []

    def solve(
        self, omega: Array, repeats: list[Repeat] | None, method: Method = MAXENT
    ) -> tuple[xr.Dataset, list[str]]:
        """The result, and the doubts about it. With `repeats`, it has a band."""
        found = self.fit(omega, repeats, method)
        grid, weights = found.grid, found.weights
        asked = (grid >= omega[0]) & (grid <= omega[-1])
        to_density = self.kernel.factor(grid) / trapezoid_weights(grid)
        result = xr.Dataset(
            {
                "spectrum": ("omega", (weights * to_density)[asked]),
                "green": ("tau", self.green),
                "error": ("tau", self.noise.errors),
                "fit": ("tau", self.kernel.bounded(grid) @ weights),
                "residuals": ("tau", self.residuals(found)),
                "alpha": found.alpha,
                "chi_squared": found.chi_squared,
            },
            {"omega": omega, "tau": self.kernel.tau},
        )
        if repeats is not None:
            scatter = scatter_about(weights, found.repeated)
            low, high = np.maximum([weights - scatter, weights + scatter], 0) * to_density
            result = result.assign(low=("omega", low[asked]), high=("omega", high[asked]))
        doubts = self.doubts(found)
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
    method: str = "maxent",
    seed: int = 1,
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
    result, doubts = problem.solve(grid, repeats, Method(method, seed))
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
    method: str = "maxent",
    seed: int = 1,
) -> Array:
    """A on the grid `omega`, from G(τ) = ∫ A(ω) e^{−τω}/(1 + e^{−βω}) dω.

    `covariance` is that of the mean `green`; `bins` is how many it was estimated from, if known.
    The kernels "boson" and "ground_state" are e^{−τω}, and the latter ignores `beta`.
    The method is "maxent", or "stochastic", which takes the seed.
    """
    data = tau, green, covariance, beta, omega
    result = maxent(*data, kernel=kernel, bins=bins, resamples=0, method=method, seed=seed)
    return result["spectrum"].values
