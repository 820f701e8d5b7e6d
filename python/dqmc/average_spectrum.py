"""Stochastic continuation: the mean of all spectra a ≥ 0, each with the weight e^{−χ²/2}.

It has no entropy and no α. A spectrum is a set of cells on the axis of frequencies, each with a
weight of its own. Many chains, each with other cells, advance together.
"""

from collections.abc import Sequence

import numpy as np
import scipy.special

from .arrays import Array
from .entropy import Problem

CELLS = 48
BLOCKS = 2, 3, 4, 6, 8, 12, 16  # of neighbouring cells that move together; each divides CELLS
CHAINS = 160
CHAINS_OF_REPEAT = 4
# Cells that the data leave empty would sharpen the peaks. So they follow the default only in a
# first round, and then the spectrum of the round before, blurred by these shares of the default.
# The narrower ones are tried only while the cells are too wide to fit the data.
BLURS = 0.04, 0.005, 0.001
ADMIXTURE = 0.01  # of the default, so that weight can go anywhere
COOLING = 28  # sweeps
MOST_SETTLING = 20  # further turns through all blocks
SWEEPS = 42


def _truncated_normal(low: Array, high: Array, uniform: Array) -> Array:
    """By logarithms, since both ends may lie far out in one tail."""
    side = np.where(low + high > 0, -1, 1)
    first, last = np.minimum(side * low, side * high), np.maximum(side * low, side * high)
    log_last = scipy.special.log_ndtr(last)
    ratio = np.exp(scipy.special.log_ndtr(first) - log_last)
    drawn = scipy.special.ndtri_exp(log_last + np.log(ratio + uniform * (1 - ratio) + 1e-300))
    return np.asarray(side * np.clip(drawn, first, last))


def _cells(density: Array, shifts: Array) -> Array:
    """[chain, frequency, cell]: each cell holds about an equal share of the density, and has its
    shape. The shifts move the edges, so that none shows in the mean."""
    reached = np.append(0, np.cumsum(density)) / density.sum()
    inner = (np.arange(CELLS - 1) + 0.1 + 0.8 * shifts[:, None]) / (CELLS - 1)
    edges = np.pad(inner, ((0, 0), (1, 1)), constant_values=(0, 1))[:, None]
    overlaps = np.diff(np.clip(reached[:, None], edges[..., :-1], edges[..., 1:]), axis=1)
    return np.asarray(overlaps / overlaps.sum(1, keepdims=True))


class _Chains:
    """Single weights can hardly move, since the data fix their sums. So a step moves a block of
    them along one of its kernel's singular vectors, where χ² is a parabola, by a heat bath."""

    def __init__(self, kernels: Array, data: Array, weights: Array) -> None:
        """The kernels are [chain, datum, cell]. Within, the chains are the last axis."""
        self.weights = np.array(weights.T, order="C")
        self.misses = np.array((data - np.einsum("cdk,ck->cd", kernels, weights)).T, order="C")
        self.plans = [
            self._plan(kernels, size, size // 2 * half) for size in BLOCKS for half in (0, 1)
        ]

    @staticmethod
    def _plan(kernels: Array, size: int, first: int) -> list[tuple[slice, Array, Array, Array]]:
        """For each step: its cells, their changes, the change of the fit, and that one's length."""
        steps = []
        for start in range(first, CELLS - size + 1, size):
            block = kernels[..., start : start + size]
            for direction in np.linalg.eigh(block.swapaxes(1, 2) @ block)[1].T:
                effect = np.einsum("cdk,kc->dc", block, direction)
                length = np.linalg.norm(effect, axis=0) + 1e-6
                moved = np.where(direction == 0, 1e-100, direction)
                steps.append(
                    (slice(start, start + size), np.array(moved, order="C"), effect, length)
                )
        return steps

    def sweep(self, number: int, unit: Array | float, random: np.random.Generator) -> None:
        """With the weight e^{−χ²/(2 unit)}."""
        plan, root = self.plans[5 * number % len(self.plans)], np.sqrt(unit)
        uniforms = random.random((len(plan), self.weights.shape[1]))
        for (cells, direction, effect, length), uniform in zip(plan, uniforms, strict=True):
            weights = self.weights[cells]
            limits = -weights / direction
            low = np.where(direction > 0, limits, -1e30).max(0)
            high = np.where(direction < 0, limits, 1e30).min(0)
            best, spread = (effect * self.misses).sum(0) / length**2, root / length
            drawn = _truncated_normal((low - best) / spread, (high - best) / spread, uniform)
            step = np.clip(best + spread * drawn, low, high)
            np.maximum(weights + step * direction, 0, out=weights)
            self.misses -= step * effect


def _means(
    problems: Sequence[Problem],
    cells: Array,
    start: Array,
    random: np.random.Generator,
) -> Array:
    """[problem, frequency]: each is averaged over a chain for each set of cells."""
    kernels = np.concatenate([problem.kernel @ cells for problem in problems])
    data = np.repeat([problem.data for problem in problems], len(cells), 0)
    shares = cells / cells.sum(2, keepdims=True).clip(1e-300)
    chains = _Chains(kernels, data, np.tile(start @ shares, (len(problems), 1)))
    unit = problems[0].unit
    hottest = np.maximum((chains.misses**2).mean(0), unit)
    for number in range(COOLING):
        chains.sweep(number, unit * (hottest / unit) ** max(0, 1 - 1.3 * number / COOLING), random)
    # Precise data take longer to reach.
    before, enough = np.inf, (problems[0].plateau - problems[0].unreachable) / unit + 25
    for _ in range(MOST_SETTLING):
        misfit = np.median((chains.misses**2).sum(0)) / unit
        if misfit < enough or misfit > 0.9 * before:
            break
        before = misfit
        for number in range(len(chains.plans)):
            chains.sweep(number, unit, random)
    total = np.zeros_like(chains.weights)
    for number in range(SWEEPS):
        chains.sweep(number, unit, random)
        total += chains.weights / SWEEPS
    by_problem = total.reshape(CELLS, len(problems), len(cells))
    return np.asarray(np.einsum("cfk,kpc->pf", cells, by_problem, optimize=True) / len(cells))


def _blurred(weights: Array, default: Array, blur: float) -> Array:
    shares = default / default.sum()
    reached = np.cumsum(shares) - shares / 2
    spread = np.exp(-(((reached[:, None] - reached) / blur) ** 2) / 2) * shares[:, None]
    return np.asarray(spread / spread.sum(0) @ weights / weights.sum() + ADMIXTURE * shares)


def average_spectrum(
    problem: Problem, default: Array, repeats: Sequence[Problem], seed: int
) -> tuple[Array, Array]:
    """The weights, and those of each repeated problem."""
    random = np.random.default_rng(seed)

    def averaged(density: Array, start: Array, chains: int) -> Array:
        cells = _cells(density, (np.arange(chains) + random.random()) / chains)
        return np.asarray(_means([problem], cells, start, random)[0])

    weights = averaged(default, default, CHAINS // 2)
    for blur in BLURS:
        density = _blurred(weights, default, blur)
        weights = averaged(density, weights, CHAINS)
        if problem.accepts(problem.chi_squared(weights)):
            break
    if not repeats:
        return weights, np.empty((0, len(weights)))
    cells = _cells(density, (np.arange(CHAINS_OF_REPEAT) + 0.5) / CHAINS_OF_REPEAT)
    repeated = _means(repeats, cells, weights, random)
    # Their few sets of cells leave a ripple, which is the same in all of them.
    return weights, weights + repeated - (repeated.mean(0) if len(repeats) > 1 else weights)
