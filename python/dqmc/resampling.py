"""Errors of any function of observables, from the jackknife samples of `dqmc analyze`.

The program decides the blocks, the pools and the weight of each in a variance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array, Numbers


@dataclass(frozen=True)
class Jackknife:
    """A value, and what it is without each part of the samples."""

    mean: Numbers
    without: Numbers  # [part, …]
    weights: Array  # of each part's squared change, in the variance of the mean of all pools
    share: float = 1  # of this pool in that mean
    weight_of_scatter: float = 0  # of its squared distance from that mean

    def map(self, function: Callable[[Numbers], Numbers]) -> "Jackknife":
        without = np.array([function(values) for values in self.without])
        return replace(self, mean=function(self.mean), without=without)


@dataclass(frozen=True)
class Pool:
    """Of runs whose bins can be pooled. Blocks are independent; bins are more, but may not be."""

    blocks: Jackknife
    bins: Jackknife


def combined(function: Callable[..., Numbers], *values: Jackknife) -> Jackknife:
    """A function of several values of the same samples."""
    without = [function(*part) for part in zip(*(own.without for own in values), strict=True)]
    mean = function(*(own.mean for own in values))
    return replace(values[0], mean=mean, without=np.array(without))


def joint(function: Callable[..., Numbers], *observables: Sequence[Pool]) -> list[Pool]:
    """The same of observables, in each pool."""
    return [
        Pool(
            combined(function, *(pool.blocks for pool in own)),
            combined(function, *(pool.bins for pool in own)),
        )
        for own in zip(*observables, strict=True)
    ]


def deviations(pools: Sequence[Jackknife]) -> Numbers:
    """Their products, summed over the parts, are the covariance of the mean of all pools."""
    return np.concatenate([(np.sqrt(own.weights) * (own.mean - own.without).T).T for own in pools])


def joined(real: Array, imaginary: Array) -> Numbers:
    return np.asarray(real + 1j * imaginary)


def mean_and_error(pools: Sequence[Jackknife]) -> tuple[Numbers, Numbers]:
    """The error of a complex number has those of its two parts as its own."""
    if any(np.iscomplexobj(pool.without) for pool in pools):
        real, imaginary = (
            mean_and_error([pool.map(part) for pool in pools]) for part in (np.real, np.imag)
        )
        return joined(real[0], imaginary[0]), joined(real[1], imaginary[1])
    mean = np.asarray(sum(pool.share * pool.mean for pool in pools))
    within = (
        (deviations(pools) ** 2).sum(0) if all(len(own.weights) > 1 for own in pools) else np.nan
    )
    between = sum(pool.weight_of_scatter * (pool.mean - mean) ** 2 for pool in pools)
    return mean, np.asarray(
        np.sqrt(np.fmax(within, between) if len(pools) > 1 else within + between)
    )


def bootstrap(block_deviations: Array, count: int, random: np.random.Generator) -> Array:
    """How the mean moves when the blocks are drawn with replacement, as [count, …]."""
    blocks = len(block_deviations)
    drawn = random.multinomial(blocks, np.full(blocks, 1 / blocks), count)
    shifts: Array = np.tensordot(drawn - 1, block_deviations, 1)
    return shifts
