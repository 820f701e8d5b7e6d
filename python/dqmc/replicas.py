"""The replicas of a tempered run swap fields, so their results are correlated.

A walker swaps only with its like in the other replicas, so their blocks match one to one. The
errors of a tempered scan carry each block's deviation as a coordinate. That follows them through
selections and arithmetic into a fit, and as text it can be saved with them.
"""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from .arrays import Array

BLOCKS = "tempered_blocks"


def by_block(pattern: xr.DataArray, deviations: Array) -> xr.DataArray:
    """Deviations [block, …] on the axes of their observable."""
    return pattern.expand_dims({BLOCKS: np.arange(len(deviations))}).copy(data=deviations)


def with_blocks(error: xr.DataArray, deviations: xr.DataArray) -> xr.DataArray:
    values = np.nan_to_num(deviations.transpose(*error.dims, BLOCKS).values)
    texts = [" ".join(map("{:.3e}".format, row)) for row in values.reshape(error.size, -1)]
    return error.assign_coords({BLOCKS: (error.dims, np.array(texts, object).reshape(error.shape))})


def directions_of(texts: Iterable[str]) -> Array:
    """Unit vectors [point, source of noise]. A point without blocks has a source to itself."""
    blocks = np.array([text.split() for text in texts], float)
    directions = np.hstack([blocks, np.diag(~blocks.any(1))])
    return np.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))
