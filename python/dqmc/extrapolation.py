"""The limit of a scan's results in one of its keys, such as L → ∞ or dτ → 0."""

from dataclasses import dataclass

import numpy as np
import scipy.special
import xarray as xr

from .arrays import Array
from .covariance import ROUNDING
from .curves import SIZE_KEYS, numbers_along
from .errors import BadInput, warn
from .replicas import BLOCKS, blocks_of_sum

USUAL_POWERS = dict.fromkeys((*SIZE_KEYS, "time.beta", "time.theta"), -1.0) | {"time.dtau": 2.0}
UNLIKELY = 1e-3  # the chance of so large a χ², among all of the fits


@dataclass(frozen=True)
class Extrapolation:
    """A polynomial in x = key^power. The arrays have the data's other axes."""

    mean: xr.DataArray  # at x = 0
    error: xr.DataArray
    chi_squared: xr.DataArray  # for each degree of freedom, and NaN if there is none
    coefficients: xr.DataArray  # with the further axis `order`, from 0
    against: str
    power: float
    x: xr.DataArray
    data: xr.DataArray
    data_error: xr.DataArray


def _fit(x: Array, values: Array, errors: Array, degree: int) -> tuple[Array, Array, float, int]:
    """The coefficients, each value's share in the limit, χ², and its degrees of freedom."""
    known = np.isfinite(values) & np.isfinite(errors)
    shares, freedom = np.zeros(len(x)), int(known.sum()) - degree - 1
    if freedom < 0:
        return np.full(degree + 1, np.nan), shares, np.nan, 0
    scale, is_exact = (
        np.abs(x[known]).max(),
        errors[known].min() <= ROUNDING * np.abs(values[known]).max(),
    )
    weights = np.ones(known.sum()) if is_exact else 1 / errors[known]
    design = np.vander(x[known] / scale, degree + 1, True)
    solving = np.linalg.pinv(design * weights[:, None]) * weights
    coefficients, shares[known] = solving @ values[known], solving[0]
    misses = (design @ coefficients - values[known]) * weights
    chi_squared = float(misses @ misses) if freedom and not is_exact else np.nan
    return coefficients / scale ** np.arange(degree + 1), shares, chi_squared, freedom


def usual_key(mean: xr.DataArray) -> str:
    scanned = [
        key for key in (*SIZE_KEYS, "time.dtau") if key in mean.coords and mean[key].size > 1
    ]
    if not scanned:
        raise BadInput(f"{mean.name}: varies with neither a size nor time.dtau; name the key")
    return scanned[0]


def extrapolate(
    mean: xr.DataArray,
    error: xr.DataArray,
    against: str | None = None,
    *,
    power: float | None = None,
    degree: int = 1,
) -> Extrapolation:
    """Fits a polynomial in `against` to the `power` at each value of the other axes, and gives it
    at 0. By default that is a line in 1/L, or else in dτ². A χ² above 1 raises the error."""
    name = str(mean.name or "the function")
    against = against or usual_key(mean)
    axis, values = numbers_along(mean, against)
    power = USUAL_POWERS.get(against, 1.0) if power is None else power
    with np.errstate(all="ignore"):
        x = values**power
    if not power or not np.isfinite(x).all() or len(set(x.tolist())) < len(x):
        raise BadInput(f"{name}: the values of {against}^{power:g} must be finite, and differ")
    if not isinstance(degree, int) or degree < 1:
        raise BadInput(f"degree: is {degree}, and must be whole and at least 1")
    if np.iscomplexobj(mean):
        raise BadInput(f"{name}: is complex; extrapolate its .real and its .imag")
    mean, error = xr.align(mean.transpose(..., axis), error, join="exact")
    error = error.transpose(*mean.dims)
    means, errors = (own.values.reshape(-1, len(x)) for own in (mean, error))
    fits = [_fit(x, *own, degree) for own in zip(means, errors, strict=True)]
    coefficients, shares, chi_squared, freedom = map(np.array, zip(*fits, strict=True))
    if np.isnan(coefficients).all():
        raise BadInput(f"{name}: a fit of degree {degree} needs {degree + 1} values of {against}")
    reduced = chi_squared / np.maximum(freedom, 1)
    spread = np.linalg.norm(shares * np.nan_to_num(errors), axis=1) * np.sqrt(np.fmax(reduced, 1))
    if (scipy.special.chdtrc(freedom, chi_squared) < UNLIKELY / len(fits)).any():
        warn(
            f"{name}: is no polynomial of degree {degree} in {against}^{power:g}; chi^2 reaches "
            f"{np.nanmax(reduced):.3g} for each degree of freedom. Raise the degree, or leave out "
            "the points that lie furthest from the limit"
        )

    pattern = mean.drop_vars([key for key, own in mean.coords.items() if axis in own.dims])[..., 0]
    limit, limit_error, quality = (
        pattern.copy(data=own.reshape(pattern.shape))
        for own in (coefficients[:, 0], spread + 0 * coefficients[:, 0], reduced)
    )
    if BLOCKS in error.coords:
        texts = error[BLOCKS].transpose(*mean.dims).values.reshape(-1, len(x))
        joined = blocks_of_sum(texts, shares).reshape(pattern.shape)
        limit_error = limit_error.assign_coords({BLOCKS: (pattern.dims, joined)})
    by_order = pattern.expand_dims(order=np.arange(degree + 1))
    by_order = by_order.copy(data=coefficients.T.reshape(by_order.shape))
    along = xr.DataArray(x, dims=axis)
    return Extrapolation(limit, limit_error, quality, by_order, against, power, along, mean, error)
