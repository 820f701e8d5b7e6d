"""Covariances in τ, and the map that makes their noise independent with variance 1."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.special

from .arrays import Array

# Shares of the largest value: data with no larger error are exact, and so is a single time.
EXACT = 1e-6
ROUNDING = 1e-12
SINGULAR = 1e-12  # of the largest eigenvalue of the correlations
BINS_PER_SUM = 6  # for each sum over the times that is fitted, unless the signal fills more sums
FEWEST_SUMS = 8


def covariance_of(block_deviations: Array, bin_deviations: Array) -> Array:
    """The many bins give the directions. Along each, the blocks add what autocorrelation hides."""
    errors = np.maximum(*(np.linalg.norm(d, axis=0) for d in (bin_deviations, block_deviations)))
    scale = np.where(errors > 0, errors, 1)
    bins, blocks = bin_deviations / scale, block_deviations / scale
    variances, directions = np.linalg.eigh(bins.T @ bins)
    variances = np.maximum(variances, ((blocks @ directions) ** 2).sum(0))
    covariance: Array = (directions * variances) @ directions.T * np.outer(errors, errors)
    return covariance


@dataclass(frozen=True)
class Whitening:
    matrix: Array  # [sum over the times, time]
    errors: Array
    rank: int  # how many independent numbers the sums hold
    bins: int | None = None  # from which the covariance was estimated
    # The inverse of an estimated covariance is too large, by about this factor. Its noise raises
    # the variance of a fit by the same factor again.
    excess: float = 1
    is_exact: bool = False  # whether the data have no noise, as at U = 0
    lacks_bins: bool = False

    @property
    def significant(self) -> float:
        """The number of errors that noise exceeds once in a million times, by Student's t."""
        return -float(scipy.special.stdtrit(max(self.bins or 1000, 9) - 1, 1e-6))


def _variances(correlations: Array) -> Array:
    """Those that are not zero, from the largest down."""
    variances: Array = np.linalg.eigvalsh(correlations)[::-1]
    return np.asarray(variances[variances > SINGULAR * variances[0]])


def _sums(values: Array, correlations: Array, shapes: Array, bins: int) -> Array:
    """Orthonormal sums over the times, few enough for the bins to give their covariance.

    The kernel's singular values fall exponentially, so a few of its singular vectors hold all that
    a spectrum can cause, and their number grows only as log β. The two ends are kept apart, as sum
    rules tie them. The values and shapes are in units of the errors.
    """
    count, affordable = len(values), max(bins // BINS_PER_SUM, FEWEST_SUMS)
    if count <= affordable:
        return np.eye(count)
    inner = shapes[1:-1] / (np.linalg.norm(shapes, axis=0) + 1e-300)
    left, singular, _ = scipy.linalg.svd(inner, False, lapack_driver="gesvd")
    smooth = np.pad(left[:, singular > 1e-12 * singular[0]].T, ((0, 0), (1, 1)))
    sums = np.vstack([np.eye(count)[[0, -1]], smooth])
    # The error of one given sum needs few bins, so they can tell where the signal ends.
    has_signal = (sums @ values) ** 2 > 5**2 * ((sums @ correlations) * sums).sum(1)
    filled = int(np.flatnonzero(has_signal).max(initial=0)) + 1
    return sums[: max(affordable, filled, min(filled + 2, bins // 2))]


def whitening(
    values: Array, covariance: Array, shapes: Array, bins: int | None, identities: int = 0
) -> Whitening:
    """For data that are a mixture of the columns of `shapes`.

    N bins give only about N/2 eigenvalues. If the signal needs more, they are raised to the last.
    Without `bins`, a singular matrix tells how few they were, unless it only has as many null
    directions as the data have `identities`, such as G(0) + G(β) = 1.
    """
    errors, size = np.sqrt(np.abs(np.diag(covariance))), float(np.abs(values).max())
    if errors.max() <= EXACT * size:
        errors = np.full(len(values), EXACT * (size or 1))
        return Whitening(np.diag(1 / errors), errors, len(values), is_exact=True)
    noisy = errors > ROUNDING * size
    errors = np.where(noisy, errors, errors[noisy].min() / 10)
    correlations = covariance / np.outer(errors, errors) * np.outer(noisy, noisy)
    regular = correlations + np.diag(~noisy)
    if bins is None and (rank := len(_variances(correlations))) + identities < noisy.sum():
        bins = rank + 1
    sums: Array = np.eye(len(values))
    if bins is not None:
        sums = _sums(values / errors, regular, shapes / errors[:, None], bins)
    measured = _variances(sums @ correlations @ sums.T)
    rank = len(measured)
    trusted = rank if bins is None else max(min(rank, bins // 2), 1)
    lacks_bins = trusted < rank or (bins is not None and bins <= 2)
    excess = 1 if bins is None else bins / max(bins - trusted - 1, bins / 2)
    # With enough bins, a null direction is an identity, which the fit should keep closely.
    least = measured[trusted - 1] * (1 if lacks_bins else 0.01)
    variances, directions = np.linalg.eigh(sums @ regular @ sums.T)
    matrix = (directions / np.sqrt(excess * np.maximum(variances, least))).T @ sums / errors
    return Whitening(matrix, errors, rank, bins, excess, lacks_bins=lacks_bins)
