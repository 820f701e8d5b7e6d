"""Linear fits whose form is only nearly right.

The data are free · numbers + corrections · amplitudes + noise, in units in which the noise is
independent with variance 1. The amplitudes are unknown, and about 1. An estimate is a weighted sum
of the data, so both its scatter and the bias that the corrections leave in it are known.
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Array

BIAS_OVER_NOISE = 0.35


@dataclass(frozen=True)
class Estimator:
    weights: Array  # of the data
    bias: float  # its root mean square


def beyond(free: Array, columns: Array) -> Array:
    """What the free numbers cannot take up."""
    basis = np.linalg.qr(free)[0]
    rest: Array = columns - basis @ (basis.T @ columns)
    return rest


def estimator(free: Array, corrections: Array, number: int, caution: float = 30) -> Estimator:
    """Of one of the free numbers. It accepts more noise until the bias is a third of that.

    A bias is the same in every run, so an error that it dominates covers the truth always or never.
    At most, the corrections count as if their variance were `caution` times as large.
    """
    lengths = np.linalg.norm(free, axis=0) + 1e-300
    plain = np.linalg.pinv(free / lengths, 1e-12)[number] / lengths[number]
    left, singular, right = np.linalg.svd(beyond(free, corrections), full_matrices=False)
    biases = plain @ corrections
    reachable = right @ biases
    beyond_reach = np.sum((biases - reachable @ right) ** 2)
    factors = np.geomspace(1, caution, 30)[:, None]
    remaining = reachable / (1 + factors * singular**2)
    changes = factors * singular * remaining
    noise = np.sqrt(plain @ plain + (changes**2).sum(1))
    bias = np.sqrt(beyond_reach + (remaining**2).sum(1))
    # Nearly the larger of the two, but a bias that cannot be removed is not paid for with noise.
    best = np.linalg.norm([noise / noise[0], bias / noise[0] / BIAS_OVER_NOISE], 6, 0).argmin()
    return Estimator(plain - left @ changes[best], float(bias[best]))


@dataclass(frozen=True)
class Weighed:
    """What the data say of several forms of the corrections."""

    shares: Array  # the probability of each form
    amplitudes: Array  # [form, correction]
    bounds: Array  # [form, correction, …]: the amplitudes, then their errors with a margin
    chi_squared: float  # of the best form
    freedom: float

    def mixed(self, forms: Array) -> Array:
        """The corrections of all forms together, each by its share."""
        return np.hstack(list(np.sqrt(self.shares)[:, None, None] * forms))


def weigh(data: Array, free: Array, forms: Array) -> Weighed:
    """By Bayes' rule, for forms [form, point, correction] that are equally likely beforehand."""
    rest, columns = beyond(free, data), beyond(free, forms)
    _, singular, axes = np.linalg.svd(columns)
    variances = np.ones(axes.shape[:2])
    variances[:, : singular.shape[1]] = 1 / (1 + singular**2)
    errors = axes.swapaxes(1, 2) * np.sqrt(variances)[:, None]
    amplitudes = np.einsum("fck,fk->fc", errors, rest @ (columns @ errors))
    misfits = ((rest - np.einsum("fpc,fc->fp", columns, amplitudes)) ** 2).sum(1)
    costs = misfits + (amplitudes**2).sum(1) - np.log(variances).sum(1)
    best = costs.argmin()
    freedom = len(data) - free.shape[1] - float((1 - variances[best]).sum())
    # No form is exact, so the evidence counts half, and less if even the best one fits poorly.
    shares = np.exp((costs[best] - costs) / 4 / max(1, misfits[best] / max(freedom, 1)))
    bounds = np.concatenate([amplitudes[..., None], 1.5 * errors], 2)
    return Weighed(shares / shares.sum(), amplitudes, bounds, float(misfits[best]), freedom)


def chain_whitening(errors: Array, neighbours: Array) -> Array:
    """Makes noise independent that passes from each point to the next, with these correlations."""
    fresh = np.sqrt(1 - np.append(0, neighbours) ** 2)
    matrix: Array = (np.eye(len(errors)) - np.diag(neighbours, -1)) / fresh[:, None] / errors
    return matrix
