"""Means over single samples that carry weights and signs, such as snapshots and saved fields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from .arrays import Array, Numbers
from .errors import BadInput
from .function_errors import arrays_in, estimates, shaped_like
from .resampling import Jackknife

Integers = NDArray[np.integer[Any]]
GROUPS = 32  # walkers whose numbers differ by a multiple of this may be copies of each other
FEWEST_BLOCKS = 16


def after_skip(sweeps: Integers, measured: int, skip: str | None) -> NDArray[np.bool_]:
    """The sweeps count from 0, after the warm-up."""
    if skip is not None and skip.endswith("%"):
        return np.asarray(sweeps >= measured * float(skip[:-1]) / 100)
    return np.asarray(sweeps >= float(skip or 0))


def _blocks(files: Integers, walkers: Integers, times: Integers) -> Integers:
    """Whole chains; or if those are too few, stretches of them."""
    chains = np.unique(files * GROUPS + walkers % GROUPS, return_inverse=True)[1]
    stretches = -(-FEWEST_BLOCKS // (chains.max() + 1))
    order = np.unique(times, return_inverse=True)[1]
    blocks = chains * stretches + order * stretches // (order.max() + 1)
    return np.unique(blocks, return_inverse=True)[1]


@dataclass(frozen=True)
class Samples:
    weights: Array
    signs: Numbers  # complex, of modulus 1
    walkers: Integers
    sweeps: Integers  # after the warm-up, from 0
    files: Integers  # among those that are merged, from 0

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def effective_count(self) -> float:
        """Of samples without weights and signs that would give the same errors."""
        return float((self.weights @ self.signs).real ** 2 / (self.weights @ self.weights))

    def _mean(self, values: Any, then: Callable[[Any], Any] | None) -> tuple[Any, Any]:
        """The values are arrays with a row for each sample, or tuples or dicts of them."""
        blocks, count = _blocks(self.files, self.walkers, self.sweeps), len(self)
        summing = scipy.sparse.csr_matrix((self.weights * self.signs, (blocks, np.arange(count))))

        def totals(rows: Numbers) -> Numbers:
            """Of all samples, and without each block."""
            sums = summing @ rows.reshape(count, -1)
            sums = sums if np.iscomplexobj(rows) else sums.real
            return np.vstack([sums.sum(0), sums.sum(0) - sums])

        arrays = arrays_in(values)
        if shapes := [own.shape for own in arrays if own.shape[:1] != (count,)]:
            raise BadInput(f"mean: needs a row for each of {count} samples, not {shapes[0]}")
        with np.errstate(divide="ignore", invalid="ignore"):
            tables = [totals(own.values) / totals(np.ones(count)) for own in arrays]
        patterns = [own.isel({own.dims[0]: 0}, drop=True) for own in arrays]

        def evaluate(_: int, block: int | None) -> Any:
            row = 0 if block is None else block + 1
            means = (
                own.copy(data=table[row].reshape(own.shape))
                for own, table in zip(patterns, tables, strict=True)
            )
            shaped = shaped_like(values, means)
            return then(shaped) if then else shaped

        shares = np.bincount(blocks) / count
        # As for the program's blocks, which may differ in size.
        weights = (1 / shares - 1) / len(shares)
        outline, found = estimates([Jackknife(shares, shares, weights)], evaluate)
        mean = shaped_like(outline, (own.mean for own in found))
        return mean, shaped_like(outline, (own.error for own in found))


def stacked_rows(rows: Sequence[Any]) -> Any:
    """From a value for each sample to arrays with a row for each."""
    columns = zip(*map(arrays_in, rows), strict=True)
    stacked = (
        own[0].expand_dims(sample=len(rows)).copy(data=np.array([each.values for each in own]))
        for own in columns
    )
    return shaped_like(rows[0], stacked)
