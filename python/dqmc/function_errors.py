"""The jackknife of a user's function, which may return complex numbers, tuples and dicts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from .arrays import Numbers
from .errors import BadInput
from .resampling import Jackknife, deviations, mean_and_error


@dataclass(frozen=True)
class Estimate:
    mean: xr.DataArray
    error: xr.DataArray
    deviations: Numbers  # [block, …]


def leaves(value: Any) -> Iterator[Any]:
    """What tuples and dicts hold, however they are nested. A list is one array."""
    if isinstance(value, tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)
    else:
        yield value


def shaped_like(pattern: Any, items: Iterator[Any]) -> Any:
    """The inverse of `leaves`."""
    if isinstance(pattern, Mapping):
        return {key: shaped_like(own, items) for key, own in pattern.items()}
    if isinstance(pattern, tuple):
        return tuple(shaped_like(own, items) for own in pattern)
    return next(items)


def outline(value: Any) -> Any:
    """Its tuples and dicts, without their contents."""
    return shaped_like(value, iter(lambda: None, 0))


def arrays_in(value: Any) -> list[xr.DataArray]:
    arrays = [xr.DataArray(own) for own in leaves(value)]
    for array in arrays:
        if array.dtype.kind not in "biufc":
            raise BadInput(
                "jackknife: the function must return complex or real numbers, or arrays, tuples "
                f"or dicts of them, not {array.dtype}"
            )
    return arrays


def require_alike(values: Sequence[Any]) -> None:
    """The order of a dict's keys counts too."""
    if len({repr(outline(value)) for value in values}) > 1:
        raise BadInput("jackknife: the function must always return the same keys and lengths")


def estimates(
    pools: Sequence[Jackknife], evaluate: Callable[[int, int | None], Any]
) -> tuple[Any, list[Estimate]]:
    """The outline of what `evaluate(pool, block left out)` returns, and an estimate of each leaf.
    The pools give the blocks and their weights."""
    values = [
        [evaluate(k, block) for block in (None, *range(len(pool.weights)))]
        for k, pool in enumerate(pools)
    ]
    require_alike([value for own in values for value in own])
    arrays = [[arrays_in(value) for value in own] for own in values]
    found = []
    for leaf, pattern in enumerate(arrays[0][0]):
        if any(value[leaf].shape != pattern.shape for own in arrays for value in own):
            raise BadInput("jackknife: the function must always return arrays of the same shape")
        tables = [1.0 * np.array([value[leaf].values for value in own]) for own in arrays]
        parts = [
            replace(pool, mean=table[0], without=table[1:])
            for pool, table in zip(pools, tables, strict=True)
        ]
        mean, error = (
            xr.DataArray(own, pattern.coords, pattern.dims) for own in mean_and_error(parts)
        )
        found.append(Estimate(mean, error, deviations(parts)))
    return outline(values[0][0]), found
