"""What a function of τ is between its slices, and hence its integrals and derivatives.

Every such function is a sum of the poles e^{−τε}/(1 + e^{−βε}). So each wanted number is taken as
that sum over the times which is most nearly right for all poles in the function's range of
energies, without magnifying the noise. The sum is linear in the data, so the jackknife gives its
scatter; what it misses for a typical pole is its bias.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg

from .arrays import Array, Numbers
from .kernels import Kernel
from .resampling import Jackknife, Pool, deviations, mean_and_error

# The poles are expected to thin out as |ε| to minus this power. Without noise, the sum then has
# the accuracy of a spline of about this order.
FALL = 12
POLES = 600

# Gives [number, pole]: what each wanted number is for a pole at each energy.
OfPoles = Callable[[Array], Numbers]


def _ends_and_steps(values: Numbers) -> Numbers:
    """The ends are fitted exactly, since their jump is the tail 1/iω."""
    return np.concatenate([values[[0, -1]], np.diff(values, axis=0)])


def _weight(values: Numbers) -> Array:
    return np.asarray(np.abs(values[0]) + np.abs(values[-1]))


def typical_energy(tau: Array, values: Numbers) -> float:
    """The root mean square of the poles, from the curvature at the ends."""
    curvature = np.diff(values, 2, axis=0)
    squared = np.abs(curvature[0] + curvature[-1]).sum() / (_weight(values).sum() or 1)
    return max(float(np.sqrt(squared) / tau[1]), 1 / float(tau[-1]))


def _noise_of_steps(pools: Sequence[Pool], weight: Array) -> Array:
    """For a unit weight. Smooth noise cannot be told from a signal, so only the rough counts."""
    bends = np.diff(np.nan_to_num(deviations([pool.bins for pool in pools])), 2, axis=1)
    variances = (np.abs(bends) ** 2).reshape(*bends.shape[:2], -1).sum((0, 2)) / 2
    at_steps = np.convolve(np.pad(variances, 1, "edge"), [0.5, 0.5], "valid")
    return np.asarray(np.sqrt(at_steps / ((weight**2).sum() or 1)))


@dataclass(frozen=True)
class Interpolation:
    """One serves all elements of an observable, so it commutes with sums over them."""

    sums: Numbers  # [number, ends and steps and moments]
    bias: Numbers  # for a unit weight; that of a complex number has its two parts

    @classmethod
    def of(
        cls, tau: Array, pools: Sequence[Pool], wanted: OfPoles, moment_errors: Sequence[float] = ()
    ) -> "Interpolation":
        """For data [τ, …] from 0 to β. Moments ⟨ε⟩, ⟨ε²⟩ may be known too, within these errors."""
        mean = mean_and_error([pool.blocks for pool in pools])[0]
        width, beta = 1.2 * typical_energy(tau, mean), float(tau[-1])
        # Finest near zero, where the poles differ most.
        stretched = np.linspace(-1, 1, POLES) * np.arcsinh(40 * width * beta)
        energies = np.sinh(stretched) / beta
        density = np.cosh(stretched) * (1 + (energies / width) ** 2 / (FALL - 3)) ** (-FALL / 2)
        root = np.sqrt(density / density.sum())
        known = np.vstack(
            [
                _ends_and_steps(Kernel("fermion", tau, beta).bounded(energies)),
                *(energies ** (1 + k) for k in range(len(moment_errors))),
            ]
        )
        noise = np.concatenate([[0, 0], _noise_of_steps(pools, _weight(mean)), moment_errors])
        matrix = np.hstack([known * root, np.diag(noise + 1e-11)]).T
        goal = wanted(energies) * root
        orthogonal, triangle = scipy.linalg.qr(matrix, mode="economic")
        sums = scipy.linalg.solve_triangular(triangle, orthogonal[:POLES].T @ goal.T).T
        missed = sums @ (known * root) - goal
        bias = np.linalg.norm(missed.real, axis=1)
        if np.iscomplexobj(missed):
            bias = bias + 1j * np.linalg.norm(missed.imag, axis=1)
        return cls(sums, bias)

    def __call__(self, values: Numbers, moments: Sequence[Numbers] = ()) -> Numbers:
        known = np.concatenate([_ends_and_steps(values), *(own[None] for own in moments)])
        return np.tensordot(self.sums, known, 1)

    def biases(self, values: Numbers) -> Numbers:
        """[part, number, …]: independent shifts of the numbers that these values give."""
        parts = [self.bias.real, 1j * self.bias.imag] if np.iscomplexobj(self.bias) else [self.bias]
        return np.asarray(np.multiply.outer(parts, _weight(values)))


def with_shifted(pool: Jackknife, shifted: Numbers) -> Jackknife:
    """Counts each of these values as one more part. A bias is the same in all pools."""
    if len(pool.weights) < 2:  # its error stays unknown
        return pool
    return replace(
        pool,
        without=np.concatenate([pool.without, shifted]),
        weights=np.append(pool.weights, np.full(len(shifted), pool.share)),
    )
