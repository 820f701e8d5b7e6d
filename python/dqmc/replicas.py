"""The replicas of a tempered run swap fields, so their results are correlated.

A walker swaps only with its like in the other replicas, so their blocks match one to one. The
errors of a tempered scan carry each block's deviation as a coordinate. That follows them through
selections and arithmetic into a fit, and as text it can be saved with them.
"""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from .arrays import Array, Numbers

BLOCKS = "tempered_blocks"


def by_block(pattern: xr.DataArray, deviations: Array) -> xr.DataArray:
    """Deviations [block, …] on the axes of their observable."""
    return pattern.expand_dims({BLOCKS: np.arange(len(deviations))}).copy(data=deviations)


def _as_texts(rows: Array) -> Numbers:
    return np.array([" ".join(map("{:.3e}".format, row)) for row in rows], object)


def with_blocks(error: xr.DataArray, deviations: xr.DataArray) -> xr.DataArray:
    values = np.nan_to_num(deviations.transpose(*error.dims, BLOCKS).values)
    texts = _as_texts(values.reshape(error.size, -1))
    return error.assign_coords({BLOCKS: (error.dims, texts.reshape(error.shape))})


def blocks_of_sum(texts: Numbers, factors: Array) -> Numbers:
    """For each row, of a sum over its columns. Those are independent ladders."""
    blocks = np.array([text.split() for text in texts.ravel()], float)
    return _as_texts((blocks * factors.reshape(-1, 1)).reshape(len(texts), -1))


def directions_of(texts: Iterable[str]) -> Array:
    """Unit vectors [point, source of noise]. A point without blocks has a source to itself."""
    blocks = np.array([text.split() for text in texts], float)
    directions = np.hstack([blocks, np.diag(~blocks.any(1))])
    return np.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))
