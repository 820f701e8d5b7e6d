"""Maximum entropy: the weights a ≥ 0 that minimize χ²/2 − α S, and the choice of α."""

import copy
import math

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from .arrays import Array
from .errors import RunFailed

# α is the largest that obeys two bounds, where the data determine N numbers. The first is
# −2αS ≤ STIFFNESS · N². It hardly depends on the noise, so neither does the height of a peak. The
# classic rule has N alone on the right, and fits noise; this factor does best on known spectra.
STIFFNESS = 2.0
# The second matters if the default is nearly right: χ² may exceed that of the best positive fit by
# this much for each number. The true spectrum does so by 1.
MISFIT = 2.5


def _fit_of_free(
    columns: Array, data: Array, weights: Array, free: NDArray[np.bool_]
) -> tuple[Array, Array]:
    """Moves towards the best fit by the `free` columns, and drops each whose weight reaches 0.
    It gives the weights, and a basis of the columns that are left."""
    indices = np.flatnonzero(free)
    present, result = weights[indices], np.zeros_like(weights)
    while indices.size:
        basis, singular, right, _ = scipy.linalg.lapack.dgesvd(columns[:, indices], 1, 0)
        trial = data @ basis / np.maximum(singular, 1e-14 * singular[0]) @ right
        if not (negative := np.flatnonzero(trial < 0)).size:
            result[indices] = trial
            return result, basis
        shares = present[negative] / (present - trial)[negative]
        present = np.maximum(present + shares.min() * (trial - present), 0)
        stays = np.arange(len(indices)) != negative[shares.argmin()]
        indices, present = indices[stays], present[stays]
    return result, columns[:, :0]


def non_negative_fit(matrix: Array, data: Array, start: Array, tolerance: float) -> Array:
    """By active sets. The `nnls` of SciPy 1.12 to 1.15 fails on matrices as singular as these."""
    lengths = np.linalg.norm(matrix, axis=0) + 1e-300
    columns, least = matrix / lengths, np.inf
    weights, basis = _fit_of_free(columns, data, start * lengths, start > 0)
    while (misfit := (misses := data - columns @ weights) @ misses) < least - tolerance:
        least, free = misfit, weights > 0
        # The column that helps most, by what it has beyond the free ones.
        beyond = columns - basis @ (basis.T @ columns)
        gains = misses @ beyond / (np.sqrt(np.einsum("ij,ij->j", beyond, beyond)) + 1e-10)
        free[np.where(free, -np.inf, gains).argmax()] = True
        weights, basis = _fit_of_free(columns, data, weights, free)
    return np.asarray(weights / lengths)


class Problem:
    """χ² = |kernel · a − data|², both whitened. Only what the kernel can reach is kept."""

    def __init__(self, kernel: Array, data: Array, rank: int) -> None:
        left, singular, right = scipy.linalg.svd(kernel, False, lapack_driver="gesvd")
        kept = singular > 1e-13 * singular[0]
        self.basis, self.kernel = left[:, kept], singular[kept, None] * right[kept]
        # Turns the multipliers of the problem that this one repeats into its own.
        self.from_original: Array = np.eye(len(self.kernel))
        self._fit_sharpest(data, np.zeros(kernel.shape[1]), 1e-9)
        # The unit of χ². Errors that are too small raise the plateau, and the bounds with it.
        self.unit = max(1, self.plateau / rank)

    def _fit_sharpest(self, data: Array, start: Array, tolerance: float) -> None:
        """As α falls, χ² ends on a plateau: that of the best fit by any positive weights."""
        self.whole_data, self.data = data, data @ self.basis
        self.unreachable = float(np.sum((data - self.basis @ self.data) ** 2))
        self.sharpest = non_negative_fit(self.kernel, self.data, start, tolerance)
        self.plateau = self.chi_squared(self.sharpest)

    def repeated(self, shift: Array, mixing: Array | None) -> "Problem":
        """With further noise, which leaves the unit alone. `mixing` acts on the first rows."""
        other, data = copy.copy(self), self.whole_data + shift
        if mixing is not None:
            whole = np.eye(len(data))
            whole[: len(mixing), : len(mixing)] = mixing
            other.basis, triangle = np.linalg.qr(whole @ self.basis)
            other.kernel, other.from_original = triangle @ self.kernel, np.linalg.inv(triangle)
            data = whole @ data
        other._fit_sharpest(data, self.sharpest, 1e-2)
        return other

    @property
    def misfit_of_truth(self) -> float:
        """What the true spectrum is expected to have above the plateau."""
        return self.unit * max(int(np.count_nonzero(self.sharpest)), 3)

    def accepts(self, chi_squared: float) -> bool:
        """Whether another fit is as good, to within three deviations."""
        return chi_squared <= self.plateau + self.misfit_of_truth + 10

    def chi_squared(self, weights: Array) -> float:
        return float(np.sum((self.kernel @ weights - self.data) ** 2)) + self.unreachable


class Solution:
    """The weights are default · exp(kernelᵀ λ), and λ minimizes a convex function.

    A repeated problem is solved faster from the solution of the `original`.
    """

    def __init__(
        self, problem: Problem, default: Array, original: "Solution | None" = None
    ) -> None:
        self.problem, self.default, self.weights = problem, default, default
        # Beyond this α, the weights are the default.
        self.largest_alpha = 100 * float(np.sum(problem.kernel**2 @ default))
        self.alpha: float = self.largest_alpha
        self.multipliers: Array = np.zeros(len(problem.data))
        starts = [(self.alpha, self.multipliers)]
        if original is not None:
            starts.insert(0, (original.alpha, original.multipliers @ problem.from_original))
        if not any(self._settle(*start) for start in starts):
            raise RunFailed(
                "the maximum of the entropy was not found; try a finer grid of frequencies"
            )

    def _settle(self, alpha: float, multipliers: Array) -> bool:
        """Seeks the α of no excess by secants in log α, each from the last that was solved."""
        self.multipliers = multipliers
        if (excess := self._solve_at(alpha)) is None:
            return False
        slope, longest = 1.0, 1.5
        for _ in range(200):
            if abs(excess) < 0.02 or (excess < 0 and self.alpha >= self.largest_alpha):
                return True
            step = min(max(-excess / slope, -longest), longest)
            found = self._solve_at(self.alpha * math.exp(step))
            if found is None or found * excess < 0:
                longest = abs(step) / 2
            if found is not None:
                slope, excess = max((found - excess) / step, 0.1), found
            if longest < 0.005:
                return found is not None
        return False

    def _solve_at(self, alpha: float) -> float | None:
        """Gives the excess: the log of the factor by which the stricter bound on α is missed."""
        if (found := self._minimum(alpha)) is None:
            return None
        problem = self.problem
        self.alpha, (self.multipliers, self.weights, root) = alpha, found
        entropy = self.weights @ (1 - self.multipliers @ problem.kernel) - self.default.sum()
        # N = tr(1 − α/Hessian)
        determined = len(root) - alpha * np.sum(scipy.linalg.lapack.dtrtri(np.triu(root))[0] ** 2)
        stiffness = -2 * alpha * entropy / (problem.unit * max(determined, 1e-6) ** 2)
        misfit = (problem.chi_squared(self.weights) - problem.plateau) / problem.misfit_of_truth
        return math.log(max(stiffness / STIFFNESS, misfit / MISFIT, 1e-3))

    def _minimum(self, alpha: float) -> tuple[Array, Array, Array] | None:
        """Of α |λ|²/2 − λ · data + Σ weights, by Newton's method.

        It gives λ, the weights, and the Hessian's triangular root.
        """
        problem, kernel, multipliers = self.problem, self.problem.kernel, self.multipliers
        logs = np.log(self.default) + multipliers @ kernel
        weights, ridge = np.exp(logs), np.sqrt(alpha) * np.eye(len(kernel))
        for _ in range(200):
            gradient = alpha * multipliers - problem.data + kernel @ weights
            # Forming the Hessian would lose the small singular values.
            stacked = np.hstack([kernel * np.sqrt(weights), ridge])
            root = scipy.linalg.lapack.dgeqrf(stacked.T, overwrite_a=True)[0][: len(kernel)]
            if gradient @ gradient < 1e-4 * problem.unit:
                return multipliers, weights, root
            step = -scipy.linalg.lapack.dpotrs(root, gradient)[0]
            for _ in range(60):
                change = step @ kernel
                trial = np.exp(np.minimum(logs + change, 300))
                # The rise above the tangent, in a form that has no cancellation.
                small = np.abs(change) < 1
                curved = np.where(small, weights * np.expm1(change * small), trial - weights)
                rise = (curved - weights * change).sum() + alpha * (step @ step) / 2
                if rise <= -0.9 * (gradient @ step):
                    break
                step = step / 2
            multipliers, logs, weights = multipliers + step, logs + change, trial
        return None
