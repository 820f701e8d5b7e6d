"""A critical point and its exponents, from y = L^κ f((x − x_c) L^{1/ν}) and its corrections."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg
import scipy.stats
import xarray as xr

from .arrays import Array
from .crossings import bracket
from .curves import Curve, Curves, curves_of
from .errors import BadInput, warn
from .scaling import KINDS, Linearized, Scaling
from .systematics import estimator, weigh

MOST_COEFFICIENTS = 20
# With more, the result leans on fine details of the curves, where higher corrections show.
CAUTION = 16


@dataclass(frozen=True)
class Collapse:
    curves: Curves
    point: float
    point_error: float
    nu: float  # NaN if the data do not bound it
    nu_error: float
    kappa: float
    kappa_error: float
    chi_squared: float  # for each degree of freedom
    function: Array  # [argument, f] on a fine grid
    scaled: list[Curve]  # the data on those axes, less the corrections


def _first_fit(scaling: Scaling, most: int, name: str) -> Array:
    """Without corrections. It shows whether the scan holds a transition at all."""
    numbers = scaling.fit(scaling.best_start(min(most, 6)), min(most, 8), corrected=False)
    kappa = numbers[2]
    small, large = (
        replace(curve, y=curve.y / curve.size**kappa, error=curve.error / curve.size**kappa)
        for curve in (scaling.curves[0], scaling.curves[-1])
    )
    bracket(
        small, large, f"{name}: the scaled curves of the sizes {small.size:g} and {large.size:g}"
    )
    if np.isclose(numbers[:3], [scaling.low, scaling.high], 1e-4).any():
        raise BadInput(
            f"{name}: the curves collapse for no point within the scan, with 0.1 < nu < 10"
        )
    return numbers


def _estimates(scaling: Scaling, linear: Linearized, name: str) -> tuple[Array, Array, float]:
    """The changes of x_c, 1/ν and κ, their errors, and χ² for each degree of freedom."""
    weighed = weigh(linear.data, linear.free, linear.forms)
    # All ω take the amplitudes of one. Fitted apart, they would differ by noise, and an estimator
    # could use that difference to cancel their biases in name only.
    typical = int(np.searchsorted(weighed.shares.cumsum(), 0.5))
    of_any_omega = weighed.mixed(linear.forms @ weighed.bounds[typical])
    corrections = np.hstack([linear.forms[typical], of_any_omega])
    noise = scaling.whitening @ scipy.linalg.block_diag(*(curve.noise for curve in scaling.curves))
    changes, errors = np.zeros((2, 3))
    for k in range(scaling.count):
        found = estimator(linear.free, corrections, k, CAUTION)
        changes[k] = found.weights @ linear.data
        errors[k] = np.linalg.norm([*found.weights @ noise, found.bias])
    chi_squared = weighed.chi_squared / weighed.freedom
    if scipy.stats.chi2.sf(weighed.chi_squared, weighed.freedom) < 0.01:
        warn(
            f"{name}: the collapse is poor, with chi^2 = {chi_squared:.3g} for each degree of "
            "freedom, and its errors are raised to match; leave out small sizes and distant points"
        )
        errors *= np.sqrt(chi_squared)
    return changes, errors, chi_squared


def _collapsed(scaling: Scaling, three: Array, coefficients: int) -> tuple[Array, list[Curve]]:
    """f and the scaled data for these x_c, 1/ν and κ, less the corrections that suit them."""
    numbers = np.append(three, np.zeros(KINDS))
    linear = scaling.linearized(numbers, coefficients)
    basis = linear.free[:, scaling.count :]
    weighed = weigh(linear.data, basis, linear.forms)
    best = weighed.shares.argmax()
    corrections = linear.forms[best] @ weighed.amplitudes[best]
    spline = scaling.spline(numbers, coefficients)[0]
    spline.c += np.linalg.lstsq(basis, linear.data - corrections, None)[0]
    corrected = scaling.y - np.linalg.solve(scaling.whitening, corrections)

    (point, inverse_nu, kappa), smallest = three, scaling.curves[0].size
    ends = np.cumsum([len(curve.x) for curve in scaling.curves])
    scaled = []
    for curve, y in zip(scaling.curves, np.split(corrected, ends), strict=False):
        argument, factor = (curve.x - point) * curve.size**inverse_nu, curve.size**-kappa
        scaled.append(replace(curve, x=argument, y=y * factor, error=curve.error * factor))
    grid = np.linspace(spline.t[0], spline.t[-1], 200)
    return np.array([grid * smallest**inverse_nu, spline(grid) / smallest**kappa]), scaled


def collapse(
    mean: xr.DataArray,
    error: xr.DataArray,
    against: str | None = None,
    *,
    size: str | None = None,
    kappa: float | None = 0,
) -> Collapse:
    """Fits x_c and ν, and with `kappa=None` also κ, which is 0 for a correlation ratio.

    `against` and `size` are scanned keys. The errors include corrections to scaling.
    """
    curves = curves_of(mean, error, against, size)
    if not np.isfinite(kappa or 0):
        raise BadInput(f"kappa: is {kappa}, and must be finite")
    scaling = Scaling(curves, kappa)
    points, name, count = len(scaling.x), curves.name, scaling.count
    if len(curves.by_size) <= count or points < count + 7:
        raise BadInput(
            f"{name}: this collapse needs {count + 1} sizes and {count + 7} points, to tell the "
            f"critical point from corrections to scaling, and the scan has {len(curves.by_size)} "
            f"and {points}; add to the scan" + (", or give kappa" if kappa is None else "")
        )
    most = min(max(4, (points - count) // 2), MOST_COEFFICIENTS)
    numbers = _first_fit(scaling, most, name)
    scaling.set_units(numbers)
    numbers = scaling.fit(numbers, min(most, 12), corrected=True)
    coefficients = scaling.coefficients(numbers, most)
    numbers = scaling.fit(numbers, coefficients, corrected=True)

    linear = scaling.linearized(numbers, coefficients)
    changes, errors, chi_squared = _estimates(scaling, linear, name)
    three = numbers[:3] + changes
    nu = 1 / float(three[1])
    if three[1] <= errors[1]:
        warn(f"{name}: corrections to scaling leave nu unbounded; add sizes, or run longer")
        nu, three[1] = np.nan, numbers[1]
    if not scaling.low[0] <= three[0] <= scaling.high[0]:
        warn(f"{name}: corrections to scaling may put the critical point beyond the scan; widen it")
    return Collapse(
        curves,
        float(three[0]),
        float(errors[0]),
        nu,
        float(errors[1]) * nu**2,
        float(three[2]),
        float(errors[2]),
        chi_squared,
        *_collapsed(scaling, three, coefficients),
    )
