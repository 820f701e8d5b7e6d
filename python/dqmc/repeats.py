"""How the data and their covariance would differ if the measurement were repeated."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .covariance import Whitening


@dataclass(frozen=True)
class Repeat:
    shift: Array  # of the function of τ
    mixing: Array | None  # makes the whitened noise independent again, if its covariance changed


def gaussian_repeats(noise: Whitening, covariance: Array, count: int) -> list[Repeat]:
    if noise.is_exact:
        return []
    variances, directions = np.linalg.eigh(covariance / np.outer(noise.errors, noise.errors))
    root = noise.errors[:, None] * directions * np.sqrt(np.maximum(variances, 0))
    normal = np.random.default_rng(1).normal(size=(count, len(root)))
    return [Repeat(shift, None) for shift in noise.excess * normal @ root.T]


def changes_of_weights(bins: int, count: int) -> Array:
    """[repeat, bin]: by what share each bin counts more."""
    weights = np.random.default_rng(1).exponential(size=(count, bins))
    return np.asarray(weights / weights.mean(1, keepdims=True) - 1)


def bootstrap_repeats(noise: Whitening, bin_deviations: Array, count: int) -> list[Repeat]:
    """Each bin gets a random weight, in the mean and in the covariance. So a rare large sample
    comes and goes together with the error that it causes, as it does between runs."""
    if noise.is_exact:
        return []
    # The bins are stretched to the whole covariance, which includes their autocorrelation.
    left, singular, right = np.linalg.svd(bin_deviations @ noise.matrix.T, False)
    spanned = singular > 1e-4 * singular[0]
    bins = left[:, spanned] @ right[spanned]
    to_times = np.sqrt(noise.excess) * np.linalg.pinv(noise.matrix * noise.errors).T * noise.errors
    repeats = []
    for changes in changes_of_weights(len(bins), count):
        covariance = np.eye(len(noise.matrix)) + 0.99 * (bins.T * changes) @ bins  # stays regular
        mixing = np.linalg.inv(np.linalg.cholesky(covariance))
        repeats.append(Repeat(changes @ bins @ to_times, mixing))
    return repeats
